//! Journals of every format that was ever released. Each later release has to resume them.
//!
//! A released fixture and the workflows here never change. That of the latest format is written by
//! `cargo test -p workflow-journal write_fixture -- --ignored`.

use std::collections::BTreeMap;
use std::path::Path;

use workflow_runtime::{Journal, Options, Report, RunError, RunState, Status, workflow};

use crate::support::Act::{Fail, Hang};
use crate::support::{Script, after, fixture, script, suspend};

const LATEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-2.db");

async fn step(s: &Script, name: impl ToString) -> anyhow::Result<u32> {
    s.step(name).await.map_err(|error| anyhow::anyhow!("{error:?}").context("out of stock"))
}

workflow! {
    #[durable(name = "ship")]
    workflow Ship(#[context] s: &Script, weight: u32) -> anyhow::Result<String> {
        node pack(s: &Script, weight: u32) -> anyhow::Result<u32> { step(s, "pack").await.map(|_| weight) }
        node post(s: &Script, pack: u32, #[idempotency_key] key: String) -> anyhow::Result<String> {
            step(s, "post").await.map(|_| format!("{pack} kg, {key}"))
        }
        edge weight -> pack -> post -> return;
    }

    #[durable(name = "order", version = 3)]
    workflow Order(#[context] s: &Script, cart: &BTreeMap<String, u32>) -> anyhow::Result<String> {
        node lines(cart: &BTreeMap<String, u32>) -> (Vec<u32>, Option<Option<u128>>) {
            (cart.values().copied().collect(), Some(None))
        }
        #[when(false)]
        node gift() {}
        #[each(n)]
        node pick(s: &Script, n: u32) -> anyhow::Result<u32> { step(s, format!("pick{n}")).await.map(|_| n) }
        node weigh(pick: &[u32]) -> u32 { pick.iter().sum() }
        node ship(s: &Script, weight: u32) -> anyhow::Result<String> = workflow Ship;
        #[finally]
        node tidy(s: &Script) -> anyhow::Result<u32> { step(s, "tidy").await }

        edge cart -> lines => gift;
        edge lines.0 -> pick -> weigh -> ship -> return;
    }

    /// What format 2 added: keys of items, rosters and attempts.
    #[durable(name = "payroll")]
    workflow Payroll(#[context] s: &Script, staff: Vec<String>) -> anyhow::Result<Vec<String>> {
        #[each(name, limit = 1, key = |name| name)]
        node greet(s: &Script, name: String) -> anyhow::Result<String> { step(s, &name).await.map(|_| name) }
        #[each(name, limit = 1)]
        #[retry(1, backoff = 1h, max_backoff = 1h)]
        node pay(s: &Script, name: String, #[idempotency_key] key: String) -> anyhow::Result<String> {
            step(s, format!("pay {name}")).await.map(|_| key)
        }
        edge staff -> greet -> pay -> return;
    }
}

pub async fn order(
    journal: &Journal,
    id: &str,
    options: Options<'_>,
    s: &Script,
) -> Report<String, anyhow::Error> {
    let cart = BTreeMap::from([("nails".to_owned(), 2), ("plänks \"oak\"".to_owned(), 5)]);
    Order::run_durable(journal, id, options, s, &cart).await
}

async fn payroll(journal: &Journal, s: &Script) -> Report<Vec<String>, anyhow::Error> {
    let staff = ["Zoë", "Al"].map(String::from).to_vec();
    Payroll::run_durable(journal, "retrying", Options::new(), s, staff).await
}

#[tokio::test(start_paused = true)]
#[ignore = "writes the fixture of the latest format, until that is released"]
async fn write_fixture() {
    let _ = std::fs::remove_file(LATEST);
    let journal = &Journal::open(LATEST).unwrap();
    order(journal, "finished", Options::new(), &script([])).await.into_result().unwrap();
    order(journal, "failed", Options::new(), &script([("pick5", Fail(1))]))
        .await
        .into_result()
        .unwrap_err();
    suspend(order(journal, "unfinished", Options::new(), &script([("post", Hang)]))).await;
    suspend(order(
        journal,
        "draining",
        Options::new().drain_on(after(1)),
        &script([("pick5", Hang)]),
    ))
    .await;
    suspend(payroll(journal, &script([("pay Al", Fail(0))]))).await;
}

