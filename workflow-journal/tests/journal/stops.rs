//! A stop is recorded like any outcome, and holds across a suspension.

use std::time::Duration;

use workflow_runtime::{Options, RunError, RunState, Status, workflow};

use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, failed, place, script, suspend};

workflow! {
    #[durable]
    #[timeout(2000s)]
    workflow Stops(#[context] s: &Script) -> Result<(), Error> {
        #[on_failure(fail_fast)]
        node fast(s: &Script) -> Result<u32, Error> { s.step("fast").await }
        #[on_failure(drain)]
        node drains(s: &Script) -> Result<u32, Error> { s.step("drains").await }
        #[when({ s.note("test"); true })]
        node slow(s: &Script) -> Result<u32, Error> { s.step("slow").await }
        node late(s: &Script) -> Result<u32, Error> { s.step("late").await }
        #[finally]
        node first(s: &Script, slow: Option<u32>) -> Result<u32, Error> {
            s.step(format!("first{}", slow.unwrap_or(0))).await
        }
        #[finally]
        node last(s: &Script) -> Result<u32, Error> { s.step("last").await }

        edge slow => late;
        edge slow -> first => last;
    }
}

#[tokio::test(start_paused = true)]
async fn fail_fast_starts_nothing_more_while_its_failure_is_committed() {
    let (place, s) = (place(), script([("fast", Fail(0))]));
    let report = Stops::run_durable(&place.journal, "id", Options::new(), &s).await;
    assert_eq!((report.into_result(), &*s.calls()), (failed("fast", "fast"), "fast first0 last"));
}

