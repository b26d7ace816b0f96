//! Kills, stops and resumes.

use super::{ingest, rejects};
use crate::support::{Ended, Running, Sandbox};
use rustix::process::Signal;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Instant;
use workflow_runtime::{Journal, Options, workflow};

fn start(sandbox: &Sandbox) -> Running {
    sandbox.start("ingest", &["sales", "--rejects=rejects.csv", "--journal=runs.db"])
}

fn resume(sandbox: &Sandbox) -> Ended {
    start(sandbox).wait()
}

fn tallies(sandbox: &Sandbox) -> Vec<PathBuf> {
    let paths = fs::read_dir(sandbox.path("")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_string_lossy().contains("runs.db-tally-")).collect()
}

/// A folder of pipes among files, each of which has a good row and a bad one. A pipe holds the run
/// until it is fed.
fn folder(files: &[(&str, u32)], pipes: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, quantity) in files {
        sandbox.write(&format!("sales/{name}"), format!("product,quantity\ntea,{quantity}\nbad\n"));
    }
    for name in pipes {
        let made = Command::new("mkfifo").arg(sandbox.path("sales").join(name)).status();
        assert!(made.unwrap().success());
    }
    sandbox
}

/// Opening a pipe waits for its reader.
fn reach(sandbox: &Sandbox, pipe: &str) -> File {
    File::options().write(true).open(sandbox.path("sales").join(pipe)).unwrap()
}

fn feed(sandbox: &Sandbox, pipe: &str) {
    reach(sandbox, pipe).write_all(b"product,quantity\n").unwrap();
}

fn suspend_at(sandbox: &Sandbox, pipe: &str, mut running: Running, signal: Signal) {
    let writer = reach(sandbox, pipe);
    running.signal(signal);
    running.await_note("finishing the rows");
    drop(writer);
    assert!(running.wait().stderr.contains("error: the run was suspended"));
}

#[test]
fn kills_at_random_moments_lose_no_row_and_count_none_twice() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let (mut totals, mut bad) = ([0; 3], Vec::new());
    for file in 0..3 {
        let mut text = "product,quantity\n".to_owned();
        for line in 2..25_000 {
            let (product, quantity) = (random.usize(..3), random.u64(1..1000));
            if random.u8(..50) == 0 {
                text += ",1\n";
                bad.push(format!("{file}.csv,{line},the product is missing,\",1\""));
            } else {
                text += &format!("p{product},{quantity}\n");
                totals[product] += quantity;
            }
        }
        sandbox.write(&format!("sales/{file}.csv"), text);
    }
    let [p0, p1, p2] = totals;
    let expected = format!("{p0:8}  p0\n{p1:8}  p1\n{p2:8}  p2\ningested 3 of 3 file(s)\n");
    let check = |ended: Ended| {
        assert_eq!(ended.output(), expected);
        assert!(rejects(&sandbox) == bad, "the rejects differ");
    };

    // The moments are shares of a whole run, so that they fall within one on any machine.
    sandbox.run("ingest", &["--help"]);
    let began = Instant::now();
    check(ingest(&sandbox, &[]));
    let whole = began.elapsed();
    for _ in 0..3 {
        fs::remove_file(sandbox.path("rejects.csv")).unwrap();
        for _ in 0..3 {
            let running = start(&sandbox);
            thread::sleep(whole.mul_f64(0.8 * random.f64()));
            drop(running);
        }
        check(resume(&sandbox));
        let journal = Journal::open(sandbox.path("runs.db")).unwrap();
        journal.remove(journal.runs().unwrap()[0].id()).unwrap();
    }
}

