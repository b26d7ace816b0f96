//! Processes that are killed, and processes that share a file.
//!
//! `JOURNAL_KILLS=1000 cargo test -p workflow-journal kills` kills more of them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use workflow_runtime::__private::backend::inspect;
use workflow_runtime::{DurableErrorKind, Journal, Options, Report, RunState, workflow};

use crate::support::{Error, assert_trouble, child, child_directory};

/// Leaves a line in a file that outlives the process, and takes a moment.
async fn step(calls: &Path, name: String) {
    let mut file = File::options().create(true).append(true).open(calls).unwrap();
    file.write_all(format!("{name}\n").as_bytes()).unwrap();
    tokio::time::sleep(Duration::from_millis(1)).await;
    while calls.with_file_name("hold").exists() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

// Each step is named as its node is in the journal.
workflow! {
    #[durable]
    workflow Cube(#[context] calls: &Path, n: u64) -> Result<u64, Error> {
        node square(calls: &Path, n: u64) -> u64 { step(calls, format!("cubes[{n}]/square")).await; n * n }
        node cube(calls: &Path, n: u64, square: u64) -> Result<u64, Error> {
            step(calls, format!("cubes[{n}]/cube")).await;
            if n % 7 == 3 { Err(Error::Step(n.to_string())) } else { Ok(square * n) }
        }
        edge n -> [square, cube];
        edge square -> cube -> return;
    }

    #[durable]
    workflow Sums(#[context] calls: &Path, count: u64) -> Result<(u64, u64), Error> {
        node list(calls: &Path, count: u64) -> Vec<u64> { step(calls, "list".into()).await; (0..count).collect() }
        #[each(n, limit = 2)]
        node doubles(calls: &Path, n: u64) -> u64 { step(calls, format!("doubles[{n}]")).await; 2 * n }
        #[each(n, limit = 3, keep_going)]
        node cubes(calls: &Path, n: u64) -> Result<u64, Error> = workflow Cube;
        node sums(calls: &Path, doubles: Vec<u64>, cubes: Vec<Result<u64, Error>>) -> (u64, u64) {
            step(calls, "sums".into()).await;
            (doubles.iter().sum(), cubes.iter().flatten().sum())
        }
        #[finally]
        node tidy(calls: &Path) { step(calls, "tidy".into()).await }

        edge count -> list -> [doubles, cubes] -> sums -> return;
    }
}

const COUNT: u64 = 20;

#[tokio::main(flavor = "current_thread")]
async fn run(directory: &Path, id: &str) -> Report<(u64, u64), Error> {
    let journal = Journal::open(directory.join("runs.db")).unwrap();
    Sums::run_durable(&journal, id, Options::new(), &directory.join(id), COUNT).await
}

fn calls(directory: &Path, id: &str) -> Vec<String> {
    fs::read_to_string(directory.join(id)).unwrap_or_default().lines().map(String::from).collect()
}

fn recorded(directory: &Path) -> BTreeSet<String> {
    // So that the next process, and not this one, is the first to open what a kill left behind.
    let copy = tempfile::tempdir().unwrap();
    for file in ["runs.db", "runs.db-wal", "runs.db-journal"] {
        let _ = fs::copy(directory.join(file), copy.path().join(file));
    }
    let journal = Journal::open(copy.path().join("runs.db")).unwrap();
    let recordings = inspect(&journal, "id").map(|run| run.recordings).unwrap_or_default();
    recordings.into_iter().filter(|node| node.status.is_some()).map(|node| node.path).collect()
}

/// Waits until the child has made so many calls. Says whether it is still alive.
fn wait_for_calls(child: &mut Child, directory: &Path, count: usize) -> bool {
    while calls(directory, "id").len() < count {
        if child.try_wait().unwrap().is_some() {
            return false;
        }
        sleep(Duration::from_micros(200));
    }
    true
}

#[test]
fn a_kill_at_any_moment_loses_and_repeats_nothing_that_was_recorded() {
    const NAME: &str = "kills::a_kill_at_any_moment_loses_and_repeats_nothing_that_was_recorded";
    if let Some(directory) = child_directory() {
        run(&directory, "id").into_result().unwrap();
        return;
    }
    let unbroken = format!("{:?}", run(tempfile::tempdir().unwrap().path(), "id"));
    let wanted = std::env::var("JOURNAL_KILLS").map_or(20, |kills| kills.parse().unwrap());
    let (mut random, mut kills) = (fastrand::Rng::with_seed(1), 0);
    while kills < wanted {
        let directory = tempfile::tempdir().unwrap();
        let (directory, mut before) = (directory.path(), BTreeSet::new());
        loop {
            fs::write(directory.join("id"), "").unwrap();
            let mut victim = child(NAME, directory).spawn().unwrap();
            // Some die before their first call: as they create the file, or recover it.
            let (count, micros) =
                if random.u8(..4) == 0 { (0, 12_000) } else { (random.usize(1..25), 3_000) };
            wait_for_calls(&mut victim, directory, count);
            sleep(Duration::from_micros(random.u64(..micros)));
            victim.kill().unwrap();
            let status = victim.wait().unwrap();

            let now = recorded(directory);
            assert!(now.is_superset(&before), "kill {kills} lost a record");
            let repeated = calls(directory, "id").into_iter().find(|call| before.contains(call));
            assert_eq!(repeated, None, "before kill {kills}");
            before = now;
            if status.success() {
                break;
            }
            assert_ne!(status.code(), Some(101), "the child panicked");
            kills += 1;
        }
        assert_eq!(format!("{:?}", run(directory, "id")), unbroken);
    }
}

#[test]
fn another_process_finds_the_id_busy_until_its_owner_dies() {
    const NAME: &str = "kills::another_process_finds_the_id_busy_until_its_owner_dies";
    if let Some(directory) = child_directory() {
        run(&directory, "id").into_result().unwrap();
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    fs::write(directory.join("hold"), "").unwrap();
    let mut owner = child(NAME, directory).spawn().unwrap();
    assert!(wait_for_calls(&mut owner, directory, 1));
    let refused = run(directory, "id");
    owner.kill().unwrap();
    owner.wait().unwrap();
    assert_trouble(refused, DurableErrorKind::Busy, &["another process"]);

    fs::remove_file(directory.join("hold")).unwrap();
    assert_eq!(run(directory, "id").into_result(), Ok((380, 30_160)));
}

#[test]
fn processes_create_and_share_one_file() {
    const NAME: &str = "kills::processes_create_and_share_one_file";
    if let Some(directory) = child_directory() {
        let report = run(&directory, &std::process::id().to_string());
        assert_eq!(report.into_result(), Ok((380, 30_160)));
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let children = Vec::from_iter((0..6).map(|_| child(NAME, directory.path()).spawn().unwrap()));
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    let runs = Journal::open(directory.path().join("runs.db")).unwrap().runs().unwrap();
    assert_eq!(Vec::from_iter(runs.iter().map(|run| run.state())), [RunState::Succeeded; 6]);
}
