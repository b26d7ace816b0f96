//! One table of scenarios, which end alike in memory, on the journal and on Temporal.

use std::fmt::Debug;
use std::sync::Arc;

use workflow_runtime::{Cause, Journal, Options, Report, Status};
use workflow_temporal::Distributed;

use crate::replay;
use crate::sagas::{Checkout, Dispatch, Order, Trip};
use crate::streams::{Depot, Endless, Fallbacks, Head, Stubborn, Ticker, Totals};
use crate::support::{Log, no_hang, served};
use crate::workflows::*;

/// All that a caller and the outside world see of a run.
#[derive(Debug, PartialEq)]
struct Seen {
    result: String,
    /// The nodes that did not succeed.
    statuses: String,
    failures: String,
    log: String,
}

/// The table leaves these out: they need only be what they are in memory.
type Causes = Vec<Option<Cause>>;

fn seen<T: Debug, E: Debug>(nodes: &[&str], report: Report<T, E>, log: &Log) -> (Seen, Causes) {
    let causes = nodes.iter().map(|node| report.cause(node)).collect();
    let statuses = nodes.iter().map(|node| (node, report.status(node).unwrap()));
    let statuses = statuses.filter(|(_, status)| *status != Status::Succeeded);
    let failures = report.failures().iter().map(|failure| failure.node());
    let seen = Seen {
        statuses: Vec::from_iter(statuses.map(|(node, status)| format!("{node} {status}")))
            .join(", "),
        failures: Vec::from_iter(failures).join(", "),
        result: match report.into_result() {
            Ok(value) => format!("{value:?}"),
            Err(workflow_runtime::RunError::Failed(failure)) => {
                format!("{} failed: {:?}", failure.node(), failure.error())
            }
            Err(other) => format!("{other:?}").split('(').next().unwrap().to_owned(),
        },
        log: log.lines().join(", "),
    };
    (seen, causes)
}

async fn on_temporal<W>(id: &str, n: u32, nodes: &[&str], options: Configure) -> (Seen, Causes)
where
    W: Distributed<Contexts = (Arc<Log>,), Inputs = (u32,), Value: Debug, Error: Debug>,
{
    let log = Log::of_run(id);
    let client = served::<W>((Arc::clone(&log),)).await;
    let run = client.start::<W>(id, options(&log), (n,)).await.unwrap();
    let seen = seen(nodes, no_hang(run.report()).await, &log);
    replay::check::<W>(id).await;
    seen
}

type Configure = fn(&Log) -> Options<'_>;

macro_rules! scenarios {
    ($(
        $name:ident: $Workflow:ident($n:expr) $(with $options:expr)? => $result:expr,
            statuses $statuses:expr, failures $failures:expr, log $log:expr;
    )*) => {$(
        #[tokio::test(flavor = "multi_thread")]
        async fn $name() {
            let choices: &[Configure] = &[$($options,)? |_| Options::new()];
            let options = choices[0];
            let nodes = Vec::from_iter($Workflow::GRAPH.nodes().map(|node| node.name()));
            let expected = Seen {
                result: $result.into(),
                statuses: $statuses.into(),
                failures: $failures.into(),
                log: $log.into(),
            };

            let in_memory = async {
                let log = Log::default();
                seen(&nodes, $Workflow::run_with(options(&log), &log, $n).await, &log)
            };
            let on_journal = async {
                let (log, directory) = (Log::default(), tempfile::tempdir().unwrap());
                let journal = Journal::open(directory.path().join("runs.db")).unwrap();
                let report = $Workflow::run_durable(&journal, "run", options(&log), &log, $n).await;
                seen(&nodes, report, &log)
            };
            let on_temporal = on_temporal::<$Workflow>(stringify!($name), $n, &nodes, options);
            let ((memory, causes), journal, temporal) = tokio::join!(in_memory, on_journal, on_temporal);
            assert_eq!(memory, expected, "in memory");
            assert_eq!((&journal.0, journal.1), (&expected, causes.clone()), "on the journal");
            assert_eq!((&temporal.0, temporal.1), (&expected, causes), "on Temporal");
        }
    )*};
}

