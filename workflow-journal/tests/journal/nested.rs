//! Nested workflows: their nodes are recorded too, and their `finally` nodes are never lost.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use workflow_runtime::{Options, RunError, Status, workflow};

use crate::support::Act::{Fail, Hang, Panic, Pass};
use crate::support::{Error, Script, after, failed, place, script, suspend};

workflow! {
    #[durable]
    pub workflow Inner(#[context] s: Script, n: u32) -> Result<u32, Error> {
        node open(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("open{n}")).await }
        node work(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("work{n}")).await.map(|_| n) }
        #[finally]
        node close(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("close{n}")).await }

        edge n -> [open, work, close];
        edge open => work -> return;
    }

    #[durable]
    workflow Outer(#[context] s: Script, n: u32) -> Result<u32, Error> {
        #[spawn]
        #[timeout(100s)]
        node inner(s: Script, n: u32) -> Result<u32, Error> = workflow Inner;
        #[finally]
        node tidy(s: &Script) -> Result<u32, Error> { s.step("tidy").await }

        edge n -> inner -> return;
    }

    #[durable]
    workflow Guarded(#[context] s: Script, n: u32) -> Result<u32, Error> {
        #[catch_panic]
        #[retry(1, backoff = 1s)]
        node inner(s: Script, n: u32) -> Result<u32, Error> = workflow Inner;

        edge n -> inner -> return;
    }

    #[durable]
    pub workflow Many(#[context] s: Script, numbers: Vec<u32>) -> Result<Vec<u32>, Error> {
        #[each(n)]
        node inner(s: Script, n: u32) -> Result<u32, Error> = workflow Inner;
        #[finally]
        node tidy(s: &Script) -> Result<u32, Error> { s.step("tidy").await }

        edge numbers -> inner -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn each_item_resumes_inside_its_own_nested_run() {
    let place = place();
    let run = |s: &Script| {
        Many::run_durable(&place.journal, "id", Options::new(), s.clone(), vec![0, 1, 2])
    };
    suspend(run(&script([("work0", Hang), ("close2", Hang)]))).await;
    assert_eq!(place.journal.value("id", "inner[2]/work"), Ok(Some(2)));

    let s = script([]);
    assert_eq!(run(&s).await.into_result(), Ok(vec![0, 1, 2]));
    assert_eq!(s.calls(), "work0 close2 close0 tidy");
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_run_still_owes_its_nested_finally_nodes() {
    let place = place();
    let run = |options, s: &Script| Outer::run_durable(&place.journal, "id", options, s.clone(), 0);
    suspend(run(Options::new().cancel_on(after(1)), &script([("work0", Hang), ("close0", Hang)])))
        .await;
    assert_eq!(place.journal.runs().unwrap()[0].status("inner/work"), Some(Status::Cancelled));

    let s = script([]);
    assert_eq!(run(Options::new(), &s).await.into_result(), Err(RunError::Cancelled));
    assert_eq!(s.calls(), "close0 tidy");
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_on_resume_reaches_the_nested_runs_that_had_begun() {
    let place = place();
    let run = |options, s: &Script| {
        Many::run_durable(&place.journal, "id", options, s.clone(), vec![0, 1, 2])
    };
    suspend(run(Options::new(), &script([("open0", Hang), ("work2", Hang)]))).await;

    let s = script([]);
    assert_eq!(
        run(Options::new().cancel_on(async {}), &s).await.into_result(),
        Err(RunError::Cancelled)
    );
    assert_eq!(s.calls(), "close0 close2 tidy");
}

#[tokio::test(start_paused = true)]
async fn a_failed_item_still_waits_for_the_finally_nodes_of_the_others() {
    let place = place();
    let run = |s: &Script| {
        Many::run_durable(&place.journal, "id", Options::new(), s.clone(), vec![0, 1, 2])
    };
    let hanging = ["work0", "close0", "work2", "close2"].map(|step| (step, Hang));
    suspend(run(&script(hanging.into_iter().chain([("work1", Fail(1))])))).await;

    let s = script([]);
    assert_eq!(run(&s).await.into_result(), failed("inner", "work1"));
    assert_eq!(s.calls(), "close0 close2 tidy");
}

#[tokio::test(start_paused = true)]
async fn a_nodes_timeout_survives_a_suspension_in_its_nested_run() {
    let place = place();
    let run = |s: &Script| Outer::run_durable(&place.journal, "id", Options::new(), s.clone(), 0);
    suspend(run(&script([("work0", Hang), ("close0", Hang)]))).await;

    let s = script([]);
    let report = run(&s).await;
    assert!(matches!(report.failures()[0].error(), Error::TimedOut(_)), "{report:?}");
    assert_eq!(s.calls(), "close0 tidy");
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_one_nested_run_suspends_all() {
    let place = place();
    let run =
        |s: &Script| Many::run_durable(&place.journal, "id", Options::new(), s.clone(), vec![0, 1]);
    let s = script([("work0", Hang), ("work1", Panic(1))]);
    AssertUnwindSafe(run(&s)).catch_unwind().await.unwrap_err();
    assert!(s.calls().ends_with("work1") && !s.calls().contains("close"), "{}", s.calls());

    let s = script([]);
    assert_eq!(run(&s).await.into_result(), Ok(vec![0, 1]));
    assert_eq!(s.calls(), "work0 work1 close0 close1 tidy");
}

#[tokio::test(start_paused = true)]
async fn a_panic_that_will_be_caught_is_a_failure_even_across_a_suspension() {
    let place = place();
    let run = |s: &Script| Guarded::run_durable(&place.journal, "id", Options::new(), s.clone(), 0);
    suspend(run(&script([("work0", Panic(1)), ("close0", Hang)]))).await;

    let s = script([]);
    let report = run(&s).await;
    let Error::Panicked(panic) = report.failures()[0].error() else { panic!("{report:?}") };
    assert_eq!((panic.message(), &*s.calls()), ("work0 panics", "close0"));
}

#[tokio::test(start_paused = true)]
async fn a_retry_runs_the_whole_nested_workflow_again() {
    let (place, s) = (place(), script([("work0", Fail(1))]));
    let report = Guarded::run_durable(&place.journal, "id", Options::new(), s.clone(), 0).await;
    assert_eq!(report.into_result(), failed("inner", "work0"));
    assert_eq!(s.calls(), "open0 work0 close0 open0 work0 close0");
}

#[tokio::test(start_paused = true)]
async fn an_attempt_that_a_drain_cancels_does_not_inherit_the_timeout_of_a_resumed_one() {
    workflow! {
        #[durable]
        workflow Patient(#[context] s: Script, n: u32) -> Result<u32, Error> {
            #[retry(1, backoff = 0ms)]
            #[timeout(10s)]
            node inner(s: Script, n: u32) -> Result<u32, Error> = workflow Inner;
            edge n -> inner -> return;
        }
    }
    let (place, second) = (place(), script([("close0", Pass(5))]));
    let run = |options, s| Patient::run_durable(&place.journal, "a", options, s, 0);
    suspend(run(Options::new(), script([("work0", Hang), ("close0", Hang)]))).await;
    let report = run(Options::new().drain_on(after(1)), second.clone()).await;
    assert_eq!((report.status("inner"), &*second.calls()), (Some(Status::Cancelled), "close0"));
}
