//! The commands that reach a run from outside, and what the program says of runs that wait.

use std::future::pending;

use serde_json::json;
use workflow_runtime::worker::Worker;
use workflow_runtime::{Options, RunError};

use crate::cli::{error_kind, parsed, text};
use crate::serving::{contexts, info, served, until};
use crate::signals::Purchase;
use crate::support::Act::Panic;
use crate::support::{Place, place, script};
use crate::workers::{jobs, start};

/// Leaves a run waiting for its signal, with nobody to execute it.
async fn leave_waiting(Place { journal, .. }: &Place, id: &str) {
    journal.start::<Purchase>(id, Options::new(), ()).await.unwrap();
    let waits = until("it waits", || !info(journal, id).waiting_for().is_empty());
    served(Worker::new(journal).register::<Purchase>(contexts(&script([]))), waits).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_accepts_or_refuses_a_value() {
    let place = place();
    let (journal, path) = (&place.journal, &place.path);
    leave_waiting(&place, "p").await;
    let worker = Worker::new(journal).register::<Purchase>(contexts(&script([])));
    let worker = tokio::spawn(worker.run(pending::<()>()));

    for (arguments, kind) in [
        (["q", "approval", "7"], "NotFound"),
        (["p", "ask", "7"], "NotFound"),
        (["p", "approval", "Yes"], "Codec"),
        (["p", "approval", "-7"], "Codec"),
    ] {
        assert_eq!(error_kind("signal", path, &arguments), kind);
    }
    assert_eq!(text("signal", path, &["p", "approval", " 7"]), "sent `approval` to run \"p\"\n");
    let run = journal.start::<Purchase>("p", Options::new(), ()).await.unwrap();
    assert_eq!(run.report().await.into_result(), Ok(7));
    assert_eq!(parsed("signal", path, &["p", "approval", "7"])["state"], "succeeded");
    assert_eq!(error_kind("signal", path, &["p", "approval", "8"]), "Refused");
    worker.abort();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_that_nobody_accepts_is_taken_back_and_a_running_call_accepts_one() {
    let place = place();
    let (journal, path) = (place.journal.clone(), &place.path);
    leave_waiting(&place, "p").await;
    assert_eq!(error_kind("signal", path, &["p", "approval", "7", "--wait", "50ms"]), "Backend");

    let call = tokio::spawn(async move {
        Purchase::run_durable(&journal, "p", Options::new(), &script([])).await.into_result()
    });
    text("signal", path, &["p", "approval", "8", "--wait", "1m"]);
    assert_eq!(call.await.unwrap(), Ok(8));
}

#[tokio::test]
async fn cancel_and_drain_wait_for_whoever_takes_the_run() {
    let place = place();
    for command in ["cancel", "drain"] {
        assert_eq!(error_kind(command, &place.path, &[command]), "NotFound");
        leave_waiting(&place, command).await;
        assert!(text(command, &place.path, &[command]).contains("stops as soon as"));
        let report =
            Purchase::run_durable(&place.journal, command, Options::new(), &script([])).await;
        assert_eq!(report.into_result(), Err(RunError::Cancelled));
        assert!(text(command, &place.path, &[command]).contains("already ended, as cancelled"));
    }
}

#[tokio::test]
async fn list_and_show_say_what_a_run_waits_for_and_why_it_is_held() {
    let place = place();
    let (journal, path) = (&place.journal, &place.path);
    leave_waiting(&place, "p").await;
    let crashes = start(journal, "\x1b[2J").await.report();
    let _ = served(jobs(journal, &script([("\x1b[2J", Panic(0))])), crashes).await;

    let runs = parsed("list", path, &[]);
    let wakes_at = runs[0]["wakes_at"].as_str().unwrap();
    assert_eq!(
        [&runs[0]["waiting_for"], &runs[0]["is_running"], &runs[0]["held"]],
        [&json!(["approval"]), &json!(false), &json!(null)]
    );
    assert!(runs[1]["held"].as_str().unwrap().contains("crashed 5 times"));

    let list = text("list", path, &[]);
    assert!(list.contains(&format!("waits for approval; wakes at {wakes_at}\n")), "{list}");
    assert!(list.contains("held: run") && !list.contains('\x1b'), "{list}");
    let shown = text("show", path, &["p"]);
    assert!(
        shown.contains(&format!(
            "running      no\nwaiting for  approval\nwakes at     {wakes_at}\n"
        )),
        "{shown}"
    );
    assert!(text("rerun-failed", path, &["\x1b[2J"]).contains("is released"));
}
