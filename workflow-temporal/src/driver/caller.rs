//! The node or item on whose behalf the run calls Temporal.

use std::cell::Cell;
use std::rc::Rc;

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::Request;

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
}

impl Caller {
    pub(super) fn new(run: &Rc<RunContext>, request: &Request, is_finally: bool) -> Self {
        let (run, subject) = (Rc::clone(run), request.subject());
        Self { run, subject, item: request.item, is_finally, deaths: Cell::new(0) }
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
