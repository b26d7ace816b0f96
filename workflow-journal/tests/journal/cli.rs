//! The `workflow-journal` program.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use workflow_runtime::{Options, RunState, workflow};

use crate::runs::Batch;
use crate::support::Act::{Fail, Pass};
use crate::support::{after, place, script};

pub fn run(command: &str, journal: &Path, arguments: &[&str]) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_workflow-journal"));
    program.arg(command).arg(journal).args(arguments).output().unwrap()
}

#[track_caller]
pub fn text(command: &str, journal: &Path, arguments: &[&str]) -> String {
    let output = run(command, journal, arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn parsed(command: &str, journal: &Path, arguments: &[&str]) -> Value {
    serde_json::from_str(&text(command, journal, &[arguments, &["--json"]].concat())).unwrap()
}

/// `shown` with single spaces, and with `T` for each timestamp.
pub fn timeless(shown: &str) -> String {
    let word = |word| if humantime::parse_rfc3339(word).is_ok() { "T" } else { word };
    shown
        .lines()
        .map(|it| Vec::from_iter(it.split_whitespace().map(word)).join(" ") + "\n")
        .collect()
}

#[track_caller]
pub fn error_kind(command: &str, journal: &Path, arguments: &[&str]) -> Value {
    let output = run(command, journal, &[arguments, &["--json"]].concat());
    assert_eq!((output.status.code(), &*output.stdout), (Some(1), &b""[..]));
    serde_json::from_slice::<Value>(&output.stderr).unwrap()["error"]["kind"].take()
}

#[tokio::test(start_paused = true)]
async fn it_lists_shows_and_repairs_runs() {
    let place = place();
    let path = &place.path;
    assert_eq!(text("list", path, &[]), "no runs\n");
    for (id, act) in [("good", Pass(0)), ("bad", Fail(1))] {
        let _ =
            Batch::run_durable(&place.journal, id, Options::new(), &script([("work1", act)]), 2)
                .await;
    }
    let list = text("list", path, &[]);
    let starts = [
        "ID    WORKFLOW  STATE      STARTED",
        "good  Batch v1  succeeded  2",
        "bad   Batch v1  failed     2",
    ];
    assert!(
        list.lines().count() == 3
            && list.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{list}"
    );
    assert_eq!(parsed("list", path, &[])[1]["state"], "failed");

    let shown = timeless(&text("show", path, &["bad"]));
    let expected = "\
cause `work` failed
input count 2

NODE STATUS STARTED TOOK ATTEMPTS VALUE OR ERROR
list succeeded T 0s 1 [0,1]
extra skipped
after_extra skipped
work failed T 1s 1 {\"Step\":\"work1\"}
work[0] succeeded T 0s 1 0
work[1] failed T 1s 1 {\"Step\":\"work1\"}
total upstream failed
tidy succeeded T 0s 1 1

CALL STARTED TOOK END
1 T 1s failed
";
    assert!(shown.ends_with(expected), "{shown}");

    assert!(text("rerun-failed", path, &["good"]).contains("nothing has changed"));
    assert!(text("rerun-failed", path, &["bad"]).contains("the next call with this id"));
    let nodes = &parsed("rerun-failed", path, &["bad"])["nodes"];
    let released_fields = |node: &Value| {
        Value::from_iter(
            ["node", "status", "value", "error", "encoding"].map(|it| node[it].clone()),
        )
    };
    assert_eq!(released_fields(&nodes[3]), json!(["work", null, null, null, null]));
    assert_eq!(released_fields(&nodes[4]), json!(["work[0]", "succeeded", "0", null, "json"]));
    assert_eq!(parsed("prune", path, &["--older-than", "1h"]), json!({ "removed": 0 }));
    assert_eq!(parsed("rerun-from", path, &["bad", "list"])["nodes"][0]["status"], Value::Null);
    assert_eq!(error_kind("rerun-from", path, &["bad", "lost"]), "NotFound");
    assert_eq!(text("prune", path, &["--older-than", "0s"]), "removed 1 run\n");
    assert_eq!(place.state(), RunState::Unfinished);
    assert_eq!(text("remove", path, &["bad"]), "removed 1 run\n");
    assert_eq!(error_kind("show", path, &["bad"]), "NotFound");
}

#[tokio::test(start_paused = true)]
async fn it_reads_a_run_that_is_being_executed_but_does_not_change_it() {
    let (place, s) = (place(), script([("total", Pass(2))]));
    let look = async {
        after(1).await;
        (parsed("show", &place.path, &["id"]), error_kind("remove", &place.path, &["id"]))
    };
    let (report, (shown, refusal)) =
        tokio::join!(Batch::run_durable(&place.journal, "id", Options::new(), &s, 2), look);
    assert_eq!(
        (&shown["state"], &shown["nodes"][0]["value"]),
        (&json!("unfinished"), &json!("[0,1]"))
    );
    assert_eq!((refusal, report.into_result()), (json!("Busy"), Ok(10)));
}

#[tokio::test(start_paused = true)]
async fn a_long_each_is_shortened_but_for_its_failures() {
    let (place, s) = (place(), script([("work30", Fail(1))]));
    let _ = Batch::run_durable(&place.journal, "id", Options::new(), &s, 50).await;
    let items = |arguments| {
        let shown = timeless(&text("show", &place.path, arguments));
        Vec::from_iter(shown.lines().filter(|line| line.starts_with("work[")).map(String::from))
    };
    let ends = [
        "work[9] succeeded T 0s 1 90",
        "work[30] failed T 1s 1 {\"Step\":\"work30\"}",
        "work[…] succeeded and 39 more, which --full shows",
    ];
    assert_eq!(items(&["id"])[9..], ends);
    assert_eq!(items(&["id", "--full"]).len(), 50);
}

#[test]
fn it_creates_no_file() {
    let directory = tempfile::tempdir().unwrap();
    let (missing, empty) = (directory.path().join("typo.db"), directory.path().join("empty"));
    std::fs::write(&empty, "").unwrap();
    let commands: [(&str, &[&str]); 6] = [
        ("list", &[]),
        ("show", &["id"]),
        ("rerun-failed", &["id"]),
        ("rerun-from", &["id", "node"]),
        ("remove", &["id"]),
        ("prune", &["--older-than", "0s"]),
    ];
    for (command, arguments) in commands {
        assert_eq!(error_kind(command, &missing, arguments), "NotFound");
        assert_eq!(error_kind(command, &empty, arguments), "Format");
    }
    assert_eq!(
        (directory.path().read_dir().unwrap().count(), empty.metadata().unwrap().len()),
        (1, 0)
    );
}

#[tokio::test]
async fn stored_text_cannot_control_the_terminal() {
    const HOSTILE: &str = "a\u{1b}[2J\r\n\u{7f}\u{9b}\u{202e}b";
    workflow! {
        #[durable(name = "\u{1b}]0;title\u{7}")]
        workflow Echo(text: &str) -> anyhow::Result<()> {
            node long(text: &str) -> String { text.repeat(10_000) }
            node fails(text: &str) -> anyhow::Result<()> { anyhow::bail!("{text}") }
            edge text -> [long, fails];
        }
    }
    let place = place();
    let path = &place.path;
    Echo::run_durable(&place.journal, HOSTILE, Options::new(), HOSTILE)
        .await
        .into_result()
        .unwrap_err();
    for format in [&[][..], &["--json"]] {
        let calls: [(&str, &[&str]); 4] = [
            ("list", &[]),
            ("show", &[HOSTILE]),
            ("show", &[HOSTILE, "--full"]),
            ("rerun-from", &[HOSTILE, HOSTILE]),
        ];
        for (command, arguments) in calls {
            let output = run(command, path, &[arguments, format].concat());
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            let is_harmless = |character: char| {
                character == '\n' || !character.is_control() && character != '\u{202e}'
            };
            assert!(printed.contains("[2J") && printed.chars().all(is_harmless), "{printed:?}");
        }
    }
    assert_eq!(parsed("show", path, &[HOSTILE])["nodes"][1]["error"], HOSTILE);
    assert!(text("show", path, &[HOSTILE]).len() < 1000);
}
