//! Which runs a worker takes, and how it stops.

use std::cell::Cell;
use std::future::{pending, ready};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use workflow_runtime::DurableErrorKind::{Mismatch, NotFound};
use workflow_runtime::worker::Worker;
use workflow_runtime::{Journal, Options, RunError, RunState, Status, workflow};

use crate::serving::{assert_error, contexts, info, served, until};
use crate::support::Act::{Hang, Pass};
use crate::support::{
    Error, Script, after, child, child_directory, fixture, place, script, suspend,
};

workflow! {
    #[distributed(name = "job")]
    pub workflow Job(#[context] s: &Script, name: &str) -> Result<String, Error> {
        node work(s: &Script, name: &str) -> Result<String, Error> { s.step(name).await.map(|_| name.to_owned()) }
        node end(s: &Script, work: String) -> String { s.note(format!("/{work}")); work }
        edge name -> work -> end -> return;
    }

    #[distributed(name = "job", version = 2)]
    workflow NewJob(#[context] s: &Script, name: &str) -> String {
        node work(s: &Script, name: &str) -> String { s.note(format!("new-{name}")); name.to_owned() }
        edge name -> work -> return;
    }
}

pub fn jobs(journal: &Journal, s: &Script) -> Worker {
    Worker::new(journal).register::<Job>(contexts(s))
}

pub async fn start(journal: &Journal, id: &str) -> workflow_runtime::worker::Run<'static, Job> {
    journal.start::<Job>(id, Options::new(), (id.to_owned(),)).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn it_takes_the_oldest_runs_of_its_versions_up_to_its_capacity() {
    let (journal, s) =
        (&place().journal, &script([("c", Pass(3)), ("a", Pass(1)), ("b", Pass(1))]));
    start(journal, "c").await;
    journal.start::<NewJob>("n", Options::new(), ("n".into(),)).await.unwrap();
    start(journal, "a").await;
    start(journal, "b").await;
    served(jobs(journal, s).capacity(2), after(10)).await;
    assert_eq!(s.calls(), "c a /a b /b /c");
    assert_eq!(info(journal, "n").state(), RunState::Unfinished);

    start(journal, "d").await;
    let s = &script([]);
    served(jobs(journal, s).register::<NewJob>(contexts(s)).capacity(1), after(1)).await;
    assert_eq!(s.calls(), "new-n d /d");
}

