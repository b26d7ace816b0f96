//! Values and errors: their start, or all of one.

use rusqlite::MAIN_DB;

use super::Key;
use crate::journal::Result;
use crate::journal::store::File;
use crate::journal::store::columns::Cells;
use crate::journal::store::format::Format;
use crate::journal::store::tables::{CURSORS, INPUTS, OUTCOMES, SIGNALS, Table};
use crate::journal::store::trouble::InFile;
use crate::model::Path;

/// How many bytes an excerpt has at most.
const LONGEST: usize = 2_000;

/// The start of a stored text.
pub struct Excerpt {
    pub text: String,
    /// The length of all of it.
    pub bytes: usize,
    /// `json`, `ron`, `canonical`, or `text` for messages.
    pub encoding: String,
}

/// Names a stored text of a run.
pub enum Subject {
    Input(String),
    /// The value or the error of the node, the item or the round with this path.
    Outcome(String),
    /// The value that a signal was sent.
    Sent(String),
    Cursor(String),
}

impl Excerpt {
    #[must_use]
    pub fn is_whole(&self) -> bool {
        self.text.len() >= self.bytes
    }
}

impl File<'_> {
    /// Any function of SQL would load the whole cell first.
    pub(super) fn excerpt(
        &self,
        (table, column): (&Table, &str),
        row: i64,
        encoding: String,
    ) -> Result<Excerpt> {
        let read = || {
            let cell = self.connection.blob_open(MAIN_DB, self.name(table), column, row, true)?;
            let mut start = vec![0; cell.len().min(LONGEST)];
            cell.read_at_exact(&mut start, 0).map(|()| (start, cell.len()))
        };
        let (start, bytes) = read().in_file(self.path())?;
        // The cut may fall within a character.
        let text = start.utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned();
        Ok(Excerpt { text, bytes, encoding })
    }

    /// Format 1 has no prefix on its tables.
    fn name(&self, table: &Table) -> &'static str {
        match self.format {
            Format::One => table.name.trim_start_matches("stored_"),
            Format::Two => table.name,
        }
    }

    /// By name.
    pub fn input_excerpts(&self, run: i64) -> Result<Vec<(String, Excerpt)>> {
        let encoding = if self.format == Format::One { "'canonical'" } else { "encoding" };
        let inputs = self.name(INPUTS);
        let sql =
            format!("SELECT name, rowid, {encoding} FROM {inputs} WHERE run = ? ORDER BY name");
        let rows: Vec<_> = self.query(&sql, &[&run], |row| row.try_into())?;
        let read =
            |(name, row, encoding)| Ok((name, self.excerpt((INPUTS, "value"), row, encoding)?));
        rows.into_iter().map(read).collect()
    }

    /// The value that a node has in `SIGNALS` or in `CURSORS`.
    pub(super) fn node_excerpt(&self, table: &Table, key: &Key) -> Result<Option<Excerpt>> {
        let Some(table_name) = self.source(table) else { return Ok(None) };
        let sql = format!(
            "SELECT rowid, encoding FROM {table_name} WHERE run = ? AND {} AND encoding NOTNULL",
            table.key
        );
        let cells: Cells<'_> = &[&key.run, &key.scope, &key.node];
        let mut rows: Vec<_> = self.query(&sql, cells, |row| row.try_into())?;
        rows.pop().map(|(row, encoding)| self.excerpt((table, "value"), row, encoding)).transpose()
    }

    pub fn cursor_excerpt(&self, key: &Key) -> Result<Option<Excerpt>> {
        self.node_excerpt(CURSORS, key)
    }

    /// All of a text, which has passed its checksum.
    pub fn whole_text(&self, run: i64, subject: &Subject) -> Result<Option<String>> {
        let read = |table: &Table, cells: Cells<'_>| {
            let condition = format!("run = ? AND {}", table.key);
            let texts = self.rows(table, &condition, cells, |row| {
                let message: Option<String> = row.get("message").unwrap_or_default();
                message.map_or_else(|| row.get("value"), |message| Ok(Some(message)))
            });
            Ok(texts?.pop().flatten())
        };
        let key = |path: &str| Key::new(run, &Path::parse(path));
        match subject {
            Subject::Input(name) => read(INPUTS, &[&run, name]),
            Subject::Outcome(path) => {
                let key = key(path);
                read(OUTCOMES, &[&run, &key.scope, &key.node, &key.label])
            }
            Subject::Sent(path) => read(SIGNALS, &[&run, &key(path).scope, &key(path).node]),
            Subject::Cursor(path) => read(CURSORS, &[&run, &key(path).scope, &key(path).node]),
        }
    }
}
