//! A node that has started: the rules of `each` and its options. Any other node is a job of one lane.

use super::lane::Lane;
use super::run::Run;
use super::saga::Aftermath;
use super::{Exit, Stop, World, known_faults};
use crate::graph::{Each, Millis, Node, NodeId};
use crate::path::Path;
use crate::trace::{Event, Fault, Seen};

/// How many items run at once in an `each` without a `limit`.
const DEFAULT_LIMIT: usize = 64;

/// What the lanes of a node share.
pub(super) struct Site<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub ports: Vec<Seen>,
    /// Whether a `catch_panic` lies around its bodies.
    pub is_guarded: bool,
    pub undone: Option<Undone>,
}

/// What the undo of an `each` step runs for.
pub(super) struct Undone {
    pub limit: Option<usize>,
    /// The place of each item in the step, and what the ports get for it.
    pub items: Vec<(usize, Vec<Seen>)>,
}

impl Site<'_> {
    /// No failure of an item of an undo stops another.
    fn each(&self) -> Option<Each> {
        let of_undo = |it: &Undone| Each { limit: it.limit, finish_all: true, ..Each::default() };
        self.node.each.or(self.undone.as_ref().map(of_undo))
    }

    pub fn ports_of(&self, item: usize) -> &[Seen] {
        self.undone.as_ref().map_or(&self.ports, |undone| &undone.items[item].1)
    }
}

pub(super) struct Job<'a> {
    site: Site<'a>,
    paths: Vec<Path>,
    /// How many of the paths have had a lane.
    started: usize,
    lanes: Vec<(usize, Lane<'a>)>,
    /// How each item has ended.
    pub exits: Vec<Option<Exit>>,
    pub aftermath: Aftermath,
    /// What the lanes are told: the run's stop, or an abort after an item's failure or panic.
    stop: Stop,
    /// Whether the node will have no value.
    is_cut_short: bool,
    /// With the place of its item.
    failure: Option<(usize, Fault)>,
    /// A panic on its way to the run.
    panic: Option<Path>,
}

impl<'a> Job<'a> {
    pub fn new(site: Site<'a>, paths: Vec<Path>) -> Self {
        Self {
            site,
            exits: vec![None; paths.len()],
            aftermath: Aftermath::default(),
            paths,
            started: 0,
            lanes: Vec::new(),
            stop: Stop::None,
            is_cut_short: false,
            failure: None,
            panic: None,
        }
    }

