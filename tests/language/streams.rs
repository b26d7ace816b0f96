//! Pipelines, without a journal.

use std::cell::{Cell, RefCell};
use std::future::{pending, ready};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use workflow_runtime::Status::{Cancelled, Failed, Skipped, Succeeded, UpstreamFailed, Withdrawn};
use workflow_runtime::{Attempt, Emitter, Items, Options, Throttle, workflow};

use crate::support::{
    Error, Gate, Log, Outcome, assert_waits, cancel_at, drain_at, fail, nap, panic_of, spin_until,
    statuses, verdict,
};

async fn count(out: Emitter<u64>, up_to: u64) {
    for number in 0..up_to {
        out.send(number).await;
    }
}

#[tokio::test(start_paused = true)]
async fn one_slow_item_holds_the_source_back_and_the_order_stays() {
    workflow! {
        workflow Slow(#[context] sent: &Cell<u64>) -> (u64, Vec<u64>) {
            node read(sent: &Cell<u64>, #[emit] out: Emitter<u64>) {
                for number in 0..1000 {
                    out.send(number).await;
                    sent.set(number + 1);
                }
            }
            #[each(n, limit = 4)]
            node quick(n: u64) -> u64 { n }
            #[each(n, limit = 8)]
            node slow(n: u64) -> u64 { nap(if n == 0 { 1000 } else { n % 3 }).await; n }
            node all(items: Items<u64>) -> Vec<u64> { items.collect().await }
            node look(sent: &Cell<u64>) -> u64 { nap(999).await; sent.get() }
            node both(look: u64, all: Vec<u64>) -> (u64, Vec<u64>) { (look, all) }
            edge read ~> quick ~> slow ~> all;
            edge [look, all] -> both -> return;
        }
    }
    assert_eq!(Slow::run(&Cell::new(0)).await, (4 + 8 + 1, Vec::from_iter(0..1000)));
}

