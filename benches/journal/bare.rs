//! The floor: one prepared `INSERT` and one commit for each row, in a table without an index.

use rusqlite::Connection;
use std::path::Path;
use std::time::{Duration, Instant};

pub struct Bare(Connection);

impl Bare {
    /// A file with the journal's settings.
    pub fn create(path: &Path) -> Self {
        let connection = Connection::open(path).expect("a new file");
        let sql = "PRAGMA journal_mode = wal; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                   CREATE TABLE outcomes (sequence INTEGER PRIMARY KEY, value TEXT NOT NULL)";
        connection.execute_batch(sql).expect("a table");
        Self(connection)
    }

    pub fn commit(&self, rows: usize) -> Duration {
        let mut insert = self.0.prepare("INSERT INTO outcomes VALUES (NULL, ?)").expect("SQL");
        let start = Instant::now();
        for row in 0..rows {
            insert.execute([row.to_string()]).expect("a commit");
        }
        let elapsed = start.elapsed();
        assert_eq!(self.0.execute("DELETE FROM outcomes", []), Ok(rows));
        elapsed
    }
}
