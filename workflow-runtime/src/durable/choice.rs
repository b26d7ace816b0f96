//! The choice of a `match`, which is final once it is recorded.

use serde::{Deserialize, Serialize};

use super::codec::decode;
use super::{ErrorCodec, ValueCodec, recorded};
use crate::executor::Turn;
use crate::model::DurableErrorKind;
use crate::options::Options;
use crate::plan::{ArmPlan, Plan};
use crate::task::{Choose, Task, done};

/// What is stored of a choice, so its names are frozen. It goes by nodes, since arms have no names.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Choice {
    /// In alphabetical order.
    nodes: Vec<String>,
    /// How often a pattern of an arm with just these nodes had fitted before, and its guard had said
    /// no. Such arms may bind other parts of the value.
    #[serde(default, skip_serializing_if = "is_zero")]
    passed: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// Decides which of the arms whose patterns fit is taken: by their guards, or by the record.
pub struct Chooser {
    plan: &'static Plan,
    node: usize,
    recorded: Option<Choice>,
    /// The arms that fitted and were not taken.
    passed: Vec<u16>,
    taken: Option<u16>,
}

/// A chooser for each match of the run that has these `options`.
pub fn choosers(plan: &'static Plan, options: &Options<'_>) -> Vec<Chooser> {
    let scope = options.settings.controls.as_ref().and_then(|controls| controls.scope.as_ref());
    let logbook = scope.and_then(|scope| scope.logbook.as_ref());
    // A record that does not decode is refused when its node has its turn.
    let recorded = |node| decode(logbook?.past.value(node)?).ok();
    (0..plan.declared().start).map(|node| Chooser::new(plan, node, recorded(node))).collect()
}

impl Chooser {
    pub(crate) fn new(plan: &'static Plan, node: usize, recorded: Option<Choice>) -> Self {
        Self { plan, node, recorded, passed: Vec::new(), taken: None }
    }

    /// Whether `arm`, whose pattern fits, is taken.
    pub fn takes(&mut self, arm: u16, guard: impl FnOnce() -> bool) -> bool {
        let takes = match &self.recorded {
            None => guard(),
            Some(recorded) => {
                let choice = self.choice_of(arm);
                choice.nodes == recorded.nodes && choice.passed == recorded.passed
            }
        };
        if takes {
            self.taken = Some(arm)
        } else {
            self.passed.push(arm)
        }
        takes
    }

    /// The arm that was taken, with what is stored of that choice.
    pub(crate) fn choice(&self) -> Option<(u16, Choice)> {
        self.taken.map(|arm| (arm, self.choice_of(arm)))
    }

    fn choice_of(&self, arm: u16) -> Choice {
        let nodes = self.arm(arm).nodes;
        let name = |&node: &u16| self.plan.nodes[usize::from(node)].name.to_owned();
        let mut names = Vec::from_iter(nodes.iter().map(name));
        names.sort_unstable();
        let passed = self.passed.iter().filter(|&&other| self.arm(other).nodes == nodes).count();
        Choice { nodes: names, passed }
    }

    /// Whether some arm has just the nodes that the record names.
    pub(crate) fn has_recorded_arm(&self) -> bool {
        let arms = self.plan.nodes[self.node].attributes.arms.len() as u16;
        let nodes = self.recorded.as_ref().map(|choice| &choice.nodes);
        (0..arms).any(|arm| Some(&self.choice_of(arm).nodes) == nodes)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.plan.nodes[self.node].name
    }

    fn arm(&self, arm: u16) -> &'static ArmPlan {
        &self.plan.nodes[self.node].attributes.arms[usize::from(arm)]
    }

    /// Why no arm was taken, about the match that `subject` names.
    pub(crate) fn misfit(&self, subject: impl std::fmt::Display) -> String {
        let nodes = self.recorded.iter().flat_map(|choice| &choice.nodes).map(String::as_str);
        let nodes = Vec::from_iter(nodes).join(", ");
        format!(
            "`{subject}` chose `[{nodes}]`, but its value no longer fits an arm with those nodes"
        )
    }

    /// The task of the match's node, once the source has been matched.
    pub fn task<E>(
        &self,
        turn: &Turn<'_>,
        errors: fn() -> ErrorCodec<E>,
    ) -> impl Task<Value = Choice, Error = E> + use<E> {
        if let Some(logbook) = turn.logbook().filter(|_| self.taken.is_none()) {
            logbook.refuse(DurableErrorKind::Mismatch, turn.subject(), |path| self.misfit(path));
        }
        let (arm, choice) = self.choice().unzip();
        let choice =
            recorded(done(choice.unwrap_or_default()), ValueCodec::serde().whole(), errors);
        Choose::new(arm, choice)
    }
}
