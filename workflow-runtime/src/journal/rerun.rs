//! Deletes what the rules say that a rerun forgets.

use super::inspect::no_such_node;
use super::store::{File, StoredRun};
use super::{Result, clock};
use crate::model::{DurableErrorKind, Path, durable_error};
use crate::rules::rerun;

pub(super) fn failed(file: &File<'_>, run: &StoredRun) -> Result<()> {
    let forgotten = rerun::failed(&run.graph, &file.history(run.number, false)?);
    if forgotten.is_empty() { Ok(()) } else { file.reopen(run.number, &forgotten, clock::now()) }
}

pub(super) fn from(file: &File<'_>, run: &StoredRun, text: &str) -> Result<()> {
    let path = Path::parse(text);
    run.graph.node(&path).ok_or_else(|| no_such_node(&run.id, text))?;
    let forgotten = rerun::from(&run.graph, &file.history(run.number, false)?, &path);
    let forgotten = forgotten.ok_or_else(|| {
        let message = format!("run {:?} has recorded no item `{text}`", run.id);
        durable_error(DurableErrorKind::NotFound, message)
    })?;
    file.reopen(run.number, &forgotten, clock::now())
}
