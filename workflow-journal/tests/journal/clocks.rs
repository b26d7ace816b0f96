//! Runs that resume on a clock that is behind their records.

use tokio::time::{Duration, Instant};
use workflow_runtime::{Options, Report, workflow};

use crate::support::Act::{Fail, Hang};
use crate::support::{Act, Error, Script, after, place, script, suspend};

const DAY: u64 = 86_400;

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn on_a_new_clock<T>(work: impl Future<Output = T>) -> T {
    work.await
}

/// Leaves a run on a clock that is a day ahead. Gives the seconds that it then takes to resume.
fn seconds_to_resume<T: std::fmt::Debug>(
    (name, act): (&str, Act),
    run: impl AsyncFn(&Script) -> Report<T, Error>,
) -> u64 {
    on_a_new_clock(async {
        after(DAY).await;
        suspend(run(&script([(name, act)]))).await;
    });
    on_a_new_clock(async {
        let (start, s) = (Instant::now(), script([]));
        run(&s).await.into_result().unwrap();
        assert_eq!(s.calls(), name);
        start.elapsed().as_secs()
    })
}

workflow! {
    #[durable]
    workflow Step(#[context] s: &Script, #[context] backoff: Duration) -> Result<(), Error> {
        #[after(10s)] #[retry(1, backoff = backoff, max_backoff = backoff)]
        node charge(s: &Script) -> Result<u32, Error> { s.step("charge").await }
        #[undo(charge)]
        node refund() {}
    }

    #[durable]
    workflow Inner(#[context] s: &Script) -> Result<(), Error> {
        node early() {}
        node late(s: &Script) -> Result<u32, Error> { s.step("late").await }
        edge early => late;
    }

    #[durable]
    workflow Outer(#[context] s: &Script) -> Result<(), Error> {
        #[after(10s)]
        node inner(s: &Script) -> Result<(), Error> = workflow Inner;
    }

    #[durable]
    workflow Items(#[context] s: &Script, numbers: Vec<u8>) -> Result<(), Error> {
        #[after(10s)] #[each(n, limit = 1)]
        node item(s: &Script, n: u8) -> Result<u32, Error> { s.step(n).await }
        edge numbers -> item;
    }
}

#[test]
fn a_wait_that_is_over_stays_over() {
    let place = place();
    let journal = &place.journal;
    let step = async |s: &Script| {
        Step::run_durable(journal, "step", Options::new(), s, Duration::ZERO).await
    };
    assert_eq!(seconds_to_resume(("charge", Hang), step), 0);
    let nested = async |s: &Script| Outer::run_durable(journal, "nested", Options::new(), s).await;
    assert_eq!(seconds_to_resume(("late", Hang), nested), 0);
    let items = async |s: &Script| {
        Items::run_durable(journal, "items", Options::new(), s, vec![0, 1]).await
    };
    assert_eq!(seconds_to_resume(("1", Hang), items), 0);
}

#[test]
fn a_wait_that_is_not_over_lasts_until_its_moment() {
    let (place, backoff) = (place(), Duration::from_secs(DAY));
    let run =
        async |s: &Script| Step::run_durable(&place.journal, "a", Options::new(), s, backoff).await;
    // Real time passes between the two clocks' starts.
    assert!((2 * DAY - 100..=2 * DAY + 10).contains(&seconds_to_resume(("charge", Fail(0)), run)));
}
