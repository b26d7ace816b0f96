//! The times and attempts of work that waits, spans calls or is cut short.

use std::sync::Mutex;

use workflow_runtime::worker::Worker;
use workflow_runtime::{EventKind, Options, workflow};

use crate::archive::{attempts, nodes};
use crate::cli::{text, timeless};
use crate::support::Act::{Fail, Pass};
use crate::support::{Error, Script, after, place, script};

workflow! {
    #[durable]
    workflow Inner(#[context] s: &Script) -> Result<(), Error> {
        node a(s: &Script) -> Result<u32, Error> { s.step("a").await }
    }
}

#[tokio::test(start_paused = true)]
async fn what_was_due_while_the_process_was_down_begins_with_the_next_call() {
    workflow! {
        #[durable]
        workflow Late(#[context] s: &Script) -> Result<(), Error> {
            #[after(1min)] node plain() { after(7).await }
            #[after(1min)] #[commit] node step() { after(7).await }
            #[after(1min)] node nest(s: &Script) -> Result<(), Error> = workflow Inner;
            #[repeat(every = 1min, max = 3)] node poll() { after(7).await }
        }
    }
    let (place, s) = (place(), script([("a", Pass(7))]));
    let _ = Late::run_durable(&place.journal, "id", Options::new().suspend_on(after(10)), &s).await;
    after(990).await;
    Late::run_durable(&place.journal, "id", Options::new(), &s).await.into_result().unwrap();
    let late = ["plain", "step", "nest", "nest/a"].map(|it| format!("{it} succeeded 1 1000-1007"));
    assert_eq!(nodes(&place.path)[..4], late);
    assert_eq!(
        nodes(&place.path)[4..],
        ["poll succeeded 1 0-1074", "poll@1 succeeded 1 1000-1007"]
    );
}

#[tokio::test(start_paused = true)]
async fn an_each_begins_with_its_first_item_since_the_last_rerun() {
    workflow! {
        #[durable]
        workflow Items(#[context] s: &Script, all: Vec<u32>) -> Result<(), Error> {
            #[each(n, limit = 1)]
            node work(s: &Script, n: u32) -> Result<u32, Error> { s.step(n).await }
            edge all -> work;
        }
    }
    let (place, s) = (place(), script([("0", Pass(10)), ("1", Pass(10)), ("2", Fail(10))]));
    let call = async |options, s: &Script| {
        let _ = Items::run_durable(&place.journal, "id", options, s, vec![0, 1, 2]).await;
        nodes(&place.path).remove(0)
    };
    call(Options::new().suspend_on(after(5)), &s).await;
    after(90).await;
    assert_eq!(call(Options::new(), &s).await, "work failed 1 0-120");
    place.journal.rerun_failed("id").unwrap();
    after(80).await;
    assert_eq!(call(Options::new(), &script([("2", Pass(3))])).await, "work succeeded 1 200-203");
}

#[tokio::test(start_paused = true)]
async fn a_signal_that_timed_out_under_a_worker_is_kept_with_its_whole_wait() {
    workflow! {
        #[distributed]
        workflow Ask() -> Result<(), Error> {
            #[timeout(1h)] signal answer: bool;
        }
    }
    let place = place();
    let run = place.journal.start::<Ask>("id", Options::new(), ()).await.unwrap();
    Worker::new(&place.journal).register::<Ask>(()).run_local(run.report()).await.unwrap();
    place.journal.rerun_failed("id").unwrap();
    let [kept] = &attempts(&place.path)[..] else { panic!("one end is kept") };
    assert!(kept.starts_with("answer failed rerun") && kept.ends_with(" 0-3600"), "{kept}");
}

