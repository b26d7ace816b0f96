//! Previews, and what their confirmations do.

use std::future::pending;

use workflow_runtime::worker::Worker;
use workflow_runtime::{Options, RunState, workflow};

use super::client::{escaped, serve};
use crate::serving::{info, until};
use crate::support::Act::{Fail, Hang};
use crate::support::{Error, Script, place, script, suspend};

workflow! {
    #[durable]
    workflow Sale(#[context] s: &Script) -> Result<u32, Error> {
        node charge(s: &Script) -> Result<u32, Error> { s.step("charge").await }
        node pack(s: &Script) -> Result<u32, Error> { s.step("pack").await }
        #[commit]
        node ship(s: &Script) -> Result<u32, Error> { s.step("ship").await }
        node thank(s: &Script) -> Result<u32, Error> { s.step("thank").await }
        #[undo(charge)]
        node refund(s: &Script) { s.note("refund") }
        #[finally]
        node tidy(s: &Script) { s.note("tidy") }
        edge charge => pack => ship => thank -> return;
    }

    #[distributed]
    workflow Ask(number: u32) -> Result<bool, Error> {
        signal answer: bool;
        node decide(number: u32, answer: bool) -> bool { number > 0 && answer }
        edge [number, answer] -> decide -> return;
    }

    #[distributed]
    workflow Poll(numbers: Vec<u32>) -> Result<Vec<bool>, Error> {
        #[each(number)]
        node ask(number: u32) -> Result<bool, Error> = workflow Ask;
        edge numbers -> ask -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_stop_says_what_it_drops_and_undoes() {
    let (place, early, late) = (place(), script([("pack", Hang)]), script([("thank", Hang)]));
    let console = serve(&place.path, &[]);
    let mut runs = [("early", &early), ("late", &late)]
        .map(|(id, s)| Box::pin(Sale::run_durable(&place.journal, id, Options::new(), s)));
    for run in &mut runs {
        suspend(run).await;
    }
    console.page("act?id=early&do=drain").assert_says(&["Left to finish: pack"]);
    let standing = console.page("act?id=late&do=cancel");
    assert!(!standing.assert_says(&["not taken back: charge"]).text().contains("refund"));
    assert_eq!(console.get("act?id=late&do=remove").assert_says(&["being executed"]).status, 409);

    let preview = console.page("act?id=early&do=cancel");
    preview.assert_says(&["Dropped where they are: pack", "refund takes back charge", "due: tidy"]);
    assert_eq!(console.confirm(&preview, "").header("location"), Some("run?id=early&done=cancel"));
    let [early_run, late_run] = runs;
    drop(late_run);
    let _ = early_run.await;
    assert_eq!(early.calls(), "charge pack refund tidy");
    assert_eq!(console.get("act?id=early&do=cancel").assert_says(&["already ended"]).status, 409);
}

#[tokio::test(start_paused = true)]
async fn a_confirmation_acts_only_on_the_run_as_it_was_previewed() {
    let place = place();
    let console = serve(&place.path, &[]);
    let (fails, hangs) = (script([("pack", Fail(0))]), script([("pack", Hang)]));
    let sale = |s| Sale::run_durable(&place.journal, "s", Options::new(), s);
    let previews = |verbs: &[&str]| {
        Vec::from_iter(verbs.iter().map(|it| console.page(&format!("act?id=s&do={it}"))))
    };
    let assert_stale = |previews: &[_]| {
        for preview in previews {
            let refusal = console.confirm(preview, "");
            assert_eq!(refusal.assert_says(&["has changed since the preview"]).status, 409);
        }
    };

    suspend(sale(&hangs)).await;
    let of_unfinished = previews(&["cancel", "drain", "remove"]);
    of_unfinished[2].assert_says(&["has not ended", "refund will never take back charge"]);
    place.journal.remove("s").unwrap();
    suspend(sale(&hangs)).await;
    assert_stale(&of_unfinished);

    let of_unfinished = previews(&["cancel", "remove"]);
    let _ = sale(&fails).await;
    assert_stale(&of_unfinished);

    let of_failed = previews(&["rerun", "rerun&path=pack", "remove"]);
    of_failed[0]
        .assert_says(&["charge was taken back by refund , and runs again", "run again: tidy"]);
    assert_eq!(place.state(), RunState::Failed);
    assert_eq!(console.confirm(&of_failed[0], "").status, 303);
    assert_eq!(place.state(), RunState::Unfinished);
    let _ = sale(&fails).await;
    assert_stale(&of_failed);
    assert_eq!(place.state(), RunState::Failed);
}

#[tokio::test]
async fn a_signal_in_an_item_is_offered_checked_and_sent() {
    let place = place();
    let console = serve(&place.path, &[]);
    let worker = Worker::new(&place.journal).register::<Poll>(());
    let worker = tokio::spawn(worker.run(pending::<()>()));
    let run = place.journal.start::<Poll>("p", Options::new(), (vec![1],)).await.unwrap();
    let waits = || info(&place.journal, "p");
    until("the run waits", || !waits().waiting_for().is_empty() && !waits().is_running()).await;

    let page = console.page("run?id=p");
    page.assert_rows(&["waiting ask", "waiting ask[0]", "waiting answer", "pending decide"]);
    let link = format!("act?id=p&do=signal&path={}", escaped("ask[0]/answer"));
    assert!(page.all("href=\"", "\"").contains(&link));
    let preview = console.page(&link);
    assert_eq!(console.confirm(&preview, "yes").assert_says(&["is no JSON"]).status, 422);
    assert_eq!(console.confirm(&preview, "1").assert_says(&["takes no such value"]).status, 422);
    assert_eq!(console.confirm(&preview, "true").status, 303);
    assert_eq!(run.report().await.into_result(), Ok(vec![true]));
    assert_eq!(console.get(&link).assert_says(&["has been sent"]).status, 409);
    worker.abort();
}
