//! Random pipelines under random delays, failures, stops and crashes.
//!
//! Which item a part has reached at a stop depends on timing. So what it saw has to be a prefix of
//! the sequential [`reading`], and all of it wherever the rules promise that.

mod lab;
mod reading;
mod script;
mod shape;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::slice::from_ref;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use tokio::runtime::Builder;
use tokio::time::{sleep, timeout};
use workflow_runtime::{
    Attempt, Emitter, Items, Journal, Options, Report, RunError, Status, workflow,
};

use lab::Lab;
use reading::{is_behind_stages, may_be_withdrawn, read};
use script::Script;
use shape::Shape;

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

type Ending = Report<Vec<String>, String>;
type Run =
    for<'a> fn(Option<(&'a Journal, &'a str)>, Options<'a>, &'a Lab) -> LocalBoxFuture<'a, Ending>;

struct Program {
    source: &'static str,
    run: Run,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stop {
    Never,
    Cancel,
    Drain,
    Suspend,
    Crash,
}

#[test]
fn every_item_arrives_in_order_through_failures_and_stops() {
    let kinds = ["succeeded", "withdrawn", "failed", "Cancel", "Drain"];
    for_each_case(150, &kinds, async |program, script| {
        let stop = [Stop::Never, Stop::Cancel, Stop::Drain][script.draw("stop", 3) as usize];
        call(program, None, &Lab::new(script), (stop, 0)).await
    });
}

#[test]
fn every_item_arrives_at_least_once_across_crashes() {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::open(folder.path().join("runs.db")).unwrap();
    for_each_case(12, &["from a cursor", "from the start"], async |program, mut script| {
        let (id, mut labs) = (script.seed.to_string(), Vec::new());
        for number in 0.. {
            let stops = [Stop::Crash, Stop::Crash, Stop::Suspend, Stop::Never];
            let stop =
                stops[if number < 4 { script.draw(("stop", number), 4) as usize } else { 3 }];
            labs.push(Lab::new(script));
            match &*call(program, Some((&journal, &id)), &labs[number], (stop, number)).await {
                "succeeded" | "withdrawn" => break,
                "failed" => {
                    journal.rerun_failed(&id).unwrap();
                    script.has_poison = false;
                }
                _ => {}
            }
        }
        let all = Vec::from_iter((0..script.length()).map(|number| number.to_string()));
        for (part, reading) in read(&script, &all, true).iter().enumerate().skip(1) {
            let finished = labs.iter().flat_map(|lab| lab.seen.borrow()[part].finished.clone());
            let finished = BTreeSet::from_iter(finished);
            let lost = reading.arrives.iter().find(|&item| !finished.contains(item));
            assert!(lost.is_none() || may_be_withdrawn(&script, part), "p{part} lost {lost:?}");
        }
        let has_skipped = labs.iter().any(|lab| lab.began_at.get() > Some(0));
        if has_skipped { "from a cursor" } else { "from the start" }.to_owned()
    });
}

/// Runs cases of every program. Each case tells its kind, and all of `kinds` have to come up.
fn for_each_case(cases: u64, kinds: &[&str], case: impl AsyncFn(&Program, Script) -> String) {
    let cases = env::var("MODEL_CASES").map_or(cases, |text| text.parse().expect("MODEL_CASES"));
    let shapes = Shape::all(SEED, PROGRAMS.len() as u64).leak();
    let (mut rng, mut counts) = (fastrand::Rng::with_seed(SEED), BTreeMap::<String, u64>::new());
    for (program, shape) in PROGRAMS.iter().zip(&*shapes) {
        for _ in 0..cases {
            let script = Script { shape, seed: rng.u64(..), has_poison: rng.u8(..3) == 0 };
            let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
            let case = AssertUnwindSafe(case(program, script)).catch_unwind();
            let kind = runtime.unwrap().block_on(case).unwrap_or_else(|panic| {
                eprintln!("in the case {} of\n{}", script.seed, program.source);
                resume_unwind(panic)
            });
            *counts.entry(kind).or_default() += 1;
        }
    }
    assert!(kinds.iter().all(|&kind| counts.contains_key(kind)), "too few kinds: {counts:?}");
}

/// Makes and checks the call with this number, and tells how it ended.
async fn call(
    program: &Program,
    journal: Option<(&Journal, &str)>,
    lab: &Lab,
    (stop, number): (Stop, usize),
) -> String {
    let latest = if lab.script.draw(("is late", number), 2) == 0 { 2000 } else { 60 };
    let moment = Duration::from_millis(lab.script.draw(("moment", number), latest));
    let options = match stop {
        Stop::Never | Stop::Crash => Options::new(),
        Stop::Cancel => Options::new().cancel_on(sleep(moment)),
        Stop::Drain => Options::new().drain_on(sleep(moment)),
        Stop::Suspend => Options::new().suspend_on(sleep(moment)),
    };
    let patience = if stop == Stop::Crash { moment } else { Duration::from_secs(100_000) };
    let ending = timeout(patience, (program.run)(journal, options, lab)).await.ok();
    assert!(ending.is_some() || stop == Stop::Crash, "the run hangs");
    if let Some(ending) = ending.as_ref().filter(|_| journal.is_some() && stop != Stop::Suspend) {
        let idle = Lab::new(lab.script);
        let replayed = (program.run)(journal, Options::new(), &idle).await;
        assert_eq!(statuses(&replayed, lab), statuses(ending, lab), "a replay differs");
        assert_eq!(idle.began_at.get(), None, "a replay runs the source");
    }
    check(lab, stop, ending)
}

/// By part.
fn statuses(ending: &Ending, lab: &Lab) -> Vec<Status> {
    let parts = 0..lab.script.shape.parts.len();
    parts.map(|part| ending.status(&format!("p{part}")).unwrap()).collect()
}

fn check(lab: &Lab, stop: Stop, ending: Option<Ending>) -> String {
    let (script, seen) = (&lab.script, lab.seen.borrow());
    let readings = read(script, &seen[0].arrived, seen[0].saw_end);
    for (part, (seen, reading)) in seen.iter().zip(&readings).enumerate().skip(1) {
        let (arrived, arrives) = (&seen.arrived, &reading.arrives);
        assert!(arrives.starts_with(arrived), "p{part} saw {arrived:?} of {arrives:?}");
        let is_complete = reading.is_complete && arrived == arrives;
        assert!(!seen.saw_end || is_complete, "p{part} took a cut for the end");
    }
    let Some(ending) = ending else { return format!("{stop:?}") };
    let statuses = statuses(&ending, lab);
    let assert_finished = |part: usize| {
        assert_eq!(seen[part].arrived, readings[part].arrives, "p{part} lacks items");
        assert_eq!(seen[part].finished.len(), seen[part].arrived.len(), "p{part} was cut short");
    };
    // A call that replays the pipeline's records runs none of it.
    let has_run = lab.began_at.get().is_some();
    match ending.into_result() {
        Ok(outputs) if has_run => {
            for (part, &status) in statuses.iter().enumerate() {
                match status {
                    Status::Succeeded if part == 0 => assert!(seen[0].saw_end),
                    Status::Succeeded if may_be_withdrawn(script, part) => {}
                    Status::Succeeded => assert_finished(part),
                    _ => assert!(status == Status::Withdrawn && may_be_withdrawn(script, part)),
                }
            }
            let collected = script.shape.collected.map(|part| readings[part].outputs.clone());
            assert_eq!(outputs, collected.unwrap_or_default());
            if statuses.contains(&Status::Withdrawn) { "withdrawn" } else { "succeeded" }.to_owned()
        }
        Ok(_) => "succeeded".to_owned(),
        Err(RunError::Failed(failure)) => {
            let failed: usize = failure.node()[1..].parse().unwrap();
            assert!(script.fails(failed, failure.error()), "{failure}");
            assert!(failed == 0 || readings[failed].fails || !has_run, "{failure}");
            let status = |it| if it == failed { Status::Failed } else { Status::UpstreamFailed };
            assert_eq!(statuses, Vec::from_iter((0..seen.len()).map(status)));
            "failed".to_owned()
        }
        // A part that fails after the stop is not the verdict.
        Err(_) if statuses.contains(&Status::Failed) => format!("{stop:?}"),
        Err(error) => {
            let status = if stop == Stop::Suspend { Status::Pending } else { Status::Cancelled };
            assert!(
                stop != Stop::Never && statuses.iter().all(|&it| it == status),
                "{error} {statuses:?}"
            );
            let finishes =
                |&it: &usize| is_behind_stages(script, it) && !may_be_withdrawn(script, it);
            if stop != Stop::Cancel {
                (1..seen.len()).filter(finishes).for_each(assert_finished);
            }
            format!("{stop:?}")
        }
    }
}
