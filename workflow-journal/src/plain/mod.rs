//! Answers for a terminal. All stored text passes through `printable`, which disarms it.

mod list;
mod past;
mod preview;
mod run;
mod table;

use workflow_runtime::__private::backend::{RerunEffect, counted, printable};
use workflow_runtime::{RunInfo, RunState};

use crate::answer::Answer;

/// An answer that `is_one_of_many` names its run, and keeps short.
pub fn answer(answer: &Answer, is_one_of_many: bool) -> String {
    match answer {
        Answer::Runs(runs, next) => list::list(runs, *next),
        Answer::Run(run, is_full) => run::details(run, *is_full),
        Answer::Preview(id, rerun) => preview::preview(id, rerun),
        Answer::Rerun(run, effect) if is_one_of_many || *effect == RerunEffect::Unchanged => {
            after_rerun(&run.info, *effect)
        }
        Answer::Rerun(run, effect) => {
            format!("{}\n\n{}", run::details(run, false), after_rerun(&run.info, *effect))
        }
        Answer::Sent(run, path) => printable(&format!("sent `{path}` to run {:?}", run.id())),
        Answer::Stopped(run) => printable(&stopped(run)),
        Answer::Removed(id) if is_one_of_many => printable(&format!("removed run {id:?}")),
        Answer::Removed(_) => "removed 1 run".to_owned(),
        Answer::Drawn(page) => printable(&format!("wrote {}", page.display())),
        Answer::Serving(address) => format!("the console is at {address}"),
        Answer::Pruned(count) => format!("removed {}", counted(*count, "run")),
    }
}

fn after_rerun(run: &RunInfo, effect: RerunEffect) -> String {
    let is_taken_up = run.is_running() || run.state() != RunState::Unfinished;
    let what = match effect {
        RerunEffect::Reopened if is_taken_up => "was made ready, and has been taken up already",
        RerunEffect::Reopened => {
            "is ready, and nothing has run yet: a worker or the next call with this id goes on"
        }
        RerunEffect::Released => "is released, and has forgotten nothing",
        RerunEffect::Unchanged => "has no failure and no stop, so nothing has changed",
    };
    printable(&format!("run {:?} {what}", run.id()))
}

fn stopped(run: &RunInfo) -> String {
    let id = run.id();
    match run.state() {
        RunState::Unfinished if run.is_running() => format!("run {id:?} is stopping"),
        RunState::Unfinished => format!("run {id:?} stops as soon as a worker or a call takes it"),
        state => format!("run {id:?} has already ended, as {state}, so nothing has changed"),
    }
}
