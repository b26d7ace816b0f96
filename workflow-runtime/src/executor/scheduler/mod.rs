//! Starts and polls nodes as the ledger allows.

mod restore;
mod standing;
mod suspend;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::task::{Poll, Waker};

use super::controls::{Controls, Settings};
use super::ending::{Details, Ending};
use super::logbook::Logbook;
use super::slots::{Slot, Slots};
use super::turn::{Decision, FailureNotes, Turn};
use super::wakers::{Wakers, has_budget};
use crate::model::{Aftermath, Cause, NodeEnd, NodeRef, Status, Stop, StopLevel, TurnEnd};
use crate::observe::Event;
use crate::plan::Plan;
use crate::rules::{Bits, Entry, Ledger};

/// The nodes of one run, by number.
pub trait Nodes {
    /// Polls `turn.node()`, first building its work from its ports if this is its first turn.
    fn take_turn(&mut self, turn: &mut Turn<'_>) -> TurnEnd;
}

/// How many sets of nodes a scheduler keeps, with those of its ledger and its slots.
const SETS: usize = 7;

/// How many words those sets take for so many nodes.
pub const fn words_for(nodes: usize) -> usize {
    SETS * nodes.div_ceil(64)
}

/// Drives one run. It owns every counter, so there is no lock and no lost decrement.
pub struct Scheduler<'a, 'o> {
    ledger: Ledger<'a>,
    slots: Slots<'a>,
    /// Nodes that are to run, and wait for a slot.
    queued: Bits<'a>,
    running: Bits<'a>,
    /// Running nodes that are owed a poll.
    due: Bits<'a>,
    /// Running nodes that were parked in their last turn, while the run is being suspended.
    parked: Bits<'a>,
    /// Where the next sweep begins: after the node that last used up the task's budget.
    sweep_from: usize,
    /// The level that running nodes have seen.
    announced: StopLevel,
    wakers: Wakers,
    controls: Option<Box<Controls<'o>>>,
    panic: Option<Box<dyn Any + Send>>,
    is_unreported: bool,
    replayable: bool,
    is_nested: bool,
}

impl<'a, 'o> Scheduler<'a, 'o> {
    /// Takes an [`Entry::NEW`] for each node, and [`words_for`] zeros.
    #[inline]
    pub(crate) fn new(
        plan: &'static Plan,
        settings: Settings<'o>,
        entries: &'a mut [Entry],
        mut words: &'a mut [u64],
    ) -> Self {
        let length = words.len() / SETS;
        let mut set = || Bits(words.split_off_mut(..length).unwrap_or_default());
        let Settings { mut controls, is_unreported } = settings;
        if let Some(controls) = &mut controls {
            controls.observers.begin();
        }
        Self {
            ledger: Ledger::new(plan, entries, [set(), set()]),
            slots: Slots::new(plan, controls.as_ref().and_then(|it| it.max_concurrency), set()),
            queued: set(),
            running: set(),
            due: set(),
            parked: set(),
            sweep_from: 0,
            announced: StopLevel::Go,
            wakers: Wakers::default(),
            is_nested: controls.as_ref().is_some_and(|controls| controls.parent.is_some()),
            controls,
            panic: None,
            is_unreported,
            replayable: false,
        }
    }

    /// For a back end that replays polls: the run never wakes itself or changes its order, and the
    /// back end passes on all stops, also those of an outer run.
    pub fn replayable(
        plan: &'static Plan,
        max_concurrency: Option<usize>,
        is_nested: bool,
        entries: &'a mut [Entry],
        words: &'a mut [u64],
    ) -> Self {
        let mut settings = Settings::default();
        settings.controls.insert(Box::default()).max_concurrency = max_concurrency;
        Self { replayable: true, is_nested, ..Self::new(plan, settings, entries, words) }
    }

