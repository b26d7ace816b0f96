//! A run that only waits leaves a worker's memory, and behaves as if it had stayed.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::time::Instant;
use workflow_runtime::DurableErrorKind::NotFound;
use workflow_runtime::worker::Worker;
use workflow_runtime::{Attempt, Emitter, Journal, Options, RunError, Throttle, workflow};

use crate::serving::{HOUR, both_ways, contexts, info, served, until};
use crate::signals::Purchase;
use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, names, place, script};

static ONE_AN_HOUR: LazyLock<Throttle> =
    LazyLock::new(|| Throttle::new().rate(1, Duration::from_secs(HOUR)));

workflow! {
    #[distributed]
    workflow Patient(#[context] s: &Script) -> Result<u32, Error> {
        #[after(1h)]
        node late(s: &Script) -> Result<u32, Error> { s.step("late").await }
        #[repeat(late, until = |n| *n == 3, every = 1h)]
        node poll(s: &Script, late: u32) -> Result<u32, Error> { s.step("poll").await.map(|_| late + 1) }
        #[retry(2, backoff = 1h, max_backoff = 1h)]
        node flaky(s: &Script) -> Result<u32, Error> { s.step("flaky").await }
        edge late -> poll => flaky -> return;
    }

    #[distributed] #[timeout(5h)]
    workflow Limited(#[context] s: &Script) -> Result<u32, Error> {
        #[after(2h)]
        node first(s: &Script) -> Result<u32, Error> { s.step("first").await }
        #[after(10h)]
        node second(s: &Script) -> Result<u32, Error> { s.step("second").await }
        edge first => second -> return;
    }

    #[distributed]
    workflow AroundLimited(#[context] s: &Script) -> Result<u32, Error> {
        #[after(1h)]
        node inner(s: &Script) -> Result<u32, Error> = workflow Limited;
        edge inner -> return;
    }

    #[distributed]
    workflow Nap(hours: u64) -> u64 {
        #[after(Duration::from_secs(hours * HOUR))]
        node nap(hours: u64) -> u64 { hours }
        edge hours -> nap -> return;
    }

    #[distributed]
    workflow Spawned(#[context] s: &Script) -> Result<Vec<u64>, Error> {
        node hours(s: &Script) -> Vec<u64> { s.note("hours"); vec![2, 1, 3] }
        #[each(hours)] #[spawn]
        node naps(hours: u64) -> u64 = workflow Nap;
        edge hours -> naps -> return;
    }

    #[distributed]
    workflow Throttled(#[context] s: &Script) -> Result<Vec<u64>, Error> {
        node hours(s: &Script) -> Vec<u64> { s.note("hours"); vec![2, 1, 3] }
        #[each(hours)] #[throttle(*ONE_AN_HOUR)]
        node echo(hours: u64) -> u64 { hours }
        #[after(1s)]
        node other() {}
        edge hours -> echo -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn waiting_runs_hold_no_capacity_and_no_file() {
    let (place, s) = (place(), &script([]));
    let journal = &place.journal;
    served(Worker::new(journal).register::<Purchase>(contexts(s)).capacity(1), async {
        for id in ["a", "b", "c"] {
            journal.start::<Purchase>(id, Options::new(), ()).await.unwrap();
        }
        after(1).await;
        assert!(
            journal
                .runs()
                .unwrap()
                .iter()
                .all(|it| !it.is_running() && it.waiting_for() == ["approval"])
        );
        assert_eq!(names(place.path.parent().unwrap()).len(), 4);
        journal.send("b", Purchase::SIGNALS.approval, 7).await.unwrap();
        after(1).await;
        assert_eq!(s.calls(), "ask ask ask pay close");
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn every_kind_of_wait_ends_at_its_moment() {
    let ending = both_ways!(Patient, [("flaky", Fail(0))], async |journal| {
        let mut moments = Vec::new();
        for _ in 0..4 {
            moments.push(info(journal, "r").wakes_at().unwrap());
            after(HOUR).await;
        }
        assert!(
            moments.windows(2).all(|it| it[1].duration_since(it[0]).unwrap().as_secs() == HOUR)
        );
    });
    assert_eq!((&*ending.calls, ending.seconds), ("late poll poll flaky flaky flaky", 4 * HOUR));
}

#[tokio::test(start_paused = true)]
async fn a_run_is_in_memory_only_while_it_has_work() {
    let (journal, s) = (&place().journal, &script([("late", Pass(10)), ("flaky", Fail(0))]));
    served(Worker::new(journal).register::<Patient>(contexts(s)), async {
        journal.start::<Patient>("r", Options::new(), ()).await.unwrap();
        for (seconds, is_running) in
            [(5, false), (HOUR, true), (10, false), (HOUR, false), (HOUR, false)]
        {
            after(seconds).await;
            assert_eq!(info(journal, "r").is_running(), is_running);
        }
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_workflows_timeout_counts_from_its_start_also_when_nested() {
    let ending = both_ways!(Limited, [], async |_journal| ());
    assert!(
        matches!(ending.result, Err(RunError::TimedOut(_))) && ending.seconds == 5 * HOUR,
        "{ending:?}"
    );
    let ending = both_ways!(AroundLimited, [], async |journal| {
        let entry = info(journal, "r").wakes_at().unwrap();
        after(HOUR).await;
        let first = info(journal, "r").wakes_at().unwrap();
        assert_eq!(first.duration_since(entry).unwrap().as_secs(), 2 * HOUR);
    });
    assert_eq!((&*ending.calls, ending.seconds), ("first", 6 * HOUR));

    let (journal, s, began) = (&place().journal, &script([]), Instant::now());
    let run = journal.start::<Limited>("r", Options::new(), ()).await.unwrap();
    after(6 * HOUR).await;
    let report = served(Worker::new(journal).register::<Limited>(contexts(s)), run.report()).await;
    assert!(matches!(report.into_result(), Err(RunError::TimedOut(_))));
    assert_eq!((began.elapsed().as_secs(), &*s.calls()), (6 * HOUR, ""));
}

#[tokio::test(start_paused = true)]
async fn nested_runs_that_are_spawned_leave_memory_too() {
    let ending = both_ways!(Spawned, [], async |_journal| ());
    assert_eq!((ending.result, ending.seconds), (Ok(vec![2, 1, 3]), 3 * HOUR));

    let journal = &Journal::in_memory().unwrap();
    journal.start::<Spawned>("r", Options::new(), ()).await.unwrap();
    served(Worker::new(journal).register::<Spawned>(contexts(&script([]))), async {
        after(HOUR + 1).await;
        assert!(!info(journal, "r").is_running());
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_pipeline_keeps_the_items_that_wait_for_another_attempt() {
    workflow! {
        #[distributed]
        workflow Piped(#[context] s: &Script) -> Result<Vec<u32>, Error> {
            #[after(1h)]
            node read(s: &Script, #[emit] numbers: Emitter<u32>) {
                s.note("read");
                numbers.send(4).await;
            }
            #[each(n)] #[retry(1, backoff = 10s)]
            node write(s: &Script, n: u32, #[attempt] attempt: Attempt) -> Result<u32, Error> {
                s.step(format!("write{}", attempt.number())).await.map(|_| n)
            }
            edge read ~> write -> return;
        }
    }
    let ending = both_ways!(Piped, [("write1", Fail(0))], async |_journal| ());
    assert_eq!((ending.result, &*ending.calls), (Ok(vec![4]), "read write1 write2"));
    let ending = both_ways!(Piped, [("write1", Fail(0)), ("write2", Fail(0))], async |_journal| ());
    assert!(matches!(ending.result, Err(RunError::Failed(it)) if it.node() == "write"));

    let journal = &Journal::in_memory().unwrap();
    journal.start::<Piped>("r", Options::new(), ()).await.unwrap();
    served(Worker::new(journal).register::<Piped>(contexts(&script([]))), async {
        after(1).await;
        assert!(!info(journal, "r").is_running(), "the pipeline has not begun");
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_run_that_waits_for_a_throttle_keeps_its_place() {
    let (journal, s, began) = (&place().journal, &script([]), Instant::now());
    let run = journal.start::<Throttled>("r", Options::new(), ()).await.unwrap();
    let report =
        served(Worker::new(journal).register::<Throttled>(contexts(s)), run.report()).await;
    assert_eq!((report.into_result(), began.elapsed().as_secs()), (Ok(vec![2, 1, 3]), 2 * HOUR));
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_drops_running_nodes_and_ends_waits() {
    for act in [Hang, Pass(0)] {
        let ending = both_ways!(Purchase, [("ask", act)], async |journal| {
            journal.cancel("r").await.unwrap();
            after(1).await;
            journal.cancel("r").await.unwrap();
        });
        assert_eq!(
            (ending.result, &*ending.calls, ending.seconds),
            (Err(RunError::Cancelled), "ask close", 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_drain_lets_a_node_finish_its_attempts_and_a_cancellation_ends_that() {
    let ending = both_ways!(Patient, [("flaky", Fail(0))], async |journal| {
        after(2 * HOUR).await;
        journal.drain("r").await.unwrap();
    });
    assert_eq!((&*ending.calls, ending.seconds), ("late poll poll flaky flaky flaky", 4 * HOUR));

    let ending = both_ways!(Patient, [("flaky", Fail(0))], async |journal| {
        after(2 * HOUR).await;
        journal.drain("r").await.unwrap();
        after(HOUR).await;
        journal.cancel("r").await.unwrap();
    });
    assert_eq!((&*ending.calls, ending.seconds), ("late poll poll flaky flaky", 3 * HOUR + 1));
}

#[tokio::test(start_paused = true)]
async fn a_stop_waits_for_the_next_call_and_a_rerun_forgets_it() {
    let (journal, s) = (&place().journal, &script([]));
    assert_eq!(journal.cancel("r").await.unwrap_err().kind(), NotFound);
    journal.start::<Limited>("r", Options::new(), ()).await.unwrap();
    journal.cancel("r").await.unwrap();
    journal.drain("r").await.unwrap();
    let run = async || Limited::run_durable(journal, "r", Options::new(), s).await.into_result();
    assert_eq!((run().await, &*s.calls()), (Err(RunError::Cancelled), ""));
    journal.rerun_failed("r").unwrap();
    assert!(matches!(run().await, Err(RunError::TimedOut(_))));
}

#[tokio::test]
async fn a_stop_and_a_value_come_from_another_connection() {
    let (place, s) = (place(), &script([("ask", Hang)]));
    let other = &Journal::open(&place.path).unwrap();
    let (report, ()) =
        tokio::join!(Purchase::run_durable(&place.journal, "r", Options::new(), s), async {
            until("it runs", || s.calls() == "ask").await;
            other.cancel("r").await.unwrap();
        });
    assert_eq!(report.into_result(), Err(RunError::Cancelled));

    served(Worker::new(&place.journal).register::<Purchase>(contexts(&script([]))), async {
        let run = other.start::<Purchase>("p", Options::new(), ()).await.unwrap();
        let is_evicted = || {
            Some(info(other, "p"))
                .is_some_and(|it| !it.waiting_for().is_empty() && !it.is_running())
        };
        until("it is evicted", is_evicted).await;
        other.send("p", Purchase::SIGNALS.approval, 7).await.unwrap();
        assert_eq!(run.report().await.into_result(), Ok(7));
    })
    .await;
}
