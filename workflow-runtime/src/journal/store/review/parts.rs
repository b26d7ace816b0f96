//! Which items and rounds a node has.
//!
//! In the order of text, `[` and `@` are followed by `\` and `A`. So the labels of a node's items, or
//! of an item's rounds, are one range of an index.

use std::collections::BTreeSet;

use super::Key;
use crate::journal::Result;
use crate::journal::store::File;
use crate::journal::store::columns::Cells;
use crate::journal::store::format::Format;
use crate::journal::store::tables::{ATTEMPTS, OUTCOMES, RETRIES, SCOPES, SLOWEST, Table};
use crate::model::Item;

const OF_NODE: &str = "run = ?1 AND scope = ?2 AND node = ?3";
const ITEMS: &str = r"label BETWEEN '[' AND '\' AND label NOT LIKE '%@%'";

impl File<'_> {
    /// How many items an `each` began with, if it had to record that.
    pub fn listed_items(&self, key: &Key) -> Result<Option<usize>> {
        if self.format == Format::One {
            return Ok(None);
        }
        let sql = format!("SELECT count FROM stored_collections WHERE {OF_NODE}");
        Ok(self.column::<u32>(&sql, key, &[])?.pop().map(|count| count as usize))
    }

    /// How many items have settled, and the index after the highest one with any record.
    pub fn settled_items(&self, key: &Key) -> Result<(usize, usize)> {
        let sql = format!(
            "SELECT count(*), coalesce(max(CAST(substr(label, 2) AS INTEGER)) + 1, 0)
             FROM {} WHERE {OF_NODE} AND {ITEMS}",
            self.source(OUTCOMES).unwrap_or_default()
        );
        let cells: Cells<'_> = &[&key.run, &key.scope, &key.node];
        let mut rows: Vec<(i64, i64)> = self.query(&sql, cells, |row| row.try_into())?;
        let (count, mut end) = rows.pop().unwrap_or_default();
        for labels in self.labels(&[RETRIES, ATTEMPTS, SCOPES], "'['", r"'\'") {
            let sql = format!("SELECT max(CAST(substr(label, 2) AS INTEGER)) + 1 FROM ({labels})");
            end = end.max(self.number(&sql, cells)?);
        }
        Ok((count as usize, end.try_into().unwrap_or(0)))
    }

    /// How many items of a node have failed. `has_failed` is whether the node itself has.
    pub fn failed_items(&self, key: &Key, has_failed: bool) -> Result<usize> {
        let sql = format!("SELECT count(*) FROM {} AND outcome = 'failed'", self.troubled());
        let all = self.number(&sql, &[&key.run, &key.scope, &key.node])?;
        Ok((all as usize).saturating_sub(has_failed.into()))
    }

    /// The items that have failed, or else those that have succeeded when retried, with their
    /// sequences. They are the first `most` that ended `after` that sequence.
    pub fn troubled_items(
        &self,
        key: &Key,
        have_failed: bool,
        (after, most): (i64, usize),
    ) -> Result<Vec<(i64, Item)>> {
        let outcome = if have_failed { "'failed'" } else { "'succeeded' AND attempts > 1" };
        let sql = format!(
            "SELECT sequence, label FROM {} AND outcome = {outcome} AND sequence > ?4 AND {ITEMS}
             ORDER BY sequence LIMIT ?5",
            self.troubled()
        );
        let cells: Cells<'_> = &[&key.run, &key.scope, &key.node, &after, &(most as i64)];
        let rows: Vec<(i64, String)> = self.query(&sql, cells, |row| row.try_into())?;
        Ok(rows.into_iter().filter_map(|(at, label)| Some((at, item_in(&label)?))).collect())
    }

    /// The source and the first condition of a query for a node's failed or retried outcomes.
    fn troubled(&self) -> String {
        let index = if self.format == Format::One { "" } else { "INDEXED BY troubled_outcomes" };
        let outcomes = self.source(OUTCOMES).unwrap_or_default();
        format!("{outcomes} {index} WHERE {OF_NODE}")
    }

    /// The first items of a node's collection, which need not all have records.
    pub fn first_items(&self, key: &Key, has_keys: bool, most: usize) -> Result<Vec<Item>> {
        if !has_keys {
            return Ok((0..most).map(Item::Number).collect());
        }
        let sql = format!("SELECT names FROM stored_collections WHERE {OF_NODE}");
        let names = self.column::<String>(&sql, key, &[])?.concat();
        Ok(names.split_terminator(',').take(most).map(Item::parse).collect())
    }

    /// The slowest of a node's later items, from the slowest.
    pub fn slowest_items(&self, key: &Key) -> Result<Vec<Item>> {
        let Some(slowest) = self.source(SLOWEST) else { return Ok(Vec::new()) };
        let sql = format!("SELECT label FROM {slowest} WHERE {OF_NODE} ORDER BY took DESC");
        Ok(self.column::<String>(&sql, key, &[])?.iter().filter_map(|it| item_in(it)).collect())
    }

    /// At `most` so many items that wait for another attempt, and as many that wait for a signal.
    pub fn waiting_items(&self, key: &Key, most: usize) -> Result<Vec<Item>> {
        if self.format == Format::One {
            return Ok(Vec::new());
        }
        let sql = format!(
            r"SELECT * FROM (
                  SELECT substr(scope, length(?2 || ?3) + 1) FROM stored_signals
                  WHERE run = ?1 AND scope BETWEEN ?2 || ?3 || '[' AND ?2 || ?3 || '\'
                  AND state = 'open' AND awaited_at NOTNULL AND sent_at ISNULL LIMIT ?4)
              UNION ALL SELECT * FROM (SELECT label FROM stored_retries WHERE {OF_NODE} AND {ITEMS} LIMIT ?4)"
        );
        let labels = self.column::<String>(&sql, key, &[&(most as i64)])?;
        Ok(labels.iter().filter_map(|label| item_in(label)).collect())
    }

    /// The first item with any record whose label, less its `[`, is not before `from` as text.
    pub fn first_item(&self, key: &Key, from: &str) -> Result<Option<Item>> {
        let from = format!("[{from}");
        let mut firsts = Vec::new();
        for labels in self.labels(&[OUTCOMES, RETRIES, ATTEMPTS, SCOPES], "?4", r"'\'") {
            firsts.extend(self.column::<String>(&format!("{labels} LIMIT 1"), key, &[&from])?);
        }
        Ok(firsts.iter().min().and_then(|label| item_in(label)))
    }

    /// The numbers of the rounds of a node or an item that have any record.
    pub fn rounds(&self, key: &Key) -> Result<BTreeSet<u32>> {
        let mut rounds = BTreeSet::new();
        for labels in self.labels(&[OUTCOMES, RETRIES, ATTEMPTS, SCOPES], "?4 || '@'", "?4 || 'A'")
        {
            let number = "CAST(substr(label, length(?4) + 2) AS INTEGER)";
            let sql = format!("SELECT DISTINCT {number} FROM ({labels})");
            rounds.extend(self.column::<u32>(&sql, key, &[&key.label])?);
        }
        Ok(rounds)
    }

    /// For each table, the query for a node's labels between two expressions, in order. A label from
    /// `SCOPES` has the rest of its scope after it.
    fn labels(&self, tables: &[&Table], first: &str, last: &str) -> Vec<String> {
        let query = |table: &&Table| {
            let source = self.source(table)?;
            Some(match table.name == SCOPES.name {
                true => format!(
                    "SELECT substr(scope, length(?2 || ?3) + 1) AS label FROM {source} WHERE run = ?1
                     AND scope BETWEEN ?2 || ?3 || {first} AND ?2 || ?3 || {last} ORDER BY scope"
                ),
                false => format!(
                    "SELECT label FROM {source} WHERE {OF_NODE}
                     AND label BETWEEN {first} AND {last} ORDER BY label"
                ),
            })
        };
        tables.iter().filter_map(query).collect()
    }

    /// The first column of a query whose parameters are the key's run, scope and node, and `more`.
    fn column<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        key: &Key,
        more: Cells<'_>,
    ) -> Result<Vec<T>> {
        let first: Cells<'_> = &[&key.run, &key.scope, &key.node];
        self.query(sql, &[first, more].concat(), |row| row.get(0))
    }
}

/// The item that a label begins with.
fn item_in(label: &str) -> Option<Item> {
    Some(Item::parse(label.strip_prefix('[')?.split_once(']')?.0))
}