    /// Takes steps that run none of the user's code, and says whether there were any.
    pub fn decide(&mut self, world: &mut World<'a>, stop: Stop) -> bool {
        let each = self.site.each();
        self.stop = self.stop.max(stop);
        let may_succeed = self.site.node.is_never_cut_short() && self.started == self.paths.len();
        self.is_cut_short |= each.is_some() && self.stop == Stop::Abort && !may_succeed;
        let mut has_moved = false;
        for (_, lane) in &mut self.lanes {
            has_moved |= lane.decide(&self.site, world, self.stop);
        }
        let has_failed =
            |(_, lane): &&(usize, Lane<'_>)| matches!(lane.exit(), Some(Exit::Failed(_)));
        if self.failure.is_none() && self.lanes.iter().filter(has_failed).count() > 1 {
            // No rule says which item fails first, of those that one stop denies an attempt.
            world.instant.note_race();
        }
        while let Some(place) = self.lanes.iter().position(|(_, lane)| lane.exit().is_some()) {
            let (item, lane) = self.lanes.remove(place);
            self.aftermath |= lane.aftermath;
            self.gather(world, item, lane.exit().expect("the lane has ended").clone());
            has_moved = true;
        }
        let limit = each.and_then(|each| each.limit).unwrap_or(DEFAULT_LIMIT);
        while self.has_items_to_start() && self.lanes.len() < limit {
            self.lanes.push((
                self.started,
                Lane::new(&self.site, self.paths[self.started], self.started),
            ));
            self.started += 1;
            has_moved = true;
        }
        has_moved
    }

    fn has_items_to_start(&self) -> bool {
        !self.is_cut_short && self.started < self.paths.len()
    }

    fn finishes_all(&self) -> bool {
        self.site.each().is_some_and(|each| each.finish_all)
    }

    pub fn holds_slot(&self) -> bool {
        let is_pausing = |(_, lane): &(usize, Lane<'_>)| lane.next_round().is_some();
        self.site.node.withdraw_on.is_none()
            && (self.lanes.is_empty() || !self.lanes.iter().all(is_pausing))
    }

    /// Whether an `every` has ended.
    pub fn has_round_due(&self, now: Millis) -> bool {
        self.lanes.iter().any(|(_, lane)| lane.next_round().is_some_and(|time| time <= now))
    }

    pub fn begin_due_rounds(&mut self, now: Millis) {
        self.lanes.iter_mut().for_each(|(_, lane)| lane.end_pause(now));
    }

    fn gather(&mut self, world: &mut World<'_>, item: usize, exit: Exit) {
        let each = self.site.each();
        self.exits[item] = Some(exit.clone());
        match exit {
            Exit::Value(_) => {}
            Exit::Failed(_) if each.is_some_and(|each| each.keep_going) => {}
            Exit::Failed(fault) if self.finishes_all() => {
                self.failure = self.failure.filter(|first| first.0 < item).or(Some((item, fault)));
            }
            Exit::Failed(fault) => {
                if each.is_some() {
                    world.instant.note_stop();
                }
                self.failure.get_or_insert((item, fault));
                (self.stop, self.is_cut_short) = (Stop::Abort, true);
            }
            Exit::Panicked(path) if self.site.undone.is_some() => {
                self.panic.get_or_insert(path);
            }
            Exit::Panicked(path) => {
                self.panic.get_or_insert(path);
                (self.stop, self.is_cut_short) = (Stop::Abort, true);
            }
            Exit::Cancelled => self.is_cut_short = true,
        }
    }

    /// A panic stops the run at once, while the node may yet have items to wait for.
    pub fn take_panic(&mut self) -> Option<Path> {
        self.panic.take()
    }

    pub fn exit(&self) -> Option<Exit> {
        let has_panicked = || self.exits.iter().any(|exit| matches!(exit, Some(Exit::Panicked(_))));
        let value = |exit: &Option<Exit>| match exit {
            Some(Exit::Value(value)) => value.clone(),
            Some(Exit::Failed(fault)) => Seen::Error(*fault),
            _ => unreachable!("the node was not cut short"),
        };
        (self.lanes.is_empty() && !self.has_items_to_start()).then(|| match self.failure {
            Some(_) if self.is_cut_short && self.finishes_all() => Exit::Cancelled,
            Some((_, fault)) => Exit::Failed(fault),
            None if self.is_cut_short || has_panicked() => Exit::Cancelled,
            None if self.site.node.has_items() => {
                Exit::Value(Seen::Items(self.exits.iter().map(value).collect()))
            }
            None => Exit::Value(value(&self.exits[0])),
        })
    }

    /// Items begin in their order.
    pub fn allowed_events(&self, world: &World<'a>, allowed: &mut Vec<Event>) {
        let next = self.lanes.iter().position(|(_, lane)| lane.is_new);
        for (place, (_, lane)) in self.lanes.iter().enumerate() {
            if !lane.is_new || world.instant.is_loose || Some(place) == next {
                lane.allowed_events(&self.site, world, self.stop, allowed);
            }
        }
    }

    pub fn perform(&mut self, world: &mut World<'a>, event: &Event) {
        let found = self.lanes.iter_mut().find(|(_, lane)| event.path().is_within(&lane.path));
        let (_, lane) = found.expect("an allowed event has a lane");
        lane.perform(&self.site, world, self.stop, event);
    }

    pub fn timers(&self, timers: &mut Vec<Millis>) {
        self.lanes.iter().for_each(|(_, lane)| lane.timers(timers));
    }

    pub fn inner_runs(&mut self) -> impl Iterator<Item = &mut Run<'a>> {
        self.lanes.iter_mut().filter_map(|(_, lane)| lane.inner_run())
    }

    pub fn interrupt(&mut self, world: &mut World<'_>) {
        if self.site.node.repeat.is_some() && self.is_cut_short && self.stop == Stop::Drain {
            known_faults::denied_round_keeps_later_items_from_resuming(world);
        }
        self.lanes.iter_mut().for_each(|(_, lane)| lane.interrupt(&self.site, world));
    }
}