#[tokio::test(start_paused = true)]
async fn it_leaves_a_run_to_its_call_and_takes_it_when_that_is_dropped() {
    let (journal, s) = (&place().journal, &script([]));
    served(jobs(journal, s), async {
        suspend(Job::run_durable(journal, "a", Options::new(), &script([("a", Hang)]), "a")).await;
        assert_eq!(s.calls(), "");
        after(1).await;
        assert_eq!((&*s.calls(), info(journal, "a").state()), ("a /a", RunState::Succeeded));
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn run_durable_executes_a_run_that_was_started() {
    let (journal, s) = (&place().journal, &script([]));
    let run = start(journal, "a").await;
    let (joined, own) =
        tokio::join!(run.report(), Job::run_durable(journal, "a", Options::new(), s, "a"));
    assert_eq!([joined.into_result(), own.into_result()], [Ok("a".into()), Ok("a".into())]);
}

#[tokio::test(start_paused = true)]
async fn a_rerun_makes_a_run_due_again() {
    let (journal, s) = (&place().journal, &script([]));
    served(jobs(journal, s), async {
        start(journal, "a").await.report().await.into_result().unwrap();
        journal.rerun_from("a", "end").unwrap();
        start(journal, "a").await.report().await.into_result().unwrap();
    })
    .await;
    assert_eq!(s.calls(), "a /a /a");
}

#[tokio::test]
async fn start_joins_only_the_same_workflow_and_inputs() {
    let journal = &place().journal;
    assert_eq!(start(journal, "a").await.id(), "a");
    let other = journal.start::<Job>("a", Options::new(), ("b".into(),)).await;
    assert_error(other, Mismatch, "another value of the input `name`");
    let other = journal.start::<NewJob>("a", Options::new(), ("a".into(),)).await;
    assert_error(other, Mismatch, "belongs to version 1");
    assert_eq!(journal.runs().unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn at_shutdown_it_suspends_its_runs_and_drops_what_outlasts_its_grace() {
    let (journal, s) = (&place().journal, &script([("a", Pass(5)), ("b", Hang)]));
    let ([_, _], began) = ([start(journal, "a").await, start(journal, "b").await], Instant::now());
    jobs(journal, s).grace(Duration::from_secs(9)).run_local(after(1)).await.unwrap();
    assert_eq!((began.elapsed().as_secs(), &*s.calls()), (10, "a b"));
    for (id, work) in [("a", Some(Status::Succeeded)), ("b", None)] {
        let run = info(journal, id);
        assert_eq!((run.status("work"), run.is_running(), run.crashes()), (work, false, 0));
    }

    let (s, began) = (&script([]), Instant::now());
    jobs(journal, s).capacity(1).run_local(after(1)).await.unwrap();
    assert_eq!((began.elapsed().as_secs(), &*s.calls()), (1, "/a b /b"));
}

#[tokio::test]
async fn a_worker_needs_distinct_workflows() {
    let (journal, s) = (&place().journal, &script([]));
    assert_error(Worker::new(journal).run(ready(())).await, NotFound, "call `register`");
    let twice = jobs(journal, s).register::<Job>(contexts(s));
    assert_error(twice.run_local(ready(())).await, Mismatch, "registered twice");
}

#[tokio::test]
async fn runs_execute_on_the_workers_threads_and_need_not_be_send() {
    workflow! {
        #[distributed]
        workflow Local(#[context] base: u32, #[context] unit: &'static str, added: &[u32]) -> String {
            node sum(base: u32, unit: &str, added: &[u32]) -> String {
                let sum = Rc::new(Cell::new(base));
                tokio::time::sleep(Duration::from_millis(1)).await;
                let thread = std::thread::current();
                format!("{}{unit} on {}", sum.get() + added.iter().sum::<u32>(), thread.name().unwrap())
            }
            edge added -> sum -> return;
        }
    }
    let journal = &Journal::in_memory().unwrap();
    let worker =
        tokio::spawn(Worker::new(journal).register::<Local>((1, "kg")).run(pending::<()>()));
    let run = journal.start::<Local>("l", Options::new(), (vec![2, 3],)).await.unwrap();
    assert_eq!(
        tokio::spawn(run.report()).await.unwrap().into_result().unwrap(),
        "6kg on journal-worker"
    );
    worker.abort();
}

#[tokio::test(start_paused = true)]
async fn a_run_keeps_the_max_concurrency_that_it_started_with() {
    workflow! {
        #[distributed]
        workflow Pair() {
            node a() { after(1).await }
            node b() { after(1).await }
        }
    }
    let (journal, began) = (&place().journal, Instant::now());
    let run = journal.start::<Pair>("p", Options::new().max_concurrency(1), ()).await.unwrap();
    served(Worker::new(journal).register::<Pair>(()), run.report()).await.into_result().unwrap();
    assert_eq!(began.elapsed().as_secs(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_run_of_format_1_waits_until_its_inputs_are_given_again() {
    use std::collections::BTreeMap;
    workflow! {
        #[distributed(name = "ship")]
        workflow Ship(weight: u32) -> anyhow::Result<String> {
            node pack(weight: u32) -> anyhow::Result<u32> { Ok(weight) }
            node post(pack: u32, #[idempotency_key] key: String) -> anyhow::Result<String> { Ok(format!("{pack} kg, {key}")) }
            edge weight -> pack -> post -> return;
        }

        #[distributed(name = "order", version = 3)]
        workflow Order(cart: &BTreeMap<String, u32>) -> anyhow::Result<String> {
            node lines(cart: &BTreeMap<String, u32>) -> (Vec<u32>, Option<Option<u128>>) { (cart.values().copied().collect(), None) }
            #[when(false)]
            node gift() {}
            #[each(n)]
            node pick(n: u32) -> anyhow::Result<u32> { Ok(n) }
            node weigh(pick: &[u32]) -> u32 { pick.iter().sum() }
            node ship(weight: u32) -> anyhow::Result<String> = workflow Ship;
            #[finally]
            node tidy() -> anyhow::Result<u32> { Ok(1) }
            edge cart -> lines => gift;
            edge lines.0 -> pick -> weigh -> ship -> return;
        }
    }
    let (_directory, path) = fixture("format-1.db");
    let journal = &Journal::open(&path).unwrap();
    assert_eq!(journal.check::<Order>(), Ok(Vec::new()));
    let cart = BTreeMap::from([("nails".to_owned(), 2), ("plänks \"oak\"".to_owned(), 5)]);
    let join = async |id| {
        journal.start::<Order>(id, Options::new(), (cart.clone(),)).await.unwrap().report().await
    };
    served(Worker::new(journal).register::<Order>(()), async {
        after(10).await;
        assert_eq!(info(journal, "unfinished").state(), RunState::Unfinished);
        let output = join("unfinished").await.into_result().unwrap();
        assert_eq!(output, "7 kg, 1b330c011691c45a6ce6506a3216f44d:ship/post");
        assert_eq!(info(journal, "draining").state(), RunState::Unfinished);

        let failed = join("failed").await;
        assert_eq!(failed.cause("ship"), Some(workflow_runtime::Cause::Failed("pick")));
        assert!(matches!(failed.into_result(), Err(RunError::Failed(it)) if it.node() == "pick"));
    })
    .await;
}

#[tokio::test]
async fn the_runs_of_a_process_that_dies_move_to_another() {
    if let Some(directory) = child_directory() {
        let journal = Journal::open(directory.join("runs.db")).unwrap();
        return jobs(&journal, &script([("a", Hang)])).run(after(60)).await.unwrap();
    }
    let (place, s) = (place(), script([]));
    let (journal, directory) = (&place.journal, place.path.parent().unwrap());
    let run = start(journal, "a").await;
    let test = "workers::the_runs_of_a_process_that_dies_move_to_another";
    let mut other = child(test, directory).spawn().unwrap();
    until("the child has the run", || info(journal, "a").is_running()).await;

    let worker = Worker::new(journal).register::<Job>((Arc::new(s.clone()),));
    let worker = tokio::spawn(worker.run(pending::<()>()));
    start(journal, "b").await;
    tokio::time::sleep(Duration::from_millis(700)).await;
    assert!(!s.calls().contains('a'));
    other.kill().unwrap();
    other.wait().unwrap();
    assert_eq!(run.report().await.into_result(), Ok("a".into()));
    worker.abort();
}

#[tokio::test(flavor = "multi_thread")]
async fn two_workers_never_execute_one_run_twice() {
    let (place, s) = (place(), &script([]));
    let journals = [(); 2].map(|()| Journal::open(&place.path).unwrap());
    let workers =
        journals.each_ref().map(|it| tokio::spawn(jobs(it, s).capacity(8).run(pending::<()>())));
    let ids = Vec::from_iter((0..200).map(|number| number.to_string()));
    let finish =
        async |id: &String| start(&place.journal, id).await.report().await.into_result().unwrap();
    assert_eq!(futures::future::join_all(ids.iter().map(finish)).await, ids);
    assert_eq!(s.calls().split(' ').count(), 2 * ids.len());
    workers.iter().for_each(|worker| worker.abort());
}
