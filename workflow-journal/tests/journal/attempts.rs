//! Attempts and waits are recorded, and their clocks run on between calls.

use std::cell::RefCell;

use tokio::time::{Duration, Instant, timeout};
use workflow_runtime::{Options, RunError, Status, workflow};

use crate::support::Act::{Fail, Hang};
use crate::support::{Error, Script, after, place, script, suspend};

/// The second at which each attempt began.
struct Calls(Instant, RefCell<Vec<u64>>);

impl Calls {
    fn new() -> Self {
        Self(Instant::now(), RefCell::default())
    }

    fn fail(&self) -> Result<(), Error> {
        self.1.borrow_mut().push(self.0.elapsed().as_secs());
        Err(Error::Step("overloaded".to_owned()))
    }
}

async fn drop_after(seconds: u64, run: impl Future) {
    assert!(timeout(Duration::from_secs(seconds), run).await.is_err(), "the run ended early");
}

workflow! {
    #[durable]
    workflow Lookup(#[context] calls: &Calls, #[context] within: Duration) -> Result<(), Error> {
        #[retry(3, backoff = 100s, max_backoff = 1h, within = within)]
        node call(calls: &Calls) -> Result<(), Error> { calls.fail() }
    }
}

#[tokio::test(start_paused = true)]
async fn a_resumed_node_goes_on_with_its_next_attempt_at_the_recorded_time() {
    let (place, calls, mut attempts) = (place(), Calls::new(), Vec::new());
    let run = |options| Lookup::run_durable(&place.journal, "a", options, &calls, Duration::MAX);
    drop_after(10, run(Options::new())).await;
    after(50).await;
    drop_after(50, run(Options::new())).await;
    // The third attempt is overdue by now.
    after(400).await;
    let report = run(Options::new().on_event(|event| attempts.push(event.attempt()))).await;
    assert_eq!(report.status("call"), Some(Status::Failed));
    assert_eq!(calls.1.take(), [0, 100, 510, 910]);
    assert_eq!(attempts[1..], [3, 4]);
}

#[tokio::test(start_paused = true)]
async fn within_counts_from_the_first_attempt_and_a_rerun_renews_the_attempts() {
    let (place, calls, within) = (place(), Calls::new(), Duration::from_secs(350));
    let run = || Lookup::run_durable(&place.journal, "a", Options::new(), &calls, within);
    drop_after(10, run()).await;
    after(190).await;
    run().await.into_result().unwrap_err();
    assert_eq!(calls.1.take(), [0, 200]);

    place.journal.rerun_failed("a").unwrap();
    run().await.into_result().unwrap_err();
    assert_eq!(calls.1.take(), [200, 300, 500]);
}

