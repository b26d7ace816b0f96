//! Starts and polls nodes as the ledger allows.

#[cfg(feature = "journal")]
mod journaled;
#[cfg(not(feature = "journal"))]
mod unjournaled;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::task::{Poll, Waker};

use super::bits::Bits;
use super::ledger::{Entry, Ledger, Stop};
use super::turn::{Nodes, Signal, Slot, Step, Turn};
use super::wakers::{Wakers, has_budget};
use crate::observe::{Event, Timeline, Watch};
use crate::options::{Controls, Options};
use crate::plan::Plan;
use crate::report::Status;

/// How a run ended, apart from its values and errors.
#[derive(Debug, Default)]
pub struct Ending {
    pub stop: Option<Stop>,
    pub details: Option<Box<Details>>,
}

/// What a report tells beyond the result.
#[derive(Debug)]
pub struct Details {
    pub entries: Vec<Entry>,
    pub(crate) timeline: Option<Timeline>,
}

impl Details {
    /// The details of a run that was not timed.
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { entries, timeline: None }
    }
}

/// How many words of bit sets a scheduler needs for so many nodes.
pub const fn words_for(nodes: usize) -> usize {
    4 * nodes.div_ceil(64)
}

/// Drives one run. It owns every counter, so there is no lock and no lost decrement.
pub struct Scheduler<'a, 'o> {
    ledger: Ledger<'a>,
    /// Nodes that are to run, and wait for a slot.
    queued: Bits<'a>,
    running: Bits<'a>,
    /// Running nodes that are owed a poll.
    due: Bits<'a>,
    free_slots: usize,
    /// Where the next sweep begins: after the node that last used up the task's budget.
    resume_at: usize,
    /// The signal that running nodes have seen.
    announced: Signal,
    wakers: Wakers,
    controls: Option<Box<Controls<'o>>>,
    panic: Option<Box<dyn Any + Send>>,
    unreported: bool,
    replayable: bool,
    is_nested: bool,
}

impl<'a, 'o> Scheduler<'a, 'o> {
    /// Takes an [`Entry::NEW`] for each node, and [`words_for`] zeros.
    #[inline]
    pub fn new(
        plan: &'static Plan,
        options: Options<'o>,
        entries: &'a mut [Entry],
        words: &'a mut [u64],
    ) -> Self {
        let length = words.len() / 4;
        let (ready, words) = words.split_at_mut(length);
        let (queued, words) = words.split_at_mut(length);
        let (running, due) = words.split_at_mut(length);
        let Options { mut controls, unreported } = options;
        if let Some(controls) = &mut controls {
            controls.observers.begin();
        }
        Self {
            ledger: Ledger::new(plan, entries, Bits(ready)),
            queued: Bits(queued),
            running: Bits(running),
            due: Bits(due),
            free_slots: controls.as_ref().and_then(|controls| controls.limit).unwrap_or(usize::MAX),
            resume_at: 0,
            announced: Signal::Go,
            wakers: Wakers::default(),
            is_nested: controls.as_ref().is_some_and(|controls| controls.parent.is_some()),
            controls,
            panic: None,
            unreported,
            replayable: false,
        }
    }

    /// For a back end that replays polls: the run never wakes itself or changes its order.
    #[must_use]
    pub fn replayable(mut self) -> Self {
        self.replayable = true;
        self
    }

    /// For a back end that passes the stops of an outer run on by itself.
    #[must_use]
    pub fn nested(mut self) -> Self {
        self.is_nested = true;
        self
    }

    /// Stops the run from outside; it takes effect in the next poll.
    pub fn stop(&mut self, stop: Stop, signal: Signal) {
        self.ledger.stop(stop, signal);
    }

    /// Takes note of a step that `node` took before this scheduler was made.
    #[inline]
    pub(super) fn adopt(&mut self, node: usize, step: Step) {
        self.ledger.ready.remove(node);
        if step == Step::Pending {
            self.ledger.entries[node].holds_slot = true;
            self.running.insert(node);
            self.free_slots -= 1;
        } else {
            self.ledger.settle(node, step);
        }
    }

