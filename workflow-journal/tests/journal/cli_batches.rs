//! The command line over many runs: filters, pages, several ids and dry runs.

use std::path::Path;

use serde_json::{Value, json};
use workflow_runtime::{Options, RunState, workflow};

use crate::cli::{error_kind, parsed, run, text};
use crate::runs::Batch;
use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Place, Script, place, script, suspend};

workflow! {
    #[durable]
    workflow Order(#[context] s: &Script) -> Result<(), Error> {
        node quote(s: &Script) -> Result<u32, Error> { s.step("quote").await }
        node charge(s: &Script) -> Result<u32, Error> { s.step("charge").await }
        node ship(s: &Script) -> Result<u32, Error> { s.step("ship").await }
        #[undo(charge)]
        node refund(s: &Script) -> Result<u32, Error> { s.step("refund").await }
        #[finally]
        node notify(s: &Script) -> Result<u32, Error> { s.step("notify").await }
        edge quote => charge => ship;
    }
}

/// The orders `a` to `e`, of which `b` and `d` have failed, and a batch.
async fn five_orders() -> Place {
    let place = place();
    for (id, act) in
        [("a", Pass(0)), ("b", Fail(0)), ("c", Pass(0)), ("d", Fail(0)), ("e", Pass(0))]
    {
        let _ =
            Order::run_durable(&place.journal, id, Options::new(), &script([("ship", act)])).await;
    }
    let _ = Batch::run_durable(&place.journal, "batch", Options::new(), &script([]), 1).await;
    place
}

fn ids(path: &Path, arguments: &[&str]) -> String {
    let runs = parsed("list", path, arguments);
    Vec::from_iter(runs.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap())).join(" ")
}

#[tokio::test]
async fn the_list_is_filtered_and_paged() {
    let place = five_orders().await;
    let path = &*place.path;
    assert_eq!(ids(path, &["--workflow", "Order"]), "a b c d e");
    assert_eq!(ids(path, &["--state", "failed"]), "b d");
    assert_eq!(ids(path, &["--newer-than", "1h", "--older-than", "0s"]), "a b c d e batch");
    assert_eq!(ids(path, &["--newer-than", "0s"]), "");
    assert_eq!(ids(path, &["--older-than", "100years"]), "");

    let (mut pages, mut arguments) =
        (Vec::new(), vec!["--limit=2".to_owned(), "--workflow=Order".into()]);
    loop {
        let words = Vec::from_iter(arguments.iter().map(String::as_str));
        pages.push(ids(path, &words));
        let Value::String(next) = parsed("list", path, &words)[0]["next_page"].take() else {
            break;
        };
        assert!(text("list", path, &words).ends_with(&format!("--page {next}\n")));
        arguments.splice(2.., [format!("--page={next}")]);
    }
    assert_eq!(pages, ["d e", "b c", "a"]);
    for bad in ["--limit=0", "--state=lost", "--page=first"] {
        assert_eq!(run("list", path, &[bad]).status.code(), Some(2));
    }
}

#[tokio::test]
async fn an_error_about_one_id_keeps_no_other_from_its_turn() {
    let place = five_orders().await;
    let state = |id| place.journal.run_info(id).unwrap().map(|run| run.state());
    let output = run("rerun-failed", &place.path, &["b", "typo", "d", "b", "--json"]);
    let lines = |bytes: &[u8]| -> Vec<Value> {
        str::from_utf8(bytes).unwrap().lines().map(|it| serde_json::from_str(it).unwrap()).collect()
    };
    assert_eq!(
        Value::from_iter(lines(&output.stdout).iter().map(|it| it["id"].clone())),
        json!(["b", "d"])
    );
    assert_eq!((output.status.code(), &lines(&output.stderr)[0]["id"]), (Some(1), &json!("typo")));
    assert_eq!([state("b"), state("d")], [Some(RunState::Unfinished); 2]);

    assert_eq!(text("rerun-from", &place.path, &["a", "c", "ship"]).lines().count(), 2);
    assert_eq!([state("a"), state("c")], [Some(RunState::Unfinished); 2]);
    assert_eq!(text("cancel", &place.path, &["a", "b"]).matches("stops as soon as").count(), 2);
    assert_eq!(text("drain", &place.path, &["c", "e"]).matches("has already ended").count(), 1);
    assert_eq!(text("remove", &place.path, &["a", "e"]), "removed run \"a\"\nremoved run \"e\"\n");
    assert_eq!(ids(&place.path, &[]), "b c d batch");
    assert_eq!(run("rerun-from", &place.path, &["ship"]).status.code(), Some(2));
    assert_eq!(run("signal", &place.path, &["b", "true"]).status.code(), Some(2));
}

