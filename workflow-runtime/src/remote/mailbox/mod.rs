//! The signals of one run, which decide between a sender and that run.
//!
//! A value for a nested run waits here until that run starts, lives there while it runs, and comes
//! back when it ends. Only `judge` calls the user's code, so all the rest may be replayed.

mod judge;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::SystemTime;

use super::delivery::Delivery;
use super::handover::SentValue;
use super::text::Text;
use crate::model::{NodeEnd, Path, Segment, Status};
use crate::plan::Plan;

pub struct Mailbox {
    plan: &'static Plan,
    has_begun: bool,
    /// By the path within this run.
    values: BTreeMap<Path, Sent>,
    /// How many values have come.
    count: usize,
    /// By node, for the signals that have had a turn.
    phases: BTreeMap<usize, Phase>,
    /// The nodes that have won a race against signals.
    winners: BTreeSet<usize>,
    /// By node, as of the last [`Self::settle`].
    statuses: Vec<Status>,
    /// The attempts of nested runs that are under way.
    attempts: BTreeMap<Segment, NestedAttempt>,
    /// Those whose attempt has ended since the last [`Self::settle`].
    attempted: Vec<Segment>,
    /// The nodes, items and rounds that will nest no more runs.
    ended: BTreeSet<Segment>,
}

struct Sent {
    order: usize,
    value: Text,
    was_awaited: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// A worker is testing its `when`.
    Testing,
    Awaited {
        until: Option<SystemTime>,
    },
    /// The run is bound to take its value.
    Taken,
    Closed,
}

struct NestedAttempt {
    id: String,
    /// What it was given, in case it never gives anything back.
    lent: Vec<SentValue>,
}

impl Mailbox {
    pub fn new(plan: &'static Plan) -> Self {
        Self {
            plan,
            has_begun: false,
            values: BTreeMap::new(),
            count: 0,
            phases: BTreeMap::new(),
            winners: BTreeSet::new(),
            statuses: Vec::new(),
            attempts: BTreeMap::new(),
            attempted: Vec::new(),
            ended: BTreeSet::new(),
        }
    }

    /// Takes the `plan` of the instance that runs, and the values that were sent before it started.
    pub fn begin(&mut self, plan: &'static Plan, early: Vec<SentValue>) {
        (self.plan, self.has_begun) = (plan, true);
        self.add_all(None, early);
    }

    /// Keeps a value that [`Self::judge`] has found `Open`.
    pub fn accept(&mut self, delivery: Delivery) {
        self.add(delivery.split_path().1, delivery.value, false);
        self.take_values();
    }

    /// Comes after each poll of the run. Says whether a signal has been given its value, and so is
    /// owed a turn.
    pub fn settle(&mut self, ends: &[NodeEnd]) -> bool {
        self.statuses = ends.iter().map(|end| end.status).collect();
        for segment in mem::take(&mut self.attempted) {
            if !self.ended.contains(&segment) {
                // Another attempt follows, which waits anew.
                self.values.retain(|path, sent| path[0] != segment || !sent.was_awaited);
            }
        }
        self.take_values()
    }

    /// All values, for the run around this one.
    pub fn hand_over(&self) -> Vec<SentValue> {
        in_order(self.values.iter().map(|(path, sent)| (&path[..], sent)))
    }

    fn add(&mut self, path: Path, value: Text, was_awaited: bool) {
        self.count += 1;
        self.values.entry(path).or_insert(Sent { order: self.count, value, was_awaited });
    }

    fn add_all(&mut self, outer: Option<&Segment>, values: Vec<SentValue>) {
        for SentValue { path, value, was_awaited } in values {
            let path = Path::parse(&path);
            self.add(outer.into_iter().chain(&*path).cloned().collect(), value, was_awaited);
        }
    }

    /// The values for the run that is nested in `segment`, with their paths within that run.
    fn inside(&self, segment: &Segment) -> impl Iterator<Item = (&[Segment], &Sent)> {
        let later = self.values.range(Path::from_iter([segment.clone()])..);
        later.map_while(move |(path, sent)| (path[0] == *segment).then(|| (&path[1..], sent)))
    }
}

/// The signals of this run, by the numbers of their nodes.
impl Mailbox {
    /// Notes a turn of the signal. One without a `when` is awaited from its first.
    pub fn start(&mut self, node: usize) {
        let has_when = self.plan.nodes[node].attributes.has_when;
        let first = if has_when { Phase::Testing } else { Phase::Awaited { until: None } };
        self.phases.entry(node).or_insert(first);
    }

