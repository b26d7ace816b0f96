//! Deletes what the rules say that a rerun forgets.

use super::inspect::no_such_node;
use super::store::{File, StoredRun};
use super::{Journal, Result, clock};
use crate::model::{DurableError, DurableErrorKind, History, Path, durable_error};
use crate::rules::rerun::{self, Forget, Objection};

/// What a rerun has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RerunEffect {
    Reopened,
    /// The run was held, and has forgotten nothing.
    Released,
    /// The run had no failure and no stop.
    Unchanged,
}

/// `rerun_from` for a `node`, or else `rerun_failed`.
pub fn apply_rerun(journal: &Journal, id: &str, node: Option<&str>) -> Result<RerunEffect> {
    journal.store().amend(id, |file, run| rerun(file, run, node))
}

pub(super) fn rerun(file: &File<'_>, run: &StoredRun, node: Option<&str>) -> Result<RerunEffect> {
    if node.is_none() && file.release(&run.id, None)? {
        return Ok(RerunEffect::Released);
    }
    let history = file.history(run.number, false)?;
    let forgotten = to_forget(run, &history, node)?;
    if forgotten.is_empty() && node.is_none() {
        return Ok(RerunEffect::Unchanged);
    }
    file.reopen(run.number, &forgotten, history.stop.is_some(), node, clock::now())?;
    Ok(RerunEffect::Reopened)
}

pub(super) fn to_forget(
    run: &StoredRun,
    history: &History,
    node: Option<&str>,
) -> Result<Vec<Forget>> {
    let forgotten = match node {
        None => rerun::failed(&run.graph, history, run.ending.as_ref()),
        Some(node) => {
            let path = Path::parse(node);
            run.graph.node(&path).ok_or_else(|| no_such_node(&run.id, node))?;
            rerun::from(&run.graph, history, run.ending.is_some(), &path)
        }
    };
    forgotten.map_err(|objection| error_of(objection, &run.id, node.unwrap_or_default()))
}

/// `named` is what `rerun_from` was given.
fn error_of(objection: Objection, id: &str, named: &str) -> DurableError {
    let why = match objection {
        Objection::NoSuchItem => {
            let message = format!("run {id:?} has recorded no item `{named}`");
            return durable_error(DurableErrorKind::NotFound, message);
        }
        Objection::Due(node) => format!("`{node}` has yet to end; let the run finish first"),
        Objection::FailedUndo(undo) => {
            format!(
                "the undo `{undo}` has failed; mend its cause, and try it again with `rerun_failed`"
            )
        }
        Objection::Begun(step) => format!(
            "`{step}` has begun, and without its record the wrong steps would be undone; let the run finish, or cancel it"
        ),
    };
    durable_error(DurableErrorKind::Refused, format!("run {id:?} cannot be rerun: {why}"))
}