#[tokio::test(start_paused = true)]
async fn a_batch_ends_after_its_linger_and_none_is_empty() {
    workflow! {
        workflow Batches(#[context] log: &Log) {
            node read(#[emit] out: Emitter<u8>) {
                for (wait, row) in [(5, 1), (10, 2), (100, 3), (1, 4), (1, 5), (1, 6)] {
                    nap(wait).await;
                    out.send(row).await;
                }
                nap(500).await;
            }
            #[each(rows, batch = 3, linger = 50ms)]
            node write(log: &Log, rows: Vec<u8>, #[attempt] at: Attempt) { log.note(format!("{} {rows:?}", at.path())) }
            edge read ~> write;
        }
    }
    let log = Log::new();
    Batches::run(&log).await;
    assert_eq!(log.text(), "write[0] [1, 2] 55, write[1] [3, 4, 5] 117, write[2] [6] 168");
}

#[tokio::test(start_paused = true)]
async fn a_stage_passes_on_only_what_its_attempts_that_succeed_have_sent() {
    workflow! {
        workflow Split() -> Result<Vec<String>, Error> {
            node read(#[emit] out: Emitter<u64>) { count(out, 3).await }
            #[each(n)] #[retry(1)] #[repeat(max = 2)]
            node split(n: u64, #[attempt] at: Attempt, #[emit] out: Emitter<String>) -> Outcome {
                out.send(format!("{}#{}", at.path(), at.number())).await;
                if n == 1 || n == 2 && at.number() == 1 { fail("again") } else { Ok(()) }
            }
            node all(items: Items<String>) -> Vec<String> { items.collect().await }
            #[each(reject)]
            node set_aside(reject: (u64, Error)) { assert_eq!(reject, (1, Error::Own("again"))) }
            edge read ~> split;
            edge split.out ~> all -> return;
            edge split.failed ~> set_aside;
        }
    }
    assert_eq!(
        Split::run().await.unwrap(),
        ["split[0]@0#1", "split[0]@1#1", "split[2]@0#2", "split[2]@1#2"]
    );
}

#[tokio::test(start_paused = true)]
async fn items_need_be_neither_send_nor_static_nor_clone_for_a_stage_that_borrows_them() {
    struct Word<'a>(&'a str, PhantomData<Rc<()>>);
    workflow! {
        #[testable]
        workflow Words<'a>(text: &'a str) -> Result<(Vec<usize>, Vec<&'a str>), Error> {
            node read(text: &'a str, #[emit] out: Emitter<Word<'a>>) {
                for word in text.split(' ') {
                    out.send(Word(word, PhantomData)).await;
                }
            }
            #[each(word, key = |word| word.0.len())] #[retry(1)]
            node measure(word: &Word<'a>) -> Outcome<usize> {
                nap(1).await;
                if word.0.is_ascii() { Ok(word.0.len()) } else { fail("foreign") }
            }
            #[each(reject)]
            node rescue(reject: (Word<'a>, Error)) -> &'a str { reject.0.0 }
            node both(measure: Vec<usize>, rescue: Vec<&'a str>) -> (Vec<usize>, Vec<&'a str>) { (measure, rescue) }
            edge text -> read ~> measure;
            edge measure.failed ~> rescue;
            edge [measure, rescue] -> both -> return;
        }
    }
    let text = String::from("a né ccc");
    assert_eq!(Words::run(&text).await, Ok((vec![1, 3], vec!["né"])));
}

#[tokio::test(start_paused = true)]
async fn a_pipeline_starts_is_skipped_and_fails_as_one_node() {
    workflow! {
        workflow One(#[context] log: &Log, #[context] mode: u8) -> Result<String, Error> {
            #[when(mode != 1)]
            node setting(log: &Log, mode: u8) -> Outcome<u64> {
                log.work("setting", 10).await;
                if mode == 2 { fail("unset") } else { Ok(5) }
            }
            node read(log: &Log, #[emit] out: Emitter<u64>) { log.note("read"); count(out, 2).await }
            #[each(n)]
            node work(log: &Log, mode: u8, setting: u64, n: u64) -> Outcome {
                log.work(n, setting).await;
                if mode == 3 { fail("broken") } else { Ok(()) }
            }
            node after(log: &Log, read: Option<Result<(), Error>>) -> String { log.note("after"); format!("{read:?}") }
            edge setting -> work;
            edge read ~> work;
            edge read -> after -> return;
        }
    }
    for (mode, output, both, text) in [
        (0, "Some(Ok(()))", [Succeeded; 2], "setting 0..10, read 10, 0 10..15, 1 10..15, after 15"),
        (1, "None", [Skipped; 2], "after 0"),
        (2, r#"Some(Err(Own("unset")))"#, [UpstreamFailed; 2], "setting 0..10, after 10"),
        (
            3,
            r#"Some(Err(Own("broken")))"#,
            [UpstreamFailed, Failed],
            "setting 0..10, read 10, 0 10..15, 1 10..15 dropped, after 15",
        ),
    ] {
        let log = Log::new();
        let report = One::run_with(Options::new().max_concurrency(1), &log, mode).await;
        assert_eq!((statuses(&report, ["read", "work"]), log.text()), (both, text.into()));
        assert_eq!(report.into_result().unwrap(), output);
    }
}

#[tokio::test(start_paused = true)]
async fn a_sink_that_returns_early_withdraws_the_parts_that_nothing_else_needs() {
    workflow! {
        workflow First() -> Vec<u64> {
            node read(#[emit] out: Emitter<u64>) { count(out, u64::MAX).await }
            #[each(n)]
            node double(n: u64) -> u64 { nap(1).await; 2 * n }
            node some(items: Items<u64>) -> Vec<u64> { let some = items.take(3).collect().await; nap(5).await; some }
            edge read ~> double ~> some -> return;
        }
        workflow Counted() -> u64 {
            node read(#[emit] out: Emitter<u64>) -> u64 { count(out, 5000).await; 5000 }
            node none(_items: Items<u64>) {}
            edge read ~> none;
            edge read -> return;
        }
    }
    let report = First::run_with(Options::new()).await;
    assert_eq!(statuses(&report, ["read", "double", "some"]), [Withdrawn, Withdrawn, Succeeded]);
    assert_eq!(report.into_result().unwrap(), [0, 2, 4]);
    assert_eq!(Counted::run().await, 5000);
}

workflow! {
    workflow Stoppable(#[context] log: &Log) {
        node read(log: &Log, #[emit] out: Emitter<u64>) { count(out, 3).await; log.work("read", 1000).await }
        #[each(rows, batch = 2, limit = 1)]
        node write(log: &Log, rows: Vec<u64>) -> usize { log.work(format!("{rows:?}"), 10).await; rows.len() }
        node total(log: &Log, mut items: Items<usize>) {
            while let Some(size) = items.next().await {
                log.note(size);
            }
            log.note("end");
        }
        edge read ~> write ~> total;
    }
}

#[tokio::test(start_paused = true)]
async fn no_stop_looks_like_the_end_of_the_stream() {
    for (options, text) in [
        (drain_at(5), "read 0..5 dropped, [0, 1] 0..10, 2 10, [2] 10..20, 1 20"),
        (cancel_at(5), "read 0..5 dropped, [0, 1] 0..5 dropped"),
    ] {
        let log = Log::new();
        let report = Stoppable::run_with(options, &log).await;
        assert_eq!(
            (log.text(), statuses(&report, ["read", "write", "total"])),
            (text.into(), [Cancelled; 3])
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_source_is_retried_from_its_last_checkpoint_which_resets_the_count() {
    workflow! {
        workflow Flaky(#[context] log: &Log, last: u64) -> Result<Vec<u64>, Error> {
            #[retry(1, backoff = 10ms)]
            node read(log: &Log, last: u64, #[emit] out: Emitter<u64, u64>) -> Outcome {
                let from = out.resume_from().unwrap_or(0);
                log.note(from);
                out.send(from).await;
                if from < last {
                    out.checkpoint(from + 1);
                    out.send(from + 1).await;
                }
                if from == 3 { Ok(()) } else { fail("reset") }
            }
            #[each(n)]
            node keep(n: u64) -> u64 { n }
            edge last -> read ~> keep -> return;
        }
    }
    let log = Log::new();
    assert_eq!(Flaky::run(&log, 3).await.unwrap(), [0, 1, 1, 2, 2, 3, 3]);
    assert_eq!(log.text(), "0 0, 1 10, 2 20, 3 30");
    assert_eq!(Flaky::run(&Log::new(), 1).await, fail("reset"));
}

#[tokio::test]
async fn a_stream_ends_with_its_node_whoever_holds_the_emitter() {
    workflow! {
        workflow Leaky(#[context] kept: &RefCell<Option<Emitter<u8>>>) -> Vec<u8> {
            node read(kept: &RefCell<Option<Emitter<u8>>>, #[emit] out: Emitter<u8>) { out.send(1).await; kept.replace(Some(out)); }
            node all(kept: &RefCell<Option<Emitter<u8>>>, items: Items<u8>) -> Vec<u8> {
                let late = kept.take().unwrap();
                items.then(async |item| { late.send(2).await; item }).collect().await
            }
            edge read ~> all -> return;
        }
    }
    assert_eq!(Leaky::run(&RefCell::default()).await, [1]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn parts_run_on_other_threads_and_the_run_can_be_spawned() {
    workflow! {
        workflow Double(n: u64) -> u64 {
            node double(n: u64) -> u64 { 2 * n }
            edge n -> double -> return;
        }
        workflow Threads() -> u64 {
            #[spawn]
            node read(#[emit] out: Emitter<u64>) { count(out, 3000).await }
            #[each(n)] #[blocking]
            node add(n: u64) -> u64 { n + 1 }
            #[each(n, limit = 200)] #[spawn]
            node double(n: u64) -> u64 = workflow Double;
            #[spawn]
            node relay(mut items: Items<u64>, #[emit] out: Emitter<u64>) {
                while let Some(item) = items.next().await {
                    out.send(item).await;
                }
            }
            node sum(items: Items<u64>) -> u64 { items.fold(0, |sum, item| ready(sum + item)).await }
            edge read ~> add ~> double ~> relay ~> sum -> return;
        }
    }
    assert_eq!(tokio::spawn(Threads::run()).await.unwrap(), 3000 * 3001);
}

#[tokio::test]
async fn a_panic_waits_for_the_threads_of_other_parts() {
    workflow! {
        workflow Mixed(#[context] gate: Arc<Gate>) {
            node read(#[emit] out: Emitter<u64>) { count(out, 1).await; pending::<()>().await }
            #[each(_n)] #[blocking]
            node hold(gate: Arc<Gate>, _n: u64) { gate.pass() }
            #[each(_n)]
            node burst(gate: Arc<Gate>, _n: u64) { gate.holds(1).await; panic!("burst") }
            edge read ~> [hold, burst];
        }
    }
    let gate = Gate::new();
    let mut run = std::pin::pin!(panic_of(Mixed::run(gate.clone())));
    assert_waits(run.as_mut()).await;
    tokio::select! { _ = &mut run => panic!("the run did not wait"), () = nap(20) => gate.open() }
    assert_eq!(run.await, "burst");
}

#[tokio::test]
async fn bodies_that_use_up_the_budget_starve_no_other_part() {
    workflow! {
        workflow Busy(#[context] seen: &Cell<u64>) {
            node read(seen: &Cell<u64>, #[emit] out: Emitter<u64>) { count(out, 3).await; spin_until(|| seen.get() == 2).await }
            #[each(n)]
            node spin(seen: &Cell<u64>, n: u64) -> u64 { spin_until(|| n == 0 || seen.get() == 2).await; n }
            #[each(_n)]
            node last(seen: &Cell<u64>, _n: u64) { tokio::task::yield_now().await; seen.set(2) }
            edge read ~> spin ~> last;
        }
    }
    let seen = Cell::new(0);
    Busy::run(&seen).await;
    assert_eq!(seen.get(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_timed_run_counts_items_and_names_the_one_that_failed() {
    workflow! {
        #[testable]
        workflow Checked() -> Result<u64, Error> {
            node read(#[emit] out: Emitter<u64>) { count(out, 4).await }
            #[each(n)]
            node check(n: u64) -> Outcome<u64> { Ok(n) }
            node sum(items: Items<u64>) -> u64 { items.fold(0, |sum, item| ready(sum + item)).await }
            edge read.out ~> check ~> sum -> return;
        }
    }
    let report = Checked::run_with(Options::new().timed()).await;
    assert_eq!(report.to_string().matches("4 items").count(), 3, "{report}");
    assert!(report.timing("check").is_some() && report.timing("check[0]").is_none());
    let edges = Vec::from_iter(Checked::GRAPH.edges().map(|edge| edge.to_string()));
    assert_eq!(edges, ["read.out ~> check.n", "check ~> sum.items", "sum -> return"]);
    assert!(Checked::GRAPH.mermaid().contains("n1 ==>"));
    assert_eq!(report.html().matches(r#"class="edge stream"#).count(), 2);

    let stand_ins = Checked::stand_ins()
        .read_async(|out| count(out, 9))
        .check(|n| if n < 7 { Ok(n) } else { fail("large") });
    let report = Checked::run_with_stand_ins(stand_ins, Options::new()).await;
    assert_eq!(report.failures()[0].item(), Some("7"));
    assert_eq!(verdict(report), "`check` failed: large");

    let (out, sent) = Emitter::for_test();
    Checked::nodes().read(out).await;
    assert_eq!(Checked::nodes().sum(sent().into_iter().collect()).await, 6);
}

#[tokio::test(start_paused = true)]
async fn attributes_see_a_borrowed_item_as_the_body_does() {
    fn size(word: &str) -> u32 {
        word.len() as u32
    }
    fn millis(word: &str) -> Duration {
        Duration::from_millis(size(word).into())
    }
    workflow! {
        workflow Borrowing(#[context] log: &Log, #[context] api: &Throttle) -> anyhow::Result<()> {
            node read(#[emit] out: Emitter<String>) { out.send("abc".into()).await }
            #[each(word)]
            #[repeat(until = |_| word != "abc", max = size(word) - 1, every = millis(word), or_last)]
            #[retry(size(word), only = |_| word == "abc", delay = |_| Some(millis(word)))]
            #[throttle(api, cost = size(word))]
            #[timeout(millis(word))]
            node call(log: &Log, word: &str, #[attempt] at: Attempt) {
                log.work(word, if at.number() == 1 { 100 } else { 1 }).await;
            }
            edge read ~> call;
        }
    }
    let log = Log::new();
    Borrowing::run(&log, &Throttle::new()).await.unwrap();
    assert_eq!(log.text(), "abc 0..3 dropped, abc 103..104, abc 107..110 dropped, abc 210..211");
}
