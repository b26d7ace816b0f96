//! Whether this build could resume a run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::claim::fitting_history;
use super::store::File;
use super::{Journal, Result};
use crate::durable::{RecordCheck, StoredInputs};
use crate::model::{DurableError, DurableErrorKind, Path, durable_error, panicked};
use crate::remote::{Distributed, StoredArguments, Trouble};

impl Journal {
    /// The unfinished runs of `W`'s name and version that this build could not resume, from the
    /// oldest, each with its id and its trouble.
    ///
    /// It compares the graphs, and decodes the inputs and the records. It executes nothing.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn check<W: Distributed>(&self) -> Result<Vec<(String, DurableError)>> {
        let mut unfit = Vec::new();
        // A read for each run, since one long read would keep the log from being emptied.
        for id in self.store().read(|file| file.unfinished(W::plan()))? {
            match self.store().read(|file| check::<W>(file, &id)) {
                Err(trouble) if trouble.kind() == DurableErrorKind::Backend => return Err(trouble),
                checked => unfit.extend(checked.err().map(|trouble| (id, trouble))),
            }
        }
        Ok(unfit)
    }
}

/// A run that has ended or is gone passes.
pub(super) fn check<W: Distributed>(file: &File<'_>, id: &str) -> Result<()> {
    let Some(run) = file.find_run(id)?.filter(|run| run.ending.is_none()) else { return Ok(()) };
    let history = fitting_history(file, &run, W::plan(), true)?;
    let inputs = file.inputs(run.number)?;
    let decode = || {
        if run.has_inputs {
            decode_inputs::<W>(id, inputs)?;
        }
        RecordCheck::run((&history, Path::default()), W::plan(), W::errors(), W::check_records)
            .map_err(|(kind, why)| durable_error(kind, format!("run {id:?}: {why}")))
    };
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|payload| {
        let message = format!("run {id:?}: a decoder panics: {}", panicked(&*payload).message());
        Err(durable_error(DurableErrorKind::Codec, message))
    })
}

pub(super) fn decode_inputs<W: Distributed>(id: &str, stored: StoredInputs) -> Result<W::Inputs> {
    W::decode_inputs(StoredArguments(stored)).map_err(|trouble| {
        Trouble { message: format!("run {id:?} {}", trouble.message), ..trouble }.of_run(true)
    })
}
