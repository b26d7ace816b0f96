//! Tells a caller's observers of a run that executes elsewhere, as far as its records tell.

use std::collections::{BTreeMap, BTreeSet};

use super::store::{Begun, Ended, File, Setback};
use super::{Result, recap};
use crate::model::{Cause, Item, Moment, NodeEnd, NodeRef, Outcome, Path, Segment};
use crate::observe::{Event, EventKind};
use crate::options::Options;
use crate::plan::Plan;
use crate::remote::{Audience, PastEvent};
use crate::report::Report;

/// What one read has found.
pub(super) struct Progress {
    start: Moment,
    begun: Vec<Begun>,
    ended: Vec<Ended>,
}

impl Progress {
    /// Leaves out the outcomes up to the one that was last `told`.
    pub fn read(file: &File<'_>, run: i64, told: i64) -> Result<Self> {
        Ok(Self {
            start: file.counts_from(run)?,
            begun: file.begun(run)?,
            ended: file.ended_since(run, told)?,
        })
    }
}

pub(super) struct Follower<'a> {
    audience: Audience<'a>,
    plan: &'static Plan,
    /// The sequence of the last outcome that was told.
    told: i64,
    /// What has been told to have started and has not settled, with the failed attempts that were told.
    open: BTreeMap<Path, u32>,
    /// The signals and nested runs that have settled. Their rows still say when they began.
    closed: BTreeSet<(Path, Moment)>,
    /// How the nodes of each open run have ended, by its scope.
    ends: BTreeMap<Path, Vec<NodeEnd>>,
    /// From the start of the run to the latest event.
    span: Option<(Moment, Moment)>,
    has_times: bool,
}

