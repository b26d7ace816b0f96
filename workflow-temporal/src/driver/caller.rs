//! The node or item on whose behalf the run calls Temporal.

use std::cell::Cell;
use std::rc::Rc;

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::{Aftermath, Request};

use super::budget::Cost;
use super::context::{Interrupted, RunContext};

pub(super) struct Caller {
    pub(super) run: Rc<RunContext>,
    /// As messages name it: "node `fetch`", or "item 3 of node `fetch`".
    pub(super) subject: String,
    pub(super) item: Option<usize>,
    pub(super) is_finally: bool,
    /// How many workers have died under the node or item.
    pub(super) deaths: Cell<u32>,
    /// Whether an attempt may have taken effect, though the run has no value of it.
    pub(super) may_have_landed: Cell<bool>,
    /// What the attempts so far have left behind.
    pub(super) aftermath: Cell<Aftermath>,
}

impl Caller {
    pub(super) fn new(run: &Rc<RunContext>, request: &Request, is_finally: bool) -> Self {
        let (run, subject) = (Rc::clone(run), request.subject());
        let (deaths, may_have_landed, aftermath) = Default::default();
        Self { run, subject, item: request.item, is_finally, deaths, may_have_landed, aftermath }
    }

    pub(super) fn note_aftermath(&self, mut aftermath: Aftermath) {
        aftermath |= self.aftermath.get();
        self.aftermath.set(aftermath);
    }

    /// Waits until a call of this cost may be made. The caller then leaves the gate when it ends.
    pub(super) async fn admit(
        &self,
        cost: Cost,
        abort: &WorkflowCancellationToken,
    ) -> Result<(), Interrupted> {
        if abort.is_cancelled() {
            return Err(Interrupted::Aborted);
        }
        self.run.budget.spend(cost, self.is_finally, || self.subject.clone())?;
        self.run.gate.enter(cost.bytes, abort).await.then_some(()).ok_or(Interrupted::Aborted)
    }
}
