//! The `cluster` example, as its user runs it.

use std::process::{Child, Command, Stdio};

use crate::support::{SERVER, free_port};

fn cluster(server: &str, arguments: &[&str]) -> Command {
    let tests = std::env::current_exe().unwrap();
    let example = tests.parent().unwrap().with_file_name("examples").join("cluster");
    assert!(example.exists(), "run `cargo test -p workflow-temporal`, which builds the example");
    let mut command = Command::new(example);
    command.args(["--server", server]).args(arguments);
    command
}

struct Worker(Child);

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn workers_ingest_the_files_and_a_second_start_repeats_the_totals() {
    let worker = || cluster(&SERVER.url(), &["worker"]).stdout(Stdio::null()).spawn().unwrap();
    let start = || {
        let ended = cluster(&SERVER.url(), &["start", "sales"]).output().unwrap();
        let [stdout, stderr] =
            [ended.stdout, ended.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(ended.status.success(), "{stderr}");
        assert!(stderr.contains("february.csv: line 3"), "{stderr}");
        stdout
    };
    let workers = [Worker(worker()), Worker(worker())];
    let totals = start();
    assert!(totals.contains("2440  coffee\n") && totals.ends_with("2 of 3 file(s)\n"), "{totals}");

    drop(workers);
    assert_eq!(start(), totals);
}

#[test]
fn a_missing_server_is_one_line() {
    let url = format!("http://127.0.0.1:{}", free_port());
    let ended = cluster(&url, &["worker"]).output().unwrap();
    let stderr = String::from_utf8(ended.stderr).unwrap();
    assert_eq!((ended.status.code(), stderr.lines().count()), (Some(1), 1), "{stderr}");
    assert!(stderr.contains(&url), "{stderr}");
}
