//! An item's record and idempotency key never pass to another item.
//!
//! Records go by an item's key, or else by its index, so a resume has to see the same items as the
//! call before. Idempotency keys go by the item's position on the node's *roster*: the digests of
//! all the items that the node has ever had, which no rerun forgets. The first collection fills the
//! roster in its own order, so there the position is the index.

use std::collections::{HashMap, VecDeque};

use crate::model::Digest;
use crate::plan::{NodePlan, Plan, Source};

/// The position of each item on the roster, which gains the items that it lacks. The nth of equal
/// items takes the nth of their positions.
pub(crate) fn enrol(roster: &mut Vec<Digest>, items: &[Digest]) -> Vec<usize> {
    let mut known = HashMap::<Digest, VecDeque<usize>>::new();
    for (position, &digest) in roster.iter().enumerate() {
        known.entry(digest).or_default().push_back(position);
    }
    let positions = items.iter().map(|digest| {
        known.get_mut(digest).and_then(VecDeque::pop_front).unwrap_or_else(|| {
            roster.push(*digest);
            roster.len() - 1
        })
    });
    positions.collect()
}

/// Whether the node, or a node of a workflow nested in it, takes an idempotency key.
pub(crate) fn takes_keys(node: &NodePlan) -> bool {
    let has_edge = |port| node.edges.iter().any(|edge| edge.port == Some(port as u16));
    !(0..node.ports.len()).all(has_edge)
        || node.attributes.inner.is_some_and(|inner| inner().nodes.iter().any(takes_keys))
}

/// Which inputs of a run come from a context, so that no record vouches for them on a resume.
pub(crate) struct ContextInputs(Vec<bool>);

impl ContextInputs {
    pub fn of_outermost(plan: &Plan) -> Self {
        Self(plan.inputs.iter().map(|input| input.is_context).collect())
    }

    /// Those of the run that is nested in `node`, whose inputs are the node's ports.
    pub fn of_nested(&self, plan: &Plan, node: &NodePlan) -> Self {
        Self((0..node.ports.len() as u16).map(|port| self.feed(plan, node, port)).collect())
    }

    /// Whether one of these inputs feeds that port, directly or by a binding.
    pub fn feed(&self, plan: &Plan, node: &NodePlan, port: u16) -> bool {
        node.edges.iter().filter(|edge| edge.port == Some(port)).any(|edge| match edge.source {
            Source::Input(input) => self.0[usize::from(input)],
            Source::Node(source) => {
                let source = &plan.nodes[usize::from(source)];
                source.is_match() && self.feed(plan, source, 0)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_keeps_its_position_through_any_later_collections() {
        let mut roster = Vec::new();
        let mut positions = |items: &str| {
            enrol(&mut roster, &Vec::from_iter(items.bytes().map(|it| Digest(it.into()))))
        };
        assert_eq!(positions("bcb"), [0, 1, 2]);
        assert_eq!(positions("abbbc"), [3, 0, 2, 4, 1]);
        assert_eq!(positions("d"), [5]);
        assert_eq!(positions("cba"), [1, 0, 3]);
    }
}
