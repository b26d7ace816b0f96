//! Opening a journal: for all uses, or just for reading where nothing can be written beside it.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::connection::{PATIENCE, PAUSE, beside, open, open_unlocked, pragma};
use super::format::{self, APPLICATION_ID, Format};
use super::identify::identify;
use super::trouble::{InFile, backend, damaged, foreign};
use crate::journal::Result;
use crate::model::DurableError;

/// SQLite empties the log into the file at 1,000 pages, which is about 4 MiB. A log that has grown
/// well past that is then cut back.
const WRITER_SETTINGS: &str = "
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA journal_size_limit = 5000000;
    PRAGMA secure_delete = ON;";

pub(super) struct Opened {
    /// The file's one true path, by which its lock files are named.
    pub path: PathBuf,
    pub connections: [Connection; 3],
    pub unlocked: Option<Unlocked>,
}

/// A journal that is read without SQLite's locks, which is sound only while nobody changes it.
pub(super) struct Unlocked {
    /// Why it cannot be opened for writing.
    pub refusal: DurableError,
    stamps: [Option<(u64, SystemTime)>; 2],
}

pub(super) fn connect(path: &Path, may_create: bool) -> Result<Opened> {
    // Absolute, so that SQLite takes neither `:memory:` nor `file:…` for anything but a name.
    let path = &std::path::absolute(path).in_file(path)?;
    let size = identify(path, may_create)?;
    connect_for_writing(path, size, may_create).or_else(|refusal| {
        let cause = refusal.source().and_then(|cause| cause.downcast_ref::<rusqlite::Error>());
        match cause.and_then(rusqlite::Error::sqlite_error_code) {
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) if size > 0 => {
                connect_for_reading(path, size, refusal)
            }
            _ => Err(refusal),
        }
    })
}

fn connect_for_writing(path: &Path, size: u64, may_create: bool) -> Result<Opened> {
    let create = if may_create { OpenFlags::SQLITE_OPEN_CREATE } else { OpenFlags::empty() };
    let mut writer = open(path, create).in_file(path)?;
    let path = fs::canonicalize(path).in_file(path)?;

    let has_log = beside(&path, "-wal").exists();
    unprotect_companions(&path);
    // Closing would otherwise merge the log of a file that turns out to be of no use.
    writer.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log).in_file(&path)?;
    if pragma(&writer, "page_count").in_file(&path)? == 0 {
        format::create(&mut writer).in_file(&path)?;
    }
    check(&writer, &path, size, has_log)?;
    write_ahead(&writer).and_then(|()| writer.execute_batch(WRITER_SETTINGS)).in_file(&path)?;
    writer.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).in_file(&path)?;

    let reader = || open(&path, OpenFlags::empty()).in_file(&path);
    Ok(Opened { connections: [writer, reader()?, reader()?], path, unlocked: None })
}

/// Readers of a log share its index through a file, which a read-only folder has no room for.
fn connect_for_reading(path: &Path, size: u64, refusal: DurableError) -> Result<Opened> {
    let path = fs::canonicalize(path).in_file(path)?;
    let stamps = stamps(&path);
    let has_log = stamps[1].is_some_and(|(size, _)| size > 0);
    let parameters = match (has_log, cfg!(windows)) {
        (false, _) => "immutable=1",
        (true, false) => "vfs=unix-none",
        (true, true) => "vfs=win32-none",
    };
    let reader = || {
        let connection = open_unlocked(&path, parameters)?;
        connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // In this mode the index of the log is kept in memory.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE").map(|()| connection)
    };
    let reader = || -> Result<_> { reader().in_file(&path) };
    let connections = [reader()?, reader()?, reader()?];
    check(&connections[0], &path, size, has_log)?;
    Ok(Opened { path, connections, unlocked: Some(Unlocked { refusal, stamps }) })
}

impl Unlocked {
    pub fn check_unchanged(&self, path: &Path) -> Result<()> {
        let why = "it is open for reading only, and has changed since; open it again";
        if stamps(path) == self.stamps { Ok(()) } else { Err(backend(path, why)) }
    }
}

/// The size and the time of the file, and of its log.
fn stamps(path: &Path) -> [Option<(u64, SystemTime)>; 2] {
    ["", "-wal"].map(|suffix| {
        let metadata = fs::metadata(beside(path, suffix)).ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    })
}

fn check(connection: &Connection, path: &Path, size: u64, has_log: bool) -> Result<()> {
    if pragma(connection, "application_id").in_file(path)? != APPLICATION_ID {
        return Err(foreign(path));
    }
    Format::of(connection, path)?;
    // SQLite notices a page that is missing, but not one that is cut short.
    let page_size = pragma(connection, "page_size").in_file(path)?;
    let is_whole = has_log || size.cast_signed() % page_size == 0;
    if is_whole { Ok(()) } else { Err(damaged(path, "it is truncated")) }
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

/// With a write-ahead log a commit is one fsync, and readers never wait for it.
fn write_ahead(connection: &Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    while let Err(error) = connection.pragma_update(None, "journal_mode", "wal") {
        // This one statement does not wait by itself.
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || began.elapsed() > PATIENCE
        {
            return Err(error);
        }
        std::thread::sleep(PAUSE);
    }
    Ok(())
}
