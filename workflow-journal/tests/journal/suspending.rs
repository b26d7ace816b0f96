//! `suspend_on`: the graceful end of a call.

use tokio::time::Instant;
use workflow_runtime::Status::{Cancelled, Pending, Succeeded};
use workflow_runtime::{Options, RunError, RunState, workflow};

use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, place, script};

workflow! {
    #[durable]
    workflow Inner(#[context] s: Script) -> Result<(), Error> {
        node one(s: &Script) -> Result<u32, Error> { s.step("one").await }
        node two(s: &Script) -> Result<u32, Error> { s.step("two").await }
        #[finally] #[retry(1, backoff = 20s)]
        node sweep(s: &Script) -> Result<u32, Error> { s.step("sweep").await }
        edge one => two;
    }

    #[durable]
    workflow Job(#[context] s: Script) -> Result<(), Error> {
        node list() -> Vec<u8> { vec![1, 2, 3] }
        #[each(n, limit = 2)]
        node item(s: &Script, n: u8) -> Result<u32, Error> { s.step(n).await }
        #[retry(1, backoff = 20s)]
        node flaky(s: &Script) -> Result<u32, Error> { s.step("flaky").await }
        #[spawn]
        node inner(s: Script) -> Result<(), Error> = workflow Inner;
        node last(s: &Script) -> Result<u32, Error> { s.step("last").await }
        #[finally]
        node tidy(s: &Script) -> Result<u32, Error> { s.step("tidy").await }
        edge list -> item => last;
    }
}

fn sorted_calls(s: &Script) -> String {
    let calls = s.calls();
    let mut calls = Vec::from_iter(calls.split(' '));
    calls.sort_unstable();
    calls.join(" ")
}

fn suspend_at(seconds: u64) -> Options<'static> {
    Options::new().suspend_on(after(seconds))
}

#[tokio::test(start_paused = true)]
async fn running_bodies_finish_nothing_starts_and_the_next_call_goes_on() {
    let (place, start) = (place(), Instant::now());
    let s = script([("1", Pass(3)), ("2", Pass(4)), ("flaky", Fail(2)), ("one", Pass(5))]);
    let report = Job::run_durable(&place.journal, "a", suspend_at(1).timed(), s.clone()).await;
    assert_eq!((start.elapsed().as_secs(), &*sorted_calls(&s)), (5, "1 2 flaky one"));
    for path in ["list", "item[1]", "inner/one"] {
        assert_eq!(report.status(path), Some(Succeeded), "{path}");
    }
    for path in ["item", "item[2]", "flaky", "inner", "inner/two", "last", "tidy"] {
        assert_eq!((report.status(path), report.cause(path)), (Some(Pending), None), "{path}");
    }
    assert_eq!(report.status("inner/three"), None);
    assert_eq!(report.elapsed().map(|time| time.as_secs()), Some(5));
    assert_eq!(report.into_result(), Err(RunError::Suspended));
    assert_eq!(place.state(), RunState::Unfinished);

    let s = script([]);
    Job::run_durable(&place.journal, "a", Options::new(), s.clone()).await.into_result().unwrap();
    assert_eq!(sorted_calls(&s), "3 flaky last sweep tidy two");
    assert_eq!(start.elapsed().as_secs(), 22);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_suspended_from_its_start_runs_nothing_and_an_ended_run_repeats() {
    let (place, s) = (place(), script([]));
    let run = |options| Job::run_durable(&place.journal, "a", options, s.clone());
    let at_once = || Options::new().suspend_on(async {});
    assert_eq!(run(at_once()).await.into_result(), Err(RunError::Suspended));
    assert_eq!(s.calls(), "");
    run(Options::new()).await.into_result().unwrap();
    assert_eq!(run(at_once()).await.into_result(), Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_finally_node_waits_for_the_next_call_and_one_that_is_running_finishes() {
    let place = place();
    let run = async |id, options, s: &Script| {
        Inner::run_durable(&place.journal, id, options, s.clone()).await.into_result()
    };
    let s = script([("two", Pass(2))]);
    assert_eq!(run("a", suspend_at(1), &s).await, Err(RunError::Suspended));
    assert_eq!(s.calls(), "one two");
    assert_eq!(run("b", suspend_at(1), &script([("sweep", Pass(2))])).await, Ok(()));
    let waiting = script([("sweep", Fail(0))]);
    assert_eq!(run("c", suspend_at(1), &waiting).await, Err(RunError::Suspended));
    assert_eq!(waiting.calls(), "one two sweep");
}

#[tokio::test(start_paused = true)]
async fn a_real_stop_outranks_a_suspension_whichever_comes_first() {
    let place = place();
    let acts = [("1", Pass(4)), ("2", Pass(4)), ("flaky", Fail(0)), ("one", Pass(4))];
    for (suspension, stop) in [(1, 2), (2, 1)] {
        let (s, options) = (script(acts), suspend_at(suspension).cancel_on(after(stop)));
        let report =
            Job::run_durable(&place.journal, &format!("c{stop}"), options, s.clone()).await;
        assert_eq!(
            (report.status("flaky"), report.status("tidy")),
            (Some(Cancelled), Some(Succeeded))
        );
        assert_eq!(report.into_result(), Err(RunError::Cancelled));
        assert_eq!(sorted_calls(&s), "1 2 flaky one sweep tidy");

        let (s, options) = (script(acts), suspend_at(suspension).drain_on(after(stop)));
        let report =
            Job::run_durable(&place.journal, &format!("d{stop}"), options, s.clone()).await;
        assert_eq!(report.into_result(), Err(RunError::Cancelled));
        assert_eq!(sorted_calls(&s), "1 2 3 flaky flaky one sweep tidy");
    }
}

#[tokio::test(start_paused = true)]
async fn a_real_stop_unparks_the_finally_node_of_a_nested_run() {
    let (place, s) = (place(), script([("sweep", Fail(0)), ("1", Hang)]));
    let options = suspend_at(1).cancel_on(after(2));
    let report = Job::run_durable(&place.journal, "a", options, s.clone()).await;
    assert_eq!(report.into_result(), Err(RunError::Cancelled));
    assert_eq!(sorted_calls(&s), "1 2 3 flaky one sweep sweep tidy two");
}

#[tokio::test(start_paused = true)]
async fn without_a_journal_it_drains() {
    let s = script([("one", Pass(2))]);
    assert_eq!(
        Inner::run_with(suspend_at(1), s.clone()).await.into_result(),
        Err(RunError::Cancelled)
    );
    assert_eq!(s.calls(), "one sweep");
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_alive_elsewhere_is_pending_and_resumable() {
    let place = place();
    let run =
        || Inner::run_durable(&place.journal, "a", Options::new(), script([("one", Pass(2))]));
    let (_, second) = tokio::join!(run(), async {
        after(1).await;
        run().await
    });
    assert_eq!(second.status("one"), Some(Pending));
    assert!(matches!(second.into_result(), Err(RunError::Durable(error)) if error.is_resumable()));
    assert!(!place.journal.remove("other").unwrap_err().is_resumable());
}
