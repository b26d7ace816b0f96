//! How a scheduler takes over a run that has left the straight path.

use std::task::{Poll, Waker};

use super::{Nodes, Scheduler, words_for};
use crate::executor::controls::Settings;
use crate::executor::ending::{Details, Ending, Ends};
use crate::executor::straight::{NodeState, Trail};
use crate::executor::turn::Decision;
use crate::model::{NodeEnd, TurnEnd};
use crate::plan::{Plan, Route};
use crate::rules::Entry;

impl Details {
    /// How each node ended, by number.
    pub(crate) fn ends(&self, plan: &'static Plan) -> &[NodeEnd] {
        match &self.ends {
            Ends::Known(ends) => ends,
            Ends::Implied(choices, ends) => ends.get_or_init(|| {
                let count = plan.nodes.len();
                let (mut entries, mut words) = (vec![Entry::NEW; count], vec![0; words_for(count)]);
                let mut scheduler =
                    Scheduler::new(plan, Settings::default(), &mut entries, &mut words);
                scheduler.adopt_all(choices, false);
                scheduler.ledger.ends()
            }),
        }
    }
}

impl Scheduler<'_, '_> {
    /// The first poll of a run, which may have left a `trail` on the straight path.
    pub(crate) fn take_over(
        &mut self,
        trail: Option<&dyn Trail>,
        nodes: &mut dyn Nodes,
        waker: &Waker,
    ) -> Poll<Ending> {
        let Some(trail) = trail else { return self.poll(nodes, waker) };
        let panic = self.controls.as_mut().and_then(|controls| controls.panic.take());
        let panicked = self.adopt_all(trail, panic.is_some());
        if let Some((node, payload)) = panicked.zip(panic) {
            let end = self.recover(node, nodes, waker, payload);
            debug_assert!(end != TurnEnd::Pending, "no node on the straight path has to wind down");
            self.slots.release(node);
            self.running.remove(node);
            self.ledger.settle(node, end);
        }
        self.poll_stops(waker);
        self.carry_on(nodes, waker)
    }

    /// Takes over all nodes. Gives the one that `has_panicked`, which counts as running.
    fn adopt_all(&mut self, trail: &dyn Trail, has_panicked: bool) -> Option<usize> {
        let plan = self.ledger.plan();
        let (mut arms, mut panicked) = (Route::arms_to(plan.routes, trail.route()), None);
        for (place, node) in plan.order.iter().map(|&node| usize::from(node)).enumerate() {
            let state = trail.state_at(plan, place);
            let has_begun = !matches!(state, NodeState::Unstarted);
            if has_begun && plan.nodes[node].attributes.is_finally && self.ledger.may_close() {
                self.close();
            }
            match state {
                NodeState::Unstarted => {}
                NodeState::Skipped => self.adopt_skipped(node),
                NodeState::Lost => self.adopt_loser(node),
                NodeState::Pending { is_due } => {
                    self.adopt(node, TurnEnd::Pending);
                    if is_due {
                        self.due.insert(node);
                    }
                }
                NodeState::Ended(TurnEnd::Cancelled) if has_panicked => {
                    self.adopt(node, TurnEnd::Pending);
                    panicked = Some(node);
                }
                NodeState::Ended(end) => {
                    let arm = plan.nodes[node].is_match().then(|| arms.next()).flatten();
                    self.apply(node, arm.map(Decision::Arm));
                    self.adopt(node, end);
                }
            }
        }
        panicked
    }

    /// Takes over a node that has had a turn elsewhere.
    #[inline]
    pub(super) fn adopt(&mut self, node: usize, end: TurnEnd) {
        self.ledger.take_ready(node);
        if end == TurnEnd::Pending {
            self.slots.take(node);
            self.running.insert(node);
        } else {
            self.ledger.settle(node, end);
        }
    }

    /// The walk passes a skipped node while its sources are pending. One of them may still be, or may
    /// have failed since, and the node may take that failure.
    fn adopt_skipped(&mut self, node: usize) {
        if self.ledger.take_ready(node) && self.ledger.decide(node, false) {
            self.ledger.put_back(node);
        }
    }

    fn adopt_loser(&mut self, node: usize) {
        self.ledger.take_ready(node);
        self.ledger.withdraw(node);
        self.ledger.decide(node, false);
    }
}
