//! What trouble leaves neither done nor undone.
//!
//! A run on Temporal is final, so no later call can mend it. It undoes what it knows of, and its
//! error names the rest.

use workflow_runtime::__private::backend::{
    Aftermath, EncodedReport, NodePlan, Plan, Trouble, Verdict,
};

use super::caller::Caller;
use super::context::Interrupted;

pub(super) const COMMITTED: Aftermath = Aftermath { has_commit: true, has_failed_undo: false };

impl Caller {
    /// Completes the trouble, if any, that has ended the work of `node`.
    pub(super) fn lose(&self, node: &NodePlan, interrupted: Interrupted) -> Interrupted {
        let Interrupted::Trouble(mut trouble) = interrupted else { return interrupted };
        let (attributes, landed) = (node.attributes, self.may_have_landed.get());
        // A first panic speaks for itself, and an outer `catch_panic` takes it as in a local run.
        let is_plain_panic = trouble.panic.is_some() && self.run.trouble.borrow().is_none();
        let left = if attributes.is_commit && landed {
            self.note_aftermath(COMMITTED);
            "may have taken effect, so the steps that it depends on are not undone"
        } else if attributes.is_step && landed {
            "may have taken effect, and nothing takes that back"
        } else if attributes.cleanup.is_some_and(|it| it.step().is_some()) && !is_plain_panic {
            "did not finish, so its step may still stand"
        } else {
            return trouble.into();
        };
        trouble.add_loose_end(format!("{} {left}", self.subject));
        trouble.into()
    }

    /// Completes the `trouble` of a nested run of `inner` that has ended without a report.
    pub(super) fn lose_nested_run(&self, inner: &Plan, mut trouble: Trouble) -> Trouble {
        self.may_have_landed.set(true);
        let left = if inner.has_anywhere(|node| node.attributes.is_commit) {
            self.note_aftermath(COMMITTED);
            "may have committed, so neither its steps nor those that it depends on are undone"
        } else if inner.has_anywhere(|node| node.attributes.is_step) {
            "may have left steps that are not undone"
        } else {
            return trouble;
        };
        trouble.add_loose_end(format!("the run nested in {} {left}", self.subject));
        trouble
    }
}

/// Completes trouble that came too late to start the undos, such as that of a report that is too large.
pub(super) fn of_success(plan: &Plan, report: &mut EncodedReport) {
    if let (Some(trouble), Verdict::Succeeded) = (&mut report.trouble, &report.verdict)
        && trouble.panic.is_none()
        && plan.nodes.iter().any(|node| node.attributes.undo.is_some())
    {
        let name = plan.workflow_type();
        trouble
            .add_loose_end(format!("`{name}` had succeeded by then, so its steps are not undone"));
    }
}