    /// Adds an observer, before the first poll.
    pub fn observe(&mut self, observer: impl FnMut(&Event<'_>) + Send + 'o) {
        let observers = &mut self.controls.get_or_insert_default().observers;
        observers.add(observer);
        observers.begin();
    }

    /// Stops the run from outside; the stop takes effect in the next poll.
    pub fn stop(&mut self, stop: Stop, level: StopLevel) {
        self.ledger.stop(stop, level);
    }

    /// How each node stands between two polls.
    pub fn ends_so_far(&self) -> Vec<NodeEnd> {
        self.ledger.ends_so_far()
    }

    /// What the run leaves behind, once it is over.
    pub fn aftermath(&self) -> Aftermath {
        self.ledger.aftermath()
    }

    /// Takes over a node that had a turn before this scheduler was made.
    #[inline]
    pub(super) fn adopt(&mut self, node: usize, end: TurnEnd) {
        self.ledger.take_ready(node);
        if end == TurnEnd::Pending {
            self.slots.take(node);
            self.running.insert(node);
        } else {
            self.ledger.settle(node, end);
        }
    }

    /// Takes over a node that was left out before this scheduler was made: it `has_lost` a race, or
    /// else its edges skip it.
    pub(super) fn adopt_left_out(&mut self, node: usize, has_lost: bool) {
        // The straight path passes a skipped node even while one of its sources is pending.
        if !self.ledger.take_ready(node) && !has_lost {
            return;
        }
        if has_lost {
            self.ledger.withdraw(node);
        }
        let runs = self.ledger.decide(node, false);
        debug_assert!(!runs, "the straight path has skipped a node that the ledger would run");
    }

    /// Marks an adopted node that may have been woken.
    pub(super) fn owe_poll(&mut self, node: usize) {
        self.due.insert(node);
    }

    /// Polls the nodes that may have been woken, then starts those that are ready.
    pub fn poll(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        if logbook(&mut self.controls).is_some_and(Logbook::begin_restoring) {
            self.restore(nodes, waker);
        }
        // Stops come first, so that a busy node cannot starve a timeout or a cancellation.
        self.poll_stops(waker);
        match self.wakers.woken(waker) {
            None => self.due.extend(&self.running),
            Some(woken) => {
                let running = woken.iter().filter(|&&node| self.running.contains(node));
                running.for_each(|&node| self.due.insert(node));
            }
        }
        self.carry_on(nodes, waker)
    }

    /// The rest of a poll, once it is known which nodes are due.
    pub(crate) fn carry_on(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        self.sweep(nodes, waker);
        self.advance(nodes, waker)
    }

    /// Takes the stops that are due from outside, and has any stop recorded.
    #[inline]
    fn poll_stops(&mut self, waker: &Waker) {
        // This runs after every node, and most runs with options can neither stop nor record.
        if self.controls.as_ref().is_some_and(|it| it.may_stop() || it.scope.is_some()) {
            self.poll_outside(waker);
        }
    }

    #[inline(never)]
    fn poll_outside(&mut self, waker: &Waker) {
        let Some(controls) = &mut self.controls else { return };
        // No stop counts once the run is closing, but a suspension does.
        if controls.may_stop() && (!self.ledger.is_closing() || controls.logbook().is_some()) {
            let inherited = controls.parent.as_ref().map(|parent| parent.level(waker));
            if inherited == Some(StopLevel::Go) {
                self.ledger.go_on();
            }
            let mut next = inherited
                .filter(|&level| level > StopLevel::Go)
                .map(|level| (Stop::Cancelled, level));
            while let Some((stop, level)) =
                next.take().or_else(|| self.controls.as_mut()?.next_stop(waker))
            {
                if level.stops() { self.ledger.stop(stop, level) } else { self.suspend() }
            }
        }
        self.sync_logbook();
    }

    /// Records a stop as soon as it is made, and winds down a call that may start nothing more.
    #[inline]
    fn sync_logbook(&mut self) {
        let Some(logbook) = logbook(&mut self.controls) else { return };
        if logbook.refuses_starts() {
            self.ledger.refuse_starts();
            if logbook.is_interrupted() {
                self.ledger.stop(Stop::Cancelled, StopLevel::Abort);
            }
        } else if let Some(stop) = self.ledger.first_stop() {
            let nodes = 0..self.ledger.plan().nodes.len();
            let running = nodes.filter(|&node| self.slots.of(node) == Slot::Held);
            logbook.record_stop(stop, self.ledger.level(), running, self.ledger.left_by_stop());
        }
    }

    #[inline]
    fn sweep(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        let (mut from, mut idle) = (std::mem::take(&mut self.sweep_from), 0);
        while let Some(node) = self.due.first_from(from).or_else(|| self.due.first()) {
            self.due.remove(node);
            from = node + 1;
            if self.give_turn(node, nodes, waker) == TurnEnd::Pending {
                idle += 1;
                if !self.replayable && !has_budget() {
                    self.sweep_from = from;
                    if self.due.first().is_some() {
                        waker.wake_by_ref();
                    }
                    break;
                }
            }
        }
        self.wakers.swept(idle, waker);
    }

    /// Does all that needs no wake: passes on stops, starts nodes, and ends the run.
    #[inline]
    fn advance(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        loop {
            if self.announced != self.ledger.level() {
                self.announce(nodes, waker);
            } else if let Some(node) = self.ledger.take_withdrawn() {
                self.withdraw(node, nodes, waker);
            } else if self.announced == StopLevel::Suspend && !self.ledger.is_over() {
                return self.poll_suspended();
            } else if let Some(node) = self.next_to_restart() {
                self.restart(node, nodes, waker);
            } else if let Some(node) = self.next_to_start() {
                self.start(node, nodes, waker);
            } else if self.ledger.may_close() {
                self.close();
                self.announced = StopLevel::Go;
                self.sync_logbook();
            } else if self.ledger.is_over() {
                return Poll::Ready(self.ending());
            } else {
                return Poll::Pending;
            }
        }
    }

    /// Gives every running node a turn, in which it sees the new level.
    #[cold]
    fn announce(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        if std::mem::replace(&mut self.announced, self.ledger.level()) == StopLevel::Suspend {
            self.unpark();
        }
        let mut from = 0;
        while let Some(node) = self.running.first_from(from) {
            self.give_turn(node, nodes, waker);
            from = node + 1;
        }
    }

    /// Tells a node that it is withdrawn, or settles a node that has not begun.
    #[cold]
    fn withdraw(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        let has_task = self.running.contains(node)
            || self.queued.contains(node) && self.ledger.plan().nodes[node].claims_its_slot();
        self.queued.remove(node);
        if has_task {
            self.running.insert(node);
            self.give_turn(node, nodes, waker);
        } else if !logbook(&mut self.controls).is_some_and(|logbook| logbook.owes_turn(node)) {
            self.ledger.take_ready(node);
            self.ledger.decide(node, false);
            self.tell_settled(node, 0, None);
        }
    }

    /// The first declared node that is ready, or that is queued and has no more to wait for: it has
    /// a slot to take, or a stop that cancels it.
    #[inline]
    fn next_to_start(&self) -> Option<usize> {
        let ready = self.ledger.first_ready();
        let is_queue_blocked = !self.slots.has_free() && self.ledger.level() == StopLevel::Go;
        if !self.slots.are_limited() || is_queue_blocked {
            return ready;
        }
        ready.into_iter().chain(self.queued.first()).min()
    }

    #[inline]
    fn start(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        let claims_its_slot = self.ledger.plan().nodes[node].claims_its_slot();
        let was_queued = !self.ledger.take_ready(node);
        if was_queued {
            self.queued.remove(node);
        }
        // Such a node was queued by its own task, which has to be ended by a turn.
        let has_task = was_queued && claims_its_slot;
        // A recorded node gets here only if it waited for a node that was mending.
        let is_recorded =
            logbook(&mut self.controls).is_some_and(|it| it.past.sequence(node, &None).is_some());
        if !has_task && !self.ledger.decide(node, is_recorded) {
            self.tell_settled(node, 0, None);
        } else if !self.slots.has_free() && !claims_its_slot && self.slots.of(node) == Slot::Full {
            self.queued.insert(node);
        } else {
            self.running.insert(node);
            self.give_turn(node, nodes, waker);
        }
    }

    #[inline]
    fn give_turn(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) -> TurnEnd {
        let (plan, mut slot) = (self.ledger.plan(), self.slots.of(node));
        let had_slot = slot == Slot::Held;
        if !had_slot && !plan.nodes[node].claims_its_slot() {
            slot = Slot::Held;
            if let Some(controls) = &mut self.controls {
                controls.observers.emit_plain(NodeRef { plan, number: node }, 1, None);
            }
        }
        let mut turn = Turn {
            level: self.ledger.level_for(node),
            replayable: self.replayable,
            is_first: !had_slot,
            slot,
            entries: self.ledger.entries(),
            ..Turn::new(plan, node, self.wakers.get(node, waker))
        };
        lend(&mut self.controls, &mut turn);
        let polled = catch_unwind(AssertUnwindSafe(|| {
            #[cfg(feature = "tracing")]
            let _span = turn.enter_span();
            nodes.take_turn(&mut turn)
        }));
        let mut notes = turn.take_notes();
        let Turn { slot, attempt, level, is_parked, decision, .. } = turn;
        self.apply(node, decision);
        if let Some(notes) = &notes {
            self.hear(node, notes);
        }
        if level == StopLevel::Suspend {
            if is_parked { self.parked.insert(node) } else { self.parked.remove(node) }
        }

        let has_slot = slot == Slot::Held;
        let end = polled.unwrap_or_else(|payload| self.recover(node, nodes, waker, payload));
        match (had_slot, has_slot && end == TurnEnd::Pending) {
            (false, true) => self.slots.take(node),
            (true, false) => self.slots.release(node),
            _ => {}
        }
        if end != TurnEnd::Pending {
            self.running.remove(node);
            self.due.remove(node);
            self.settle(node, end, notes.as_deref());
            // A cancellation may have come while the node ran, or from the node itself.
            self.poll_stops(waker);
            let attempts = if has_slot { attempt } else { 0 };
            match notes.take() {
                None if end == TurnEnd::Succeeded => self.tell_succeeded(node, attempts),
                notes => self.tell_settled(node, attempts, notes.and_then(|notes| notes.message)),
            }
        } else if slot == Slot::Wanted {
            self.running.remove(node);
            self.queued.insert(node);
        }
        end
    }

    /// Tells the ledger what `node` has decided, before that node settles.
    #[inline]
    pub(super) fn apply(&mut self, node: usize, decision: Option<Decision>) {
        match decision {
            None => {}
            Some(Decision::Arm(arm)) => self.ledger.choose(node, arm),
            Some(Decision::Win) => self.ledger.win(node),
        }
    }

    /// Takes in what a turn of `node` has noted, before that node settles.
    #[cold]
    fn hear(&mut self, node: usize, notes: &FailureNotes) {
        let of_parts = notes.pipeline.iter().flat_map(|end| &end.tallies).copied();
        for tally in notes.tally.map(|tally| (node, tally)).into_iter().chain(of_parts) {
            if !self.is_unreported {
                self.controls.get_or_insert_default().tallies.push(tally);
            }
        }
        if notes.aftermath != Aftermath::NONE {
            self.ledger.note_aftermath(node, notes.aftermath);
        }
    }

    #[inline]
    fn settle(&mut self, node: usize, end: TurnEnd, notes: Option<&FailureNotes>) {
        match notes.and_then(|notes| notes.pipeline.as_ref()) {
            Some(parts) => self.ledger.settle_pipeline(node, end, parts),
            None => self.ledger.settle(node, end),
        }
        // A rerun may forget the commit before the run closes.
        if self.ledger.plan().is_saga && self.ledger.has_committed(node) {
            self.keep_standing_steps();
        }
    }

    /// Stops the run for a panic, and lets the node wind down what it still has running.
    #[cold]
    fn recover(
        &mut self,
        node: usize,
        nodes: &mut dyn Nodes,
        waker: &Waker,
        payload: Box<dyn Any + Send>,
    ) -> TurnEnd {
        if let Some(logbook) = logbook(&mut self.controls) {
            logbook.record_panic(&*payload);
        }
        self.panic.get_or_insert(payload);
        self.ledger.stop(Stop::Cancelled, StopLevel::Abort);
        self.sync_logbook();
        let mut turn = Turn::new(self.ledger.plan(), node, self.wakers.get(node, waker));
        (turn.level, turn.has_panicked) = (StopLevel::Abort, true);
        lend(&mut self.controls, &mut turn);
        // Each further panic is another item's or a destructor's, so there is an end to them.
        let end = loop {
            if let Ok(end) = catch_unwind(AssertUnwindSafe(|| nodes.take_turn(&mut turn))) {
                break end;
            }
        };
        let notes = turn.take_notes();
        drop(turn);
        notes.into_iter().for_each(|notes| self.hear(node, &notes));
        end
    }

    /// [`Self::tell_settled`] for a success, which has recorded itself.
    #[inline]
    fn tell_succeeded(&mut self, number: usize, attempts: u32) {
        if let Some(controls) = &mut self.controls {
            let node = NodeRef { plan: self.ledger.plan(), number };
            controls.observers.emit_plain(node, attempts, Some(Status::Succeeded));
        }
    }

    /// Tells the logbook and the observers that `node` has settled, with any other parts of its pipeline.
    fn tell_settled(&mut self, node: usize, attempts: u32, mut message: Option<String>) {
        let (Some(controls), plan) = (&mut self.controls, self.ledger.plan()) else { return };
        for node in plan.unit_of(node) {
            let end = self.ledger.end_of(node);
            if let Some(logbook) = controls.logbook() {
                logbook.record_status(node, end);
            }
            if let Some(watch) = controls.observers.as_watch() {
                let cause = Cause::of(plan, |node| self.ledger.end_of(node), node);
                let message = message.take_if(|_| end.status == Status::Failed);
                watch.emit(Event::settled(plan, node, (end.status, cause), attempts, message));
            }
        }
    }

    #[inline]
    fn ending(&mut self) -> Ending {
        let ending =
            if self.ledger.is_eventful() { self.eventful_ending() } else { Ending::default() };
        let Some(controls) = &mut self.controls else { return ending };
        let timeline = controls.observers.end(false);
        if timeline.is_none() && controls.tallies.is_empty() {
            return ending;
        }
        let tallies = std::mem::take(&mut controls.tallies);
        let details = Details { timeline, tallies, ..Details::new(self.ledger.ends()) };
        Ending { details: Some(Box::new(details)), ..ending }
    }

    #[cold]
    fn eventful_ending(&mut self) -> Ending {
        if let Some(parent) = self.controls.as_ref().and_then(|it| it.parent.as_ref()) {
            parent.set_aftermath(self.ledger.aftermath());
            self.forget_spent_steps();
        }
        if let Some(payload) = self.panic.take() {
            resume_unwind(payload);
        }
        let details = (!self.is_unreported).then(|| Box::new(Details::new(self.ledger.ends())));
        let stop = self.ledger.verdict(self.is_nested);
        if let (Some(controls), Some(stop)) = (&mut self.controls, &stop) {
            controls.pass_out_own_errors(stop);
        }
        Ending { stop, details }
    }
}

#[inline]
fn logbook<'a>(controls: &'a mut Option<Box<Controls<'_>>>) -> Option<&'a mut Logbook> {
    controls.as_mut()?.logbook()
}

/// Gives a turn the run's observers, its scope and its parent.
#[inline]
fn lend<'a>(controls: &'a mut Option<Box<Controls<'_>>>, turn: &mut Turn<'a>) {
    if let Some(controls) = controls {
        turn.watch = controls.observers.as_watch();
        turn.scope = controls.scope.as_deref_mut();
        turn.parent = controls.parent.as_ref();
    }
}
