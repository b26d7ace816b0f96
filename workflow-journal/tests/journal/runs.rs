//! What is recorded, when it is on disk, and what a second call sees.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use futures::FutureExt;
use workflow_runtime::{
    DurableErrorKind, EventKind, Journal, Options, RunError, RunState, Status, workflow,
};

use crate::support::Act::{Fail, Hang, Panic, Pass};
use crate::support::{Error, Script, assert_trouble, failed, place, script, suspend};

workflow! {
    #[durable]
    pub workflow Batch(#[context] s: &Script, count: u32) -> Result<u32, Error> {
        node list(s: &Script, count: u32) -> Result<Vec<u32>, Error> {
            s.step("list").await.map(|_| (0..count).collect())
        }
        #[when({ s.note("test"); false })]
        node extra() {}
        node after_extra() {}
        #[each(n, limit = 2)]
        node work(s: &Script, n: u32) -> Result<u32, Error> {
            s.step(format!("work{n}")).await.map(|_| n * 10)
        }
        node total(s: &Script, work: &[u32]) -> Result<u32, Error> {
            s.step("total").await.map(|_| work.iter().sum())
        }
        #[finally]
        node tidy(s: &Script) -> Result<u32, Error> { s.step("tidy").await }

        edge count -> list -> work -> total -> return;
        edge list => extra => after_extra;
    }
}