    /// Begins the wait, or gives it an end. An early value is taken only in [`Self::settle`], after
    /// all the waits that begin together, so that the value that was sent first wins a race.
    pub fn wait(&mut self, node: usize, until: Option<SystemTime>) {
        if let phase @ (Phase::Testing | Phase::Awaited { .. }) =
            self.phases.entry(node).or_insert(Phase::Testing)
        {
            *phase = Phase::Awaited { until };
        }
    }

    pub fn is_taken(&self, node: usize) -> bool {
        self.phases.get(&node) == Some(&Phase::Taken)
    }

    /// Ends the wait, and gives the value if the run is bound to take one.
    pub fn close(&mut self, node: usize) -> Option<Text> {
        self.take_value(node);
        if self.is_taken(node) {
            return self.sent(node).map(|sent| sent.value.clone());
        }
        self.phases.insert(node, Phase::Closed);
        None
    }

    /// Whether the success of `node`, which is no signal, wins its race against signals.
    pub fn try_to_win(&mut self, node: usize) -> bool {
        let wins = !self.rivals(node).any(|rival| self.is_taken(rival));
        self.winners.extend(wins.then_some(node));
        wins
    }

    fn take_values(&mut self) -> bool {
        let nodes = Vec::from_iter(self.phases.keys().copied());
        nodes.into_iter().filter(|&node| self.take_value(node)).count() > 0
    }

    /// Says whether the signal has just been given its value.
    fn take_value(&mut self, node: usize) -> bool {
        let Some(Phase::Awaited { .. }) = self.phases.get(&node) else { return false };
        let Some(sent) = self.values.get_mut(&self.path_of(node)) else { return false };
        sent.was_awaited = true;
        let order = sent.order;
        let is_ahead = |rival: usize| match self.phases.get(&rival) {
            Some(Phase::Testing | Phase::Awaited { .. }) => {
                self.sent(rival).is_some_and(|sent| sent.order < order)
            }
            phase => phase == Some(&Phase::Taken) || self.winners.contains(&rival),
        };
        let wins = !self.rivals(node).any(is_ahead);
        if wins {
            self.phases.insert(node, Phase::Taken);
        }
        wins
    }

    fn rivals(&self, node: usize) -> impl Iterator<Item = usize> {
        let racers = self.plan.nodes[node].attributes.racers.iter();
        racers.map(|&racer| usize::from(racer)).filter(move |&racer| racer != node)
    }

    fn sent(&self, node: usize) -> Option<&Sent> {
        self.values.get(&self.path_of(node))
    }

    fn path_of(&self, node: usize) -> Path {
        Path::from_iter([Segment::new(self.plan.nodes[node].name, None)])
    }
}

/// The runs that are nested in this one.
impl Mailbox {
    /// Leaves the signals in `segment` to the run `id`, and gives the values for that run.
    pub fn enter(&mut self, segment: Segment, id: &str) -> Vec<SentValue> {
        let lent = in_order(self.inside(&segment));
        if !lent.is_empty() {
            self.values.retain(|path, _| path[0] != segment);
        }
        self.attempts.insert(segment, NestedAttempt { id: id.to_owned(), lent: lent.clone() });
        lent
    }

    /// Takes the values with which the run in `segment` has ended.
    pub fn take_back(&mut self, segment: &Segment, values: Vec<SentValue>) {
        self.attempts.get_mut(segment).into_iter().for_each(|attempt| attempt.lent.clear());
        self.add_all(Some(segment), values);
    }

    /// Ends the attempt that [`Self::enter`] began.
    pub fn leave(&mut self, segment: Segment) {
        if let Some(attempt) = self.attempts.remove(&segment) {
            self.add_all(Some(&segment), attempt.lent);
            self.attempted.push(segment);
        }
    }

    /// Notes that a node, an item or a round makes no more attempts.
    pub fn end(&mut self, segment: Segment) {
        self.ended.insert(segment);
    }
}

fn in_order<'a>(values: impl Iterator<Item = (&'a [Segment], &'a Sent)>) -> Vec<SentValue> {
    let mut values = Vec::from_iter(values);
    values.sort_by_key(|(_, sent)| sent.order);
    let message = |(path, sent): (&[Segment], &Sent)| SentValue {
        path: Path::from_iter(path.iter().cloned()).to_string(),
        value: sent.value.clone(),
        was_awaited: sent.was_awaited,
    };
    values.into_iter().map(message).collect()
}
