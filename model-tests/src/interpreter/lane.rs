//! The attempts of one node or item: the rules of `repeat`, `retry`, `throttle`, `catch_panic`,
//! `timeout` and nesting.

use super::job::Site;
use super::run::{Run, may_begin_unseen};
use super::saga::Aftermath;
use super::{Exit, Stop, World, known_faults};
use crate::graph::{Graph, Millis, Repeat, Thread};
use crate::path::Path;
use crate::script::{End, Pace};
use crate::trace::{Event, Fault, Seen};

pub(super) struct Lane<'a> {
    /// With the round, if it has rounds.
    pub path: Path,
    /// The place of its item or batch.
    item: usize,
    round: usize,
    /// The value of the round before, if a port takes that.
    fed_back: Option<Seen>,
    /// Whether it has had no event yet.
    pub is_new: bool,
    /// How many attempts have failed.
    failed: usize,
    first_began: Millis,
    /// What a step fails with, if it is denied its next attempt.
    last_error: Option<Fault>,
    /// Whether an attempt has begun and not ended, in this call or an earlier one.
    is_in_attempt: bool,
    /// Whether it is a step's, and this call found it interrupted. No stop reaches it then.
    is_owed: bool,
    pub aftermath: Aftermath,
    state: State<'a>,
}

enum State<'a> {
    /// Before an attempt.
    Resting {
        until: Millis,
    },
    /// Before a round, for the time of `every` and then for a slot.
    Pausing {
        until: Millis,
    },
    /// Before an attempt, at the throttle.
    Queued,
    /// In a body, which ends or times out at `until`.
    Working {
        take: usize,
        until: Millis,
        times_out: bool,
    },
    Nesting(Box<Nesting<'a>>),
    Over(Exit),
}

struct Nesting<'a> {
    run: Run<'a>,
    /// Like a node, a nested run begins with its first event. Until then a stop leaves no trace of it.
    has_begun: bool,
    deadline: Option<Millis>,
    has_expired: bool,
    /// What the run has been told.
    stop: Stop,
}

/// Whether a failed attempt deserves another.
enum Advice {
    Retry(Option<Millis>),
    GiveUp,
}

impl<'a> Lane<'a> {
    pub fn new(site: &Site<'_>, path: Path, item: usize) -> Self {
        Self {
            path: if site.node.repeat.is_some() { path.round(0) } else { path },
            item,
            round: 0,
            fed_back: None,
            is_new: true,
            failed: 0,
            first_began: 0,
            last_error: None,
            is_in_attempt: false,
            is_owed: false,
            aftermath: Aftermath::default(),
            state: State::Resting { until: 0 },
        }
    }

    /// When its `every` ends, if it waits for that.
    pub fn next_round(&self) -> Option<Millis> {
        if let State::Pausing { until } = self.state { Some(until) } else { None }
    }

    pub fn end_pause(&mut self, now: Millis) {
        if self.next_round().is_some_and(|until| until <= now) {
            self.state = State::Resting { until: now };
        }
    }

    /// What the next attempt is given.
    fn ports(&self, site: &Site<'_>, world: &World<'_>) -> Vec<Seen> {
        let mut ports = site.ports_of(self.item).to_vec();
        if let Some((port, value)) = ports.last_mut().zip(self.fed_back.as_ref()) {
            port.clone_from(value);
        }
        if site.node.reads_attempt {
            ports.extend(site.node.each.map(|each| match each.batch {
                None => Seen::Number(self.item),
                Some(size) => {
                    let items = (0..world.script.width).skip(self.item * size).take(size);
                    Seen::Items(items.map(Seen::Number).collect())
                }
            }));
            ports.push(Seen::Number(self.failed + 1));
        }
        ports
    }

    pub fn exit(&self) -> Option<&Exit> {
        if let State::Over(exit) = &self.state { Some(exit) } else { None }
    }

