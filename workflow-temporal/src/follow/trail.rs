//! How far one run, and those nested in it, have been followed.

use std::collections::{BTreeMap, VecDeque};
use std::time::SystemTime;

use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{NamespacedClient, WorkflowExecutionDescription, WorkflowExecutionInfo};
use temporalio_common::data_converters::DataConverter;
use temporalio_common::payload_visitor::decode_payloads;
use temporalio_common::protos::temporal::api::enums::v1::EventType;
use temporalio_common::protos::temporal::api::history::v1::{History, HistoryEvent};
use workflow_runtime::__private::backend::{Item, PastEvent, Plan, Trouble};

use crate::driver::{NestedRun, Settings, Sighting, Witness};
use crate::explain::explain;
use crate::history::{self, Handle};
use crate::{codec, replay};

type Tell<'a> = &'a mut dyn FnMut(PastEvent, SystemTime);

/// A method that fails may be called again, and then neither repeats nor loses an event.
pub(super) struct Trail {
    run: Handle,
    plan: &'static Plan,
    /// Past the codec, so that each is decoded once.
    events: Vec<HistoryEvent>,
    /// How many of the events the last replay had, and how many sightings it gave.
    replayed: usize,
    sighted: usize,
    untold: VecDeque<(SystemTime, Sighting)>,
    /// Those that have started and not ended, by run id.
    nested: BTreeMap<String, Nested>,
}

struct Nested {
    trail: Trail,
    node: usize,
    item: Option<Item>,
}

/// Gives `None` if the server no longer retains the run.
pub(super) async fn describe(
    run: &Handle,
) -> Result<Option<WorkflowExecutionDescription>, Trouble> {
    match run.describe(Default::default()).await {
        Ok(description) => Ok(Some(description)),
        Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
        Err(error) => Err(Trouble::backend(explain(&error))),
    }
}

impl Trail {
    pub(super) fn new(
        client: &temporalio_client::Client,
        id: &str,
        run_id: &str,
        plan: &'static Plan,
    ) -> Self {
        let info = WorkflowExecutionInfo::builder().namespace(client.namespace()).workflow_id(id);
        let run = info.run_id(run_id).build().bind_untyped(client.clone());
        let (events, untold, nested) = Default::default();
        Self { run, plan, events, replayed: 0, sighted: 0, untold, nested }
    }

    pub(super) fn run_id(&self) -> &str {
        self.run.info().run_id.as_deref().unwrap_or_default()
    }

    pub(super) fn began(&self) -> SystemTime {
        let first = self.events.first().and_then(|event| event.event_time?.try_into().ok());
        first.unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// Catches up with a history of `length` events.
    pub(super) async fn read(&mut self, length: usize) -> Result<(), Trouble> {
        let known = self.events.len();
        if length > known {
            let events = history::events_after(&self.run, known, length - known).await;
            let codec = self.run.client().options().data_converter.codec();
            for mut event in events.map_err(|error| Trouble::backend(explain(&error)))? {
                let decoded = decode_payloads(&mut event, codec, &codec::context()).await;
                decoded.map_err(|error| Trouble::codec(explain(&error)))?;
                self.events.push(event);
            }
        }
        let decided = decided(&self.events);
        if decided.len() > self.replayed {
            let witness = Witness::new();
            let settings = Settings { witness: Some(witness.clone()), ..Settings::DEFAULT };
            let history = History { events: decided.to_vec() };
            replay::drive(self.plan, history.into(), DataConverter::default(), settings).await?;
            let sightings = witness.take();
            let earlier = std::mem::replace(&mut self.sighted, sightings.len());
            self.untold.extend(sightings.into_iter().skip(earlier));
            self.replayed = decided.len();
        }
        Ok(())
    }

    /// Tells what has been read, and what the nested runs have done. The events of a nested run
    /// come after its node has started, and before that node is retried or settles.
    pub(super) async fn tell(&mut self, tell: Tell<'_>) -> Result<(), Trouble> {
        loop {
            if let Some((_, Sighting::NestedEnded { run_id })) = self.untold.front()
                && let Some(nested) = self.nested.get_mut(run_id)
            {
                nested.catch_up(self.plan, tell).await?;
            }
            match self.untold.pop_front() {
                Some((time, Sighting::Event(event))) => tell(event, time),
                Some((_, Sighting::NestedStarted(NestedRun { id, run_id, plan, node, item }))) => {
                    let trail = Self::new(self.run.client(), &id, &run_id, plan);
                    self.nested.insert(run_id, Nested { trail, node, item });
                }
                Some((_, Sighting::NestedEnded { run_id })) => drop(self.nested.remove(&run_id)),
                None => break,
            }
        }
        for nested in self.nested.values_mut() {
            nested.catch_up(self.plan, tell).await?;
        }
        Ok(())
    }
}

impl Nested {
    async fn catch_up(&mut self, outer: &'static Plan, tell: Tell<'_>) -> Result<(), Trouble> {
        let Self { trail, node, item } = self;
        let Some(description) = describe(&trail.run).await? else { return Ok(()) };
        trail.read(description.history_length()).await?;
        let mut tell =
            |event: PastEvent, time| tell(event.nested_in(outer, *node, item.clone()), time);
        Box::pin(trail.tell(&mut tell)).await
    }
}

/// The events up to the commands of the last completed workflow task. What a worker will make of
/// later ones depends on which of them reach it together.
fn decided(events: &[HistoryEvent]) -> &[HistoryEvent] {
    let is_completion =
        |event: &HistoryEvent| event.event_type() == EventType::WorkflowTaskCompleted;
    let Some(last) = events.iter().rposition(is_completion) else { return &[] };
    let commands = events[last + 1..].iter().take_while(|event| event.is_command_event());
    &events[..=last + commands.count()]
}
