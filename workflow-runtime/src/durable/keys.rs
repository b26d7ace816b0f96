//! Idempotency keys.

use std::sync::Arc;

use crate::executor::{Scope, Turn};
use crate::model::{Path, Segment};
use crate::options::Options;

/// 32 random hex digits, which tell one run from every other.
pub(crate) fn new_nonce() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system has a source of randomness");
    format!("{:032x}", u128::from_ne_bytes(bytes))
}

/// Gives a run that is not recorded idempotency keys of its own.
pub fn with_keys(mut options: Options<'_>) -> Options<'_> {
    options.controls().scope.get_or_insert_with(|| Scope::outermost(&new_nonce(), None));
    options
}

/// The idempotency keys of one node.
pub struct Keys {
    nonce: Arc<str>,
    scope: Arc<Path>,
    node: &'static str,
    items: usize,
}

impl Keys {
    pub fn new(turn: &Turn<'_>) -> Self {
        let scope = turn.scope().expect("a workflow with such a port runs `with_keys`");
        let (nonce, scope) = scope.key_parts();
        Self { nonce, scope, node: turn.plan.nodes[turn.node].name, items: 0 }
    }

    pub fn node(&self) -> String {
        self.key(None)
    }

    /// An `each` makes the task of every item once, in order.
    pub fn next_item(&mut self) -> String {
        self.items += 1;
        self.key(Some(self.items - 1))
    }

    fn key(&self, item: Option<usize>) -> String {
        self.scope.join(Segment::new(self.node, item)).idempotency_key(&self.nonce)
    }
}
