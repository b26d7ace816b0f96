//! Runs in flight must survive an upgrade, so every release replays the histories of earlier ones.
//!
//! A scenario whose name is listed here and has no history of the current format records one.
//! Never record a released one again: a change that cannot replay it breaks users' runs.

use std::fs;
use std::path::{Path, PathBuf};

use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_common::protos::temporal::api::common::v1::Payloads;
use temporalio_common::protos::temporal::api::failure::v1::Failure;
use temporalio_common::protos::temporal::api::failure::v1::failure::FailureInfo;
use temporalio_common::protos::temporal::api::history::v1::History;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use workflow_runtime::__private::backend::{
    Delivery, EncodedReport, Reply, Request, Start, Text, decode_message, encode_message,
};
use workflow_runtime::{DurableErrorKind, workflow};
use workflow_temporal::{Distributed, replay};

use crate::sagas::{Checkout, Order, Trip};
use crate::signals::Purchase;
use crate::streams::{Endless, Import, Totals};
use crate::support::{Log, Problem, history};
use crate::workflows::*;

/// The folder of each format, from the first. New runs are recorded in the last.
const FORMATS: [&str; 2] = ["histories", "histories/format-2"];

/// Protobuf, which every later SDK reads. Its JSON breaks whenever an event gains a field.
fn path(format: usize, scenario: &str) -> PathBuf {
    let folder = FORMATS[format - 1];
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/{folder}/{scenario}.binpb"))
}

pub fn recorded(format: usize, scenario: &str) -> History {
    History::decode(&*fs::read(path(format, scenario)).expect(scenario)).unwrap()
}

fn in_every_format(scenario: &str) -> impl Iterator<Item = History> {
    let first = if SINCE_FORMAT_2.contains(&scenario) { 2 } else { 1 };
    (first..=FORMATS.len()).map(|format| recorded(format, scenario))
}

/// Replays the run that a scenario has just made.
pub async fn check<W: Distributed>(scenario: &str) {
    let history = history(scenario).await.unwrap();
    let path = path(FORMATS.len(), scenario);
    if RECORDED.contains(&scenario) && !path.exists() {
        fs::write(path, history.encode_to_vec()).unwrap();
    }
    replay::<W>(history.into()).await.unwrap();
}

macro_rules! recorded {
    ($($first:ident: $First:ident,)* ; since format 2: $($second:ident: $Second:ident,)*) => {
        const SINCE_FORMAT_2: &[&str] = &[$(stringify!($second)),*];
        recorded! { $($first: $First,)* $($second: $Second,)* }
    };
    ($($scenario:ident: $Workflow:ident,)*) => {
        const RECORDED: &[&str] = &[$(stringify!($scenario)),*];

        #[tokio::test]
        async fn histories_of_earlier_releases_replay() {$(
            for history in in_every_format(stringify!($scenario)) {
                replay::<$Workflow>(history.into()).await.expect(stringify!($scenario));
            }
        )*}
    };
}

recorded! {
    values_travel_down_edges: Policies,
    a_failure_travels_on: Policies,
    fail_fast_drops_running_nodes: FailFast,
    cancelling_drops_running_nodes: FailFast,
    draining_lets_retries_finish: Drain,
    a_retry_succeeds: Retries,
    a_timeout_stops_the_run: Deadline,
    a_failed_item_drops_the_others: Squares,
    keep_going_keeps_failures: KeepGoing,
    max_concurrency_makes_nodes_take_turns: InTurn,
    a_wide_run_gathers_all: Wide,
    a_result_port_borrows_a_failure: Rescue,
    each_item_is_a_nested_run: NestedEach,
    a_timeout_stops_a_nested_run: NestedTimeout,
    cancelling_passes_inward: NestedStop,
    draining_passes_inward: NestedDrain,
    ; since format 2:
    a_cancellation_lets_a_step_end_and_undoes_it: Order,
    a_nested_run_whose_undo_failed_gets_no_retry: Checkout,
    each_item_that_began_is_undone: Trip,
    a_signal_is_set_once: Purchase,
    a_failed_item_ends_its_pipeline: Totals,
    a_drain_finishes_what_was_sent: Endless,
    a_killed_workers_pipeline_resumes_from_its_cursor: Import,
}

