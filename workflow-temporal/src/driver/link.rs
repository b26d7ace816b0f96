//! What the nodes of a run share: its way to Temporal, within Temporal's limits.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use temporalio_common::protos::temporal::api::common::v1::Payload;
use temporalio_sdk::{TimerOptions, WorkflowCancellationToken, WorkflowContext};
use workflow_runtime::__private::backend::Clock;
use workflow_runtime::__private::backend::{Request, Trouble};

use super::budget::{Budget, Cost};
use super::gate::Gate;
use crate::payload;
use crate::sdk::Workflow;

/// Stands for no limit, where Temporal wants one.
pub(super) const FOR_EVER: Duration = Duration::from_secs(50 * 365 * 24 * 60 * 60);

pub(super) struct Link {
    pub(super) context: WorkflowContext<Workflow>,
    pub(super) budget: Rc<Budget>,
    pub(super) gate: Gate,
    /// The first trouble. It stops the run, and no policy or port sees it.
    pub(super) trouble: RefCell<Option<Trouble>>,
}

/// The node or item for which calls are made.
pub(super) struct Caller {
    pub(super) link: Rc<Link>,
    /// As messages name it: "node `fetch`", or "item 3 of node `fetch`".
    pub(super) subject: String,
    pub(super) item: Option<usize>,
    pub(super) is_finally: bool,
    /// How many workers have died under it.
    pub(super) deaths: Cell<u32>,
}

/// Why a call has no answer.
pub(super) enum Interrupted {
    Aborted,
    Trouble(Trouble),
}

impl From<Trouble> for Interrupted {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

impl Link {
    pub(super) fn new(context: WorkflowContext<Workflow>) -> Rc<Self> {
        let gate = Gate::new(context.clone());
        Rc::new(Self { context, budget: Rc::default(), gate, trouble: RefCell::new(None) })
    }

    pub(super) fn note(&self, interrupted: Interrupted) {
        if let Interrupted::Trouble(trouble) = interrupted {
            self.trouble.borrow_mut().get_or_insert(trouble);
        }
    }

    /// Decodes what a call gave.
    pub(super) fn read<T: serde::de::DeserializeOwned>(
        &self,
        payloads: &[Payload],
    ) -> Result<T, Trouble> {
        self.budget.record(Cost { steps: 0, bytes: payload::size(payloads) });
        payload::decode(payloads)
    }

    /// A timer that starts at its first poll, and ends early if `abort` is cancelled.
    pub(super) fn timer(
        &self,
        duration: Duration,
        abort: WorkflowCancellationToken,
    ) -> Pin<Box<dyn Future<Output = ()>>> {
        self.budget.record(Cost { steps: 1, bytes: 0 });
        // The server refuses a timer of no length.
        let duration = duration.clamp(Duration::from_millis(1), FOR_EVER);
        let options = TimerOptions::builder(duration).cancellation_token(abort).build();
        let context = self.context.clone();
        Box::pin(async move {
            context.timer(options).await;
        })
    }
}

impl Caller {
    pub(super) fn new(link: &Rc<Link>, request: &Request, is_finally: bool) -> Self {
        let (link, subject) = (Rc::clone(link), request.subject());
        Self { link, subject, item: request.item, is_finally, deaths: Cell::new(0) }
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
        self.link.budget.spend(cost, self.is_finally, || self.subject.clone())?;
        self.link.gate.enter(cost.bytes, abort).await.then_some(()).ok_or(Interrupted::Aborted)
    }
}

/// Time and chance as the history records them.
pub(super) struct HistoryClock(pub(super) Rc<Link>);

impl Clock for HistoryClock {
    type Instant = SystemTime;
    type Sleep = Pin<Box<dyn Future<Output = ()>>>;

    fn now(&self) -> SystemTime {
        self.0.context.workflow_time().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    fn elapsed(&self, since: SystemTime) -> Duration {
        self.now().duration_since(since).unwrap_or_default()
    }

    fn sleep(&self, delay: Duration) -> Self::Sleep {
        // Not the run's token: a `finally` node's backoff outlives a cancellation.
        self.0.timer(delay, WorkflowCancellationToken::new())
    }

    fn random(&self) -> u32 {
        self.0.context.random()
    }
}
