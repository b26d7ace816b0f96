//! Damage is `Format`, and never another value or another run.
//!
//! `JOURNAL_FLIPS=all cargo test -p workflow-journal flipped` flips a bit in every byte that is used.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use workflow_runtime::DurableErrorKind::Format;
use workflow_runtime::{Journal, Options, Report, RunError, workflow};

use crate::support::Act::{Fail, Hang};
use crate::support::{Error, Script, after, assert_trouble, place, script, suspend};

workflow! {
    #[durable]
    workflow Sum(#[context] s: &Script, base: u64) -> Result<u64, Error> {
        node list(s: &Script, base: u64) -> Vec<u64> { s.note("list"); vec![base, base + 1] }
        #[each(n)]
        node double(s: &Script, n: u64, #[idempotency_key] _key: String) -> u64 { s.note(n); 2 * n }
        #[retry(1, backoff = 1h, max_backoff = 1h)]
        node check(s: &Script) -> Result<u32, Error> { s.step("check").await }
        node total(s: &Script, double: Vec<u64>) -> Result<u64, Error> {
            s.step("total").await.map(|_| double.iter().sum())
        }
        edge base -> list -> double -> total -> return;
    }
}

async fn sum(journal: &Journal, id: &str, s: &Script) -> Report<u64, Error> {
    Sum::run_durable(journal, id, Options::new(), s, 1_000_030).await
}

/// What the run and its readers make of a file, or `None` if they say that it is damaged.
async fn verdict(path: &Path) -> Option<String> {
    let is_damage =
        |error: &workflow_runtime::DurableError| assert_eq!(error.kind(), Format, "{error}");
    let (journal, s) = (Journal::open(path).inspect_err(is_damage).ok()?, script([]));
    let doubles = journal.value::<Vec<u64>>("id", "double").inspect_err(is_damage);
    assert!(doubles.is_err() || doubles == Ok(Some(vec![2_000_060, 2_000_062])), "{doubles:?}");
    match sum(&journal, "id", &s).await.into_result() {
        Err(RunError::Durable(error)) => {
            is_damage(&error);
            None
        }
        result => Some(format!("{result:?} after [{}]", s.calls())),
    }
}

#[tokio::test(start_paused = true)]
async fn a_flipped_bit_is_never_another_value_or_a_second_execution() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("runs.db");
    sum(&Journal::open(&path).unwrap(), "id", &script([])).await.into_result().unwrap();
    let (whole, sound) = (fs::read(&path).unwrap(), "Ok(4000122) after []");
    assert_eq!(verdict(&path).await.as_deref(), Some(sound));

    let mut random = fastrand::Rng::with_seed(1);
    let value = (0..whole.len()).filter(|&at| whole[at..].starts_with(b"4000122")).map(|at| at + 4);
    let mut places = Vec::from_iter((0..whole.len()).filter(|&at| whole[at] != 0));
    if std::env::var_os("JOURNAL_FLIPS").is_none() {
        random.shuffle(&mut places);
        places.truncate(200);
    }
    let mut noticed = 0;
    for at in value.chain(places) {
        let (mut bytes, copy) = (whole.clone(), tempfile::tempdir().unwrap());
        bytes[at] ^= 1 << random.u8(..8);
        let path = copy.path().join(format!("{at}.db"));
        fs::write(&path, bytes).unwrap();
        match verdict(&path).await {
            Some(verdict) => assert_eq!(verdict, sound, "byte {at}"),
            None => noticed += 1,
        }
    }
    assert!(noticed > 20, "{noticed}");
}

#[tokio::test(start_paused = true)]
async fn a_record_that_is_changed_moved_or_lost_is_damage_to_its_run_alone() {
    for damage in [
        "UPDATE stored_outcomes SET value = '7' WHERE node = 'double'",
        "UPDATE stored_outcomes SET label = '[2]' WHERE label = '[1]'",
        "UPDATE stored_outcomes SET node = 'total' WHERE node = 'list'",
        "UPDATE stored_outcomes SET outcome = 'failed'",
        "UPDATE stored_outcomes SET run = 9 WHERE node = 'list'",
        "DELETE FROM stored_outcomes WHERE item = 1",
        "UPDATE stored_inputs SET value = '1'",
        "DELETE FROM stored_inputs",
        "UPDATE stored_scopes SET stop = NULL",
        "DELETE FROM stored_scopes",
        "UPDATE stored_retries SET failed = 0",
        "UPDATE stored_collections SET count = 1",
        "UPDATE stored_rosters SET digests = x''",
        "DELETE FROM stored_graphs",
        "UPDATE stored_runs SET nonce = '0'",
    ] {
        let (place, s) = (place(), script([("check", Fail(0)), ("total", Hang)]));
        // A drain would end the wait for a retry.
        let is_stopped = damage.contains("stored_scopes");
        let options = if is_stopped { Options::new().drain_on(after(1)) } else { Options::new() };
        suspend(Sum::run_durable(&place.journal, "id", options, &s, 1_000_030)).await;
        assert_ne!(Connection::open(&place.path).unwrap().execute(damage, []), Ok(0), "{damage}");

        let s = script([]);
        assert_trouble(sum(&place.journal, "id", &s).await, Format, &["damaged", "\"id\""]);
        assert_eq!(s.calls(), "", "{damage}");
        assert_eq!(place.journal.value::<u64>("id", "total").unwrap_err().kind(), Format);
        assert_eq!(sum(&place.journal, "other", &s).await.into_result(), Ok(4_000_122));
        place.journal.remove("id").unwrap();
        assert_eq!(sum(&place.journal, "id", &s).await.into_result(), Ok(4_000_122));
    }
}

#[tokio::test]
async fn a_damaged_page_fails_no_run_that_is_loaded_along_with_its_own() {
    workflow! {
        #[durable]
        workflow Text(length: usize) {
            node text(length: usize) -> String { "~".repeat(length) }
            edge length -> text;
        }
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("runs.db");
    let journal = Journal::open(&path).unwrap();
    let _ = Text::run_durable(&journal, "50", Options::new(), 100_000).await;
    drop(journal);
    let mut bytes = fs::read(&path).unwrap();
    // A page in the midst of a long value begins with the number of the next.
    let page = bytes.chunks_mut(4096).find(|page| page[4..].iter().all(|&byte| byte == b'~'));
    page.unwrap()[..4].fill(0x7f);
    fs::write(&path, bytes).unwrap();

    let journal = Journal::open(&path).unwrap();
    let run = async |n: u32| Text::run_durable(&journal, &n.to_string(), Options::new(), 1).await;
    let mut reports = futures::future::join_all((0..100).map(run)).await;
    assert_trouble(reports.remove(50), Format, &["damaged"]);
    reports.into_iter().for_each(|report| report.into_result().unwrap());
}
