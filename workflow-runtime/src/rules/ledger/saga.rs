//! Which steps are undone, and when a stop is too late.
//!
//! The order of the undos is in the plan, as successors without edges.

use super::Ledger;
use crate::model::{Aftermath, Status, Stop, StopLevel};
use crate::plan::Cleanup;

#[derive(Default)]
pub(super) struct Saga {
    /// What the runs nested in these nodes have left behind.
    nested: Vec<(usize, Aftermath)>,
    /// The nodes that the first stop found left to run, if each of them can commit.
    left: Option<Vec<usize>>,
    was_aborted: bool,
    /// The steps that a commit depends on which this run has not seen succeed.
    stood: Vec<usize>,
    /// The ordinary nodes have ended, and the run has not succeeded.
    is_undoing: bool,
    /// By node, once the run is undoing: whether a commit that has succeeded depends on it.
    stands: Vec<bool>,
}

impl Ledger<'_> {
    /// Hears what a run that is nested in `node` has left behind.
    #[cold]
    pub fn note_aftermath(&mut self, node: usize, aftermath: Aftermath) {
        self.is_eventful = true;
        let nested = &mut self.saga.get_or_insert_default().nested;
        match nested.iter_mut().find(|(known, _)| *known == node) {
            Some((_, known)) => *known |= aftermath,
            None => nested.push((node, aftermath)),
        }
    }

    /// What this run leaves behind.
    pub fn aftermath(&self) -> Aftermath {
        let Some(saga) = &self.saga else { return Aftermath::NONE };
        let mut nodes = 0..self.entries.len();
        // No stop reaches an undo, so one that is cancelled has panicked.
        let is_failed_undo = |node: usize| {
            matches!(self.plan.nodes[node].attributes.cleanup, Some(Cleanup::Undo(_)))
                && matches!(self.entries[node].end.status, Status::Failed | Status::Cancelled)
        };
        let mut aftermath = Aftermath {
            has_commit: nodes.clone().any(|node| self.has_committed(node)),
            has_failed_undo: nodes.any(is_failed_undo),
        };
        saga.nested.iter().for_each(|&(_, nested)| aftermath |= nested);
        aftermath
    }

    /// The nodes that make the first stop too late, if each of them succeeds and commits.
    pub fn left_by_stop(&self) -> Option<&[usize]> {
        self.saga.as_ref()?.left.as_deref()
    }

    /// Replaces [`Self::left_by_stop`] for a stop that is restored before any node has settled.
    pub fn restore_left(&mut self, left: Option<Vec<usize>>) {
        if self.saga.is_some() || left.is_some() {
            self.saga.get_or_insert_default().left = left;
        }
    }

    /// Comes before a stop takes effect in a run that is not closing.
    pub(super) fn note_stop(&mut self, stop: &Stop, level: StopLevel) {
        if self.plan.is_saga && level.aborts() {
            self.saga.get_or_insert_default().was_aborted = true;
        }
        if self.first_stop.is_some() || !matches!(stop, Stop::Cancelled | Stop::TimedOut(_)) {
            return;
        }
        let attributes = |node: usize| self.plan.nodes[node].attributes;
        let nodes = 0..self.entries.len();
        let left = nodes.filter(|&it| !self.entries[it].is_settled && !attributes(it).is_finally);
        let can_commit = |node: usize| attributes(node).is_commit || attributes(node).nests;
        let is_hopeful = self.plan.is_saga || self.saga.is_some() || left.clone().next().is_some();
        if is_hopeful && left.clone().all(can_commit) {
            let left = left.collect();
            self.saga.get_or_insert_default().left = Some(left);
        }
    }

    /// Whether an abort has come that steps could outlast. No node need have been cancelled by it.
    pub(super) fn has_aborted_saga(&self) -> bool {
        self.saga.as_ref().is_some_and(|saga| saga.was_aborted)
    }

    /// Decides what is undone, now that all ordinary nodes have ended.
    #[cold]
    pub(super) fn decide_undos(&mut self, is_nested: bool) {
        self.is_eventful = true;
        self.saga.get_or_insert_default();
        if self.is_stop_too_late() {
            (self.first_stop, self.own_stop) = (None, None);
        }
        if !self.plan.is_saga || self.verdict(is_nested).is_none() {
            return;
        }
        let stands = self.stands();
        let saga = self.saga.get_or_insert_default();
        (saga.is_undoing, saga.stands) = (true, stands);
    }

    /// Hears that a commit depends on `step`, in an earlier attempt or before a rerun.
    pub fn let_stand(&mut self, step: usize) {
        self.saga.get_or_insert_default().stood.push(step);
    }

    /// The steps whose undo a commit has ruled out.
    pub fn standing_steps(&self) -> Vec<usize> {
        let stands = self.stands();
        let has_undo = |node: usize| self.plan.nodes[node].attributes.undo.is_some();
        (0..stands.len()).filter(|&node| stands[node] && has_undo(node)).collect()
    }

    /// By node: whether a commit that has succeeded depends on it.
    fn stands(&self) -> Vec<bool> {
        let mut stands = vec![false; self.entries.len()];
        for node in self.plan.order.iter().rev().map(|&node| usize::from(node)) {
            if stands[node] || self.has_committed(node) {
                let edges = self.plan.unit_of(node).flat_map(|part| self.plan.nodes[part].edges);
                let sources = edges.filter_map(|edge| edge.source.node());
                sources.for_each(|source| stands[source] = true);
            }
        }
        self.saga.iter().flat_map(|saga| &saga.stood).for_each(|&step| stands[step] = true);
        stands
    }

    fn is_stop_too_late(&self) -> bool {
        self.left_by_stop().is_some_and(|left| {
            left.iter().all(|&node| self.has_succeeded(node) && self.has_committed(node))
                && self.aftermath().has_commit
        })
    }

    pub fn has_succeeded(&self, node: usize) -> bool {
        self.entries[node].is_settled && self.entries[node].end.status == Status::Succeeded
    }

    /// Whether `node` is a commit that has succeeded, or such a commit is nested in it. A back end also
    /// notes an aftermath for a commit that may have succeeded unseen.
    pub fn has_committed(&self, node: usize) -> bool {
        let attributes = self.plan.nodes[node].attributes;
        let mut nested = self.saga.iter().flat_map(|saga| &saga.nested);
        attributes.is_commit && self.has_succeeded(node)
            || (attributes.nests || attributes.is_commit)
                && nested.any(|(outer, it)| *outer == node && it.has_commit)
    }

    /// Whether `node` is an undo, an alert or a teardown that is not due.
    pub(super) fn is_needless(&self, node: usize) -> bool {
        let Some(cleanup) = self.plan.nodes[node].attributes.cleanup else { return false };
        let undoing = self.saga.as_ref().filter(|saga| saga.is_undoing);
        match cleanup {
            Cleanup::Teardown(step) => !self.has_succeeded(step.into()),
            Cleanup::Alert => undoing.is_none(),
            Cleanup::Undo(step) => {
                let step = usize::from(step);
                undoing.is_none_or(|saga| saga.stands[step]) || !self.may_have_landed(step, node)
            }
        }
    }

    fn may_have_landed(&self, step: usize, undo: usize) -> bool {
        match self.entries[step].end.status {
            Status::Succeeded => true,
            // The undo looks at each item by itself.
            Status::Failed | Status::Cancelled if self.plan.undoes_items_of(undo).is_some() => true,
            Status::Failed => self.plan.undoes_failures(undo),
            _ => false,
        }
    }
}
