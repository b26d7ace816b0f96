//! A page of the items or the rounds of one node.

use std::cmp::Reverse;

use super::walk::{Inside, Walk, within};
use super::{Counts, Part, Room, Summary};
use crate::journal::store::{FIRST_PARTS, SLOWEST_PARTS};
use crate::journal::{Journal, Result};
use crate::model::{DurableErrorKind, Item, Path, StoredNode, durable_error};

const PAGE: usize = 100;

/// Which items to list. Rounds are always listed in full.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    All,
    Failed,
    /// Those that succeeded, but not at once.
    Retried,
    Slowest,
}

pub struct Listing {
    pub run: Summary,
    pub path: String,
    pub has_times: bool,
    pub counts: Counts,
    /// Whether the items are named by keys, and not by their indexes.
    pub has_keys: bool,
    pub parts: Vec<Part>,
    /// The `from` of the next page.
    pub next: Option<String>,
}

/// The parts of the node or item at `path`. `from` is empty for the first page. Among all items or
/// rounds, it is the index, the number or the start of the key of the first, as a path spells it.
pub fn listing(
    journal: &Journal,
    id: &str,
    path: &str,
    (choice, from): (Choice, &str),
    room: Room,
) -> Result<Listing> {
    let not_found = |why: String| durable_error(DurableErrorKind::NotFound, why);
    journal.store().read(|file| {
        let run = file.summary(file.number_of(id)?)?;
        let (graph, parsed) = (file.graph(run.number)?, Path::parse(path));
        let mut walk = Walk::new(file, &graph, &run, room)?;
        let node = graph.node(&parsed).map(|node| (node, walk.inside(&parsed, node)));
        let Some((node, inside @ (Inside::Items | Inside::Rounds))) = node else {
            return Err(not_found(format!("run {id:?} has no items or rounds at `{path}`")));
        };
        let has_keys = inside == Inside::Items && walk.has_keys(&parsed, node);
        let number = match from.parse::<u32>() {
            Ok(number) => number,
            Err(_) if from.is_empty() || has_keys || choice != Choice::All => 0,
            Err(_) => return Err(not_found(format!("`{path}` has numbers, and {from:?} is none"))),
        };
        let (counts, mut chosen) = match inside {
            Inside::Rounds => rounds(&walk, &parsed, number)?,
            _ => {
                let counts = walk.count_items(&parsed, node)?;
                (counts, items(&walk, (&parsed, node), counts, (choice, from, number))?)
            }
        };
        let is_ranked = inside == Inside::Items && choice == Choice::Slowest;
        let next = chosen.get(PAGE).filter(|_| !is_ranked).map(|(from, _)| from.clone());
        chosen.truncate(if is_ranked { usize::MAX } else { PAGE });

        let scope = parsed.split_scope().map(|(scope, _)| scope).unwrap_or_default();
        let is_live = walk.is_live(&scope)? && file.outcome_row(&walk.key(&parsed))?.is_none();
        let parts =
            chosen.into_iter().map(|(_, it)| walk.part(&within(&parsed, it), node, is_live));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        if is_ranked {
            parts.retain(|part| part.took().is_some());
            parts.sort_by_key(|part| Reverse(part.took()));
            parts.truncate(SLOWEST_PARTS);
        }
        let (path, has_times) = (parsed.to_string(), file.keeps_times());
        Ok(Listing { run, path, has_times, counts, has_keys, parts, next })
    })
}

/// Parts, each with the `from` of a page that begins with it.
type Chosen = Vec<(String, Item)>;

fn rounds(walk: &Walk<'_>, path: &Path, from: u32) -> Result<(Counts, Chosen)> {
    let (counts, rounds) = walk.rounds(path)?;
    let wanted = rounds.into_iter().filter_map(|round| {
        let number = Item::split_round(Some(&round)).1.filter(|&number| number >= from)?;
        Some((number.to_string(), round))
    });
    Ok((counts, wanted.take(PAGE + 1).collect()))
}

fn items(
    walk: &Walk<'_>,
    (path, node): (&Path, &StoredNode),
    counts: Counts,
    (choice, from, number): (Choice, &str, u32),
) -> Result<Chosen> {
    let (file, key) = (walk.file, walk.key(path));
    let has_keys = walk.has_keys(path, node);
    // With its bracket, a key is the start of no other, and is never empty.
    let end = if has_keys { "]" } else { "" };
    let named = |items: Vec<Item>| items.into_iter().map(|it| (format!("{it}{end}"), it)).collect();
    Ok(match choice {
        Choice::All if has_keys => named(walk.keyed_items(path, from, PAGE + 1)?),
        Choice::All => {
            named((number as usize..counts.end).take(PAGE + 1).map(Item::Number).collect())
        }
        Choice::Slowest => {
            // The archive ranks only the later ones.
            let mut items = file.first_items(&key, has_keys, FIRST_PARTS)?;
            items.extend(file.slowest_items(&key)?);
            items.sort();
            items.dedup();
            named(items)
        }
        Choice::Failed | Choice::Retried => {
            let after = from.parse::<i64>().unwrap_or(0).saturating_sub(1);
            let items = file.troubled_items(&key, choice == Choice::Failed, (after, PAGE + 1))?;
            items.into_iter().map(|(sequence, item)| (sequence.to_string(), item)).collect()
        }
    })
}
