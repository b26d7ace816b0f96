//! That a page tells truly what led to what, and how long each node took.

use workflow_runtime::{Options, workflow};

use super::client::{Reply, serve};
use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, place, script, suspend};

workflow! {
    #[durable]
    workflow Lookup(#[context] s: &Script) -> Result<u32, Error> {
        node route(s: &Script) -> Result<u32, Error> { s.step("route").await }
        node guess() -> u32 { 0 }
        node quick(s: &Script) -> Result<u32, Error> { s.step("quick").await }
        node slow(s: &Script) -> Result<u32, Error> { s.step("slow").await }
        node answer(s: &Script, found: u32) -> Result<u32, Error> { s.step("answer").await.map(|_| found) }
        edge match route { 0 => guess, _ => [quick, slow] }
        edge first [quick, slow] -> answer;
        edge guess | answer -> return;
    }

    #[durable]
    workflow Trip(#[context] s: &Script) -> Result<u32, Error> {
        node hotel(s: &Script) -> Result<u32, Error> { s.step("hotel").await }
        node car(s: &Script) -> Result<u32, Error> { s.step("car").await }
        node pay(s: &Script) -> Result<u32, Error> { s.step("pay").await }
        #[undo(hotel)]
        node leave(s: &Script) -> Result<(), Error> { s.step("leave").await.map(drop) }
        #[undo(car)]
        node park(s: &Script) -> Result<(), Error> { s.step("park").await.map(drop) }
        edge hotel => car => pay -> return;
    }

    #[durable]
    workflow Pair(#[context] s: &Script) -> Result<u32, Error> {
        node one(s: &Script) -> Result<u32, Error> { s.step("0").await }
        node two(s: &Script) -> Result<u32, Error> { s.step("1").await }
        edge one => two -> return;
    }

    #[durable]
    workflow Chores(#[context] s: &Script, zero: u32, numbers: Vec<u32>) -> Result<(), Error> {
        #[repeat(zero, until = |count| *count == 2, max = 5)]
        node looped(s: &Script, zero: u32) -> Result<u32, Error> { s.step(zero).await.map(|_| zero + 1) }
        #[each(number)]
        node listed(s: &Script, number: u32) -> Result<u32, Error> { s.step(number).await }
        #[each(number, key = |number| (9 - number).to_string())]
        node keyed(s: &Script, number: u32) -> Result<u32, Error> { s.step(number).await }
        node nested(s: &Script) -> Result<u32, Error> = workflow Pair;
        #[after(30s)]
        node delayed(s: &Script) -> Result<u32, Error> { s.step("delayed").await }
        edge zero -> looped;
        edge numbers -> [listed, keyed];
    }
}

fn critical_path(page: &Reply) -> Vec<String> {
    let path = page.all("<p id=\"path\">", "</p>").remove(0);
    let names = path.split("<a ").skip(1).map(|link| link.split(['>', ' ']).nth(1).unwrap());
    names.map(str::to_owned).collect()
}

#[tokio::test(start_paused = true)]
async fn the_critical_path_passes_a_match_and_the_winner_of_a_race() {
    let place = place();
    let s = script([("route", Pass(1)), ("quick", Pass(2)), ("slow", Hang), ("answer", Pass(3))]);
    Lookup::run_durable(&place.journal, "r", Options::new(), &s).await.into_result().unwrap();
    let page = serve(&place.path, &[]).page("run?id=r");
    assert_eq!(critical_path(&page), ["route", "quick", "answer"]);
    assert_eq!(page.all("class=\"edge critical\"", ">").len(), 3);
    page.assert_says(&["guess -> return", "answer -> return"]);
    assert!(page.all("<span class=\"note after\"><span>", "<").contains(&"withdrawn".to_owned()));
}

#[tokio::test(start_paused = true)]
async fn an_undo_waits_for_those_of_later_steps() {
    let place = place();
    let console = serve(&place.path, &[]);
    let s = script([("hotel", Pass(1)), ("pay", Fail(0)), ("park", Hang)]);
    let mut run = Box::pin(Trip::run_durable(&place.journal, "r", Options::new(), &s));
    suspend(&mut run).await;
    console.page("run?id=r").assert_rows(&["running park", "pending leave"]);
    drop(run);

    let s = script([("park", Pass(1)), ("leave", Pass(1))]);
    let _ = Trip::run_durable(&place.journal, "r", Options::new(), &s).await;
    assert_eq!(critical_path(&console.page("run?id=r")), ["hotel", "car", "pay", "park", "leave"]);
}

#[tokio::test(start_paused = true)]
async fn a_time_runs_from_the_first_work_also_across_calls() {
    let place = place();
    let chores = |s| Chores::run_durable(&place.journal, "r", Options::new(), s, 0, vec![0, 1]);
    let (first, second) =
        (script([("0", Pass(2)), ("1", Hang)]), script([("1", Pass(5)), ("delayed", Pass(7))]));
    tokio::select! {
        _ = chores(&first) => unreachable!("the run hangs"),
        () = after(10) => {}
    }
    after(30).await;
    chores(&second).await.into_result().unwrap();

    let console = serve(&place.path, &[]);
    let (run, figures) = (console.page("run?id=r"), console.page("workflow?name=Chores"));
    for node in ["looped", "listed", "keyed", "nested"] {
        run.assert_says(&[&format!("{node} ▸ 45s {node} at 0s, for 45s")]);
        figures.assert_says(&[&format!("{node} 1 – – 45s 45s")]);
    }
    // It was due ten seconds before the second call.
    run.assert_says(&["delayed 7s"]);
    figures.assert_says(&["delayed 1 – – 7s 7s"]);
}
