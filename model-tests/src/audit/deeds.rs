//! Pairs the events of traces into what each body did.

use std::collections::BTreeMap;

use crate::graph::Millis;
use crate::path::Path;
use crate::script::{End, Script};
use crate::trace::{Event, Keys, Seen, Trace};

/// One call of a body.
#[derive(Debug)]
pub(super) struct Deed<'a> {
    pub path: Path,
    pub ports: &'a [Seen],
    pub keys: Option<&'a Keys>,
    /// The place of its call among all calls.
    pub call: usize,
    /// The places of its first and its last event among all events.
    pub began: usize,
    pub ended: usize,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Landed,
    Failed,
    Panicked,
    /// The run dropped it after so long.
    Dropped(Millis),
    /// Its call was dropped.
    Interrupted,
}

/// In the order in which they began.
pub(super) fn deeds<'a>(script: &Script, traces: &'a [Trace]) -> Vec<Deed<'a>> {
    let (mut deeds, mut takes, mut place) = (Vec::new(), BTreeMap::new(), 0);
    for (call, trace) in traces.iter().enumerate() {
        let (mut running, mut keys) = (BTreeMap::new(), trace.keys.iter());
        for (time, event) in &trace.events {
            let path = event.path();
            place += 1;
            if let Event::Began(_, ports) = event {
                let take = *takes.entry(path).and_modify(|take| *take += 1).or_insert(0);
                running.insert(path, (deeds.len(), *time, script.take(path, take).end));
                let (keys, fate) = (keys.next(), Fate::Interrupted);
                deeds.push(Deed { path, ports, keys, call, began: place, ended: place, fate });
            } else if let Some((deed, since, end)) = running.remove(&path) {
                deeds[deed].ended = place;
                deeds[deed].fate = match (event, end) {
                    (Event::Ended(_), End::Value) => Fate::Landed,
                    (Event::Ended(_), End::Error { .. }) => Fate::Failed,
                    (Event::Ended(_), End::Panic) => Fate::Panicked,
                    _ => Fate::Dropped(time - since),
                };
            }
        }
        running.values().for_each(|&(deed, ..)| deeds[deed].ended = place);
    }
    deeds
}