type Timed = Vec<(Moment, Event<'static>)>;

impl<'a> Follower<'a> {
    /// Takes the observers out of `options`, if it has any.
    pub fn take(options: &mut Options<'a>, plan: &'static Plan) -> Option<Self> {
        let (open, closed, ends) = Default::default();
        let audience = Audience::take(options)?;
        Some(Self { audience, plan, told: 0, open, closed, ends, span: None, has_times: true })
    }

    pub fn told(&self) -> i64 {
        self.told
    }

    pub fn tell(&mut self, Progress { start, begun, ended }: Progress) {
        let (start, mut latest) = self.span.unwrap_or((start, start));
        // A node or a nested run began with the first of its parts, which may be of an earlier call.
        let mut starts = BTreeMap::<Path, Moment>::new();
        let fresh = begun.iter().filter(|it| !self.closed.contains(&(it.path.clone(), it.at)));
        let fresh = Vec::from_iter(fresh);
        let of_ended = ended.iter().filter(|it| it.attempts > 0 || it.began.is_some());
        let of_ended = of_ended.map(|it| (&it.path, it.began.or(it.at).unwrap_or(start)));
        for (path, at) in fresh.iter().map(|it| (&it.path, it.at)).chain(of_ended) {
            for whole in wholes(path) {
                starts.entry(whole).and_modify(|first| *first = at.min(*first)).or_insert(at);
            }
        }
        // Events of one moment stay in the order of the records, so a node starts after its sources.
        let mut events = Timed::new();
        for ended in ended {
            self.started(&mut events, &ended.path, &mut starts);
            self.retried(&mut events, &ended.path, &ended.setbacks);
            self.settled(&mut events, ended, start);
        }
        for begun in &fresh {
            self.started(&mut events, &begun.path, &mut starts);
            self.retried(&mut events, &begun.path, &begun.setbacks);
        }
        let closed = fresh.into_iter().filter(|it| !self.open.contains_key(&it.path));
        self.closed.extend(closed.map(|it| (it.path.clone(), it.at)));

        events.sort_by_key(|(at, _)| *at);
        for (at, event) in events {
            latest = latest.max(at);
            self.audience.tell(PastEvent::of(&event), at.since(start));
        }
        self.span = Some((start, latest));
    }

    /// Resumes an observer's panic, and gives the report of a run that `has_ended` its timings.
    pub fn finish<T, E>(self, report: &mut Report<T, E>, has_ended: bool) {
        let span = self.span.filter(|_| has_ended && self.has_times);
        self.audience.finish(report, span.map(|(start, end)| end.since(start)));
    }

    /// Tells the `starts` of `path` and of all that it is part of, unless they have been told.
    fn started(&mut self, events: &mut Timed, path: &Path, starts: &mut BTreeMap<Path, Moment>) {
        for (whole, at) in wholes(path).filter_map(|whole| starts.remove_entry(&whole)) {
            if !self.open.contains_key(&whole) {
                self.emit(events, &whole, at, EventKind::Started, |event| event.attempt = 1);
                self.open.insert(whole, 0);
            }
        }
    }

    /// Tells those of the `setbacks` of an open `path` that have not been told.
    fn retried(&mut self, events: &mut Timed, path: &Path, setbacks: &[Setback]) {
        for Setback { attempt, at, message, next } in setbacks {
            let Some(told) = self.open.get_mut(path).filter(|told| **told < *attempt) else {
                continue;
            };
            *told = *attempt;
            self.emit(events, path, *at, EventKind::Retried, |event| {
                (event.attempt, event.delay) = (*attempt, Some(next.since(*at)));
                event.message.clone_from(message);
            });
        }
    }

    fn settled(&mut self, events: &mut Timed, ended: Ended, start: Moment) {
        let Ended { sequence, path, index, outcome, at, attempts, message, origin, .. } = ended;
        (self.told, self.has_times) = (sequence, self.has_times && at.is_some());
        let attempts =
            self.open.remove(&path).map_or(attempts, |failed| attempts.max(failed).max(1));
        self.ends.remove(&path);
        let mut cause = (outcome == Outcome::Cancelled).then_some(Cause::Stopped);
        if let Some((scope, last)) =
            self.resolve(&path).and_then(|mut it| Some((path.split_scope()?.0, it.pop()?)))
            && last.item.is_none()
        {
            let NodeRef { plan, number } = last.node;
            let ends = self
                .ends
                .entry(scope)
                .or_insert_with(|| vec![NodeEnd::SUCCEEDED; plan.nodes.len()]);
            ends[number] = recap::end(plan, ends, number, outcome, &origin);
            cause = Cause::of(plan, |node| ends[node], number);
        }
        self.emit(events, &path, at.unwrap_or(start), EventKind::Settled, |event| {
            (event.status, event.cause, event.message) = (Some(outcome.status()), cause, message);
            (event.attempt, event.index) = (attempts, index.or(event.index));
        });
    }

    fn emit(
        &self,
        events: &mut Timed,
        path: &Path,
        at: Moment,
        kind: EventKind,
        describe: impl FnOnce(&mut Event<'static>),
    ) {
        let Some(mut segments) = self.resolve(path) else { return };
        let Some(subject) = segments.pop() else { return };
        let mut event = Event::new(subject.node.plan, subject.node.number, kind);
        if let (Some(&Item::Number(index)), _) = Item::split_round(subject.item.as_ref()) {
            event.index = subject.node.get().attributes.each_key.is_none().then_some(index);
        }
        event.subject = subject;
        describe(&mut event);
        events.push((at, segments.into_iter().rev().fold(event, Event::nested_in)));
    }

    /// The nodes on `path`, if this build has them all.
    fn resolve(&self, path: &Path) -> Option<Vec<Segment<NodeRef>>> {
        let mut inner = Some(self.plan);
        let segments = path.iter().map(|Segment { node, item }| {
            let plan = inner?;
            let node = NodeRef { plan, number: plan.node_named(node)? };
            inner = node.get().attributes.inner.map(|plan| plan());
            Some(Segment { node, item: item.clone() })
        });
        segments.collect()
    }
}

/// `path`, and every node, item and round that it is part of.
fn wholes(path: &Path) -> impl Iterator<Item = Path> {
    (0..path.len()).flat_map(|depth| {
        let (scope, Segment { node, item }) =
            (Path::from_iter(path[..depth].iter().cloned()), &path[depth]);
        let parts = [None, Item::split_round(item.as_ref()).0.cloned(), item.clone()];
        parts.map(|part| scope.join(Segment::new(node.clone(), part)))
    })
}
