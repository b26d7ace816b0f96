//! `client.send`, and the runs that wait for it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use temporalio_common::protos::temporal::api::enums::v1::EventType;
use tokio::time::sleep;
use workflow_runtime::DurableErrorKind::{Backend, Mismatch, NotFound, Refused, TooLarge};
use workflow_runtime::{
    Attempt, DurableError, DurableErrorKind, Exhausted, Options, RunError, Status, TimedOut,
    workflow,
};
use workflow_temporal::Worker;

use crate::replay;
use crate::support::*;

workflow! {
    #[distributed]
    pub workflow Purchase(#[context] log: &Log, #[context] limit: Duration, n: u32) -> Result<String, Problem> {
        node ask(log: &Log, n: u32, #[attempt] at: Attempt) -> u32 { log.note(at.path().to_string()); n }
        #[timeout(limit)]
        signal approval: String;
        #[after(1h)]
        #[withdraw_on(approval)]
        node remind() {}
        node decide(approval: String) -> Result<String, Problem> {
            if approval == "again" { fail("again") } else { Ok(approval) }
        }
        edge n -> ask => [approval, remind];
        edge approval -> decide -> return;
    }

    #[distributed]
    workflow Contest(#[context] log: &Log, #[context] is_wanted: bool) -> u32 {
        node gate(log: &Log) { log.until("open").await }
        signal left: u32;
        #[when(true)]
        signal right: u32;
        node slow(log: &Log) -> u32 { log.note("slow"); log.until("finish").await; 0 }
        #[when(is_wanted)]
        signal extra: HashMap<u32, u32>;
        edge gate => [left, right, slow];
        edge first [left, right, slow] -> return;
    }

    #[distributed]
    workflow Offer(#[context] log: &Log, is_large: bool) -> anyhow::Result<()> {
        node hold() {}
        #[timeout(1ms)]
        signal answer: ();
        signal receipt: ();
        #[undo(hold)]
        node free(log: &Log) { log.note("free"); }
        edge match is_large { true => answer, false => receipt }
        edge hold => [answer, receipt];
    }

    #[distributed]
    workflow Reviews(#[context] log: &Log, #[context] limit: Duration, items: Vec<u32>) -> Result<Vec<String>, Problem> {
        #[each(n, limit = 1)]
        #[repeat(until = |answer| answer != "later", max = 3)]
        node review(log: &Log, limit: Duration, n: u32) -> Result<String, Problem> = workflow Desk;
        edge items -> review.n;
        edge review -> return;
    }

    #[distributed]
    workflow Desk(#[context] log: &Log, #[context] limit: Duration, n: u32) -> Result<String, Problem> {
        #[retry(1, backoff = 0ms)]
        node buy(log: &Log, limit: Duration, n: u32) -> Result<String, Problem> = workflow Purchase;
        edge n -> buy -> return;
    }
}

impl From<Exhausted> for Problem {
    fn from(exhausted: Exhausted) -> Self {
        Self(exhausted.to_string())
    }
}

#[track_caller]
fn assert_denied(sent: Result<(), DurableError>, kind: DurableErrorKind, part: &str) {
    let error = sent.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert_names(&error.to_string(), &[part]);
}

async fn until_timers(id: &str, timers: usize) {
    while count(&history(id).await.unwrap(), EventType::TimerStarted) < timers {
        sleep(Duration::from_millis(20)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signal_is_set_once() {
    let (log, id) = (Log::shared(), "a_signal_is_set_once");
    let client = served::<Purchase>((Arc::clone(&log), LONGEST_WAIT)).await;
    let send =
        async |id, text: &str| client.send(id, Purchase::SIGNALS.approval, text.into()).await;
    let run = client.start::<Purchase>(id, Options::new().timed(), (1,)).await.unwrap();
    no_hang(until_timers(id, 2)).await;
    assert_denied(send(id, &"x".repeat(2_000_000)).await, TooLarge, "signal `approval`");
    send(id, "yes").await.unwrap();
    assert_denied(send(id, "no").await, Refused, "another value");

    let report = no_hang(run.report()).await;
    assert_eq!(report.status("remind"), Some(Status::Withdrawn));
    assert_eq!(report.timing("approval").unwrap().attempts(), 1);
    assert_eq!(report.into_result().unwrap(), "yes");
    send(id, "yes").await.unwrap();
    assert_denied(send(id, "no").await, Refused, "another value");
    assert_denied(send("nobody", "yes").await, NotFound, "no run");
    assert_denied(client.send(id, Contest::SIGNALS.left, 1).await, Mismatch, "`Contest`");
    assert_denied(client.send(id, Contest::SIGNALS.left.at("x"), 1).await, Mismatch, "`Contest`");
    let astray = client.send(id, Purchase::SIGNALS.approval.at("x"), String::new()).await;
    assert_denied(astray, NotFound, "no signal `x/approval`");

    assert_eq!(count(&history(id).await.unwrap(), EventType::WorkflowExecutionUpdateAccepted), 1);
    replay::check::<Purchase>(id).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn time_decides_also_while_there_is_no_worker() {
    let (client, mut limit) = (client().await, Duration::from_secs(2));
    let worker = |limit| Worker::new(&client).register::<Purchase>((Log::shared(), limit));
    let join = async |id| client.start::<Purchase>(id, Options::new(), (1,)).await.unwrap();
    let (early, late) = loop {
        let (ids, began) = ((unique("run"), unique("run")), Instant::now());
        for id in [&ids.0, &ids.1] {
            client.start::<Purchase>(id, Options::new(), (1,)).await.unwrap();
        }
        let both_wait = async { tokio::join!(until_timers(&ids.0, 2), until_timers(&ids.1, 2)) };
        no_hang(worker(limit).run(both_wait)).await.unwrap();
        // On a busy machine it may be too late already.
        if began.elapsed() < limit * 3 / 4 {
            break ids;
        }
        limit = began.elapsed() * 2;
    };
    let send = async |id| client.send(id, Purchase::SIGNALS.approval, "yes".into()).await;
    let afterwards = async {
        sleep(limit).await;
        tokio::join!(send(&late), async { serve(worker(limit)) }).0
    };
    let (in_time, too_late) = no_hang(async { tokio::join!(send(&early), afterwards) }).await;

    in_time.unwrap();
    assert_eq!(no_hang(join(&early).await.report()).await.into_result().unwrap(), "yes");
    assert_denied(too_late, Refused, "has timed out");
    let result = no_hang(join(&late).await.report()).await.into_result();
    let Err(RunError::Failed(failure)) = result else { panic!("{result:?}") };
    assert_eq!(failure.error().0, format!("`approval` timed out after {limit:?}"));
    replay::check::<Purchase>(&early).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signal_in_an_arm_times_out_and_the_steps_before_it_are_undone() {
    let (log, id) = (Log::shared(), unique("run"));
    let client = served::<Offer>((Arc::clone(&log),)).await;
    let options = Options::new().max_concurrency(1);
    let run = client.start::<Offer>(&id, options, (true,)).await.unwrap();
    let result = no_hang(run.report()).await.into_result();
    assert!(
        matches!(&result, Err(RunError::Failed(it)) if it.error().is::<TimedOut>()),
        "{result:?}"
    );
    assert_eq!(log.lines(), ["free"]);
    assert_denied(client.send(&id, Offer::SIGNALS.answer, ()).await, Refused, "has timed out");
    assert_denied(client.send(&id, Offer::SIGNALS.receipt, ()).await, Refused, "skipped");

    let id = unique("run");
    let run = client.start::<Offer>(&id, Options::new(), (false,)).await.unwrap();
    client.send(&id, Offer::SIGNALS.receipt, ()).await.unwrap();
    no_hang(run.report()).await.into_result().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_race_goes_to_the_value_that_was_sent_first_or_to_a_node_that_ends_before() {
    let signals = Contest::SIGNALS;
    let begin = async |is_wanted| {
        let (log, id) = (Log::shared(), unique("run"));
        let client = served::<Contest>((Arc::clone(&log), is_wanted)).await;
        let run = client.start::<Contest>(&id, Options::new(), ()).await.unwrap();
        (log, id, client, run)
    };
    let early = async {
        let (log, id, client, run) = begin(true).await;
        let map = || HashMap::from_iter((0..20).map(|n| (n, n)));
        client.send(&id, signals.extra, map()).await.unwrap();
        client.send(&id, signals.extra, map()).await.unwrap();
        client.send(&id, signals.right, 2).await.unwrap();
        client.send(&id, signals.left, 1).await.unwrap();
        log.note("open");
        assert_eq!(run.report().await.into_result().unwrap(), 2);
        replay::check::<Contest>(&id).await;
    };
    let together = async {
        let (log, id, client, run) = begin(false).await;
        log.note("open");
        log.until("slow").await;
        let sent =
            tokio::join!(client.send(&id, signals.left, 1), client.send(&id, signals.left, 3));
        let winner = run.report().await.into_result().unwrap();
        assert_eq!((sent.0.is_ok(), sent.1.is_ok()), (winner == 1, winner == 3));
        assert_denied(client.send(&id, signals.right, 2).await, Refused, "lost its race to `left`");
        assert_denied(client.send(&id, signals.extra, HashMap::new()).await, Refused, "skipped");
    };
    let outrun = async {
        let (log, id, client, run) = begin(false).await;
        log.note("open");
        log.note("finish");
        assert_eq!(run.report().await.into_result().unwrap(), 0);
        assert_denied(client.send(&id, signals.left, 1).await, Refused, "lost its race to `slow`");
    };
    no_hang(async { tokio::join!(early, together, outrun) }).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_finds_its_nested_run_whether_that_has_started_or_not() {
    let (log, id) = (Log::shared(), unique("run"));
    let client = served::<Reviews>((Arc::clone(&log), LONGEST_WAIT)).await;
    let run = client.start::<Reviews>(&id, Options::new(), (vec![7, 8],)).await.unwrap();
    let send = async |scope: &str, text: &str| {
        client.send(&id, Purchase::SIGNALS.approval.at(scope), text.into()).await
    };
    send("review[1]@0/buy", "early").await.unwrap();
    assert_denied(send("review[1]@0/buy", "other").await, Refused, "another value");
    assert_denied(send("review[2]@0/buy", &"x".repeat(1_100_000)).await, TooLarge, "has started");
    assert_denied(send("review@0/buy", "").await, NotFound, "name an item");
    assert_denied(send("review[0]@0", "").await, Mismatch, "workflow `Desk`");
    assert_denied(send("", "").await, Mismatch, "`at`");

    no_hang(log.until("review[0]@0/buy/ask")).await;
    send("review[0]@0/buy", "again").await.unwrap();
    // Another attempt waits anew.
    no_hang(log.until_times("review[0]@0/buy/ask", 2)).await;
    send("review[0]@0/buy", "later").await.unwrap();
    no_hang(log.until("review[0]@1/buy/ask")).await;
    send("review[0]@0/buy", "later").await.unwrap();
    send("review[0]@1/buy", "now").await.unwrap();
    no_hang(log.until("review[1]@0/buy/ask")).await;
    assert_denied(send("review[0]@2/buy", "").await, Refused, "`review[0]@2` has ended");

    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), ["now", "early"]);
    send("review[0]@1/buy", "now").await.unwrap();
    send("review[1]@0/buy", "early").await.unwrap();
    assert_denied(send("review[0]@1/buy", "other").await, Refused, "another value");
    replay::check::<Reviews>(&id).await;
    replay::check::<Reviews>(&nested_id(&id).await.unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_drain_or_a_cancellation_ends_the_wait() {
    let client = served::<Purchase>((Log::shared(), LONGEST_WAIT)).await;
    let check = async |drains| {
        let id = unique("run");
        let run = client.start::<Purchase>(&id, Options::new(), (1,)).await.unwrap();
        until_timers(&id, 2).await;
        if drains { client.drain(&id).await } else { client.cancel(&id).await }.unwrap();
        assert_eq!(run.report().await.status("approval"), Some(Status::Cancelled));
        let sent = client.send(&id, Purchase::SIGNALS.approval, String::new()).await;
        assert!(!sent.as_ref().unwrap_err().is_resumable());
        assert_denied(sent, Refused, "no longer awaited");
    };
    no_hang(async { tokio::join!(check(true), check(false)) }).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sender_without_a_worker_runs_out_of_patience_and_may_send_again() {
    let (client, id) = (client().await, unique("run"));
    let run = client.start::<Purchase>(&id, Options::new(), (1,)).await.unwrap();
    let hasty = client.clone().patience(Duration::from_secs(1));
    let same_id = id.clone();
    let send = async move { hasty.send(&same_id, Purchase::SIGNALS.approval, "yes".into()).await };
    let sent = tokio::spawn(send).await.unwrap();
    assert!(sent.as_ref().unwrap_err().is_resumable());
    assert_denied(sent, Backend, "may still arrive");

    serve(Worker::new(&client).register::<Purchase>((Log::shared(), LONGEST_WAIT)));
    client.send(&id, Purchase::SIGNALS.approval, "yes".into()).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), "yes");
    replay::check::<Purchase>(&id).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn temporals_command_line_can_send_a_value_of_the_right_type() {
    let (client, id) = (served::<Purchase>((Log::shared(), LONGEST_WAIT)).await, unique("run"));
    let run = client.start::<Purchase>(&id, Options::new(), (1,)).await.unwrap();
    let update = |json: &str| {
        let input = format!(r#"{{"path":"approval","value":{{"json":{json}}}}}"#);
        let command =
            ["workflow", "update", "execute", "--name", "signal", "-w", &id, "-i", &input];
        tokio::task::block_in_place(|| SERVER.cli(&command))
    };
    update("7").unwrap_err();
    update(r#""yes""#).unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), "yes");
}
