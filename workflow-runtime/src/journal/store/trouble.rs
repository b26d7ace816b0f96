//! What can be wrong with the file, in words.

use std::fmt::Display;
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

/// Tells what is wrong with the file's contents from what is wrong around it.
pub(super) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T> InFile<T> for rusqlite::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
        };
        self.map_err(|error| match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::NotADatabase), _) => foreign(path),
            (Some(ErrorCode::DatabaseCorrupt), _)
            | (
                _,
                FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..),
            ) => damaged(path, error),
            _ => backend(path, &error).caused_by(error),
        })
    }
}