#[tokio::test(start_paused = true)]
async fn a_rerun_forgets_the_wait_of_an_item_that_a_stop_cut_short() {
    workflow! {
        #[durable]
        workflow Items(#[context] calls: &Calls, items: [u8; 1]) -> Result<(), Error> {
            #[each(_n)] #[retry(1, backoff = 1h, max_backoff = 1h)]
            node call(calls: &Calls, _n: u8) -> Result<(), Error> { calls.fail() }
            edge items -> call;
        }
    }
    let (place, calls) = (place(), Calls::new());
    let run = |options| Items::run_durable(&place.journal, "a", options, &calls, [0]);
    assert_eq!(
        run(Options::new().cancel_on(after(5))).await.into_result(),
        Err(RunError::Cancelled)
    );
    place.journal.rerun_failed("a").unwrap();
    run(Options::new()).await.into_result().unwrap_err();
    assert_eq!(calls.1.take(), [0, 5, 3605]);
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_attempt_is_not_counted_and_a_failed_one_leaves_no_nested_run() {
    workflow! {
        #[durable]
        workflow Inner(#[context] s: &Script) -> Result<(), Error> {
            node first(s: &Script) -> Result<u32, Error> { s.step("first").await }
            node second(s: &Script) -> Result<u32, Error> { s.step("second").await }
            edge first => second;
        }
        #[durable]
        workflow Outer(#[context] s: &Script) -> Result<(), Error> {
            #[retry(1, backoff = 20s)]
            node inner(s: &Script) -> Result<(), Error> = workflow Inner;
        }
    }
    let place = place();
    let run = async |s: &Script| Outer::run_durable(&place.journal, "a", Options::new(), s).await;
    let [failing, hanging, last] =
        [Fail(1), Hang, Fail(1)].map(|second| script([("second", second)]));
    drop_after(10, run(&failing)).await;
    suspend(run(&hanging)).await;
    assert_eq!(run(&last).await.status("inner/second"), Some(Status::Failed));
    assert_eq!(
        [failing, hanging, last].map(|s| s.calls()),
        ["first second", "first second", "second"]
    );
}

workflow! {
    #[durable]
    #[timeout(3d, from_start)]
    workflow Offer(#[context] s: &Script) -> Result<(), Error> {
        node stand(s: &Script) -> Result<u32, Error> { s.step("stand").await }
    }
    #[durable]
    workflow Campaign(#[context] s: &Script) -> Result<(), Error> {
        node wait() { after(DAY).await }
        node offer(s: &Script) -> Result<(), Error> = workflow Offer;
        edge wait => offer;
    }
}

const DAY: u64 = 24 * 60 * 60;

#[tokio::test(start_paused = true)]
async fn a_timeout_from_start_runs_on_between_calls_and_counts_anew_from_a_rerun() {
    let (place, s, start) = (place(), script([("stand", Hang)]), Instant::now());
    let run = || Offer::run_durable(&place.journal, "a", Options::new(), &s);
    let times_out = async || matches!(run().await.into_result(), Err(RunError::TimedOut(_)));
    drop_after(DAY, run()).await;
    after(DAY).await;
    assert!(times_out().await);
    assert_eq!((start.elapsed().as_secs(), &*s.calls()), (3 * DAY, "stand stand"));

    place.journal.rerun_failed("a").unwrap();
    after(2 * DAY).await;
    drop_after(60, run()).await;
    after(2 * DAY).await;
    assert!(times_out().await);
    assert_eq!((start.elapsed().as_secs(), &*s.calls()), (7 * DAY + 60, "stand stand stand"));
}

#[tokio::test(start_paused = true)]
async fn a_nested_timeout_from_start_counts_from_the_start_of_the_nested_run() {
    let (place, s, start) = (place(), script([("stand", Hang)]), Instant::now());
    let run = || Campaign::run_durable(&place.journal, "a", Options::new(), &s);
    drop_after(2 * DAY, run()).await;
    assert_eq!(run().await.status("offer"), Some(Status::Failed));
    assert_eq!(start.elapsed().as_secs(), 4 * DAY);
}

#[tokio::test(start_paused = true)]
async fn a_resumed_node_whose_setting_panics_fails_once() {
    fn checked<T>(is_sound: bool, value: T) -> T {
        assert!(is_sound, "bad setting");
        value
    }
    workflow! {
        #[durable]
        workflow Leaf(n: u8) {
            node first(n: u8) -> u8 { n }
            node second(_first: u8) { std::future::pending().await }
            edge n -> first -> second;
        }
        #[durable]
        workflow Middle(#[context] bad: &str) -> Result<(), Error> {
            node list() -> Vec<u8> { vec![1, 2] }
            #[each(n, limit = checked(bad != "limit", 2), key = |n| checked(bad != "key", n))]
            #[retry(checked(bad != "retry", 1))]
            node leaf(n: u8) = workflow Leaf;
            edge list -> leaf;
        }
        #[durable]
        workflow Outer(#[context] bad: &str) -> Result<(), Error> {
            #[catch_panic]
            node middle(bad: &str) -> Result<(), Error> = workflow Middle;
        }
    }
    let place = place();
    for bad in ["limit", "key", "retry"] {
        suspend(Outer::run_durable(&place.journal, bad, Options::new(), "")).await;
        let resumed = Outer::run_durable(&place.journal, bad, Options::new(), bad).await;
        let plain = Outer::run_with(Options::new(), bad).await;
        assert_eq!(resumed.failures().len(), 1);
        assert_eq!(resumed.into_result(), plain.into_result());
    }
}