#[tokio::test]
async fn a_dry_run_tells_what_then_happens_and_changes_nothing() {
    let place = five_orders().await;
    let (path, before) = (&*place.path, parsed("show", &place.path, &["b"]));
    let expected = "\
dry run: run \"b\" would go on in its next call
  forgotten: charge, ship, refund, notify
  undone, and run anew with new idempotency keys: charge (by refund)
  `finally` nodes that run again: notify
";
    assert_eq!(text("rerun-failed", path, &["b", "--dry-run"]), expected);
    assert_eq!(parsed("rerun-failed", path, &["a", "--dry-run"])["changes"], false);
    assert_eq!(
        parsed("rerun-from", path, &["a", "--dry-run", "ship"])["forgotten"],
        json!(["ship", "refund", "notify"])
    );
    assert_eq!(error_kind("rerun-from", path, &["a", "shop", "--dry-run"]), "NotFound");
    assert_eq!(parsed("show", path, &["b"]), before);

    let s = script([]);
    place.journal.rerun_failed("b").unwrap();
    let _ = Order::run_durable(&place.journal, "b", Options::new(), &s).await;
    assert_eq!(s.calls(), "charge ship notify");
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_is_refused_as_the_rerun_would_be() {
    let (place, s) = (place(), script([("ship", Fail(0)), ("refund", Hang)]));
    suspend(Order::run_durable(&place.journal, "id", Options::new(), &s)).await;
    assert_eq!(error_kind("rerun-failed", &place.path, &["id", "--dry-run"]), "Refused");

    let _ =
        Order::run_durable(&place.journal, "id", Options::new(), &script([("refund", Fail(0))]))
            .await;
    let preview = parsed("rerun-failed", &place.path, &["id", "--dry-run"]);
    assert_eq!(
        (&preview["forgotten"], &preview["undone"]),
        (&json!(["refund", "notify"]), &json!([]))
    );
    assert!(text("rerun-failed", &place.path, &["id", "--dry-run"]).contains("would stay stopped"));
}

#[tokio::test(start_paused = true)]
async fn a_rerun_and_its_dry_run_agree_on_an_unfinished_run() {
    let (place, s) = (place(), script([("charge", Fail(0))]));
    let _ = Order::run_durable(&place.journal, "id", Options::new(), &s).await;
    let path = &*place.path;
    assert!(text("rerun-failed", path, &["id"]).contains("is ready"));
    assert!(text("rerun-failed", path, &["id", "--dry-run"]).ends_with("nothing would change\n"));
    assert!(text("rerun-failed", path, &["id"]).ends_with("nothing has changed\n"));

    text("cancel", path, &["id"]);
    assert_eq!(parsed("show", path, &["id"])["asked_to"], "cancel");
    assert_eq!(parsed("rerun-from", path, &["id", "quote", "--dry-run"])["stays_stopped"], true);
    text("rerun-from", path, &["id", "quote"]);
    let _ = Order::run_durable(&place.journal, "id", Options::new(), &s).await;
    assert_eq!(place.state(), RunState::Cancelled);
}