#[tokio::test(start_paused = true)]
async fn a_dropped_run_goes_on_with_what_was_not_recorded() {
    let place = place();
    let s = script([("work1", Hang)]);
    suspend(Batch::run_durable(&place.journal, "id", Options::new(), &s, 4)).await;
    assert_eq!(s.calls(), "list test work0 work1 work2 work3");

    let run = &place.journal.runs().unwrap()[0];
    assert_eq!((run.id(), run.workflow(), run.state()), ("id", "Batch", RunState::Unfinished));
    let statuses = ["list", "extra", "after_extra", "work", "nobody"].map(|node| run.status(node));
    let skipped = Some(Status::Skipped);
    assert_eq!(statuses, [Some(Status::Succeeded), skipped, skipped, None, None]);

    let s = script([]);
    let report = Batch::run_durable(&place.journal, "id", Options::new(), &s, 4).await;
    assert_eq!((report.into_result(), &*s.calls()), (Ok(60), "work1 total tidy"));
    assert_eq!(place.state(), RunState::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn an_ended_run_repeats_its_report_whatever_the_options() {
    for act in [Pass(0), Fail(1)] {
        let place = place();
        let first = script([("work1", act), ("work2", Pass(5))]);
        let first = Batch::run_durable(&place.journal, "id", Options::new(), &first, 4).await;
        let (s, cancelled) = (script([]), Options::new().cancel_on(async {}));
        let again = Batch::run_durable(&place.journal, "id", cancelled, &s, 4).await;
        assert_eq!((format!("{again:?}"), &*s.calls()), (format!("{first:?}"), ""));
        assert_eq!(again.into_result(), first.into_result());
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_suspends_the_run_and_spares_its_finally_nodes() {
    let place = place();
    let s = script([("work1", Panic(1))]);
    let run = Batch::run_durable(&place.journal, "id", Options::new(), &s, 2);
    let payload = std::panic::AssertUnwindSafe(run).catch_unwind().await.unwrap_err();
    assert_eq!(payload.downcast_ref::<String>().unwrap(), "work1 panics");
    assert_eq!((place.state(), &*s.calls()), (RunState::Unfinished, "list test work0 work1"));

    let s = script([]);
    let report = Batch::run_durable(&place.journal, "id", Options::new(), &s, 2).await;
    assert_eq!((report.into_result(), &*s.calls()), (Ok(10), "work1 total tidy"));
}

#[tokio::test(start_paused = true)]
async fn values_can_be_read_by_node_and_by_item() {
    let place = place();
    let s = script([("total", Fail(0))]);
    let report = Batch::run_durable(&place.journal, "id", Options::new(), &s, 3).await;
    assert_eq!(report.into_result(), failed("total", "total"));

    let journal = &place.journal;
    assert_eq!(journal.value("id", "work"), Ok(Some(vec![0, 10, 20])));
    assert_eq!(journal.value("id", "work[2]"), Ok(Some(20)));
    for node in ["total", "extra", "work[3]"] {
        assert_eq!(journal.value::<u32>("id", node), Ok(None));
    }
    let kind = |id, node| journal.value::<String>(id, node).unwrap_err().kind();
    assert_eq!(kind("id", "list"), DurableErrorKind::Codec);
    for (id, node) in
        [("other", "list"), ("id", "lost"), ("id", "list[0]"), ("id", "list/x"), ("id", "")]
    {
        assert_eq!(kind(id, node), DurableErrorKind::NotFound, "{id} {node}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_successor_starts_only_when_its_source_is_on_disk() {
    workflow! {
        #[durable]
        workflow Peek(#[context] other: &Journal) -> Result<(Option<u8>, bool), Error> {
            node value() -> u8 { 7 }
            node failure() -> Result<(), Error> { Err(Error::Step(String::new())) }
            node peek(other: &Journal, failure: Result<(), Error>) -> (Option<u8>, bool) {
                let status = other.runs().unwrap()[0].status("failure");
                (other.value("id", "value").unwrap(), failure.is_err() && status == Some(Status::Failed))
            }
            edge value => peek;
            edge failure -> peek -> return;
        }
    }
    let place = place();
    let other = Journal::open(&place.path).unwrap();
    let report = Peek::run_durable(&place.journal, "id", Options::new(), &other).await;
    assert_eq!(report.into_result(), Ok((Some(7), true)));
}

#[tokio::test(start_paused = true)]
async fn one_task_at_a_time_executes_an_id() {
    let place = place();
    let s = script([("list", Pass(1))]);
    let run = |id| Batch::run_durable(&place.journal, id, Options::new(), &s, 2);
    let meddle = async {
        tokio::time::sleep(Duration::from_millis(1)).await;
        let journal = &place.journal;
        [journal.remove("id"), journal.rerun_failed("id"), journal.rerun_from("id", "list")]
    };
    let (first, second, other, meddled) =
        tokio::join!(biased; run("id"), run("id"), run("other"), meddle);
    assert_eq!((first.into_result(), other.into_result()), (Ok(10), Ok(10)));
    assert_eq!(second.status("list"), Some(Status::Pending));
    assert_trouble(second, DurableErrorKind::Busy, &["\"id\""]);
    assert_eq!(meddled.map(|result| result.unwrap_err().kind()), [DurableErrorKind::Busy; 3]);

    // A run that has ended is only read.
    let (first, second) = tokio::join!(run("id"), run("id"));
    assert_eq!((first.into_result(), second.into_result()), (Ok(10), Ok(10)));
}

#[tokio::test]
async fn any_text_is_an_id() {
    let place = place();
    let long = "x".repeat(100_000);
    let ids =
        ["", "a/../b", "A/../b", "'; DROP TABLE runs; --\"", "día 日本 🦀", "a\0b", "a\0c", &long];
    for (count, id) in (1..).zip(ids) {
        let report =
            Batch::run_durable(&place.journal, id, Options::new(), &script([]), count).await;
        assert_eq!(report.into_result(), Ok(5 * count * (count - 1)));
    }
    assert!(place.journal.runs().unwrap().iter().map(|run| run.id()).eq(ids));
    let names = crate::support::names(place.path.parent().unwrap());
    assert!(names.len() == 4 && names.iter().all(|name| name.starts_with("runs.db")), "{names:?}");
}

#[tokio::test(start_paused = true)]
async fn remove_and_prune_delete_whole_runs() {
    let place = place();
    let journal = &place.journal;
    for id in ["one", "two"] {
        Batch::run_durable(journal, id, Options::new(), &script([]), 2)
            .await
            .into_result()
            .unwrap();
    }
    suspend(Batch::run_durable(journal, "open", Options::new(), &script([("total", Hang)]), 2))
        .await;
    assert_eq!(journal.remove("one"), Ok(()));
    assert_eq!(journal.remove("one").unwrap_err().kind(), DurableErrorKind::NotFound);
    let pruned =
        [Duration::MAX, Duration::from_secs(3600), Duration::ZERO].map(|age| journal.prune(age));
    assert_eq!(pruned, [Ok(0), Ok(0), Ok(1)]);
    assert!(journal.runs().unwrap().iter().map(|run| run.id()).eq(["open"]));

    journal.remove("open").unwrap();
    let s = script([]);
    let report = Batch::run_durable(journal, "one", Options::new(), &s, 1).await;
    assert_eq!((report.into_result(), &*s.calls()), (Ok(0), "list test work0 total tidy"));
}

#[tokio::test(start_paused = true)]
async fn observers_see_replayed_nodes_settle_without_starting() {
    let place = place();
    let s = script([("work1", Hang)]);
    suspend(Batch::run_durable(&place.journal, "id", Options::new(), &s, 2)).await;

    let (mut started, mut settled) = (Vec::new(), Vec::new());
    let options = Options::new().timed().on_event(|event| {
        let list = if event.kind() == EventKind::Started { &mut started } else { &mut settled };
        let item = event.item().map(|item| item.to_string()).unwrap_or_default();
        list.push(format!("{}{item}:{}", event.node(), event.attempt()));
    });
    let s = script([("work1", Pass(3)), ("total", Pass(2))]);
    let report = Batch::run_durable(&place.journal, "id", options, &s, 2).await;
    assert_eq!(started.join(" "), "work:1 work1:1 total:1 tidy:1");
    assert_eq!(
        settled.join(" "),
        "list:0 extra:0 after_extra:0 work0:0 work1:1 work:1 total:1 tidy:1"
    );
    assert_eq!(report.elapsed(), Some(Duration::from_secs(5)));
}

#[tokio::test(start_paused = true)]
async fn keys_hold_across_attempts_and_resumes_and_differ_everywhere_else() {
    type Keys = Mutex<Vec<String>>;
    workflow! {
        #[durable]
        workflow Pay(#[context] keys: &Keys, #[context] s: &Script) -> Result<(), Error> {
            node list() -> [u8; 2] { [0, 0] }
            #[retry(1)]
            node charge(keys: &Keys, s: &Script, #[idempotency_key] key: String) -> Result<u32, Error> {
                keys.lock().unwrap().push(key);
                s.step("charge").await
            }
            #[each(n)]
            #[retry(1)]
            node split(keys: &Keys, s: &Script, n: u8, #[idempotency_key] key: String) -> Result<u32, Error> {
                keys.lock().unwrap().push(key);
                s.step(n).await
            }
            edge list -> split.n;
        }

        #[durable]
        workflow PayTwice(#[context] keys: &Keys, #[context] s: &Script) -> Result<(), Error> {
            node one(keys: &Keys, s: &Script) -> Result<(), Error> = workflow Pay;
            node two(keys: &Keys, s: &Script) -> Result<(), Error> = workflow Pay;
        }
    }
    let (place, keys) = (place(), Keys::default());
    let counts = || {
        let keys = keys.lock().unwrap();
        (keys.len(), BTreeSet::from_iter(&*keys).len())
    };
    let (hanging, failing) =
        (script([("charge", Hang), ("0", Hang)]), script([("charge", Fail(1)), ("0", Fail(1))]));
    suspend(PayTwice::run_durable(&place.journal, "id", Options::new(), &keys, &hanging)).await;
    assert_eq!(counts(), (6, 6));
    let report = PayTwice::run_durable(&place.journal, "id", Options::new(), &keys, &failing).await;
    assert_eq!((report.failures().len(), counts()), (2, (18, 6)));

    place.journal.remove("id").unwrap();
    let s = script([]);
    PayTwice::run_durable(&place.journal, "id", Options::new(), &keys, &s)
        .await
        .into_result()
        .unwrap();
    PayTwice::run(&keys, &s).await.unwrap();
    PayTwice::run(&keys, &s).await.unwrap();
    assert_eq!(counts(), (36, 24));
}

#[test]
fn a_run_needs_no_particular_runtime() {
    let (place, s) = (place(), script([]));
    let run = Batch::run_durable(&place.journal, "id", Options::new(), &s, 3);
    assert_eq!(futures::executor::block_on(run).into_result(), Ok(30));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn many_spawned_runs_share_one_journal() {
    workflow! {
        #[durable]
        workflow Threads(s: u32) -> Result<u32, Error> {
            #[blocking]
            node double(s: u32) -> u32 { 2 * s }
            #[spawn]
            node next(n: u32) -> u32 { n + 1 }
            edge s -> double -> next -> return;
        }
    }
    let place = place();
    let runs = (0..100).map(|n| {
        let journal = place.journal.clone();
        tokio::spawn(async move {
            Threads::run_durable(&journal, &n.to_string(), Options::new(), n).await
        })
    });
    for (n, run) in (0..).zip(Vec::from_iter(runs)) {
        assert_eq!(run.await.unwrap().into_result(), Ok::<_, RunError<Error>>(2 * n + 1));
    }
}

#[test]
fn the_shutdown_of_a_nodes_runtime_suspends_the_run() {
    workflow! {
        #[durable]
        workflow Spawned() -> u8 {
            #[spawn]
            node work() -> u8 { 1 }
            edge work -> return;
        }
    }
    let place = place();
    let run = || Spawned::run_durable(&place.journal, "id", Options::new());
    let dead = tokio::runtime::Runtime::new().unwrap().handle().clone();
    assert_trouble(dead.block_on(run()), DurableErrorKind::Backend, &["`work`", "shutting down"]);
    assert_eq!(tokio::runtime::Runtime::new().unwrap().block_on(run()).into_result(), Ok(1));
}