#[tokio::test(start_paused = true)]
async fn a_nested_run_that_is_rerun_begins_with_the_next_call() {
    workflow! {
        #[durable]
        workflow Outer(#[context] s: &Script) -> Result<(), Error> {
            node nest(s: &Script) -> Result<(), Error> = workflow Inner;
        }
    }
    let place = place();
    let _ =
        Outer::run_durable(&place.journal, "id", Options::new(), &script([("a", Fail(1))])).await;
    place.journal.rerun_failed("id").unwrap();
    after(99).await;
    let _ =
        Outer::run_durable(&place.journal, "id", Options::new(), &script([("a", Pass(2))])).await;
    assert_eq!(nodes(&place.path)[0], "nest succeeded 1 100-102");
}

#[tokio::test(start_paused = true)]
async fn a_stop_between_two_attempts_loses_none_and_invents_none() {
    workflow! {
        #[distributed]
        workflow Stubborn() -> anyhow::Result<()> {
            #[retry(5, backoff = 10s, max_backoff = 10s)]
            node plain() -> anyhow::Result<()> { after(1).await; anyhow::bail!("no") }
            #[retry(5, backoff = 10s, max_backoff = 10s)] #[commit]
            node step() -> anyhow::Result<()> { after(2).await; anyhow::bail!("no") }
            #[repeat(every = 1h, max = 2)] node poll() { after(3).await }
        }
    }
    let place = place();
    let _ = Stubborn::run_durable(&place.journal, "id", Options::new().cancel_on(after(5))).await;
    let ends = ["plain cancelled 1 0-5", "step failed 1 0-5", "poll cancelled 0 0-5"];
    assert_eq!(nodes(&place.path)[..3], ends);

    let retried = Mutex::new(Vec::new());
    let options = Options::new().on_event(|event| {
        if event.kind() == EventKind::Retried {
            retried.lock().unwrap().push(event.node().to_owned());
        }
    });
    let _ = place.journal.start::<Stubborn>("id", options, ()).await.unwrap().report().await;
    assert_eq!(*retried.lock().unwrap(), ["plain", "step"]);

    place.journal.rerun_failed("id").unwrap();
    let mut earlier = attempts(&place.path);
    earlier.sort();
    let expected = [
        "plain 1 failed retry no 0-1",
        "plain cancelled rerun 0-5",
        "poll cancelled rerun 0-5",
        "step 1 failed retry no 0-2",
        "step failed rerun no 0-5",
    ];
    assert_eq!(earlier, expected);
}

#[tokio::test(start_paused = true)]
async fn the_rounds_of_many_items_are_kept_sparingly_and_hide_no_failure() {
    workflow! {
        #[durable]
        workflow Polls(#[context] s: &Script, all: Vec<u32>) -> Result<(), Error> {
            node first(s: &Script) -> Result<u32, Error> { s.step("first").await }
            #[each(_n)] #[repeat(max = 1)] node poll(_n: u32) {}
            edge all -> poll;
            edge first => poll;
        }
    }
    let place = place();
    for act in [Fail(0), Pass(0)] {
        let (s, all) = (script([("first", act)]), (0..300).collect());
        let _ = Polls::run_durable(&place.journal, "id", Options::new(), &s, all).await;
        place.journal.rerun_failed("id").unwrap();
    }
    assert_eq!(attempts(&place.path).len(), 101);
    let shown = timeless(&text("show", &place.path, &["id"]));
    assert!(
        shown.contains("first 1 failed T 0s rerun") && shown.contains("and 80 more"),
        "{shown}"
    );
}

#[tokio::test(start_paused = true)]
async fn the_last_round_has_ended_until_its_loop_is_rerun() {
    workflow! {
        #[durable]
        workflow Once(#[context] s: &Script) -> Result<(), Error> {
            #[repeat(max = 2)]
            node nest(s: &Script) -> Result<(), Error> = workflow Inner;
        }
    }
    let (place, s) = (place(), script([("a", Fail(4))]));
    let _ = Once::run_durable(&place.journal, "id", Options::new(), &s).await;
    assert_eq!(nodes(&place.path)[..2], ["nest failed 1 0-4", "nest@0 failed 1 0-4"]);
    place.journal.rerun_failed("id").unwrap();
    assert_eq!(nodes(&place.path)[1], "nest@0 0 4-");
}
