//! Pipelines: those of the scenarios, and what becomes of a cursor when its worker goes.

use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use temporalio_common::protos::temporal::api::enums::v1::EventType;
use tokio::sync::oneshot;
use workflow_runtime::{
    Attempt, DurableErrorKind, Emitter, Items, Options, RunError, Status, Throttle, workflow,
};
use workflow_temporal::{Client, Distributed, Worker};

use crate::faults::{Fleet, kill, trace, until, work};
use crate::replay;
use crate::support::*;

static ONE_AT_A_TIME: LazyLock<Throttle> = LazyLock::new(|| Throttle::new().concurrency(1));

workflow! {
    /// Its items are neither serde nor `Send`. That of the number 4 fails.
    #[distributed]
    pub workflow Totals(#[context] log: &Log, n: u32) -> Result<String, Problem> {
        node unit() -> String { "m".to_owned() }
        #[when(n > 0)]
        #[after(10ms)]
        node count(n: u32, #[emit] numbers: Emitter<Rc<u32>>) -> u32 {
            for number in 0..n {
                numbers.send(Rc::new(number)).await;
            }
            n
        }
        #[each(number, key = |number| format!("n/{number}"))]
        node label(unit: &str, number: Rc<u32>) -> Result<String, Problem> {
            if *number == 4 { fail("four") } else { Ok(format!("{number}{unit}")) }
        }
        node sum(log: &Log, mut numbers: Items<Rc<u32>>) -> u32 {
            let mut sum = 0;
            while let Some(number) = numbers.next().await {
                sum += *number;
            }
            log.note("end");
            sum
        }
        node show(count: Option<u32>, label: Option<Vec<String>>, sum: Option<u32>) -> String {
            format!("{count:?} {:?} {sum:?}", label.map(|labels| labels.join("+")))
        }
        edge n -> count ~> label.number;
        edge count ~> sum.numbers;
        edge unit -> label.unit;
        edge [count, label, sum] -> show -> return;
    }

    /// The source fails once after a checkpoint, item 1 fails once, and item 2 never ends in time.
    #[distributed]
    pub workflow Stubborn(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        #[retry(1, backoff = 1ms)]
        node read(log: &Log, n: u32, #[emit] rows: Emitter<u32, u32>) -> Result<(), Problem> {
            let first = rows.resume_from().unwrap_or(0);
            log.note(format!("from {first}"));
            for row in first..n {
                if (first, row) == (0, 1) {
                    log.until("try 0").await;
                    return fail("cut off");
                }
                rows.send(row).await;
                rows.checkpoint(row + 1);
            }
            Ok(())
        }
        #[each(row, limit = 1)]
        #[retry(1, backoff = 1ms)]
        #[timeout(100ms)]
        #[throttle(*ONE_AT_A_TIME)]
        node check(log: &Log, row: u32) -> Result<u32, Problem> {
            match (row, log.note(format!("try {row}"))) {
                (1, 1) => fail("busy"),
                (2, _) => log.hang_quietly().await,
                _ => Ok(row),
            }
        }
        #[each(reject)]
        node set_aside(log: &Log, reject: (u32, Problem)) {
            log.note(format!("{} {}", reject.0, reject.1));
        }
        edge n -> read ~> check;
        edge check.failed ~> set_aside;
    }

    #[distributed]
    pub workflow Head(#[context] log: &Log, n: u32) -> Option<u32> {
        node count(log: &Log, n: u32, #[emit] numbers: Emitter<u32>) {
            numbers.send(n).await;
            log.hang("count").await
        }
        #[each(number)]
        node double(number: u32) -> u32 { number * 2 }
        node first(mut numbers: Items<u32>) -> Option<u32> { numbers.next().await }
        edge n -> count ~> double ~> first -> return;
    }

    /// It sends `n` items, which make a short batch. A batch of two hangs, and one of one fails.
    #[distributed]
    pub workflow Endless(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node read(log: &Log, n: u32, #[emit] rows: Emitter<u32>) {
            for row in 0..n {
                rows.send(row).await;
            }
            log.hang("read").await
        }
        #[each(rows, batch = 10, linger = 1h)]
        node write(log: &Log, rows: Vec<u32>) -> Result<(), Problem> {
            match rows.len() {
                1 => fail("short"),
                2 => log.hang("write").await,
                _ => Ok(_ = log.note(format!("write {rows:?}"))),
            }
        }
        edge n -> read ~> write;
    }

    #[distributed]
    pub workflow Ticker(#[context] log: &Log, n: u32) -> u32 {
        node job(log: &Log, n: u32) -> u32 { log.until("tick").await; n }
        #[withdraw_on(job)]
        node tick(log: &Log, #[emit] ticks: Emitter<u32>) {
            ticks.send(0).await;
            log.hang("tick").await
        }
        #[each(tick)]
        node show(tick: u32) { let _ = tick; }
        edge n -> job -> return;
        edge tick ~> show;
    }

    /// Two parts have a `Result` port of one name, and the stage fails under the source's policy.
    #[distributed]
    pub workflow Fallbacks(#[context] log: &Log, n: u32) -> Result<bool, Problem> {
        node left() -> Result<u32, Problem> { fail("left") }
        node right() -> Result<u32, Problem> { fail("right") }
        #[on_failure(skip)]
        node read(given: Result<u32, Problem>, #[emit] rows: Emitter<String>) {
            rows.send(given.unwrap_err().0).await;
        }
        #[each(row)]
        node write(log: &Log, given: Result<u32, Problem>, row: &str) -> Result<(), Problem> {
            log.note(format!("{row} {}", given.unwrap_err()));
            fail("full")
        }
        node last(read: Option<()>, n: u32) -> bool { read.is_some() || n > 0 }
        edge left -> read.given;
        edge right -> write.given;
        edge read ~> write.row;
        edge [read, n] -> last -> return;
    }

    /// A pipeline in a nested run, with a nested run in its stage. That commits for each item.
    #[distributed]
    pub workflow Depot(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node hold() {}
        #[undo(hold)]
        node free(log: &Log) { log.note("free"); }
        node inner(log: &Log, n: u32) -> Result<(), Problem> = workflow Conveyor;
        edge hold => inner;
        edge n -> inner;
    }

    #[distributed]
    workflow Conveyor(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node read(log: &Log, n: u32, #[emit] rows: Emitter<u32>) -> Result<(), Problem> {
            for row in 0..n {
                rows.send(row).await;
                log.until(&format!("sent {row}")).await;
            }
            fail("jam")
        }
        #[each(row, key = |row| row + 10)]
        node parcel(log: &Log, row: u32) = workflow Shipment;
        edge n -> read ~> parcel;
    }

    #[distributed]
    workflow Shipment(#[context] log: &Log, row: u32) {
        #[commit]
        node ship(log: &Log, #[idempotency_key] key: String, #[attempt] at: Attempt) {
            log.note(format!("{} {}", key.rsplit_once(':').unwrap().1, at.path()));
        }
        node tell(log: &Log, row: u32) { log.note(format!("sent {row}")); }
        edge ship => tell;
        edge row -> tell;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_caller_hears_of_every_part_its_items_and_the_one_that_failed() {
    let client = served::<Totals>((Log::shared(),)).await;
    let heard = Log::default();
    let options = Options::new().timed().on_event(|event| _ = heard.note(event.to_string()));
    let started = client.start::<Totals>(&unique("run"), options, (3,)).await.unwrap();
    let table = no_hang(started.report()).await.to_string();
    assert_eq!(table.matches("3 items").count(), 3, "{table}");
    for part in ["count", "label", "sum"] {
        let own = |line: &String| line.ends_with("ed") && line.starts_with(part);
        let own = Vec::from_iter(heard.lines().into_iter().filter(own));
        assert_eq!(own, [format!("{part} started"), format!("{part} succeeded")]);
    }

    let Err(RunError::Failed(failure)) = run::<Totals>(&client, (9,)).await.into_result() else {
        panic!("an item fails");
    };
    assert_eq!((failure.node(), failure.item()), ("label", Some("n/4")));
}

workflow! {
    /// Row 3 waits for the file `go`, while later rows pass it.
    #[distributed]
    pub workflow Import(#[context] directory: &Path, n: u32) -> u32 {
        node read(directory: &Path, n: u32, #[emit] rows: Emitter<u32, u32>) -> u32 {
            let first = rows.resume_from().unwrap_or(0);
            trace(directory, &format!("from-{first}"));
            for row in first..n {
                rows.send(row).await;
                rows.checkpoint(row + 1);
            }
            n
        }
        #[each(row, limit = 2, key = |row| *row)]
        node write(directory: &Path, row: u32, #[idempotency_key] key: String) {
            trace(directory, &key);
            until(|| row != 3 || directory.join("go").exists()).await;
        }
        edge n -> read ~> write;
        edge read -> return;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "the worker process that another test here starts"]
async fn worker_process() {
    work::<Import>().await;
}

#[tokio::test]
async fn a_killed_workers_pipeline_resumes_from_its_cursor() {
    let id = "a_killed_workers_pipeline_resumes_from_its_cursor";
    let mut fleet = Fleet::of("streams::worker_process", &SERVER, 1);
    let run = fleet.client().await.start::<Import>(id, Options::new(), (6,)).await.unwrap();
    let shown = || SERVER.cli(&["workflow", "describe", "-w", id, "-o", "json"]).unwrap();
    let cursor = r#""heartbeatDetails":[{"json":3}]"#;
    no_hang(until(|| shown().replace([' ', '\n'], "").contains(cursor))).await;
    kill(fleet.workers.remove(0));
    fleet.touch("go");
    fleet.hire();

    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), 6);
    let trace = fleet.nodes_run();
    let nonce = trace.split([' ', ':']).nth(1).unwrap();
    let rows = trace.replace(&format!("{nonce}:write"), "");
    assert_eq!(rows, "from-0 [0] [1] [2] [3] [4] from-3 [3] [4] [5]");
    replay::check::<Import>(id).await;
}

workflow! {
    /// A first worker gets as far as row 3, and keeps rows 0 to 2 in a short batch.
    #[distributed(name = "Feed")]
    workflow Feed(#[context] log: &Log, n: u32) {
        node read(log: &Log, n: u32, #[emit] rows: Emitter<u32, u32>) {
            let first = rows.resume_from().unwrap_or(0);
            for row in first..n {
                if (first, row) == (0, 3) {
                    log.hang::<()>("read").await;
                }
                rows.send(row).await;
                rows.checkpoint(row + 1);
            }
        }
        #[each(rows, batch = 10, linger = 1h)]
        node write(log: &Log, rows: Vec<u32>) { log.note(format!("write {rows:?}")); }
        edge n -> read ~> write;
    }

    /// `Feed` with another type of cursor.
    #[distributed(name = "Feed")]
    workflow Retyped(#[context] log: &Log, n: u32) {
        node read(log: &Log, n: u32, #[emit] rows: Emitter<u32, String>) {
            log.note("started afresh");
            rows.send(n).await;
        }
        #[each(rows, batch = 10, linger = 1h)]
        node write(log: &Log, rows: Vec<u32>) { log.note(format!("write {rows:?}")); }
        edge n -> read ~> write;
    }

    /// `Feed` with another part.
    #[distributed(name = "Feed")]
    workflow Forked(#[context] log: &Log, n: u32) {
        node read(log: &Log, n: u32, #[emit] rows: Emitter<u32, u32>) {
            log.note("forked");
            rows.send(n).await;
        }
        #[each(rows, batch = 10, linger = 1h)]
        node write(log: &Log, rows: Vec<u32>) { log.note(format!("write {rows:?}")); }
        #[each(row)]
        node copy(row: u32) { let _ = row; }
        edge n -> read ~> write;
        edge read ~> copy;
    }

    /// Row 0 panics while row 1 is in a nested run.
    #[distributed]
    workflow Brittle(#[context] log: &Log) {
        node read(#[emit] rows: Emitter<u32>) { rows.send(0).await; rows.send(1).await }
        #[each(row)]
        node work(log: &Log, row: u32) = workflow Tidy;
        edge read ~> work;
    }

    #[distributed]
    workflow Tidy(#[context] log: &Log, row: u32) {
        node body(log: &Log, row: u32) {
            if row == 1 {
                log.hang::<()>("body").await;
            }
            log.until("body").await;
            panic!("row {row}");
        }
        #[finally]
        node tidy(log: &Log, row: u32) {
            tokio::time::sleep(Duration::from_millis(50)).await;
            log.note(format!("tidy {row}"));
        }
        edge row -> [body, tidy];
    }
}

/// Starts a run of `Feed`, and shuts its worker down once that has sent three rows.
async fn interrupted_feed(log: &Arc<Log>) -> (Client, String) {
    let (client, id, (stop, stopped)) = (client().await, unique("run"), oneshot::channel::<()>());
    let worker = Worker::new(&client).register::<Feed>((Arc::clone(log),)).grace(LONGEST_WAIT);
    let worker = tokio::spawn(worker.run(stopped));
    client.start::<Feed>(&id, Options::new(), (5,)).await.unwrap();
    no_hang(log.until("read")).await;
    drop(stop);
    no_hang(worker).await.unwrap().unwrap();
    assert_eq!(log.lines(), ["read", "read dropped", "write [0, 1, 2]"]);
    (client, id)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_that_shuts_down_finishes_what_was_sent_and_hands_the_rest_on() {
    let log = Log::shared();
    let (client, id) = interrupted_feed(&log).await;
    serve(Worker::new(&client).register::<Feed>((Arc::clone(&log),)));
    let run = client.start::<Feed>(&id, Options::new(), (5,)).await.unwrap();
    no_hang(run.report()).await.into_result().unwrap();
    assert_eq!(log.lines()[3..], ["write [3, 4]"]);
    assert_eq!(count(&history(&id).await.unwrap(), EventType::ActivityTaskTimedOut), 0);
    replay::check::<Feed>(&id).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_item_that_outlasts_the_grace_is_dropped() {
    let (client, log, (stop, stopped)) = (client().await, Log::shared(), oneshot::channel::<()>());
    let worker = Worker::new(&client).register::<Endless>((Arc::clone(&log),));
    let worker = tokio::spawn(worker.grace(Duration::from_secs(2)).run(stopped));
    client.start::<Endless>(&unique("run"), Options::new(), (2,)).await.unwrap();
    no_hang(log.until("read")).await;
    drop(stop);
    no_hang(worker).await.unwrap().unwrap();
    assert_eq!(log.lines(), ["read", "read dropped", "write", "write dropped"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cursor_that_does_not_decode_stops_the_run() {
    let log = Log::shared();
    let (client, id) = interrupted_feed(&log).await;
    serve(Worker::new(&client).register::<Retyped>((Arc::clone(&log),)));
    let run = client.start::<Retyped>(&id, Options::new(), (5,)).await.unwrap();
    let message = trouble(no_hang(run.report()).await, DurableErrorKind::Codec);
    assert_names(&message, &["the cursor of the pipeline of `read` does not decode"]);
    assert_eq!(log.lines().len(), 3);
}

/// Only workers with the run's fingerprint get its activities, and with them its cursors.
#[test]
fn a_pipeline_with_other_parts_is_another_graph() {
    fn fingerprint<W: Distributed>() -> String {
        W::plan().fingerprint()
    }
    assert_eq!(fingerprint::<Feed>(), fingerprint::<Retyped>());
    assert_ne!(fingerprint::<Feed>(), fingerprint::<Forked>());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_lets_the_other_items_wind_down() {
    let log = Log::shared();
    let report = run::<Brittle>(&served::<Brittle>((Arc::clone(&log),)).await, ()).await;
    assert_eq!(report.status("work"), Some(Status::Cancelled));
    let message = trouble(report, DurableErrorKind::Crashed);
    assert_names(&message, &["the pipeline of `read` panicked: row 0"]);
    assert_eq!(log.lines(), ["body", "tidy 0", "body dropped", "tidy 1"]);
}

workflow! {
    /// Parts with a binding, a merge, a field, an owned context, threads, rounds and emitters.
    #[distributed]
    #[testable]
    workflow Medley(#[context] width: usize, text: &str, first: Option<u32>, range: (u32, u32)) -> Vec<String> {
        node given(start: u32) -> u32 { start }
        node zero() -> u32 { 0 }
        #[spawn]
        node lines(text: String, #[emit] out: Emitter<String>) {
            for line in text.lines() {
                out.send(line.to_owned()).await;
            }
        }
        node own(text: &str) -> String { text.to_owned() }
        #[each(line, limit = width)]
        node split(line: &str, #[emit] words: Emitter<String>) {
            for word in line.split(' ') {
                words.send(word.to_owned()).await;
            }
        }
        #[each(word)]
        #[blocking]
        node measure(word: String, start: u32) -> u32 { start + word.len() as u32 }
        #[each(length)]
        #[repeat(length, until = |length| *length >= least)]
        node grow(length: u32, least: u32) -> u32 { length * 2 }
        node show(mut lengths: Items<u32>, #[attempt] at: Attempt) -> Vec<String> {
            let mut shown = vec![format!("{} {}", at.path(), at.run().is_some())];
            while let Some(length) = lengths.next().await {
                shown.push(length.to_string());
            }
            shown
        }
        edge match first { Some(start) => given, None => zero }
        edge text -> own -> lines ~> split;
        edge split.words ~> measure.word;
        edge given | zero -> measure.start;
        edge measure ~> grow.length;
        edge range.1 -> grow.least;
        edge grow ~> show -> return;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn parts_take_every_kind_of_port_and_attribute() {
    let client = served::<Medley>((2,)).await;
    let report = run::<Medley>(&client, ("to be\nor not".to_owned(), Some(1), (0, 8))).await;
    assert_eq!(report.into_result().unwrap(), ["show true", "12", "12", "12", "8"]);
}
