//! The journal's own threads, and the threads of a call that is dropped.

use std::future::poll_fn;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};
use std::task::Poll;
use std::time::Duration;

use futures::future::join_all;
use tokio::runtime::Builder;
use tokio::time::{Instant, sleep, timeout};
use workflow_runtime::{DurableErrorKind, Journal, Options, Status, workflow};

use crate::runs::Batch;
use crate::support::{after, place, script};

#[test]
fn a_full_blocking_pool_holds_up_no_run() {
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.max_blocking_threads(1).enable_all().build().unwrap();
        let (place, s) = (place(), script([]));
        let (_until_the_end, end) = mpsc::channel::<()>();
        runtime.spawn_blocking(move || end.recv());
        let run = Batch::run_durable(&place.journal, "id", Options::new(), &s, 2);
        let report = runtime.block_on(async { timeout(Duration::from_secs(60), run).await });
        assert_eq!(report.unwrap().into_result(), Ok(10));
    }
}

#[test]
fn paused_clocks_stand_still_while_their_runs_wait_for_one_journal() {
    #[tokio::main(flavor = "current_thread", start_paused = true)]
    async fn runs(journal: &Journal, name: &str) {
        let (began, s) = (Instant::now(), script([]));
        let run = async |id: String| {
            Batch::run_durable(journal, &id, Options::new().cancel_on(after(1)), &s, 2).await
        };
        for round in 0..10 {
            let reports = join_all((0..3).map(|n| run(format!("{name} {round} {n}")))).await;
            reports.into_iter().for_each(|report| assert_eq!(report.into_result(), Ok(10)));
        }
        assert_eq!(began.elapsed(), Duration::ZERO);
    }
    let place = place();
    std::thread::scope(|threads| {
        threads.spawn(|| runs(&place.journal, "one"));
        runs(&place.journal, "other");
    });
}

/// A body that runs until it is let go.
struct Gate {
    entered: AtomicU32,
    exit: Mutex<mpsc::Receiver<()>>,
}

impl Gate {
    fn pass(&self) {
        self.entered.fetch_add(1, SeqCst);
        let _ = self.exit.lock().unwrap().recv();
    }
}

workflow! {
    #[durable]
    workflow Blocks(#[context] gate: Arc<Gate>) {
        #[blocking]
        node write(gate: Arc<Gate>) { gate.pass() }
    }

    #[durable]
    workflow StaysInAPoll(#[context] gate: Arc<Gate>) {
        #[spawn]
        node write(gate: Arc<Gate>) { gate.pass() }
    }

    #[durable]
    workflow Nests(#[context] gate: Arc<Gate>) {
        #[spawn]
        node inner(gate: Arc<Gate>) = workflow Blocks;
    }

    #[durable]
    workflow RunsAnother(#[context] gate: Arc<Gate>) {
        node outer(gate: Arc<Gate>) { Blocks::run(gate).await }
    }
}

macro_rules! a_dropped_call_keeps_its_id_while_its_body_runs {
    ($($name:ident $Workflow:ident,)*) => {$(
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn $name() {
            let (place, (let_go, exit)) = (place(), mpsc::channel());
            let gate = Arc::new(Gate { entered: AtomicU32::new(0), exit: Mutex::new(exit) });
            let run = async |journal| {
                $Workflow::run_durable(journal, "id", Options::new(), Arc::clone(&gate)).await
            };
            let entered = async {
                while gate.entered.load(SeqCst) == 0 {
                    sleep(Duration::from_millis(1)).await;
                }
            };
            tokio::select! { _ = run(&place.journal) => unreachable!(), () = entered => {} }

            assert_eq!(place.journal.remove("id").unwrap_err().kind(), DurableErrorKind::Busy);
            let other = Journal::open(&place.path).unwrap();
            let mut next = Box::pin(run(&other));
            timeout(Duration::from_millis(100), &mut next).await.expect_err("it should wait");
            assert_eq!(gate.entered.load(SeqCst), 1);

            drop(let_go);
            next.await.into_result().unwrap();
            assert_eq!(gate.entered.load(SeqCst), 2, "the dropped call recorded its outcome");
        }
    )*};
}

a_dropped_call_keeps_its_id_while_its_body_runs! {
    the_next_call_waits_for_a_blocking_body Blocks,
    the_next_call_waits_for_the_poll_of_a_spawned_body StaysInAPoll,
    the_next_call_waits_for_a_body_in_a_spawned_run Nests,
    the_next_call_waits_for_a_body_of_a_plain_run_in_a_node RunsAnother,
}

workflow! {
    #[durable]
    workflow Upload(#[context] done: Arc<AtomicU32>) {
        #[spawn]
        node upload(done: Arc<AtomicU32>) { after(10).await; done.fetch_add(1, SeqCst); }
    }

    #[durable]
    workflow Backup(#[context] done: Arc<AtomicU32>) {
        #[spawn]
        node inner(done: Arc<AtomicU32>) = workflow Upload;
    }
}

#[tokio::test(start_paused = true)]
async fn spawned_bodies_that_only_wait_are_dropped_with_their_call() {
    let (place, done) = (place(), Arc::new(AtomicU32::new(0)));
    let run = Backup::run_durable(&place.journal, "id", Options::new(), Arc::clone(&done));
    timeout(Duration::from_secs(1), run).await.unwrap_err();
    assert_eq!(Arc::strong_count(&done), 1);
    place.journal.remove("id").unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_dropped_as_its_drain_begins_is_resumed_at_once() {
    let (place, done, drains) = (place(), Arc::new(AtomicU32::new(0)), AtomicU32::new(0));
    let run = |options| Backup::run_durable(&place.journal, "id", options, Arc::clone(&done));
    let mut first = Box::pin(run(Options::new().drain_on(async {
        after(1).await;
        drains.store(1, SeqCst);
    })));
    poll_fn(|cx| {
        assert!(first.as_mut().poll(cx).is_pending());
        if drains.load(SeqCst) == 1 { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    drop(first);
    let resumed = run(Options::new()).await;
    assert_eq!((resumed.status("inner"), done.load(SeqCst)), (Some(Status::Succeeded), 1));
}
