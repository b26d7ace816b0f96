//! Telling a journal from any other file, without changing that file or its neighbours.
//!
//! An ordinary connection will not do: its first read rolls back or deletes `FILE-journal`, and
//! recovers `FILE-wal`. Nor will [`fs::File`]: on Unix, closing any descriptor of a file drops all
//! the locks that the process has on it. SQLite alone knows to put off such a close.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use super::connection::{beside, open_unlocked, pragma};
use super::format::{APPLICATION_ID, Format};
use super::trouble::{InFile, foreign};
use crate::journal::Result;
use crate::model::{DurableErrorKind, durable_error};

/// Succeeds if the file is a journal, or if it `may_create` one there. Gives the file's size.
pub(super) fn identify(path: &Path, may_create: bool) -> Result<u64> {
    let size = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Ok(_) => return Err(foreign(path)),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error).in_file(path),
        Err(_) if may_create => 0,
        Err(_) => {
            let message = format!("there is no journal at {path:?}");
            return Err(durable_error(DurableErrorKind::NotFound, message));
        }
    };
    // SQLite takes a file of one byte for an empty one.
    if size == 1 || size == 0 && !may_create {
        return Err(foreign(path));
    }
    if size > 0 {
        check_header(path)?;
    }
    // SQLite looks for the neighbours of the file that a link leads to.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    check_companion(&target, "-journal", |file, _| begins_with(file, [0xd9, 0xd5, 0x05]))?;
    check_companion(&target, "-wal", |file, _| begins_with(file, [0x37, 0x7f, 0x06]))?;
    // Locks are on this one, so it must not be opened. It has 3 bytes or none, or whole pages.
    check_companion(&target, "-shm", |_, size| Ok(size == 3 || size % 4096 == 0))?;
    Ok(size)
}

/// A journal gets its mark before it has a log, so the mark is always in the file itself.
fn check_header(path: &Path) -> Result<()> {
    let connection = open_unlocked(path, "immutable=1").in_file(path)?;
    // Otherwise SQLite refuses a header that counts pages which are still in the log.
    connection.execute_batch("PRAGMA writable_schema = ON").in_file(path)?;
    if pragma(&connection, "application_id").in_file(path)? == APPLICATION_ID {
        return Format::of(&connection, path).map(drop);
    }
    // Another process has just rolled back a creation that a crash cut short.
    let is_empty = fs::metadata(path).in_file(path)?.len() == 0;
    if is_empty { Ok(()) } else { Err(foreign(path)) }
}

/// SQLite deletes or overwrites whatever has the name of one of its companion files.
fn check_companion(
    path: &Path,
    suffix: &str,
    is_sqlites: impl FnOnce(&Path, u64) -> io::Result<bool>,
) -> Result<()> {
    let companion = beside(path, suffix);
    let is_sqlites = fs::metadata(&companion)
        .and_then(|metadata| Ok(metadata.is_file() && is_sqlites(&companion, metadata.len())?));
    match is_sqlites {
        Ok(true) => Ok(()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error).in_file(path),
        Ok(false) => {
            let message = format!(
                "cannot use {path:?} as a journal: SQLite would overwrite {companion:?}, which is damaged or not its own"
            );
            Err(durable_error(DurableErrorKind::Format, message))
        }
    }
}

/// Whether the file begins with `mark`, or with the zeros that SQLite writes before the mark.
fn begins_with(file: &Path, mark: [u8; 3]) -> io::Result<bool> {
    let mut start = Vec::new();
    fs::File::open(file)?.take(3).read_to_end(&mut start)?;
    Ok(start == mark || start.iter().all(|&byte| byte == 0))
}