scenarios! {
    values_travel_down_edges: Policies(0) => r#""2 Some(3) Some(4) Some(None)""#,
        statuses "", failures "", log "chosen";
    a_failure_travels_on: Policies(1) => r#"carried failed: Problem("carried")"#,
        statuses "carried failed, double upstream failed, sum upstream failed",
        failures "carried", log "chosen";
    skip_travels_as_a_skip: Policies(2) => r#""2 None Some(4) Some(None)""#,
        statuses "skipping failed", failures "skipping", log "chosen";
    ignore_is_only_recorded: Policies(3) => r#""2 Some(3) None Some(None)""#,
        statuses "ignored failed", failures "ignored", log "chosen";
    an_unhandled_failure_fails_the_run: Policies(4) => r#"aside failed: Problem("aside")"#,
        statuses "aside failed", failures "aside", log "chosen";
    a_false_when_skips: Policies(5) => r#""2 Some(3) Some(4) None""#,
        statuses "chosen skipped", failures "", log "";

    a_result_port_takes_a_failure: Rescue(1) => r#""Err(Problem(\"taken\")) Ok(2)""#,
        statuses "taken failed", failures "", log "rescue";
    a_result_port_borrows_a_failure: Rescue(2) => r#""Ok(1) Err(\"lent\")""#,
        statuses "lent failed, relay upstream failed", failures "lent", log "rescue";

    fail_fast_drops_running_nodes: FailFast(1) => r#"fuse failed: Problem("fuse")"#,
        statuses "slow cancelled, fuse failed, after cancelled", failures "fuse",
        log r#"slow, slow dropped, tidy None Some(Err(Problem("fuse")))"#;
    cancelling_drops_running_nodes: FailFast(0)
        with (|log| Options::new().cancel_on(log.until("slow"))) => "Cancelled",
        statuses "slow cancelled, fuse cancelled, after cancelled", failures "",
        log "slow, slow dropped, tidy None None";
    cancelling_first_starts_only_finally: FailFast(0)
        with (|_| Options::new().cancel_on(async {})) => "Cancelled",
        statuses "slow cancelled, fuse cancelled, after cancelled", failures "", log "tidy None None";
    drain_lets_retries_finish: Drain(1) => r#"fuse failed: Problem("fuse")"#,
        statuses "fuse failed, after cancelled", failures "fuse", log "steady, steady";
    draining_lets_retries_finish: Drain(0)
        with (|log| Options::new().drain_on(log.until("steady"))) => "Cancelled",
        statuses "after cancelled", failures "", log "steady, steady";

    a_retry_succeeds: Retries(2) => "3",
        statuses "", failures "", log "flaky, flaky, flaky";
    the_last_error_stands: Retries(3) => r#"flaky failed: Problem("attempt 3")"#,
        statuses "flaky failed", failures "flaky", log "flaky, flaky, flaky";
    only_stops_retries: Retries(9) => r#"flaky failed: Problem("fatal")"#,
        statuses "flaky failed", failures "flaky", log "flaky";
    no_attempt_starts_past_within: Patience(0) => r#"busy failed: Problem("busy")"#,
        statuses "busy failed", failures "busy", log "busy";

    a_timeout_is_retried: Timeouts(1) => "1",
        statuses "", failures "", log "attempt, slow, slow dropped, attempt";
    a_timeout_fails_its_node: Timeouts(2) => r#"slow failed: Problem("`slow` timed out after 100ms")"#,
        statuses "slow failed", failures "slow",
        log "attempt, slow, slow dropped, attempt, slow, slow dropped";
    a_timeout_stops_the_run: Deadline(1) => "TimedOut",
        statuses "slow cancelled", failures "", log "tidy with 0 running";

    each_keeps_input_order: Squares(3) => "[0, 1, 4]", statuses "", failures "", log "";
    each_of_nothing_is_empty: Squares(0) => "[]", statuses "", failures "", log "";
    a_failed_item_drops_the_others: Squares(6) => r#"square failed: Problem("item 3")"#,
        statuses "square failed", failures "square", log "item 2, item 2 dropped";
    keep_going_keeps_failures: KeepGoing(3)
        => r#"[Ok(3), Err(Problem("one")), Err(Problem("panicked: two"))]"#,
        statuses "", failures "", log "item 0, item 1, item 1, item 2";
    when_skips_a_whole_each: KeepGoing(0) => "[]", statuses "check skipped", failures "", log "";

    finally_sees_a_failure: Finally(1) => r#"work failed: Problem("work")"#,
        statuses "work failed, release skipped", failures "work", log r#"audit Err(Problem("work"))"#;
    finally_can_fail_a_run: Finally(2) => r#"release failed: Problem("release")"#,
        statuses "release failed", failures "release", log "release, audit Ok(2)";

    max_concurrency_makes_nodes_take_turns: InTurn(1)
        with (|_| Options::new().max_concurrency(1)) => "()",
        statuses "", failures "", log "in 1, out 1, in 2, out 2, in 3, out 3";

    a_wide_run_gathers_all: Wide(24) => "312", statuses "", failures "", log "";

    a_nested_run_is_retried_whole: NestedRetries(3) => "4",
        statuses "", failures "", log "flaky, flaky, flaky, flaky";
    a_nested_failure_is_the_nodes: NestedRetries(9) => r#"inner failed: Problem("fatal")"#,
        statuses "inner failed", failures "inner", log "flaky";
    each_item_is_a_nested_run: NestedEach(2) => r#"[Ok(0), Err(Problem("work"))]"#,
        statuses "", failures "", log r#"release, audit Ok(0), audit Err(Problem("work"))"#;
    a_timeout_stops_a_nested_run: NestedTimeout(3600)
        => r#"inner failed: Problem("`inner` timed out after 1s")"#,
        statuses "inner failed", failures "inner", log "tidy with 0 running, outer";
    cancelling_passes_inward: NestedStop(0)
        with (|log| Options::new().cancel_on(log.until("slow"))) => "Cancelled",
        statuses "inner cancelled", failures "", log "slow, slow dropped, tidy None None, outer";
    draining_passes_inward: NestedDrain(0)
        with (|log| Options::new().drain_on(log.until("steady"))) => "Cancelled",
        statuses "inner cancelled", failures "", log "steady, steady";
    no_nested_run_begins_in_a_drain: NestedLate(0)
        with (|log| Options::new().drain_on(log.until("linger"))) => "Cancelled",
        statuses "inner cancelled", failures "", log "linger, tidy";
    a_nested_runs_timeout_is_the_nodes_failure: NestedDeadline(1)
        => r#"inner failed: Problem("`Deadline` timed out after 1s")"#,
        statuses "inner failed", failures "inner", log "tidy with 0 running";
    a_nested_panic_is_caught: NestedPanic(0) => r#"inner failed: Problem("panicked: zero")"#,
        statuses "inner failed, after upstream failed", failures "inner", log "";

    a_success_undoes_nothing: Order(0) => "()",
        statuses "release skipped, refund skipped, alert skipped", failures "",
        log "reserve, charge, ship, close";
    a_failure_undoes_the_last_step_first: Order(2) => r#"ship failed: Problem("ship")"#,
        statuses "ship failed", failures "ship",
        log "reserve, charge, ship, refund 499, release, alert, close";
    a_cancellation_lets_a_step_end_and_undoes_it: Order(3)
        with (|log| Options::new().cancel_on(log.until("charge"))) => "Cancelled",
        statuses "ship cancelled", failures "",
        log "reserve, charge, refund 499, release, alert, close";
    a_step_that_is_denied_its_retry_has_failed: Order(4)
        with (|log| Options::new().cancel_on(log.until("charge"))) => "Cancelled",
        statuses "charge failed, ship upstream failed, refund skipped", failures "charge",
        log "reserve, charge, release, alert, close";
    a_cancellation_during_the_commit_is_too_late: Checkout(5)
        with (|log| Options::new().cancel_on(log.until("ship"))) => "()",
        statuses "free skipped", failures "", log "hold, reserve, charge, ship, close";
    a_cancelled_nested_run_undoes_itself_first: Checkout(3)
        with (|log| Options::new().cancel_on(log.until("charge"))) => "Cancelled",
        statuses "order cancelled", failures "",
        log "hold, reserve, charge, refund 499, release, alert, close, free";
    a_nested_run_whose_undo_failed_gets_no_retry: Checkout(6) => r#"order failed: Problem("ship")"#,
        statuses "order failed", failures "order",
        log "hold, reserve, charge, ship, refund 499, release, alert, close, free";
    a_commit_of_an_earlier_attempt_stands: Dispatch(1) => r#"parcel failed: Problem("gone")"#,
        statuses "parcel failed, after upstream failed, free skipped", failures "parcel",
        log "ship, ship";
    a_commit_outlasts_the_cancellation_of_its_nested_run: Dispatch(0)
        with (|log| Options::new().cancel_on(log.until("email"))) => "Cancelled",
        statuses "parcel cancelled, after cancelled, free skipped", failures "",
        log "ship, email, email dropped";
    each_item_that_began_is_undone: Trip(4) => r#"book failed: Problem("full")"#,
        statuses "book failed, pay upstream failed, cancel failed", failures "book, cancel",
        log r#"cancel[n%2F0] of 4 Ok(100), cancel[n%2F1] of 4 Ok(101), cancel[n%2F2] of 4 Err(Problem("full"))"#;
    an_undo_without_items_is_skipped: Trip(0) => r#"pay failed: Problem("declined")"#,
        statuses "pay failed, cancel skipped", failures "pay", log "";

    a_pipeline_gives_the_values_of_all_parts: Totals(3) => r#""Some(3) Some(\"0m+1m+2m\") Some(3)""#,
        statuses "", failures "", log "end";
    when_skips_a_whole_pipeline: Totals(0) => r#""None None None""#,
        statuses "count skipped, label skipped, sum skipped", failures "", log "";
    a_failed_item_ends_its_pipeline: Totals(1000) => r#"label failed: Problem("four")"#,
        statuses "count upstream failed, label failed, sum upstream failed, show upstream failed",
        failures "label", log "";
    a_pipeline_retries_and_sets_aside: Stubborn(3) => "()", statuses "", failures "",
        log "from 0, try 0, from 1, try 1, try 1, try 2, try 2, 2 `check` timed out after 100ms";
    a_sink_that_returns_withdraws_its_pipeline: Head(4) => "Some(8)",
        statuses "count withdrawn, double withdrawn", failures "", log "count, count dropped";
    withdraw_on_withdraws_a_whole_pipeline: Ticker(7) => "7",
        statuses "tick withdrawn, show withdrawn", failures "", log "tick, tick dropped";
    a_pipeline_takes_failures_and_has_a_policy: Fallbacks(0) => "false",
        statuses "left failed, right failed, read upstream failed, write failed",
        failures "write", log "left right";
    a_drain_finishes_what_was_sent: Endless(3)
        with (|log| Options::new().drain_on(log.until("read"))) => "Cancelled",
        statuses "read cancelled, write cancelled", failures "",
        log "read, read dropped, write [0, 1, 2]";
    a_pipeline_can_fail_in_a_drain: Endless(1)
        with (|log| Options::new().drain_on(log.until("read"))) => "Cancelled",
        statuses "read upstream failed, write failed", failures "write", log "read, read dropped";
    cancelling_drops_a_whole_pipeline: Endless(3)
        with (|log| Options::new().cancel_on(log.until("read"))) => "Cancelled",
        statuses "read cancelled, write cancelled", failures "", log "read, read dropped";
    cancelling_ends_the_drain_of_a_pipeline: Endless(2)
        with (|log| Options::new().drain_on(log.until("read")).cancel_on(log.until("write")))
        => "Cancelled", statuses "read cancelled, write cancelled", failures "",
        log "read, read dropped, write, write dropped";
    a_commit_in_a_pipeline_stands: Depot(1) => r#"inner failed: Problem("jam")"#,
        statuses "free skipped, inner failed", failures "inner",
        log "inner/parcel[10]/ship inner/parcel[10]/ship, sent 0";
    a_pipeline_without_a_commit_is_undone: Depot(0) => r#"inner failed: Problem("jam")"#,
        statuses "inner failed", failures "inner", log "free";
}
