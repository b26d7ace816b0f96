//! Journals of every format that was ever released. Each later release has to resume them.
//!
//! The fixtures and the workflows here never change. A new format adds a fixture of its own, made
//! by `cargo test -p workflow-journal write_fixture -- --ignored`.

use std::collections::BTreeMap;
use std::path::Path;

use workflow_runtime::{Journal, Options, Report, RunError, RunState, Status, workflow};

use crate::support::Act::{Fail, Hang};
use crate::support::{Script, after, script, suspend};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.db");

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

#[tokio::test(start_paused = true)]
#[ignore = "writes the fixture of a new format"]
async fn write_fixture() {
    assert!(!Path::new(FIXTURE).exists(), "a released fixture never changes");
    let journal = &Journal::open(FIXTURE).unwrap();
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
}

#[tokio::test]
async fn format_1_opens_and_resumes() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("runs.db");
    std::fs::copy(FIXTURE, &path).unwrap();
    let journal = &Journal::open(&path).unwrap();
    let runs = journal.runs().unwrap();
    let (unfinished, ids) = (RunState::Unfinished, runs.iter().map(|run| (run.id(), run.state())));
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
    assert_eq!(
        (result.unwrap(), &*calls),
        ("7 kg, 67d0f70f97346b0e8d69e0ccc9189dae:ship/post".to_owned(), "")
    );
    let (result, calls) = resume("failed").await;
    let message = format!("{:#}", anyhow::Error::from(result.unwrap_err()));
    assert_eq!((&*message, &*calls), (r#"`pick` failed: out of stock: Step("pick5")"#, ""));
    let (result, calls) = resume("unfinished").await;
    assert_eq!(
        (result.unwrap(), &*calls),
        ("7 kg, 1b330c011691c45a6ce6506a3216f44d:ship/post".to_owned(), "post tidy")
    );
    // The resume has stored the inputs again, so that they decode. A run that has ended is only read.
    let encoding = |id| crate::cli::parsed("show", &path, &[id])["input_encodings"]["cart"].take();
    assert_eq!([encoding("unfinished"), encoding("finished")], ["json", "canonical"]);
    assert_eq!(resume("unfinished").await.1, "");
    let (result, calls) = resume("draining").await;
    assert!(
        matches!(result, Err(RunError::Cancelled)) && calls == "pick5 tidy",
        "{result:?} {calls}"
    );

    journal.rerun_failed("failed").unwrap();
    assert_eq!(resume("failed").await.1, "pick5 pack post tidy");
    // One item is RON, and the other JSON.
    assert_eq!(journal.value("failed", "pick"), Ok(Some(vec![2, 5])));
}
