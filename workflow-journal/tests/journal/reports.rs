//! What the caller of `start` learns of a run that executes elsewhere.

use std::future::ready;
use std::sync::Mutex;

use workflow_runtime::DurableErrorKind::NotFound;
use workflow_runtime::worker::Worker;
use workflow_runtime::{Options, RunError, RunState, Status, workflow};

use crate::serving::{both_ways, contexts, info, served, trouble};
use crate::support::Act::{Fail, Pass};
use crate::support::{Error, Script, after, place, script};
use crate::workers::{Job, jobs, start};

workflow! {
    #[distributed]
    workflow Inner(#[context] s: &Script) -> Result<u32, Error> {
        node deep(s: &Script) -> Result<u32, Error> { s.step("deep").await }
        edge deep -> return;
    }

    #[distributed]
    workflow Mixed(#[context] s: &Script) -> Result<Vec<Result<u32, Error>>, Error> {
        #[retry(1, backoff = 5s)]
        node list(s: &Script) -> Result<Vec<u32>, Error> { s.step("list").await.map(|_| vec![4, 2]) }
        #[when(false)]
        node never() {}
        node after_never() {}
        #[each(n, key = |n| format!("n{n}"))]
        node strict(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("strict{n}")).await.map(|_| n) }
        #[each(n, keep_going)]
        node lax(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("lax{n}")).await.map(|_| n) }
        #[on_failure(ignore)] #[after(10s)]
        node inner(s: &Script) -> Result<u32, Error> = workflow Inner;
        #[undo(list)]
        node unlist() {}
        edge list -> strict -> lax -> return;
        edge list => [never, inner];
        edge never => after_never;
    }

    #[distributed]
    workflow Chosen(#[context] s: &Script) -> Result<u32, Error> {
        node fast(s: &Script) -> Result<Option<u32>, Error> { s.step("fast").await.map(|_| Some(7)) }
        node slow(s: &Script) -> Result<Option<u32>, Error> { s.step("slow").await.map(|_| None) }
        node found(it: Option<u32>) -> Option<u32> { it }
        node double(n: u32) -> u32 { 2 * n }
        node zero() -> u32 { 0 }
        edge first [slow, fast] -> found.it;
        edge match found { Some(n) => double, None => zero }
        edge zero | double -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn the_report_is_that_of_run_durable() {
    let lax = both_ways!(Mixed, [("lax2", Fail(0)), ("deep", Fail(0))], async |_journal| ());
    assert_eq!(lax.result, Ok(vec![Ok(4), Err(Error::Step("lax2".into()))]));
    let strict = both_ways!(Mixed, [("strict2", Fail(1))], async |_journal| ());
    assert!(matches!(strict.result, Err(RunError::Failed(it)) if it.item() == Some("n2")));
    let early = both_ways!(Mixed, [("list", Fail(0))], async |_journal| ());
    assert!(matches!(early.result, Err(RunError::Failed(it)) if it.node() == "list"));
    assert_eq!(both_ways!(Chosen, [("slow", Pass(2))], async |_journal| ()).result, Ok(14));
    assert_eq!(both_ways!(Chosen, [("fast", Pass(2))], async |_journal| ()).result, Ok(0));
}

#[tokio::test(start_paused = true)]
async fn observers_and_timings_are_fed_from_the_records() {
    let (journal, events) = (&place().journal, Mutex::new(Vec::new()));
    let s =
        &script([("list", Pass(1)), ("strict4", Pass(3)), ("strict2", Pass(2)), ("deep", Pass(4))]);
    let watched = || {
        let note = |event: &workflow_runtime::Event<'_>| {
            events.lock().unwrap().push(format!("{} {event}", event.time().as_secs()));
        };
        Options::new().timed().on_event(note)
    };
    let live = journal.start::<Mixed>("m", watched(), ()).await.unwrap();
    let live = served(Worker::new(journal).register::<Mixed>(contexts(s)), live.report()).await;
    let told_live = std::mem::take(&mut *events.lock().unwrap());
    let later = journal.start::<Mixed>("m", watched(), ()).await.unwrap().report().await;
    let told_later = std::mem::take(&mut *events.lock().unwrap());

    for (report, told) in [(live, told_live), (later, told_later)] {
        let seconds =
            |path| report.timing(path).map(|it| (it.start().as_secs(), it.duration().as_secs()));
        let paths = ["list", "strict", "strict[n2]", "inner", "inner/deep"];
        assert_eq!(
            paths.map(seconds),
            [(0, 1), (1, 3), (1, 2), (11, 4), (11, 4)].map(Some),
            "{told:#?}"
        );
        assert_eq!(
            (report.elapsed().unwrap().as_secs(), report.status("lax[1]")),
            (15, Some(Status::Succeeded))
        );
        assert_eq!(told[..2], ["0 list started", "1 list succeeded"]);
        for once in [
            "1 after_never skipped: the `when` of `never` was false",
            "11 inner/deep started",
            "15 inner succeeded",
        ] {
            assert_eq!(told.iter().filter(|it| *it == once).count(), 1, "{once}: {told:#?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_is_told_while_the_run_waits_for_it() {
    let (journal, events) = (&place().journal, Mutex::new(Vec::new()));
    let options =
        Options::new().timed().on_event(|event| events.lock().unwrap().push(event.to_string()));
    let run = journal.start::<Mixed>("m", options, ()).await.unwrap();
    let worker = Worker::new(journal).register::<Mixed>(contexts(&script([("list", Fail(0))])));
    let timing = served(worker, run.report()).await.timing("list").unwrap();
    assert_eq!((timing.attempts(), timing.duration().as_secs()), (2, 5));
    let told = events.into_inner().unwrap();
    assert_eq!(told[0], "list started");
    assert!(told[1].starts_with("list failed attempt 1, retrying in 5"), "{told:#?}");
}

#[tokio::test(start_paused = true)]
async fn the_options_stop_the_run_but_a_suspension_ends_only_the_wait() {
    let (journal, s) = (&place().journal, &script(["a", "b", "c", "d"].map(|id| (id, Pass(10)))));
    let report = async |id: &str, options| {
        journal.start::<Job>(id, options, (id.into(),)).await.unwrap().report().await
    };
    served(jobs(journal, s), async {
        let suspended = report("a", Options::new().suspend_on(after(1))).await;
        assert_eq!(suspended.status("work"), Some(Status::Pending));
        assert_eq!(suspended.into_result(), Err(RunError::Suspended));
        assert_eq!(report("a", Options::new()).await.into_result(), Ok("a".into()));

        let stops = [
            ("b", Options::new().cancel_on(after(1)), Status::Cancelled),
            ("c", Options::new().drain_on(after(1)).suspend_on(after(2)), Status::Succeeded),
            ("d", Options::new().cancel_on(ready(())), Status::Cancelled),
        ];
        for (id, options, work) in stops {
            assert_eq!(report(id, options).await.status("work"), Some(work));
            assert_eq!(info(journal, id).state(), RunState::Cancelled);
        }
    })
    .await;
    assert_eq!(s.calls(), "a /a b c");
}

#[tokio::test(start_paused = true)]
async fn the_wait_ends_when_the_run_is_removed() {
    let journal = &place().journal;
    let (report, ()) = tokio::join!(start(journal, "a").await.report(), async {
        after(1).await;
        journal.remove("a").unwrap();
    });
    assert_eq!(trouble(report).kind(), NotFound);
}
