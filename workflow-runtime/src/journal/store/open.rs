//! Telling a journal from any other file without changing it, and making a new one.
//!
//! Only SQLite may open the file: on Unix, closing any other descriptor would drop its locks.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::beside;
use super::trouble::{InFile, backend, damaged, foreign};
use crate::journal::Result;
use crate::model::{DurableErrorKind, durable_error};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"wkfl");
const FORMAT: i32 = 2;

/// How long to wait for another process's commit.
const PATIENCE: Duration = Duration::from_secs(60);

/// Gives the file's one true path, by which its locks are named, and two connections to it.
pub(super) fn connect(path: &Path, may_create: bool) -> Result<(PathBuf, [Connection; 2])> {
    // Absolute, so that SQLite takes neither `:memory:` nor `file:…` for anything but a name.
    let path = &std::path::absolute(path).map_err(|error| backend(path, error))?;
    let size = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Ok(_) => return Err(foreign(path)),
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            return Err(backend(path, error));
        }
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
    let create = if may_create { OpenFlags::SQLITE_OPEN_CREATE } else { OpenFlags::empty() };
    let mut writer = open(path, create).in_file(path)?;
    let path = fs::canonicalize(path).map_err(|error| backend(path, error))?;

    let has_log = beside(&path, "-wal").exists();
    unprotect_companions(&path);
    // Closing would otherwise merge the log of a file that turns out not to be ours.
    writer.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log).in_file(&path)?;
    if pragma(&writer, "page_count").in_file(&path)? == 0 {
        create_tables(&mut writer).in_file(&path)?;
    }
    check_format(&writer, &path)?;
    // SQLite notices a page that is missing, but not one that is cut short.
    let page_size = pragma(&writer, "page_size").in_file(&path)?;
    if !has_log && size.cast_signed() % page_size != 0 {
        return Err(damaged(&path, "it is truncated"));
    }
    writer.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).in_file(&path)?;

    write_ahead(&writer).in_file(&path)?;
    migrate(&mut writer).in_file(&path)?;
    let reader = open(&path, OpenFlags::empty()).in_file(&path)?;
    Ok((path, [writer, reader]))
}

fn open(path: &Path, create: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | create;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

/// Reading a read-only journal leaves a read-only log and index, which would go on refusing writes
/// after the journal itself is made writable. Where this fails, so will the first write, and say why.
fn unprotect_companions(path: &Path) {
    let permissions = |path: &Path| fs::metadata(path).map(|metadata| metadata.permissions());
    for companion in ["-wal", "-shm"].map(|suffix| beside(path, suffix)) {
        if let (Ok(own), Ok(its)) = (permissions(path), permissions(&companion))
            && its.readonly()
            && !own.readonly()
        {
            let _ = fs::set_permissions(&companion, own);
        }
    }
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}

fn create_tables(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    if pragma(&transaction, "schema_version")? == 0 {
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", 1)?;
    }
    transaction.commit()
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    if pragma(connection, "user_version")? != 1 {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    if pragma(&transaction, "user_version")? == 1 {
        transaction.execute_batch(include_str!("migrate-1.sql"))?;
        transaction.pragma_update(None, "user_version", FORMAT)?;
    }
    transaction.commit()
}

fn check_format(connection: &Connection, path: &Path) -> Result<()> {
    if pragma(connection, "application_id").in_file(path)? != i64::from(APPLICATION_ID) {
        return Err(foreign(path));
    }
    check_version(connection, path)
}

/// Every transaction repeats this: a later release may migrate the file while this one has it open.
pub(super) fn check_version(connection: &Connection, path: &Path) -> Result<()> {
    let mut query = connection.prepare_cached("PRAGMA user_version").in_file(path)?;
    let format: i32 = query.query_one([], |row| row.get(0)).in_file(path)?;
    if format > FORMAT {
        let message = format!(
            "the journal {path:?} comes from a later release: it has format {format}, and this one reads {FORMAT}"
        );
        return Err(durable_error(DurableErrorKind::Format, message));
    }
    if format < 1 { Err(damaged(path, "it has no format")) } else { Ok(()) }
}

/// With a write-ahead log a commit is one fsync, and readers never wait for it.
fn write_ahead(connection: &Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    while let Err(error) = connection.pragma_update(None, "journal_mode", "wal") {
        // This one statement does not wait by itself.
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || began.elapsed() > PATIENCE
        {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
}
