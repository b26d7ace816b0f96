//! Where a run stands among those nested in each other, and the keys that follow from that.

use std::fmt::{self, Display, Formatter};
use std::hash::{BuildHasher, RandomState};

use crate::executor::Turn;
use crate::options::Options;

/// A node, or one item of it: `fetch` or `fetch[3]`.
pub(crate) struct Unit<'a>(pub &'a str, pub Option<usize>);

impl Unit<'_> {
    /// The scope of the run that is nested in it, such as `outer/fetch[3]/` in the scope `outer/`.
    pub fn scope_in(&self, outer: &str) -> String {
        format!("{outer}{self}/")
    }
}

impl Display for Unit<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self(node, Some(item)) => write!(f, "{node}[{item}]"),
            Self(node, None) => f.write_str(node),
        }
    }
}

/// One run of a durable workflow, nested or not.
pub(crate) struct Scope {
    /// What its idempotency keys begin with. A resumed run must make the same keys, so their form
    /// is part of the stored format.
    pub key_prefix: String,
    /// `None` in a run without a journal.
    #[cfg(feature = "journal")]
    pub log: Option<crate::journal::Log>,
}

impl Scope {
    /// The scope of a run that is nested in the node or item whose turn it is.
    pub fn nested(turn: &mut Turn<'_>) -> Option<Box<Self>> {
        let scope = turn.scope.as_mut()?;
        let unit = Unit(turn.plan.nodes[turn.node].name, turn.item);
        Some(Box::new(Self {
            key_prefix: unit.scope_in(&scope.key_prefix),
            #[cfg(feature = "journal")]
            log: scope.log.as_mut().map(|log| log.enter(turn.node, turn.item, turn.attempt)),
        }))
    }
}

/// Gives a run that has no journal idempotency keys of its own.
pub fn with_keys(mut options: Options<'_>) -> Options<'_> {
    options.controls().scope.get_or_insert_with(|| {
        let [high, low] = [0, 1].map(|half| RandomState::new().hash_one(half));
        Box::new(Scope {
            key_prefix: format!("{high:016x}{low:016x}:"),
            #[cfg(feature = "journal")]
            log: None,
        })
    });
    options
}

/// The idempotency keys of one node.
pub struct Keys {
    node: String,
    items: usize,
}

impl Keys {
    pub fn new(turn: &Turn<'_>) -> Self {
        let scope = turn.scope.as_ref().expect("a workflow with such a port runs `with_keys`");
        Self { node: format!("{}{}", scope.key_prefix, turn.plan.nodes[turn.node].name), items: 0 }
    }

    pub fn node(&self) -> String {
        self.node.clone()
    }

    /// An `each` makes the task of every item once, in order.
    pub fn next_item(&mut self) -> String {
        self.items += 1;
        Unit(&self.node, Some(self.items - 1)).to_string()
    }
}