    pub fn inner_run(&mut self) -> Option<&mut Run<'a>> {
        if let State::Nesting(nesting) = &mut self.state { Some(&mut nesting.run) } else { None }
    }

    /// Takes steps that run none of the user's code, and says whether there were any.
    pub fn decide(&mut self, site: &Site<'a>, world: &mut World<'a>, stop: Stop) -> bool {
        let stop = if self.is_owed { Stop::None } else { stop };
        let (denies, stop) = (stop == Stop::Abort, heard_by_attempt(site, stop));
        if matches!(self.state, State::Resting { .. }) && site.node.nested.is_some() && !denies {
            // Another attempt is due, and will run the whole workflow again.
            world.recorded.retain(|path| !path.is_within(&self.path));
        }
        match (&mut self.state, &site.node.nested) {
            (State::Resting { .. } | State::Queued, _) if denies => self.deny(site, world),
            (State::Pausing { .. }, _) if stop > Stop::None => {
                world.instant.loosen();
                self.state = State::Over(Exit::Cancelled)
            }
            (State::Resting { until }, _) if site.node.is_throttled && *until <= world.now => {
                self.begin_attempt(world);
                world.throttle.join(self.path, world.now);
                self.state = State::Queued;
            }
            (State::Resting { until }, Some(graph)) if *until <= world.now => {
                self.nest(site, world, stop, graph)
            }
            (State::Nesting(nesting), _) if !nesting.has_begun && (denies || stop > Stop::None) => {
                self.deny(site, world)
            }
            (State::Nesting(nesting), _) => {
                let has_moved = nesting.decide(site, world, stop);
                if !nesting.run.is_over() {
                    return has_moved;
                }
                self.aftermath |= nesting.run.aftermath();
                let exit = match nesting.run.exit() {
                    Exit::Cancelled if nesting.has_expired && stop < Stop::Abort => {
                        Exit::Failed(Fault::TimedOut(site.id))
                    }
                    exit => exit,
                };
                let is_shown =
                    world.instant.last_event.is_some_and(|path| path.is_within(&self.path));
                if !is_shown && exit != Exit::Cancelled {
                    world.instant.note_silent_step();
                }
                if !matches!(exit, Exit::Value(_)) || site.node.repeat.is_some() {
                    // The inner run may be waiting for a commit.
                    world.instant.note_news();
                }
                self.end_attempt(site, world, stop, exit, Advice::Retry(None));
            }
            _ => return false,
        }
        true
    }

    /// Ends a lane whose next attempt may not start.
    fn deny(&mut self, site: &Site<'_>, world: &mut World<'_>) {
        self.rely_on_recorded_start(site, world);
        world.throttle.leave(self.path);
        let error = self.last_error.filter(|_| site.node.is_never_cut_short());
        if error.is_some() {
            // It fails in its own turn, before or after any item that ends in this instant.
            world.instant.loosen();
        }
        self.state = State::Over(error.map_or(Exit::Cancelled, Exit::Failed));
    }

    /// A call that was dropped as a step was about to begin may or may not have recorded its start.
    fn rely_on_recorded_start(&self, site: &Site<'_>, world: &mut World<'_>) {
        let is_unsure = world.maybe_begun.iter().any(|path| path.is_within(&self.path));
        if is_unsure && site.node.is_never_cut_short() {
            world.instant.note_race();
        }
    }

    fn nest(&mut self, site: &Site<'a>, world: &mut World<'_>, stop: Stop, graph: &'a Graph) {
        self.begin_attempt(world);
        let input = self.ports(site, world).pop().unwrap_or(Seen::Nothing);
        let has_begun = stop == Stop::None && may_begin_unseen(site.node);
        if has_begun {
            self.is_in_attempt = true;
            world.instant.note_silent_step();
        }
        self.state = State::Nesting(Box::new(Nesting {
            run: Run::new(graph, self.path, input, site.is_guarded, world.now),
            has_begun,
            deadline: site.node.timeout.map(|limit| world.now + limit),
            has_expired: false,
            stop: Stop::None,
        }));
    }

    pub fn allowed_events(
        &self,
        site: &Site<'a>,
        world: &World<'a>,
        stop: Stop,
        allowed: &mut Vec<Event>,
    ) {
        let stop = heard_by_attempt(site, stop);
        let can_be_dropped = site.node.thread != Some(Thread::Blocking);
        allowed.push(match self.state {
            State::Resting { until } if until <= world.now => {
                Event::Began(self.path, self.ports(site, world))
            }
            State::Queued if world.throttle.admits(self.path, world.now) => {
                Event::Began(self.path, self.ports(site, world))
            }
            State::Working { .. } if stop == Stop::Abort && can_be_dropped => {
                Event::Dropped(self.path)
            }
            State::Working { until, times_out, .. } if until == world.now => {
                if times_out {
                    Event::Dropped(self.path)
                } else {
                    Event::Ended(self.path)
                }
            }
            State::Nesting(ref nesting) => return nesting.run.allowed_events(world, allowed),
            _ => return,
        });
    }

    pub fn perform(&mut self, site: &Site<'a>, world: &mut World<'a>, stop: Stop, event: &Event) {
        let stop = heard_by_attempt(site, stop);
        (self.is_new, self.is_in_attempt) = (false, true);
        if site.node.thread.is_some() && !matches!(event, Event::Began(..)) {
            world.instant.note_news();
        }
        if matches!(self.state, State::Working { .. }) && world.throttle.leave(self.path) {
            world.instant.note_silent_step();
        }
        match (&mut self.state, event) {
            (State::Nesting(nesting), _) => {
                nesting.has_begun = true;
                nesting.run.perform(world, event);
            }
            (&mut State::Working { take, .. }, Event::Ended(_)) => {
                self.end_body(site, world, stop, take)
            }
            (State::Working { .. }, _) if stop == Stop::Abort => {
                self.state = State::Over(Exit::Cancelled)
            }
            (State::Working { .. }, _) => {
                let exit = Exit::Failed(Fault::TimedOut(site.id));
                self.end_attempt(site, world, stop, exit, Advice::Retry(None));
            }
            _ => self.begin_body(site, world),
        }
    }

    fn begin_attempt(&mut self, world: &World<'_>) {
        if self.failed == 0 && !self.is_owed {
            self.first_began = world.now;
        }
    }

    fn begin_body(&mut self, site: &Site<'_>, world: &mut World<'_>) {
        match self.state {
            State::Queued => world.throttle.admit(self.path, world.now),
            _ => self.begin_attempt(world),
        }
        let takes = world.takes.entry(self.path).or_default();
        let take = std::mem::replace(takes, *takes + 1);
        let needs = match world.script.take(self.path, take).pace {
            Pace::Sleeps(time) if site.node.thread != Some(Thread::Blocking) => time,
            Pace::Ready if !world.instant.is_loose => {
                world.forced = Some(Event::Ended(self.path));
                0
            }
            _ => 0,
        };
        let limit = site.node.timeout.filter(|&limit| limit <= needs);
        let until = world.now + limit.unwrap_or(needs);
        self.state = State::Working { take, until, times_out: limit.is_some() };
    }

    fn end_body(&mut self, site: &Site<'_>, world: &mut World<'_>, stop: Stop, take: usize) {
        let path = self.path;
        let reads_error = site.node.retry.is_some_and(|retry| retry.reads_error);
        let failed = Exit::Failed(Fault::Error { path, take });
        let (exit, advice) = match world.script.take(path, take).end {
            End::Value => {
                if site.node.repeat.is_none() {
                    self.record(world);
                }
                (Exit::Value(Seen::Value(path)), Advice::GiveUp)
            }
            End::Error { .. } if !reads_error => (failed, Advice::Retry(None)),
            End::Error { transient: true, retry_after } => (failed, Advice::Retry(retry_after)),
            End::Error { transient: false, .. } => (failed, Advice::GiveUp),
            End::Panic if world.script.is_durable && !site.is_guarded => {
                world.instant.note_stop();
                world.suspended_by = Some(path);
                return;
            }
            End::Panic => (Exit::Panicked(path), Advice::GiveUp),
        };
        self.end_attempt(site, world, stop, exit, advice);
    }

    fn end_attempt(
        &mut self,
        site: &Site<'_>,
        world: &mut World<'_>,
        stop: Stop,
        exit: Exit,
        advice: Advice,
    ) {
        self.is_in_attempt = false;
        if matches!(exit, Exit::Failed(_)) && site.node.retry.is_some_and(|it| it.within.is_some())
        {
            self.rely_on_recorded_start(site, world);
        }
        if let (Exit::Value(value), Some(repeat)) = (&exit, site.node.repeat) {
            self.state = self.end_round(site, world, stop, repeat, value.clone());
            return;
        }
        self.state = match (exit, self.next_attempt(site, world, advice)) {
            (Exit::Failed(fault), Some(until))
                if stop < Stop::Abort && !self.aftermath.has_failed_undo =>
            {
                (self.failed, self.last_error) = (self.failed + 1, Some(fault));
                State::Resting { until }
            }
            (Exit::Panicked(path), _) if site.node.catch_panic => {
                State::Over(Exit::Failed(Fault::CaughtPanic(path)))
            }
            (exit, _) => State::Over(exit),
        };
    }

    fn end_round(
        &mut self,
        site: &Site<'_>,
        world: &mut World<'_>,
        stop: Stop,
        repeat: Repeat,
        value: Seen,
    ) -> State<'a> {
        if repeat.until && world.script.approves(&value, world.call) {
            return State::Over(Exit::Value(value));
        }
        if repeat.max.is_some_and(|max| self.round + 1 >= max) {
            return State::Over(match repeat.until && !repeat.or_last {
                true => Exit::Failed(Fault::Exhausted(site.id)),
                false => Exit::Value(value),
            });
        }
        // A journal keeps only the value of the last round that another was to follow.
        let before = self.path.round(self.round.saturating_sub(1));
        world.recorded.retain(|path| *path != before && !path.is_within(&self.path));
        self.record(world);
        if stop > Stop::None {
            return State::Over(Exit::Cancelled);
        }
        (self.round, self.failed) = (self.round + 1, 0);
        self.path = self.path.round(self.round);
        self.fed_back = repeat.feeds_back.then_some(value);
        match repeat.every {
            Some(every) => State::Pausing { until: world.now + every },
            None => State::Resting { until: world.now },
        }
    }

    /// Only bodies that have a part in the script are looked for in the journal.
    fn record(&self, world: &mut World<'_>) {
        if world.script.is_durable && world.script.takes.contains_key(&self.path) {
            world.recorded.insert(self.path);
        }
    }

    /// When the next attempt would begin, if this one failed.
    fn next_attempt(&self, site: &Site<'_>, world: &World<'_>, advice: Advice) -> Option<Millis> {
        let Advice::Retry(delay) = advice else { return None };
        let retry = site.node.retry.filter(|retry| self.failed < retry.times)?;
        let backoff = (retry.backoff << self.failed).min(retry.max_backoff);
        let until = world.now + delay.unwrap_or(backoff);
        retry.within.is_none_or(|within| until <= self.first_began + within).then_some(until)
    }

    pub fn timers(&self, timers: &mut Vec<Millis>) {
        match &self.state {
            State::Resting { until } | State::Pausing { until } | State::Working { until, .. } => {
                timers.push(*until)
            }
            State::Nesting(nesting) => {
                timers.extend(nesting.deadline);
                nesting.run.timers(timers);
            }
            State::Queued | State::Over(_) => {}
        }
    }

    /// The next call makes an interrupted attempt again, and resumes a nested run. Failed attempts
    /// and the moment of the next are recorded, and an interrupted attempt does not count.
    pub fn interrupt(&mut self, site: &Site<'_>, world: &mut World<'_>) {
        self.is_owed = self.is_in_attempt && site.node.is_never_cut_short();
        self.begin_attempt(world);
        match &mut self.state {
            State::Queued | State::Working { .. } => {
                self.state = State::Resting { until: world.now }
            }
            State::Nesting(nesting) => {
                nesting.deadline = site.node.timeout.map(|limit| world.now + limit);
                nesting.run.interrupt(world);
            }
            State::Resting { .. } | State::Pausing { .. } | State::Over(_) => {}
        }
    }
}

/// No stop reaches a running attempt of a step or a commit.
fn heard_by_attempt(site: &Site<'_>, stop: Stop) -> Stop {
    if site.node.is_never_cut_short() { Stop::None } else { stop }
}

impl<'a> Nesting<'a> {
    /// Passes on the node's stop, or an abort once its `timeout` has expired.
    fn decide(&mut self, site: &Site<'_>, world: &mut World<'a>, stop: Stop) -> bool {
        if !self.has_expired && self.deadline.is_some_and(|deadline| deadline <= world.now) {
            world.instant.note_stop();
            self.has_expired = true;
        }
        let stop = if self.has_expired { Stop::Abort } else { stop };
        if std::mem::replace(&mut self.stop, stop) < stop && site.node.thread.is_some() {
            known_faults::spawned_run_records_a_stop_late(world);
        }
        self.run.decide(world, stop)
    }
}