#[tokio::test(start_paused = true)]
async fn a_run_suspended_among_its_finally_nodes_resumes_only_those() {
    let place = place();
    let s = script([("slow", Hang), ("last", Hang)]);
    suspend(Stops::run_durable(&place.journal, "id", Options::new().cancel_on(after(1)), &s)).await;
    assert_eq!(place.state(), RunState::Unfinished);

    let s = script([]);
    let report = Stops::run_durable(&place.journal, "id", Options::new(), &s).await;
    let statuses = ["fast", "slow", "first"].map(|node| report.status(node).unwrap());
    assert_eq!(statuses, [Status::Succeeded, Status::Cancelled, Status::Succeeded]);
    assert_eq!((report.into_result(), &*s.calls()), (Err(RunError::Cancelled), "last"));
    assert_eq!(place.state(), RunState::Cancelled);
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_after_the_last_ordinary_node_changes_nothing() {
    let place = place();
    suspend(Stops::run_durable(&place.journal, "id", Options::new(), &script([("first1", Hang)])))
        .await;
    let s = script([]);
    let report =
        Stops::run_durable(&place.journal, "id", Options::new().cancel_on(async {}), &s).await;
    assert_eq!((report.into_result(), &*s.calls()), (Ok(()), "first1 last"));
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_that_is_cancelled_at_once_keeps_what_it_had() {
    let place = place();
    suspend(Stops::run_durable(&place.journal, "id", Options::new(), &script([("late", Hang)])))
        .await;
    let s = script([]);
    let report =
        Stops::run_durable(&place.journal, "id", Options::new().cancel_on(async {}), &s).await;
    assert_eq!(report.status("slow"), Some(Status::Succeeded));
    assert_eq!((report.into_result(), &*s.calls()), (Err(RunError::Cancelled), "first1 last"));
}

#[tokio::test(start_paused = true)]
async fn a_drain_lets_the_same_nodes_finish_after_a_suspension() {
    let place = place();
    let s = script([("fast", Hang), ("drains", Fail(1)), ("slow", Hang)]);
    suspend(Stops::run_durable(&place.journal, "id", Options::new(), &s)).await;

    let (s, began) = (script([("fast", Pass(1)), ("slow", Pass(1))]), tokio::time::Instant::now());
    let report =
        Stops::run_durable(&place.journal, "id", Options::new().max_concurrency(1), &s).await;
    assert_eq!((report.status("late"), began.elapsed().as_secs()), (Some(Status::Cancelled), 2));
    assert_eq!(s.calls(), "fast slow first1 last");
    assert_eq!(report.into_result(), failed("drains", "drains"));
}

#[tokio::test(start_paused = true)]
async fn a_drain_that_became_an_abort_restarts_nothing() {
    let place = place();
    let s = script([("drains", Fail(1)), ("slow", Hang), ("first0", Hang)]);
    suspend(Stops::run_durable(&place.journal, "id", Options::new().cancel_on(after(2)), &s)).await;
    let s = script([]);
    let report = Stops::run_durable(&place.journal, "id", Options::new(), &s).await;
    assert_eq!((report.into_result(), &*s.calls()), (failed("drains", "drains"), "first0 last"));
}

#[tokio::test(start_paused = true)]
async fn a_timeout_is_final() {
    let place = place();
    for s in [script([("slow", Hang)]), script([])] {
        let result =
            Stops::run_durable(&place.journal, "id", Options::new(), &s).await.into_result();
        let Err(RunError::TimedOut(timed_out)) = result else { panic!("{result:?}") };
        assert_eq!(
            (timed_out.limit(), place.state()),
            (Duration::from_secs(2000), RunState::Failed)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn failures_keep_the_order_in_which_they_happened() {
    let place = place();
    let first = script([("fast", Fail(3)), ("drains", Fail(2)), ("slow", Fail(1)), ("last", Hang)]);
    suspend(Stops::run_durable(&place.journal, "id", Options::new(), &first)).await;
    for _ in 0..2 {
        let report = Stops::run_durable(&place.journal, "id", Options::new(), &script([])).await;
        assert!(
            report.failures().iter().map(|failure| failure.node()).eq(["slow", "drains", "fast"])
        );
        assert_eq!(report.into_result(), failed("drains", "drains"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_a_cancelled_node_took_stays_out_of_the_report() {
    workflow! {
        #[durable]
        workflow Handles(#[context] s: &Script) -> Result<(), Error> {
            node risky(s: &Script) -> Result<u32, Error> { s.step("risky").await }
            node handle(s: &Script, risky: Result<u32, Error>) -> Result<u32, Error> {
                s.step("handle").await.and(risky)
            }
            edge risky -> handle;
        }
    }
    let (place, s) = (place(), script([("risky", Fail(0)), ("handle", Hang)]));
    for _ in 0..2 {
        let report =
            Handles::run_durable(&place.journal, "id", Options::new().cancel_on(after(1)), &s)
                .await;
        assert_eq!((report.failures(), report.status("risky")), (&[][..], Some(Status::Failed)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_drain_that_a_spawned_run_had_yet_to_hear_of_lets_its_nodes_finish() {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::task::Poll;

    workflow! {
        #[durable]
        workflow Upload(#[context] s: Script) -> Result<(), Error> {
            node send(s: &Script) -> Result<u32, Error> { s.step("send").await }
            node tell(s: &Script) -> Result<u32, Error> { s.step("tell").await }
            edge send => tell;
        }
        #[durable]
        workflow Middle(#[context] s: Script) -> Result<(), Error> {
            node upload(s: Script) -> Result<(), Error> = workflow Upload;
        }
        #[durable]
        workflow Spawning(#[context] s: Script) -> Result<(), Error> {
            #[spawn]
            node middle(s: Script) -> Result<(), Error> = workflow Middle;
        }
    }
    let (place, is_draining) = (place(), AtomicBool::new(false));
    let drain = Options::new().drain_on(async {
        after(1).await;
        is_draining.store(true, SeqCst);
    });
    let hanging = script([("send", crate::support::Act::Hang)]);
    let mut run = Box::pin(Spawning::run_durable(&place.journal, "a", drain, hanging));
    std::future::poll_fn(|cx| {
        assert!(run.as_mut().poll(cx).is_pending());
        if is_draining.load(SeqCst) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    drop(run);

    let s = script([]);
    let report = Spawning::run_durable(&place.journal, "a", Options::new(), s.clone()).await;
    assert_eq!(report.status("middle/upload/send"), Some(workflow_runtime::Status::Succeeded));
    assert_eq!((report.into_result(), &*s.calls()), (Err(RunError::Cancelled), "send"));
}
