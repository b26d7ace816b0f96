//! Answers for a terminal. All stored text passes through `printable`, which disarms it.

mod list;
mod past;
mod preview;
mod run;
mod table;

use workflow_runtime::__private::backend::{Inspection, counted, printable};
use workflow_runtime::{RunInfo, RunState};

use crate::answer::Answer;

/// An answer that `is_one_of_many` names its run, and keeps short.
pub fn answer(answer: &Answer, is_one_of_many: bool) -> String {
    let after_rerun = |run, what: &str| match is_one_of_many {
        true => about(run, what),
        false => format!("{}\n\n{}", run::details(run, false), about(run, what)),
    };
    match answer {
        Answer::Runs(runs, next) => list::list(runs, *next),
        Answer::Run(run, is_full) => run::details(run, *is_full),
        Answer::Preview(id, rerun) => preview::preview(id, rerun),
        Answer::Rerun(run) if run.info.state() == RunState::Unfinished => after_rerun(
            run,
            "is ready, and nothing has run yet: a worker or the next call with this id goes on",
        ),
        Answer::Rerun(run) => about(run, "has no failure and no stop, so nothing has changed"),
        Answer::Released(run) => after_rerun(run, "is released, and has forgotten nothing"),
        Answer::Sent(run, path) => printable(&format!("sent `{path}` to run {:?}", run.id())),
        Answer::Stopped(run) => printable(&stopped(run)),
        Answer::Removed(id) if is_one_of_many => printable(&format!("removed run {id:?}")),
        Answer::Removed(_) => "removed 1 run".to_owned(),
        Answer::Drawn(page) => printable(&format!("wrote {}", page.display())),
        Answer::Serving(address) => format!("the console is at {address}"),
        Answer::Pruned(count) => format!("removed {}", counted(*count, "run")),
    }
}

fn about(run: &Inspection, what: &str) -> String {
    printable(&format!("run {:?} {what}", run.info.id()))
}

fn stopped(run: &RunInfo) -> String {
    let id = run.id();
    match run.state() {
        RunState::Unfinished if run.is_running() => format!("run {id:?} is stopping"),
        RunState::Unfinished => format!("run {id:?} stops as soon as a worker or a call takes it"),
        state => format!("run {id:?} has already ended, as {state}, so nothing has changed"),
    }
}
