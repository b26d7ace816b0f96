//! What can be wrong with the file, in words.

use std::fmt::Display;
use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::journal::Result;
use crate::model::{DurableError, DurableErrorKind, durable_error};

pub(super) fn backend(path: &Path, why: impl Display) -> DurableError {
    durable_error(DurableErrorKind::Backend, format!("cannot use the journal {path:?}: {why}"))
}

pub(super) fn damaged(path: &Path, why: impl Display) -> DurableError {
    durable_error(DurableErrorKind::Format, format!("the journal {path:?} is damaged: {why}"))
}

pub(super) fn foreign(path: &Path) -> DurableError {
    durable_error(DurableErrorKind::Format, format!("the file {path:?} is no journal"))
}

pub(super) fn busy(id: &str) -> DurableError {
    let message = format!("run {id:?} is being executed by another process or task");
    durable_error(DurableErrorKind::Busy, message)
}

/// Tells what is wrong with the file's contents from what is wrong around it.
pub(super) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T> InFile<T> for rusqlite::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let code = match &error {
                rusqlite::Error::SqlInputError { error, .. } => Some(error.code),
                _ => error.sqlite_error_code(),
            };
            let trouble = match code {
                Some(ErrorCode::NotADatabase) => foreign(path),
                // The statements and the types fit the format, so a file that they do not fit has
                // lost a table, a column or a value.
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => {
                    damaged(path, &error)
                }
                Some(_) => backend(path, &error),
            };
            trouble.caused_by(error)
        })
    }
}

impl<T> InFile<T> for io::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| backend(path, &error).caused_by(error))
    }
}
