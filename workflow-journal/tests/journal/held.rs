//! Runs that crash or do not fit, and `check`.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use workflow_runtime::DurableErrorKind::{self, Codec, Crashed, Format, Mismatch, Refused};
use workflow_runtime::worker::Worker;
use workflow_runtime::{DurableError, Journal, Options, RunError, RunState, Status, workflow};

use crate::serving::{assert_error, contexts, info, served, trouble};
use crate::support::Act::{Hang, Panic, Pass};
use crate::support::{Error, Script, after, place, script, suspend};
use crate::workers::{Job, jobs, start};

workflow! {
    #[distributed]
    workflow Saga(#[context] s: &Script) -> Result<u32, Error> {
        node charge(s: &Script) -> Result<u32, Error> { s.step("charge").await }
        node pack(s: &Script) -> Result<u32, Error> { s.step("pack").await }
        #[undo(charge)]
        node refund(s: &Script) { s.note("refund") }
        edge charge => pack -> return;
    }

    #[distributed(name = "quote")]
    workflow Quote(#[context] s: &Script, cents: u32) -> Result<u32, Error> {
        node price(cents: u32) -> u32 { cents }
        node send(s: &Script) -> Result<u32, Error> { s.step("send").await }
        edge cents -> price => send -> return;
    }

    #[distributed(name = "quote")]
    workflow Renamed(#[context] s: &Script, cents: u32) -> Result<u32, Error> {
        node cost(cents: u32) -> u32 { cents }
        node send(s: &Script) -> Result<u32, Error> { s.step("send").await }
        edge cents -> cost => send -> return;
    }

    #[distributed(name = "quote")]
    workflow Retyped(#[context] s: &Script, cents: u32) -> Result<u32, Error> {
        node price(cents: u32) -> String { cents.to_string() }
        node send(s: &Script) -> Result<u32, Error> { s.step("send").await }
        edge cents -> price => send -> return;
    }

    #[distributed(name = "quote")]
    workflow OtherInput(#[context] s: &Script, cents: bool) -> Result<u32, Error> {
        node price(cents: bool) -> u32 { cents.into() }
        node send(s: &Script) -> Result<u32, Error> { s.step("send").await }
        edge cents -> price => send -> return;
    }

    #[distributed(name = "quote")]
    workflow NewInput(#[context] s: &Script, cents: u32, note: Option<u32>) -> Result<u32, Error> {
        node price(cents: u32) -> u32 { cents }
        node send(s: &Script, note: Option<u32>) -> Result<u32, Error> { s.step(format!("{note:?}")).await }
        edge cents -> price => send -> return;
        edge note -> send;
    }
}

/// Leaves the run "q" of `Quote` unfinished.
async fn quote(journal: &Journal) {
    suspend(Quote::run_durable(journal, "q", Options::new(), &script([("send", Hang)]), 5)).await;
}

#[track_caller]
fn assert_unfit(
    unfit: Result<Vec<(String, DurableError)>, DurableError>,
    kind: DurableErrorKind,
    words: &str,
) {
    let [(id, error)] = unfit.unwrap().try_into().unwrap();
    assert!(id == "q" && error.is_resumable());
    assert_error(Err::<(), _>(error), kind, words);
}

