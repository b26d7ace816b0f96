//! How many items or rounds a node has, and which of them a page shows.

use std::collections::BTreeSet;

use super::Counts;
use super::walk::{Walk, within};
use crate::journal::Result;
use crate::model::{Item, Path, Status, StoredNode};

impl Walk<'_> {
    /// The failed, the waiting, the retried and the slowest, and then the first.
    pub fn some_items(
        &self,
        path: &Path,
        node: &StoredNode,
        most: usize,
    ) -> Result<(Counts, BTreeSet<Item>)> {
        let (file, key) = (self.file, self.key(path));
        let counts = self.count_items(path, node)?;
        let troubled = |have_failed| file.troubled_items(&key, have_failed, (0, most));
        let mut wanted = Vec::from_iter(troubled(true)?.into_iter().map(|(_, item)| item));
        wanted.extend(file.waiting_items(&key, most)?);
        wanted.extend(troubled(false)?.into_iter().map(|(_, item)| item));
        wanted.extend(file.slowest_items(&key)?);
        if self.has_keys(path, node) {
            wanted.extend(self.keyed_items(path, "", most)?);
        } else {
            for item in (0..counts.end.min(most)).map(Item::Number) {
                let records = file.records(&self.key(&within(path, item.clone())), false, true)?;
                wanted.extend((node.repeats || !records.is_empty()).then_some(item));
            }
        }
        let mut chosen = BTreeSet::new();
        for item in wanted {
            chosen.extend((chosen.len() < most).then_some(item));
        }
        Ok((counts, chosen))
    }

    pub fn count_items(&self, path: &Path, node: &StoredNode) -> Result<Counts> {
        let (file, key) = (self.file, self.key(path));
        let outcome = file.outcome_row(&key)?;
        let status = outcome.as_ref().map(|row| row.outcome.status());
        let succeeded =
            outcome.filter(|_| status == Some(Status::Succeeded) && node.each.is_some());
        let value = succeeded.map(|row| file.outcome_excerpt(&row)).transpose()?;
        let (all, (recorded, end)) = match value.and_then(|value| value.text.parse().ok()) {
            Some(all) => (Some(all), (all, all)),
            None => (file.listed_items(&key)?, file.settled_items(&key)?),
        };
        let failed = file.failed_items(&key, status == Some(Status::Failed))?;
        let has_any = self.has_keys(path, node) && file.first_item(&key, "")?.is_some();
        Ok(Counts { are_rounds: false, all, recorded, failed, end: end.max(has_any.into()) })
    }

    pub fn has_keys(&self, path: &Path, node: &StoredNode) -> bool {
        self.items_of(path, node).is_some_and(|each| each.key.is_some())
    }

    /// In the order of their labels' text, `from` the start of a key.
    pub fn keyed_items(&self, path: &Path, from: &str, most: usize) -> Result<Vec<Item>> {
        let (key, mut from, mut items) = (self.key(path), from.to_owned(), Vec::new());
        while items.len() < most
            && let Some(item) = self.file.first_item(&key, &from)?
        {
            from = format!("{item}]{}", char::MAX);
            items.push(item);
        }
        Ok(items)
    }

    pub fn rounds(&self, path: &Path) -> Result<(Counts, Vec<Item>)> {
        let numbers = self.file.rounds(&self.key(path))?;
        let end = numbers.last().map_or(0, |&last| last as usize + 1);
        let counts =
            Counts { are_rounds: true, all: None, recorded: numbers.len(), failed: 0, end };
        let item = path.last().and_then(|of| of.item.clone());
        let round = |number| Item::in_round(item.clone(), Some(number));
        Ok((counts, numbers.into_iter().filter_map(round).collect()))
    }

    pub fn last_rounds(&self, path: &Path, most: usize) -> Result<(Counts, BTreeSet<Item>)> {
        let (counts, rounds) = self.rounds(path)?;
        Ok((counts, rounds.into_iter().rev().take(most).collect()))
    }
}
