//! How a commit outlasts the attempt that made it, and a rerun that forgets it.

use super::Scheduler;
use crate::plan::Cleanup;

impl Scheduler<'_, '_> {
    /// Keeps `step` from being undone, since a commit of an earlier attempt depends on it.
    pub fn let_stand(&mut self, step: usize) {
        self.ledger.let_stand(step);
    }

    /// The steps with an undo that a commit depends on, of this attempt or of an earlier one.
    pub fn standing_steps(&self) -> Vec<usize> {
        self.ledger.standing_steps()
    }

    /// Ends the phase of the ordinary nodes.
    #[inline]
    pub(super) fn close(&mut self) {
        if self.ledger.plan().is_saga {
            self.recall_standing_steps();
            self.keep_standing_steps();
        }
        self.ledger.close(self.is_nested);
    }

    #[cold]
    fn recall_standing_steps(&mut self) {
        let (Some(controls), plan) = (&self.controls, self.ledger.plan()) else { return };
        let steps = (0..plan.nodes.len()).filter(|&it| plan.nodes[it].attributes.undo.is_some());
        steps.filter(|&it| controls.stands(plan, it)).for_each(|it| self.ledger.let_stand(it));
    }

    #[cold]
    pub(super) fn keep_standing_steps(&self) {
        let (Some(controls), plan) = (&self.controls, self.ledger.plan()) else { return };
        self.standing_steps().into_iter().for_each(|step| controls.let_stand(plan, step));
    }

    /// A step that was undone or torn down is another step in the next attempt.
    pub(super) fn forget_spent_steps(&self) {
        let Some(parent) = self.controls.as_ref().and_then(|it| it.parent.as_ref()) else { return };
        let plan = self.ledger.plan();
        for node in plan.finally.iter().map(|&node| usize::from(node)) {
            let attributes = plan.nodes[node].attributes;
            if let Some(step) = attributes.cleanup.and_then(Cleanup::step)
                && !attributes.undoes_items
                && self.ledger.has_succeeded(node)
            {
                parent.forget_standing(plan, (step, None));
            }
        }
    }
}