/// Replay reads neither requests, which workers do, nor most reports, which clients do. Even the
/// length of a message matters, since the run's budget counts it.
#[test]
fn messages_of_earlier_releases_are_written_the_same_today() {
    fn check<T: Serialize + DeserializeOwned>(message: Option<Payloads>) {
        let text = String::from_utf8(message.unwrap().payloads.remove(0).data).unwrap();
        let message: T = decode_message(text.as_bytes()).expect(&text);
        assert_eq!(encode_message(&message), text);
    }
    fn details(failure: Option<Failure>) -> Option<Payloads> {
        match failure?.failure_info? {
            FailureInfo::ApplicationFailureInfo(info) => info.details,
            FailureInfo::TimeoutFailureInfo(info) => info.last_heartbeat_details,
            _ => None,
        }
    }
    use Attributes::*;
    let events = RECORDED.iter().flat_map(|it| in_every_format(it)).flat_map(|run| run.events);
    for event in events.filter_map(|event| event.attributes) {
        match event {
            WorkflowExecutionStartedEventAttributes(run) => check::<Start>(run.input),
            StartChildWorkflowExecutionInitiatedEventAttributes(run) => check::<Start>(run.input),
            ActivityTaskScheduledEventAttributes(call) => check::<Request>(call.input),
            ActivityTaskCompletedEventAttributes(call) => check::<Reply>(call.result),
            ActivityTaskTimedOutEventAttributes(call) => check::<Text>(details(call.failure)),
            ActivityTaskFailedEventAttributes(call) => check::<Reply>(details(call.failure)),
            WorkflowExecutionCompletedEventAttributes(run) => check::<EncodedReport>(run.result),
            WorkflowExecutionFailedEventAttributes(run) => {
                check::<EncodedReport>(details(run.failure))
            }
            WorkflowExecutionCanceledEventAttributes(run) => check::<EncodedReport>(run.details),
            WorkflowExecutionUpdateAcceptedEventAttributes(update) => {
                check::<Delivery>(update.accepted_request.and_then(|it| it.input?.args))
            }
            _ => {}
        }
    }
}

workflow! {
    /// `Retries` with another body, and no `retry`.
    #[distributed(name = "Retries")]
    workflow Fixed(#[context] log: &Log, n: u32) -> Result<usize, Problem> {
        node flaky(log: &Log, n: u32) -> usize { log.note(n.to_string()) }
        edge n -> flaky -> return;
    }

    #[distributed(name = "Retries")]
    workflow Rewired(n: u32) -> Result<u32, Problem> {
        #[when(n > 0)]
        node flaky(n: u32) -> u32 { n }
        edge n -> [flaky, return];
    }
}

#[tokio::test]
async fn bodies_and_settings_may_change_under_a_run_and_the_graph_may_not() {
    let history = || recorded(1, "a_retry_succeeds").into();
    replay::<Fixed>(history()).await.unwrap();
    assert_eq!(replay::<Rewired>(history()).await.unwrap_err().kind(), DurableErrorKind::Mismatch);
}

#[tokio::test]
async fn a_history_whose_calls_came_in_another_order_does_not_replay() {
    let mut history = recorded(1, "values_travel_down_edges");
    let mut calls = history.events.iter_mut().filter_map(|event| match &mut event.attributes {
        Some(Attributes::ActivityTaskScheduledEventAttributes(call)) => Some(call),
        _ => None,
    });
    let (first, second) = (calls.next().unwrap(), calls.next().unwrap());
    std::mem::swap(&mut first.activity_type, &mut second.activity_type);
    let error = replay::<Policies>(history.into()).await.unwrap_err();
    assert_eq!(error.kind(), DurableErrorKind::Mismatch);
}
