//! Which node waited for which.

use std::time::Duration;

use super::Timeline;
use crate::model::Status;
use crate::plan::Plan;

impl Timeline {
    /// A delay up to this long is the ordinary cost of scheduling.
    pub fn slack(&self) -> Duration {
        self.elapsed / 200
    }

    /// For each node, the last to settle of the nodes that it had to wait for.
    pub fn releasers(&self, plan: &Plan) -> Vec<Option<usize>> {
        let has_succeeded = |node: usize| self.tracks[node].status() == Status::Succeeded;
        let is_ordinary = |node: usize| !plan.nodes[node].attributes.is_finally;
        let mut ordinary = plan.declared().filter(|&node| is_ordinary(node)).count();
        self.last_to_reach(plan, |node, waiting| {
            let racers = plan.nodes[node].attributes.racers;
            if has_succeeded(node) || !racers.iter().any(|&racer| has_succeeded(racer.into())) {
                for next in plan.nodes[node].successors {
                    // A match takes no time, so the nodes of its arms wait for its source.
                    match &plan.nodes[usize::from(*next)] {
                        choice if choice.is_match() => waiting.extend(choice.successors),
                        _ => waiting.push(*next),
                    }
                }
            }
            if is_ordinary(node) {
                ordinary -= 1;
                if ordinary == 0 {
                    waiting.extend(plan.finally);
                }
            }
        })
    }

    /// For each node that was withdrawn and ended at once, the node whose end withdrew it.
    fn withdrawers(&self, plan: &Plan) -> Vec<Option<usize>> {
        self.last_to_reach(plan, |node, withdrawn| {
            let (attributes, track) = (plan.nodes[node].attributes, &self.tracks[node]);
            let rivals = if track.status() == Status::Succeeded { attributes.racers } else { &[] };
            withdrawn.extend(attributes.withdraws.iter().chain(rivals).filter(|&&other| {
                let other = &self.tracks[usize::from(other)];
                other.status() == Status::Withdrawn && other.end <= track.end + self.slack()
            }));
        })
    }

    /// For each node, the last node to settle before it for which `reach` lists it. No chain of such
    /// nodes is a cycle.
    fn last_to_reach(
        &self,
        plan: &Plan,
        mut reach: impl FnMut(usize, &mut Vec<u16>),
    ) -> Vec<Option<usize>> {
        let mut last = vec![None; plan.nodes.len()];
        let (mut is_settled, mut reached) = (vec![false; plan.nodes.len()], Vec::new());
        for &node in &self.settled {
            is_settled[node] = true;
            reach(node, &mut reached);
            for other in reached.drain(..).map(usize::from).filter(|&other| !is_settled[other]) {
                last[other] = Some(node);
            }
        }
        last
    }

    /// The nodes that ran on the chain of waits that ends with the last node to finish. A withdrawn
    /// node gives way to the node that decided when it ended.
    pub fn critical_path(&self, plan: &Plan) -> Vec<usize> {
        let ran = |node: &usize| self.tracks[*node].start.is_some();
        let (releasers, withdrawers) = (self.releasers(plan), self.withdrawers(plan));
        let last = self.settled.iter().copied().rfind(ran);
        let chain = std::iter::successors(last, |&node| withdrawers[node].or(releasers[node]));
        let mut path: Vec<_> =
            chain.filter(|node| ran(node) && withdrawers[*node].is_none()).collect();
        path.reverse();
        path
    }
}
