//! What the nodes of a run share: its way to Temporal, within Temporal's limits.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use temporalio_common::protos::temporal::api::common::v1::Payload;
use temporalio_sdk::{TimerOptions, WorkflowCancellationToken, WorkflowContext};
use workflow_runtime::__private::backend::{Format, Reply, Trouble};

use super::budget::{Budget, Cost};
use super::gate::Gate;
use super::generations::Generations;
use super::inbox::Inbox;
use super::step_items::StepItems;
use super::witness::Sighting;
use super::workflow::{Settings, Workflow};
use crate::payload;

/// Stands for no limit, where Temporal wants one.
pub(super) const FOR_EVER: Duration = Duration::from_secs(50 * 365 * 24 * 60 * 60);

pub(super) struct RunContext {
    pub(super) sdk: WorkflowContext<Workflow>,
    pub(super) settings: Settings,
    pub(super) budget: Rc<Budget>,
    pub(super) gate: Gate,
    pub(super) inbox: Rc<Inbox>,
    pub(super) generations: Generations,
    pub(super) step_items: StepItems,
    /// The first trouble. It stops the run, and no policy or port sees it.
    pub(super) trouble: RefCell<Option<Trouble>>,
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

/// Why a call did not give the kind of reply that its job has.
pub(super) fn unexpected(reply: Result<Reply, Interrupted>) -> Interrupted {
    reply.err().unwrap_or_else(|| Trouble::format("a worker gave the wrong kind of reply").into())
}

impl RunContext {
    pub(super) fn new(
        sdk: WorkflowContext<Workflow>,
        format: Format,
        generations: Generations,
    ) -> Rc<Self> {
        let gate = Gate::new(sdk.clone(), format);
        let (settings, budget, inbox) =
            sdk.state(|it| (it.settings.clone(), Rc::clone(&it.budget), Rc::clone(&it.inbox)));
        let (step_items, trouble) = Default::default();
        Rc::new(Self { sdk, settings, budget, gate, inbox, generations, step_items, trouble })
    }

    /// Keeps the trouble behind `interrupted`. Of a later trouble it keeps only the loose ends.
    pub(super) fn record_trouble(&self, interrupted: Interrupted) {
        let Interrupted::Trouble(trouble) = interrupted else { return };
        match &mut *self.trouble.borrow_mut() {
            Some(first) => trouble.loose_ends.into_iter().for_each(|end| first.add_loose_end(end)),
            none => *none = Some(trouble),
        }
    }

    pub(super) fn show(&self, sighting: Sighting) {
        if let Some(witness) = &self.settings.witness {
            witness.see(sighting);
        }
    }

    /// Decodes what a call gave, and counts its size.
    pub(super) fn read<T: serde::de::DeserializeOwned>(
        &self,
        payloads: &[Payload],
    ) -> Result<T, Trouble> {
        self.budget.record(Cost { commands: 0, bytes: payload::size(payloads) });
        payload::decode(payloads)
    }

    /// A timer that starts at its first poll, and ends early if `abort` is cancelled.
    pub(super) fn timer(
        &self,
        duration: Duration,
        abort: WorkflowCancellationToken,
    ) -> Pin<Box<dyn Future<Output = ()>>> {
        self.budget.record(Cost { commands: 1, bytes: 0 });
        // The server refuses a timer of no length.
        let duration = duration.clamp(Duration::from_millis(1), FOR_EVER);
        let options = TimerOptions::builder(duration).cancellation_token(abort).build();
        let sdk = self.sdk.clone();
        Box::pin(async move {
            sdk.timer(options).await;
        })
    }
}
