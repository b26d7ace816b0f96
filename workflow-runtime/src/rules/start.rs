//! "May this start?"

use crate::model::StopLevel;

/// What is about to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Starting {
    /// A node, or a round after the one that a node or an item began with.
    Node,
    /// An item of an `each` that is running.
    Item,
    /// A call of the body of a node or an item that is running.
    Attempt,
    /// The workflow that an attempt of a node or an item runs.
    NestedRun,
}

/// Whether `what` may start at `level`.
///
/// What `must_resume` began in an earlier call, and a stop would have waited for it.
#[inline]
pub fn may_start(what: Starting, level: StopLevel, must_resume: bool) -> bool {
    match level {
        StopLevel::Go => true,
        StopLevel::Suspend => false,
        // A nested run that began in a drain would run nothing but its `finally` nodes.
        StopLevel::Drain => must_resume || matches!(what, Starting::Item | Starting::Attempt),
        StopLevel::Abort => must_resume,
    }
}

#[cfg(test)]
mod tests {
    use super::Starting::{Attempt, Item, NestedRun, Node};
    use super::*;

    fn starting(level: StopLevel, must_resume: bool) -> Vec<Starting> {
        let all = [Node, Item, Attempt, NestedRun].into_iter();
        all.filter(|&what| may_start(what, level, must_resume)).collect()
    }

    #[test]
    fn a_drain_lets_running_nodes_go_on_and_an_abort_starts_nothing() {
        assert_eq!(starting(StopLevel::Go, false), [Node, Item, Attempt, NestedRun]);
        assert_eq!(starting(StopLevel::Drain, false), [Item, Attempt]);
        assert_eq!(starting(StopLevel::Abort, false), []);
    }

    #[test]
    fn a_suspension_leaves_everything_to_the_next_call() {
        assert_eq!(starting(StopLevel::Suspend, true), []);
    }

    #[test]
    fn no_stop_holds_back_what_must_resume() {
        assert_eq!(starting(StopLevel::Abort, true), [Node, Item, Attempt, NestedRun]);
    }
}
