//! The ways to connect to the file.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

/// How long to wait for another process's commit.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);
/// How often to look whether that commit is done. SQLite's own pauses grow to 100 ms, and would
/// miss the gaps between the commits of a busy process.
pub(super) const PAUSE: Duration = Duration::from_millis(1);

pub(super) fn open(path: &Path, create: OpenFlags) -> rusqlite::Result<Connection> {
    let mut connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | create)?;
    be_patient(&mut connection)?;
    Ok(connection)
}

/// Opens the file for reading, with the `parameters` of a URI that turn its locks off.
pub(super) fn open_unlocked(path: &Path, parameters: &str) -> rusqlite::Result<Connection> {
    let mut uri = "file:".to_owned();
    for byte in path.as_os_str().as_encoded_bytes() {
        let _ = write!(uri, "%{byte:02x}");
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    connect(format!("{uri}?{parameters}").as_ref(), flags)
}

/// A database that no other connection can see.
pub(super) fn open_in_memory() -> rusqlite::Result<Connection> {
    connect(":memory:".as_ref(), OpenFlags::SQLITE_OPEN_READ_WRITE)
}

fn connect(name: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(name, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.set_prepared_statement_cache_capacity(128);
    Ok(connection)
}

pub(super) fn be_patient(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.busy_handler(Some(|pauses: i32| {
        std::thread::sleep(PAUSE);
        PAUSE * pauses.unsigned_abs() < PATIENCE
    }))
}

pub(super) fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i64> {
    connection.prepare_cached(&format!("PRAGMA {name}"))?.query_row([], |row| row.get(0))
}

/// The file whose name is that of the journal, and then `suffix`.
pub(super) fn beside(journal: &Path, suffix: &str) -> PathBuf {
    let mut name = journal.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
