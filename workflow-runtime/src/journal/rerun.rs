//! Deletes what the rules say that a rerun forgets.

use super::inspect::no_such_node;
use super::store::{File, StoredRun};
use super::{Result, clock};
use crate::model::{DurableError, DurableErrorKind, Path, durable_error};
use crate::rules::rerun::{self, Objection};

pub(super) fn failed(file: &File<'_>, run: &StoredRun) -> Result<()> {
    if file.release(&run.id, None)? {
        return Ok(());
    }
    let history = file.history(run.number, false)?;
    let forgotten = rerun::failed(&run.graph, &history, run.ending.as_ref());
    let forgotten = forgotten.map_err(|objection| error_of(objection, &run.id, ""))?;
    if forgotten.is_empty() {
        return Ok(());
    }
    file.reopen(run.number, &forgotten, history.stop.is_some(), clock::now())
}

pub(super) fn from(file: &File<'_>, run: &StoredRun, text: &str) -> Result<()> {
    let (path, history) = (Path::parse(text), file.history(run.number, false)?);
    run.graph.node(&path).ok_or_else(|| no_such_node(&run.id, text))?;
    let forgotten = rerun::from(&run.graph, &history, run.ending.is_some(), &path);
    let forgotten = forgotten.map_err(|objection| error_of(objection, &run.id, text))?;
    file.reopen(run.number, &forgotten, history.stop.is_some(), clock::now())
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
