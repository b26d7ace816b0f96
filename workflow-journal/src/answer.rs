//! What each command does to a journal, and has to say.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use futures_executor::block_on;
use workflow_runtime::__private::backend::{
    Inspection, RerunEffect, RerunPreview, apply_rerun, inspect, offer, preview_rerun,
};
use workflow_runtime::{DurableError, Journal, RunCursor, RunFilter, RunInfo};

type Result<T> = std::result::Result<T, DurableError>;

pub enum Answer {
    /// From the oldest, with the cursor of the page of those that are older still.
    Runs(Vec<RunInfo>, Option<RunCursor>),
    /// One run, and whether its text is wanted in full.
    Run(Box<Inspection>, bool),
    /// What a rerun would do to the run with this id.
    Preview(String, RerunPreview),
    /// A run, after a rerun has had this effect. A worker may have taken it up since.
    Rerun(Box<Inspection>, RerunEffect),
    /// A run, after the signal with this path has had its value.
    Sent(RunInfo, String),
    /// A run, as it stood when it was asked to stop.
    Stopped(RunInfo),
    Removed(String),
    Pruned(usize),
    /// With the path of the page.
    Drawn(PathBuf),
    /// With the address that lets a browser in.
    Serving(String),
}

pub fn list(journal: &Journal, filter: Option<RunFilter>) -> Result<Answer> {
    let Some(filter) = filter else { return Ok(Answer::Runs(journal.runs()?, None)) };
    let page = journal.find(&filter)?;
    Ok(Answer::Runs(page.runs().iter().rev().cloned().collect(), page.next()))
}

pub fn show(journal: &Journal, id: &str, is_full: bool) -> Result<Answer> {
    Ok(Answer::Run(Box::new(inspect(journal, id)?), is_full))
}

pub fn signal(
    journal: &Journal,
    id: &str,
    [path, value]: &[String; 2],
    wait: Duration,
) -> Result<Answer> {
    offer(journal, id, path, value, wait)?;
    Ok(Answer::Sent(info(journal, id)?, path.clone()))
}

pub fn stop(
    journal: &Journal,
    id: &str,
    request: impl AsyncFnOnce(&Journal, &str) -> Result<()>,
) -> Result<Answer> {
    let before = info(journal, id)?;
    block_on(request(journal, id)).map(|()| Answer::Stopped(before))
}

/// `rerun_from` for a `node`, or else `rerun_failed`.
pub fn rerun(journal: &Journal, id: &str, node: Option<&str>, is_dry: bool) -> Result<Answer> {
    if is_dry {
        return Ok(Answer::Preview(id.to_owned(), preview_rerun(journal, id, node)?));
    }
    let effect = apply_rerun(journal, id, node)?;
    Ok(Answer::Rerun(Box::new(inspect(journal, id)?), effect))
}

pub fn remove(journal: &Journal, id: &str) -> Result<Answer> {
    journal.remove(id).map(|()| Answer::Removed(id.to_owned()))
}

/// Each id once, in order. A worker may take a run up between two reruns of it.
pub fn distinct(ids: &[String]) -> impl Iterator<Item = &str> {
    let mut seen = BTreeSet::new();
    ids.iter().map(String::as_str).filter(move |id| seen.insert(*id))
}

/// For an unknown id, `inspect` words the error.
fn info(journal: &Journal, id: &str) -> Result<RunInfo> {
    journal.run_info(id)?.map_or_else(|| Ok(inspect(journal, id)?.info), Ok)
}