#[test]
fn ctrl_c_and_sigterm_suspend_the_run_and_it_goes_on_from_its_cursor() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = folder(&[("a.csv", 1), ("c.csv", 20)], &["b.csv"]);
        suspend_at(&sandbox, "b.csv", start(&sandbox), signal);
        let running = start(&sandbox);
        feed(&sandbox, "b.csv");
        for (ended, note) in [(running.wait(), "sales/b.csv\n"), (resume(&sandbox), "has ended")] {
            assert_eq!(ended.output(), "      21  tea\ningested 3 of 3 file(s)\n");
            assert!(ended.stderr.contains(note), "{ended:#?}");
            assert_eq!((rejects(&sandbox).len(), tallies(&sandbox).len()), (2, 0));
        }
    }
}

#[test]
fn rows_that_the_tally_has_beyond_the_cursor_count_once() {
    let sandbox = folder(&[("a.csv", 1), ("c.csv", 20)], &["b.csv", "d.csv"]);
    suspend_at(&sandbox, "b.csv", start(&sandbox), Signal::TERM);
    let earlier = fs::read(sandbox.path("runs.db")).unwrap();
    let running = start(&sandbox);
    feed(&sandbox, "b.csv");
    suspend_at(&sandbox, "d.csv", running, Signal::TERM);

    // This is what a kill leaves just before a cursor is stored.
    sandbox.write("runs.db", earlier);
    let running = start(&sandbox);
    feed(&sandbox, "b.csv");
    feed(&sandbox, "d.csv");
    assert_eq!(running.wait().output(), "      21  tea\ningested 4 of 4 file(s)\n");
    assert_eq!(rejects(&sandbox).len(), 2);
}

#[test]
fn it_starts_over_if_a_file_has_changed_or_the_tally_is_gone() {
    let edit =
        |sandbox: &Sandbox| _ = sandbox.write("sales/a.csv", "product,quantity\ntea,2\nt,0\n");
    let delete = |sandbox: &Sandbox| fs::remove_file(&tallies(sandbox)[0]).unwrap();
    let cases: [(fn(&Sandbox), _, _, _); 2] =
        [(edit, "files have changed", " 22  tea", 1), (delete, "is gone", " 21  tea", 2)];
    for (change, note, total, rejected) in cases {
        let sandbox = folder(&[("a.csv", 1), ("c.csv", 20)], &["b.csv"]);
        suspend_at(&sandbox, "b.csv", start(&sandbox), Signal::TERM);
        change(&sandbox);
        let running = start(&sandbox);
        feed(&sandbox, "b.csv");
        let ended = running.wait();
        assert!(ended.output().contains(total) && ended.stderr.contains(note), "{ended:#?}");
        assert_eq!(rejects(&sandbox).len(), rejected);
    }
}

#[test]
fn a_file_that_changes_during_the_run_fails_the_command() {
    let sandbox = folder(&[("b.csv", 1)], &["a.csv"]);
    let running = start(&sandbox);
    let mut writer = reach(&sandbox, "a.csv");
    sandbox.write("sales/b.csv", "product,quantity\ntea,2\n");
    writer.write_all(b"product,quantity\n").unwrap();
    drop(writer);
    let ended = running.wait();
    assert!(ended.code == Some(1) && ended.stderr.contains("b.csv: it changed"), "{ended:#?}");
}

#[tokio::test]
async fn a_run_of_the_version_without_a_pipeline_is_refused() {
    workflow! {
        #[durable]
        workflow Ingest() { node list() {} }
    }
    let sandbox = folder(&[("a.csv", 1)], &[]);
    let id = sandbox.path("sales").canonicalize().unwrap().display().to_string();
    let journal = Journal::open(sandbox.path("runs.db")).unwrap();
    Ingest::run_durable(&journal, &id, Options::new()).await.into_result().unwrap();
    resume(&sandbox).assert_error(&["an earlier version of ingest", "workflow-journal remove"]);
}

#[test]
fn a_file_that_is_no_journal_is_refused_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "product,quantity\n");
    sandbox.run("ingest", &[".", "--journal", "a.csv"]).assert_error(&["a.csv", "no journal"]);
    assert_eq!(sandbox.read("a.csv"), "product,quantity\n");
}
