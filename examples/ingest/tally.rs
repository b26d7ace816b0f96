//! The totals and the rejects so far, in SQLite. To write a row again changes nothing.

use crate::folder::fingerprint;
use crate::sheet::{Row, Sale, Totals};
use anyhow::{Context, Error, Result};
use rusqlite::{Connection, OptionalExtension, Transaction, params};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS edition (id INTEGER);
    -- A quantity is text, since a sum may outgrow SQLite's integers.
    CREATE TABLE IF NOT EXISTS totals (product TEXT PRIMARY KEY, quantity TEXT);
    -- The last line of each file that is in the totals.
    CREATE TABLE IF NOT EXISTS counted (file BLOB PRIMARY KEY, line INTEGER);
    CREATE TABLE IF NOT EXISTS rejects (
        file BLOB, line INTEGER, reason TEXT, row TEXT, PRIMARY KEY (file, line)
    );";

/// Tells a tally from every other, and from itself before it started over.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Edition(i64);

/// A row that was set aside.
pub struct Reject {
    pub file: String,
    pub line: i64,
    pub reason: String,
    pub row: String,
}

/// Clones share the database.
#[derive(Clone)]
pub struct Tally(Arc<Mutex<Connection>>);

impl Tally {
    /// Where the run `id` of a journal keeps its tally.
    pub fn path_beside(journal: &Path, id: &str) -> PathBuf {
        let mut path = journal.as_os_str().to_owned();
        path.push(format!("-tally-{:016x}", fingerprint(id)));
        path.into()
    }

    /// For an empty path, SQLite spills into a file that goes with the process.
    pub fn temporary() -> Result<Self> {
        Self::open(Path::new(""))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let opened = Connection::open(path).and_then(|db| db.execute_batch(SCHEMA).map(|()| db));
        let db = opened.with_context(|| format!("cannot open the tally {}", path.display()))?;
        Ok(Self(Arc::new(Mutex::new(db))))
    }

    pub fn start_over(&self) -> Result<Edition> {
        self.transact(|db| {
            db.execute_batch(
                "DELETE FROM edition; DELETE FROM totals; DELETE FROM counted; DELETE FROM rejects",
            )?;
            let sql = "INSERT INTO edition VALUES (random()) RETURNING id";
            Ok(Edition(db.query_row(sql, [], |row| row.get(0))?))
        })
    }

    pub fn is(&self, edition: Edition) -> Result<bool> {
        self.transact(|db| {
            Ok(db.prepare("SELECT 1 FROM edition WHERE id = ?")?.exists([edition.0])?)
        })
    }

    /// Sales arrive in order, so those up to the last counted line of their file are repeats. That
    /// line and the totals change in one transaction.
    pub fn count(&self, sales: Vec<Sale>) -> Result<()> {
        self.transact(|db| {
            let mut added = Totals::new();
            for sales in sales.chunk_by(|a, b| a.file == b.file) {
                let file = sales[0].file.as_encoded_bytes();
                let sql = "SELECT coalesce(max(line), 0) FROM counted WHERE file = ?";
                let counted: i64 = db.query_row(sql, [file], |row| row.get(0))?;
                let mut last = counted;
                for sale in sales.iter().filter(|sale| sale.line as i64 > counted) {
                    *added.entry(sale.product.clone()).or_default() += i128::from(sale.quantity);
                    last = sale.line as i64;
                }
                db.execute("REPLACE INTO counted VALUES (?, ?)", params![file, last])?;
            }

            let mut get = db.prepare("SELECT quantity FROM totals WHERE product = ?")?;
            let mut set = db.prepare("REPLACE INTO totals VALUES (?, ?)")?;
            for (product, quantity) in added {
                let before: Option<String> =
                    get.query_row([&product], |row| row.get(0)).optional()?;
                let before: i128 = before.map_or(Ok(0), |text| text.parse())?;
                set.execute([product, (before + quantity).to_string()])?;
            }
            Ok(())
        })
    }

    pub fn set_aside(&self, rejects: Vec<(Row, Error)>) -> Result<()> {
        self.transact(|db| {
            let mut insert = db.prepare("INSERT OR IGNORE INTO rejects VALUES (?, ?, ?, ?)")?;
            for (row, reason) in rejects {
                let (file, line) = (row.file.as_encoded_bytes(), row.line as i64);
                insert.execute(params![file, line, reason.to_string(), row.text])?;
            }
            Ok(())
        })
    }

    pub fn totals(&self) -> Result<Totals> {
        self.transact(|db| {
            let mut select = db.prepare("SELECT product, quantity FROM totals")?;
            let totals = select.query_and_then([], |row| {
                anyhow::Ok((row.get(0)?, row.get::<_, String>(1)?.parse()?))
            })?;
            totals.collect()
        })
    }

    /// Goes through the rejects by file and line, without holding them.
    pub fn visit_rejects(&self, mut visit: impl FnMut(Reject) -> Result<()>) -> Result<()> {
        self.transact(|db| {
            let mut select = db.prepare("SELECT * FROM rejects ORDER BY file, line")?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                let file = String::from_utf8_lossy(&row.get::<_, Vec<u8>>(0)?).into_owned();
                visit(Reject { file, line: row.get(1)?, reason: row.get(2)?, row: row.get(3)? })?;
            }
            Ok(())
        })
    }

    /// What `work` writes is on disk when this returns, so the cursor never runs ahead of the tally.
    fn transact<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let mut db = self.0.lock().expect("no transaction panics");
        let transaction = db.transaction()?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }
}
