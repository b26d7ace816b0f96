use rustix::process::Signal;
use std::fs;
use std::io::Write;
use std::process::Command;
use workflow_runtime::Journal;

use crate::support::{Ended, Sandbox, eventually};

fn skipped(ended: &Ended) -> Vec<&str> {
    ended.stderr.lines().filter_map(|line| line.strip_prefix("skipped ")).collect()
}

#[test]
fn a_corrupt_file_is_reported_by_name_and_line_and_spoils_no_other() {
    let ended = Sandbox::new().run("ingest", &[]);
    let totals = "      45  cocoa, dark\n    2440  coffee\n      25  maté\n     190  tea\n";
    assert_eq!(ended.output(), format!("{totals}ingested 2 of 3 file(s)\n"));
    let [problem] = skipped(&ended)[..] else { panic!("{ended:#?}") };
    assert!(problem.contains("february.csv: line 3: the quantity \"many\""), "{problem}");
}

#[test]
fn files_as_spreadsheets_save_them_are_read() {
    let sandbox = Sandbox::new();
    sandbox
        .write("A.CSV", "\u{feff}Quantity; Product\r\n2; maté \r\n;\r\n\r\n3;\"MATE\u{301}\"\r\n");
    sandbox.write("notes.txt", "not CSV");
    let ended = sandbox.run("ingest", &[".", "--delimiter=;"]);
    assert_eq!(ended.output(), "       5  maté\ningested 1 of 1 file(s)\n");
}

#[test]
fn each_kind_of_corruption_names_its_line() {
    let cases: [(&[u8], &str); 8] = [
        (b"", "line 1: no column \"product\""),
        (b"product;quantity\ntea;1\n", "line 1: no column \"product\""),
        (b"product,quantity\ntea,1.234\n", "line 2: the quantity \"1.234\""),
        (b"product,quantity\r\ntea,1\r\n\r\ntea,x\r\n", "line 4: the quantity \"x\""),
        (b"product,quantity\ntea,1\n,1\n", "line 3: the product is missing"),
        (b"product,quantity\ntea,1,234\n", "line 2: 3 column(s), not 2"),
        (b"product,quantity\ntea,1\ntea", "line 3: 1 column(s), not 2"),
        (b"product,quantity\nmat\xe9,1\n", "line 2: not UTF-8"),
    ];
    for (contents, problem) in cases {
        let ended = Sandbox::new().write("bad.csv", contents).run("ingest", &["."]);
        assert!(skipped(&ended)[0].starts_with(&format!("./bad.csv: {problem}")), "{ended:#?}");
        assert_eq!((ended.code, &*ended.stdout), (Some(1), ""));
    }
}

#[test]
fn control_characters_in_names_and_cells_are_escaped() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "product,quantity\n\x1b[1mtea,1\n").write("\x07.csv", "\x1b[2J");
    let ended = sandbox.run("ingest", &["."]);
    assert!(ended.output().contains("1  \\u{1b}[1mtea\n"), "{ended:#?}");
    assert!(skipped(&ended)[0].starts_with("./\\u{7}.csv"), "{ended:#?}");
}

#[test]
fn a_missing_directory_is_an_error() {
    let ended = Sandbox::new().run("ingest", &["missing"]);
    assert_eq!(ended.code, Some(1));
    let error = ended.stderr.lines().last().unwrap();
    assert!(error.starts_with("error: ") && error.contains("missing: No such file"), "{error}");
}

#[test]
fn with_a_journal_it_goes_on_after_a_kill() {
    let (sandbox, arguments) = (Sandbox::new(), ["sales", "--journal", "runs.db"]);
    sandbox.write("sales/a.csv", "product,quantity\ntea,1\n").write("sales/b.csv", "corrupt");
    // Reading a pipe that nobody writes holds the run at its last file.
    let pipe = sandbox.path("sales/c.csv");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let journal = Journal::open(sandbox.path("runs.db")).unwrap();
    let id = sandbox.path("sales").canonicalize().unwrap().display().to_string();

    let running = sandbox.start("ingest", &arguments);
    eventually("a.csv is recorded", || {
        matches!(journal.value::<serde::de::IgnoredAny>(&id, "parse[0]"), Ok(Some(_)))
    });
    drop(running);

    fs::remove_file(pipe).unwrap();
    sandbox.write("sales/a.csv", "product,quantity\ntea,999\n");
    sandbox.write("sales/c.csv", "product,quantity\ntea,20\n");
    for note in ["resuming run", "has ended"] {
        let ended = sandbox.run("ingest", &arguments);
        assert_eq!(ended.output(), "      21  tea\ningested 2 of 3 file(s)\n");
        assert!(ended.stderr.contains(note), "{ended:#?}");
        assert!(skipped(&ended)[0].contains("b.csv: line 1: no column"), "{ended:#?}");
    }
}

#[test]
fn ctrl_c_and_sigterm_finish_the_file_that_is_being_read_and_suspend_the_run() {
    for signal in [Signal::INT, Signal::TERM] {
        let (sandbox, arguments) = (Sandbox::new(), ["sales", "--journal", "runs.db"]);
        sandbox.write("sales/a.csv", "product,quantity\ntea,1\n");
        let pipe = sandbox.path("sales/b.csv");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut running = sandbox.start("ingest", &arguments);
        // Opening a pipe waits for its reader.
        let mut writer = fs::File::options().write(true).open(&pipe).unwrap();
        running.signal(signal);
        running.await_note("finishing the files");
        writer.write_all(b"product,quantity\ntea,20\n").unwrap();
        drop(writer);
        assert!(running.wait().stderr.contains("error: the run was suspended"));

        fs::remove_file(pipe).unwrap();
        let ended = sandbox.run("ingest", &arguments);
        assert_eq!(ended.output(), "      21  tea\ningested 2 of 2 file(s)\n");
    }
}

#[test]
fn a_file_that_is_no_journal_is_refused_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "product,quantity\n");
    sandbox.run("ingest", &[".", "--journal", "a.csv"]).assert_error(&["a.csv", "no journal"]);
    assert_eq!(sandbox.read("a.csv"), "product,quantity\n");
}