    /// Takes note that an adopted node may have been woken.
    pub(super) fn owe_poll(&mut self, node: usize) {
        self.due.insert(node);
    }

    /// Polls the nodes that may have been woken, then starts those that are ready.
    pub fn poll(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        self.resume(nodes, waker);
        // First, so that a busy node cannot starve a timeout or a cancellation.
        self.heed_controls(waker);
        self.heed_journal();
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
    pub(super) fn carry_on(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        self.sweep(nodes, waker);
        self.advance(nodes, waker)
    }

    #[inline]
    fn heed_controls(&mut self, waker: &Waker) {
        if self.controls.as_deref().is_some_and(Controls::may_stop) && !self.ledger.is_closing {
            self.poll_controls(waker);
        }
    }

    fn poll_controls(&mut self, waker: &Waker) {
        let Some(controls) = &mut self.controls else { return };
        let inherited = controls.parent.as_ref().map_or(Signal::Go, |link| link.signal(waker));
        if inherited > Signal::Go {
            self.ledger.stop(Stop::Cancelled, inherited);
        }
        while let Some((stop, signal)) = controls.next_stop(waker) {
            self.ledger.stop(stop, signal);
        }
    }

    #[inline]
    fn sweep(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        let (mut from, mut idle) = (std::mem::take(&mut self.resume_at), 0);
        while let Some(node) = self.due.first_from(from).or_else(|| self.due.first()) {
            self.due.remove(node);
            from = node + 1;
            if self.step(node, nodes, waker) == Step::Pending {
                idle += 1;
                if !self.replayable && !has_budget() {
                    self.resume_at = from;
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
            if self.announced >= self.ledger.signal && self.restart_next(nodes, waker) {
                continue;
            }
            if self.announced < self.ledger.signal {
                self.announce(nodes, waker);
            } else if let Some(node) = self.next_to_start() {
                self.start(node, nodes, waker);
            } else if self.ledger.may_close() {
                self.ledger.close();
                self.announced = Signal::Go;
                self.heed_journal();
            } else if self.ledger.is_over() {
                return Poll::Ready(self.ending());
            } else {
                return Poll::Pending;
            }
        }
    }

    #[cold]
    fn announce(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        self.announced = self.ledger.signal;
        let mut from = 0;
        while let Some(node) = self.running.first_from(from) {
            self.step(node, nodes, waker);
            from = node + 1;
        }
    }

    /// The first declared node that is ready, or queued and now able to go on.
    #[inline]
    fn next_to_start(&self) -> Option<usize> {
        let ready = self.ledger.ready.first();
        if self.controls.is_none() || self.free_slots == 0 && self.ledger.signal == Signal::Go {
            return ready;
        }
        ready.into_iter().chain(self.queued.first()).min()
    }

    #[inline]
    fn start(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        let has_when = || self.ledger.plan.nodes[node].traits.has_when;
        let is_tested = !self.ledger.ready.contains(node) && has_when();
        self.ledger.ready.remove(node);
        self.queued.remove(node);
        if !is_tested && !self.ledger.decide(node) {
            self.tell_settled(node, 0, None);
        } else if self.free_slots == 0 && !self.ledger.plan.nodes[node].traits.has_when {
            self.queued.insert(node);
        } else {
            self.running.insert(node);
            self.step(node, nodes, waker);
        }
    }

    #[inline]
    fn step(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) -> Step {
        let plan = self.ledger.plan;
        let held_slot = self.ledger.entries[node].holds_slot;
        let mut turn = Turn {
            signal: self.ledger.signal,
            replayable: self.replayable,
            slot: match (held_slot, self.free_slots) {
                (true, _) => Slot::Held,
                (false, 0) => Slot::Full,
                (false, _) => Slot::Free,
            },
            entries: self.ledger.entries,
            ..Turn::new(plan, node, self.wakers.get(node, waker))
        };
        lend(&mut self.controls, &mut turn);
        if !held_slot && !plan.nodes[node].traits.has_when {
            turn.claim_slot();
        }
        let polled = catch_unwind(AssertUnwindSafe(|| {
            #[cfg(feature = "tracing")]
            let _span = turn.enter_span();
            nodes.step(&mut turn)
        }));
        let Turn { slot, attempt, message, .. } = turn;

        if slot == Slot::Held && !held_slot {
            self.ledger.entries[node].holds_slot = true;
            self.free_slots -= 1;
        }
        let step = polled.unwrap_or_else(|payload| self.recover(node, nodes, waker, payload));
        if step != Step::Pending {
            self.running.remove(node);
            self.due.remove(node);
            self.free_slots += usize::from(slot == Slot::Held);
            self.ledger.settle(node, step);
            // A cancellation may have come while the node ran, or from the node itself.
            self.heed_controls(waker);
            self.tell_settled(node, if slot == Slot::Held { attempt } else { 0 }, message);
        } else if slot == Slot::Wanted {
            self.running.remove(node);
            self.queued.insert(node);
        }
        step
    }

    /// Stops the run for a panic, and lets the node wind down what it still has running.
    #[cold]
    fn recover(
        &mut self,
        node: usize,
        nodes: &mut dyn Nodes,
        waker: &Waker,
        payload: Box<dyn Any + Send>,
    ) -> Step {
        self.note_panic(&*payload);
        self.panic.get_or_insert(payload);
        self.ledger.stop(Stop::Cancelled, Signal::Abort);
        self.heed_journal();
        let mut turn = Turn::new(self.ledger.plan, node, self.wakers.get(node, waker));
        turn.signal = Signal::Abort;
        lend(&mut self.controls, &mut turn);
        // Each further panic is another item's or a destructor's, so there is an end to them.
        loop {
            if let Ok(step) = catch_unwind(AssertUnwindSafe(|| nodes.step(&mut turn))) {
                return step;
            }
        }
    }

    #[inline]
    fn tell_settled(&mut self, node: usize, attempts: u32, message: Option<String>) {
        self.note_settled(node);
        if let Some(watch) = watch(&mut self.controls) {
            watch.emit(Event::settled(
                self.ledger.plan,
                self.ledger.entries,
                node,
                attempts,
                message,
            ));
        }
    }

    #[inline]
    fn ending(&mut self) -> Ending {
        let ending =
            if self.ledger.is_troubled { self.troubled_ending() } else { Ending::default() };
        let Some(timeline) = self.controls.as_mut().and_then(|controls| controls.observers.end())
        else {
            return ending;
        };
        let details = Details { entries: self.ledger.entries.to_vec(), timeline: Some(timeline) };
        Ending { details: Some(Box::new(details)), ..ending }
    }

    #[cold]
    fn troubled_ending(&mut self) -> Ending {
        if let Some(payload) = self.panic.take() {
            resume_unwind(payload);
        }
        let cut_short =
            || self.ledger.entries.iter().any(|entry| entry.status() == Status::Cancelled);
        if self.is_nested && self.ledger.stop == Some(Stop::Cancelled) && !cut_short() {
            // The outer run drained, and this one finished regardless, like any running node.
            self.ledger.stop = None;
        }
        let details = || Box::new(Details::new(self.ledger.entries.to_vec()));
        let details = (!self.unreported).then(details);
        Ending { stop: self.ledger.verdict(), details }
    }
}

#[inline]
fn watch<'a>(controls: &'a mut Option<Box<Controls<'_>>>) -> Option<&'a mut dyn Watch> {
    controls.as_mut()?.observers.as_watch()
}

/// Gives a turn the run's observers, and its place in the journal.
#[inline]
fn lend<'a>(controls: &'a mut Option<Box<Controls<'_>>>, turn: &mut Turn<'a>) {
    if let Some(controls) = controls {
        turn.watch = controls.observers.as_watch();
        #[cfg(feature = "durable")]
        {
            turn.scope = controls.scope.as_deref_mut();
        }
    }
}