/// What the idempotency keys of a run begin with.
fn nonce(path: &Path, id: &str) -> String {
    let connection = rusqlite::Connection::open(path).unwrap();
    connection.query_row("SELECT nonce FROM runs WHERE id = ?", [id], |row| row.get(0)).unwrap()
}

#[tokio::test]
async fn format_1_opens_and_resumes() {
    let (_directory, path) = fixture("format-1.db");
    let nonces = ["67d0f70f97346b0e8d69e0ccc9189dae", "1b330c011691c45a6ce6506a3216f44d"];
    assert_orders_resume(&Journal::open(&path).unwrap(), nonces.map(String::from)).await;

    // The resume has stored the inputs again, so that they decode. A run that has ended is only read.
    let encoding = |id| crate::cli::parsed("show", &path, &[id])["input_encodings"]["cart"].take();
    assert_eq!([encoding("unfinished"), encoding("finished")], ["json", "canonical"]);
}

#[tokio::test(start_paused = true)]
async fn format_2_opens_and_resumes() {
    let (_directory, path) = fixture("format-2.db");
    let journal = &Journal::open(&path).unwrap();
    assert_orders_resume(journal, ["finished", "unfinished"].map(|id| nonce(&path, id))).await;

    assert_eq!(journal.value("retrying", "greet[Zo%C3%AB]"), Ok(Some("Zoë".to_owned())));
    // One of its two attempts is recorded.
    let s = script([("pay Al", Fail(0))]);
    payroll(journal, &s).await.into_result().unwrap_err();
    assert_eq!(s.calls(), "pay Al");
    journal.rerun_from("retrying", "greet").unwrap();
    let keys = [0, 1].map(|item| format!("{}:pay[{item}]", nonce(&path, "retrying")));
    assert_eq!(payroll(journal, &script([])).await.into_result().unwrap(), keys);
}

async fn assert_orders_resume(journal: &Journal, [finished, suspended]: [String; 2]) {
    let runs = journal.runs().unwrap();
    let (unfinished, ids) =
        (RunState::Unfinished, runs[..4].iter().map(|run| (run.id(), run.state())));
    let ended = [("finished", RunState::Succeeded), ("failed", RunState::Failed)];
    assert!(
        ids.eq(ended.into_iter().chain([("unfinished", unfinished), ("draining", unfinished)]))
    );
    assert_eq!((runs[1].workflow(), runs[1].version()), ("order", 3));
    assert_eq!(runs[1].status("ship"), Some(Status::UpstreamFailed));
    assert_eq!(journal.value("finished", "lines"), Ok(Some((vec![2, 5], Some(None::<u128>)))));

    let resume = async |id| {
        let s = script([]);
        (order(journal, id, Options::new(), &s).await.into_result(), s.calls())
    };
    let (result, calls) = resume("finished").await;
    assert_eq!((result.unwrap(), &*calls), (format!("7 kg, {finished}:ship/post"), ""));
    let (result, calls) = resume("failed").await;
    let message = format!("{:#}", anyhow::Error::from(result.unwrap_err()));
    assert_eq!((&*message, &*calls), (r#"`pick` failed: out of stock: Step("pick5")"#, ""));
    let (result, calls) = resume("unfinished").await;
    assert_eq!((result.unwrap(), &*calls), (format!("7 kg, {suspended}:ship/post"), "post tidy"));
    assert_eq!(resume("unfinished").await.1, "");
    let (result, calls) = resume("draining").await;
    assert!(
        matches!(result, Err(RunError::Cancelled)) && calls == "pick5 tidy",
        "{result:?} {calls}"
    );

    journal.rerun_failed("failed").unwrap();
    assert_eq!(resume("failed").await.1, "pick5 pack post tidy");
    // In a file of format 1, one item is now RON, and the other JSON.
    assert_eq!(journal.value("failed", "pick"), Ok(Some(vec![2, 5])));
}
