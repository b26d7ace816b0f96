use std::pin::pin;
use std::sync::Arc;
use std::thread;

use futures::executor::block_on;
use futures::poll;
use tokio::runtime::Builder;
use tokio::time::{Duration, advance};
use tokio_util::sync::CancellationToken;
use workflow_runtime::Status::{Cancelled, Failed};
use workflow_runtime::{Options, workflow};

use crate::support::*;

#[tokio::test]
async fn spawn_takes_a_task_and_blocking_a_thread_for_a_body_or_a_function() {
    async fn task_id() -> Option<tokio::task::Id> {
        tokio::task::try_id()
    }
    fn thread_id() -> thread::ThreadId {
        thread::current().id()
    }
    workflow! {
        workflow Places() -> bool {
            #[spawn]
            node task() -> Option<tokio::task::Id> = task_id;
            #[blocking]
            node thread() -> thread::ThreadId = thread_id;
            node differ(task: Option<tokio::task::Id>, thread: thread::ThreadId) -> bool {
                task != task_id().await && thread != thread_id()
            }
            edge [task, thread] -> differ -> return;
        }
    }
    assert!(Places::run().await);
}

#[tokio::test(start_paused = true)]
async fn a_spawned_attempt_that_times_out_is_gone_before_the_next_begins() {
    workflow! {
        workflow Slow(log: Log) -> Result<(), Error> {
            #[spawn]
            #[retry(1, backoff = 0s)]
            #[timeout(10ms)]
            node call(log: Log) { log.note("begin"); log.work("try", 99).await }
            edge log -> call;
        }
    }
    let log = Log::new();
    assert!(matches!(Slow::run(log.clone()).await, Err(Error::TimedOut(_))));
    assert_eq!(log.text(), "begin 0, try 0..10 dropped, begin 10, try 10..20 dropped");
}

#[tokio::test(start_paused = true)]
async fn a_blocking_attempt_that_times_out_keeps_its_slot_and_holds_up_the_next() {
    workflow! {
        workflow Stuck(#[context] log: Log, gate: Arc<Gate>) -> Result<(), Error> {
            #[blocking]
            #[retry(1, backoff = 0s)]
            #[timeout(10ms)]
            node call(log: Log, gate: Arc<Gate>) { log.note("try"); gate.pass() }
            node next(log: &Log) { log.note("next") }
            edge gate -> call;
        }
    }
    let (log, gate, options) = (Log::new(), Gate::new(), Options::new().max_concurrency(1));
    let mut run = pin!(Stuck::run_with(options, log.clone(), Arc::clone(&gate)));
    assert_waits(run.as_mut()).await;
    gate.holds(1).await;
    advance(Duration::from_millis(50)).await;
    assert_waits(run.as_mut()).await;
    gate.open();
    assert_eq!(verdict(run.await), "ok");
    assert_eq!(log.text(), "try 0, try 50, next 50");
}

workflow! {
    workflow Held(#[context] log: Log, gate: Arc<Gate>) {
        #[blocking]
        node hold(log: Log, gate: Arc<Gate>) { gate.pass(); log.note("returned") }
        #[finally]
        node tidy(log: &Log) { log.note("tidy") }
        edge gate -> hold;
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_run_waits_for_a_blocking_body_before_it_cleans_up() {
    let (log, gate, token) = (Log::new(), Gate::new(), CancellationToken::new());
    let options = Options::new().cancel_on(token.cancelled());
    let mut run = pin!(Held::run_with(options, log.clone(), Arc::clone(&gate)));
    assert_waits(run.as_mut()).await;
    gate.holds(1).await;
    token.cancel();
    assert_waits(run.as_mut()).await;
    gate.open();
    assert_eq!(run.await.status("hold"), Some(Cancelled));
    assert_eq!(log.text(), "returned 0, tidy 0");
}

#[tokio::test(start_paused = true)]
async fn a_dropped_run_leaves_a_blocking_body_running_and_does_not_clean_up() {
    let (log, gate) = (Log::new(), Gate::new());
    let mut run = Box::pin(Held::run(log.clone(), Arc::clone(&gate)));
    assert!(poll!(&mut run).is_pending());
    gate.holds(1).await;
    drop(run);
    gate.open();
    // The clock stands still until the body returns.
    nap(1).await;
    assert_eq!(log.text(), "returned 0");
}

#[tokio::test(start_paused = true)]
async fn as_many_blocking_items_run_at_once_as_there_are_cores() {
    workflow! {
        workflow Map(#[context] gate: Arc<Gate>, #[context] log: &Log, items: Vec<()>) {
            // Settings are read as an item starts.
            #[retry({ log.note("start"); 0 })]
            #[each(_item)]
            #[blocking]
            node hold(gate: Arc<Gate>, _item: ()) { gate.pass() }
            edge items -> hold;
        }
    }
    let (log, gate, cores) =
        (Log::new(), Gate::new(), thread::available_parallelism().unwrap().get());
    let mut run = pin!(Map::run(Arc::clone(&gate), &log, vec![(); cores + 1]));
    assert_waits(run.as_mut()).await;
    assert_eq!(log.count(), cores);
    gate.open();
    run.await;
    assert_eq!(log.count(), cores + 1);
}

#[tokio::test(start_paused = true)]
async fn an_item_that_fails_or_panics_waits_for_the_blocking_items_beside_it() {
    workflow! {
        workflow Map(#[context] log: Log, #[context] gate: Arc<Gate>, roles: [&'static str; 3]) -> Result<(), Error> {
            #[each(role, limit = 2)]
            #[blocking]
            node item(log: Log, gate: Arc<Gate>, role: &'static str) -> Outcome {
                if role == "hold" {
                    gate.pass();
                    log.note("returned");
                    return Ok(());
                }
                block_on(gate.holds(1));
                assert!(role != "panic", "item");
                fail(role)
            }
            edge roles -> item;
        }
    }
    for role in ["fail", "panic"] {
        let (log, gate, settled) = (Log::new(), Gate::new(), CancellationToken::new());
        let options = Options::new().on_event(|event| {
            if event.status().is_some() {
                settled.cancel();
            }
        });
        let run = Map::run_with(options, log.clone(), Arc::clone(&gate), ["hold", role, "never"]);
        let mut run = pin!(async {
            match role {
                "fail" => assert_eq!(run.await.status("item"), Some(Failed)),
                _ => assert_eq!(panic_of(run).await, "item"),
            }
        });
        assert!(settled.run_until_cancelled(run.as_mut()).await.is_none());
        assert_waits(run.as_mut()).await;
        gate.open();
        run.await;
        assert_eq!(log.text(), "returned 0");
    }
}

#[test]
fn a_task_whose_runtime_shuts_down_is_cancelled() {
    workflow! {
        workflow Orphan() {
            #[spawn]
            node task() { std::future::pending().await }
        }
    }
    let runtime = Builder::new_current_thread().build().unwrap();
    let (mut reported, mut plain) = (pin!(Orphan::run_with(Options::new())), pin!(Orphan::run()));
    runtime.block_on(assert_waits(reported.as_mut()));
    runtime.block_on(assert_waits(plain.as_mut()));
    drop(runtime);
    let report = block_on(reported);
    assert_eq!(report.status("task"), Some(Cancelled));
    assert_eq!(verdict(report), "the run was cancelled");
    assert!(block_on(panic_of(plain)).contains("runtime is shutting down"));
}