#[tokio::test(start_paused = true)]
async fn after_five_crashes_a_run_is_held_until_it_is_released() {
    let (journal, s) = (&place().journal, &script([("a", Panic(0))]));
    served(jobs(journal, s).capacity(1), async {
        let report = start(journal, "a").await.report().await;
        assert_eq!(report.status("work"), Some(Status::Pending));
        let error = trouble(report);
        assert!(error.kind() == Crashed && error.is_resumable(), "{error:?}");
        let run = info(journal, "a");
        assert_eq!((run.state(), run.crashes()), (RunState::Unfinished, 5));
        assert_eq!(
            run.held(),
            Some("run \"a\" has crashed 5 times in a row; its last panic was: a panics")
        );
        start(journal, "b").await.report().await.into_result().unwrap();
    })
    .await;
    assert_eq!(s.calls(), "a a a a a b /b");

    let s = &script([]);
    served(jobs(journal, s), async {
        journal.start::<Job>("a", Options::new(), ("a".into(),)).await.unwrap();
        after(10).await;
        assert_eq!(s.calls(), "");
        journal.rerun_failed("a").unwrap();
        start(journal, "a").await.report().await.into_result().unwrap();
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn runs_that_have_crashed_twice_go_one_at_a_time() {
    let journal = &place().journal;
    for id in ["a", "a", "b", "b", "c"] {
        let s = script([(id, Panic(0))]);
        let run = Job::run_durable(journal, id, Options::new(), &s, id);
        AssertUnwindSafe(run).catch_unwind().await.unwrap_err();
    }
    let s = &script([("a", Pass(2)), ("b", Pass(2)), ("c", Pass(1))]);
    served(jobs(journal, s), async {
        after(1).await;
        assert!(!info(journal, "b").is_running());
        after(2).await;
        assert!(info(journal, "b").is_running());
    })
    .await;
    assert!(s.calls().starts_with("a c /c "), "{}", s.calls());
}

#[tokio::test(start_paused = true)]
async fn cancel_undoes_a_crashed_run_unless_it_crashed_in_a_step() {
    for crashes_in in ["pack", "charge"] {
        let (journal, s) = (&place().journal, &script([(crashes_in, Panic(0))]));
        let report =
            async || journal.start::<Saga>("s", Options::new(), ()).await.unwrap().report().await;
        served(Worker::new(journal).register::<Saga>(contexts(s)), async {
            assert_eq!(trouble(report().await).kind(), Crashed);
            let before = s.calls();
            journal.drain("s").await.unwrap();
            assert_eq!(trouble(report().await).kind(), Crashed);
            if crashes_in == "charge" {
                assert_error(journal.cancel("s").await, Refused, "crashed in `charge`");
                return assert!(info(journal, "s").held().is_some());
            }
            journal.cancel("s").await.unwrap();
            assert_eq!(report().await.into_result(), Err(RunError::Cancelled));
            assert_eq!(s.calls(), before + " refund");
        })
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_build_that_fits_releases_what_another_has_held() {
    let (journal, s) = (&place().journal, &script([]));
    let worker = || Worker::new(journal);
    for unfit in 0..3 {
        quote(journal).await;
        let run = journal.start::<Quote>("q", Options::new(), (5,)).await.unwrap();
        let (make, kind): (&dyn Fn() -> Worker, _) = match unfit {
            0 => (&|| worker().register::<Renamed>(contexts(s)), Mismatch),
            1 => (&|| worker().register::<Retyped>(contexts(s)), Codec),
            _ => (&|| worker().register::<OtherInput>(contexts(s)), Codec),
        };
        let error = trouble(served(make(), run.report()).await);
        assert!(error.kind() == kind && error.is_resumable(), "{error:?}");
        served(make(), after(10)).await;
        assert_eq!(info(journal, "q").held(), Some(&*error.to_string()));

        served(worker().register::<Quote>(contexts(s)), after(1)).await;
        assert_eq!(info(journal, "q").state(), RunState::Succeeded);
        journal.remove("q").unwrap();
    }
    assert_eq!(s.calls(), "send send send");
}

#[tokio::test(start_paused = true)]
async fn a_value_that_cannot_be_recorded_holds_its_run_for_an_operator() {
    #[derive(Debug, serde::Serialize, serde::Deserialize)]
    enum Secret {
        #[serde(skip)]
        Hidden,
    }
    workflow! {
        #[distributed]
        workflow Leak(#[context] s: &Script) {
            node make(s: &Script) -> Secret { s.note("make"); Secret::Hidden }
        }
    }
    let (journal, s) = (&place().journal, &script([]));
    for expected in ["make", "make", "make make"] {
        if expected == "make make" {
            journal.rerun_failed("l").unwrap();
        }
        let run = journal.start::<Leak>("l", Options::new(), ()).await.unwrap();
        served(Worker::new(journal).register::<Leak>(contexts(s)), after(10)).await;
        assert_eq!((trouble(run.report().await).kind(), &*s.calls()), (Codec, expected));
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_run_keeps_no_other_from_going_on() {
    let (place, s) = (place(), &script([]));
    let journal = &place.journal;
    let [_, input, whole] =
        [start(journal, "row").await, start(journal, "input").await, start(journal, "whole").await];
    let damage = "UPDATE stored_runs SET nonce = '' WHERE run = 1; UPDATE stored_inputs SET value = '1' WHERE run = 2";
    rusqlite::Connection::open(&place.path).unwrap().execute_batch(damage).unwrap();
    served(jobs(journal, s), async {
        assert_eq!(trouble(input.report().await).kind(), Format);
        assert_eq!(whole.report().await.into_result(), Ok("whole".into()));
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn check_finds_what_a_resume_would_meet() {
    let (journal, s) = (&place().journal, &script([]));
    quote(journal).await;
    Quote::run_durable(journal, "ended", Options::new(), s, 5).await.into_result().unwrap();
    assert_unfit(journal.check::<Renamed>(), Mismatch, "recorded the node `price`");
    assert_unfit(journal.check::<Retyped>(), Codec, "the value of `price` does not decode");
    assert_unfit(journal.check::<OtherInput>(), Codec, "an input `cents` that does not decode");
    for fit in [journal.check::<Quote>(), journal.check::<NewInput>(), journal.check::<Job>()] {
        assert_eq!(fit, Ok(Vec::new()));
    }
    assert_eq!(info(journal, "q").held(), None);

    served(Worker::new(journal).register::<NewInput>(contexts(s)), after(1)).await;
    assert_eq!(s.calls(), "send None");
    journal.remove("q").unwrap();
    journal.start::<NewInput>("q", Options::new(), (5, None)).await.unwrap();
    assert_unfit(journal.check::<Quote>(), Mismatch, "the input `note`, which is gone");
}

#[tokio::test(start_paused = true)]
async fn check_decodes_the_records_of_nested_runs() {
    workflow! {
        #[distributed(name = "batch")]
        workflow Batch(#[context] s: &Script, all: Vec<u32>) -> Result<Vec<u32>, Error> {
            #[each(cents)]
            node quotes(s: &Script, cents: u32) -> Result<u32, Error> = workflow Quote;
            edge all -> quotes -> return;
        }

        #[distributed(name = "batch")]
        workflow NewBatch(#[context] s: &Script, all: Vec<u32>) -> Result<Vec<u32>, Error> {
            #[each(cents)]
            node quotes(s: &Script, cents: u32) -> Result<u32, Error> = workflow Retyped;
            edge all -> quotes -> return;
        }
    }
    let journal = &place().journal;
    suspend(Batch::run_durable(journal, "q", Options::new(), &script([("send", Hang)]), vec![5]))
        .await;
    assert_eq!(journal.check::<Batch>(), Ok(Vec::new()));
    assert_unfit(journal.check::<NewBatch>(), Codec, "`quotes[0]/price` does not decode");
}
