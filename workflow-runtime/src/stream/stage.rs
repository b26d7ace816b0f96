//! A part that runs its body for each item.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Poll;

use super::bells::Bells;
use super::branch::{Advance, Branch, Demand, Taker};
use super::course::{Course, Ended, Seat};
use super::handing::Handing;
use super::lane::{Lane, tell_settled};
use super::outlets::Outlets;
use super::window::Window;
use crate::executor::Turn;
use crate::model::{Item, Tally};
use crate::observe::EventKind;
use crate::task::Task;

/// The branches behind a stage.
pub struct Exits<Outputs, Failed, Ports> {
    pub outputs: Outputs,
    /// Takes the failed items, if `takes_failed`.
    pub failed: Failed,
    pub takes_failed: bool,
    pub ports: Ports,
}

pub struct Stage<In, Hand: Handing<In>, Key, Make, T: Task, Outputs, Failed, Ports: Outlets> {
    node: usize,
    limit: usize,
    handing: Hand,
    key: Key,
    make: Make,
    exits: Exits<Outputs, Failed, Ports>,
    /// Pushed, each with its epoch, and not yet started.
    arrived: VecDeque<(In, u64)>,
    /// An item keeps its lane until it is handed on.
    window: Window<Lane<In, Hand::Kept, T, Ports::Queues>>,
    /// For each [`Bells::WIDTH`] lanes: their bells, and those that have rung and are owed a poll.
    bells: Vec<(Arc<Bells>, u64)>,
    /// Where the next sweep begins: at the lanes that the budget did not reach.
    sweep_from: usize,
    started: usize,
    failures: usize,
    is_resting: bool,
    is_withdrawn: bool,
    has_ended: bool,
    is_over: bool,
}

impl<In, Hand, Key, Make, T, Outputs, Failed, Ports>
    Stage<In, Hand, Key, Make, T, Outputs, Failed, Ports>
where
    Hand: Handing<In>,
    Key: FnMut(&In) -> Option<String>,
    Make: FnMut(Hand::Given, &Ports::Queues, &Turn<'_>) -> T,
    T: Task,
    Outputs: Taker<T::Value>,
    Failed: Taker<(In, T::Error)>,
    Ports: Outlets,
{
    pub fn new(
        (node, limit): (usize, usize),
        handing: Hand,
        key: Key,
        exits: Exits<Outputs, Failed, Ports>,
        make: Make,
    ) -> Self {
        Self {
            node,
            limit,
            handing,
            key,
            make,
            exits,
            arrived: VecDeque::new(),
            window: Window::new(),
            bells: Vec::new(),
            sweep_from: 0,
            started: 0,
            failures: 0,
            is_resting: false,
            is_withdrawn: false,
            has_ended: false,
            is_over: false,
        }
    }

    /// Polls the items that have been woken, while the budget lasts.
    #[inline]
    fn sweep(&mut self, course: &mut Course<T::Error>, turn: &mut Turn<'_>) -> bool {
        let count = self.bells.len();
        for group in (self.sweep_from..count).chain(0..self.sweep_from) {
            let (bells, owed) = &mut self.bells[group];
            if *owed == 0 {
                *owed = bells.take();
            } else {
                // Bells that have rung since are left to another round.
                course.steps += 1;
            }
            while let owed @ 1.. = self.bells[group].1 {
                self.bells[group].1 &= owed - 1;
                let lane = group * Bells::WIDTH + owed.trailing_zeros() as usize;
                if !self.poll_lane(lane, false, course, turn) {
                    self.sweep_from = (group + usize::from(self.bells[group].1 == 0)) % count;
                    return false;
                }
            }
        }
        true
    }

    /// Starts the items that have arrived, while the budget lasts.
    #[inline]
    fn fill(&mut self, course: &mut Course<T::Error>, turn: &mut Turn<'_>) {
        while let Some((item, epoch)) = self.arrived.pop_front() {
            let number = self.window.take(|number| {
                if number.is_multiple_of(Bells::WIDTH) {
                    self.bells.push((Bells::new(&course.hub), 0));
                }
                let bells = &self.bells[number / Bells::WIDTH].0;
                Lane::new(bells.waker(number % Bells::WIDTH), Ports::held())
            });
            let lane = self.window.lane(number);
            (lane.index, lane.epoch) = (self.started, epoch);
            if let Some(key) = (self.key)(&item) {
                lane.key = Some(Item::of_key(&key));
            }
            (self.started, course.steps) = (self.started + 1, course.steps + 1);
            let given = self.handing.give(item, &mut lane.kept);
            let mut own = course.turn(turn, lane.seat(self.node));
            let task = (self.make)(given, &lane.queues, &own);
            own.emit(EventKind::Started, |_| {});
            drop(own);
            lane.task.set(Some(task));
            if !self.poll_lane(number, false, course, turn) {
                return;
            }
        }
    }

    /// Tells whether more items may be polled.
    #[inline(always)]
    fn poll_lane(
        &mut self,
        number: usize,
        is_dropped: bool,
        course: &mut Course<T::Error>,
        turn: &mut Turn<'_>,
    ) -> bool {
        let (lane, node) = (self.window.lane(number), self.node);
        let Some(task) = lane.task.as_mut().as_pin_mut() else { return true };
        let seat =
            Seat { node, index: Some(lane.index), key: lane.key.as_ref(), waker: &lane.waker };
        let Poll::Ready(Ended { result, attempts }) = course.poll((task, is_dropped), turn, seat)
        else {
            return course.budget.lasts(&mut self.is_resting);
        };
        lane.task.set(None);
        if turn.is_watched() || matches!(result, Some(Err(_))) && turn.tells_failures() {
            let error = result.as_ref().map(|result| result.as_ref().err().map(|it| &it.0));
            tell_settled((error, attempts), seat, course, turn);
        }
        Ports::close(&lane.queues, matches!(result, Some(Ok(_))));
        let item = Hand::take_back(&mut lane.kept);
        match result {
            Some(Ok(value)) => lane.result = Some(Ok(value)),
            Some(Err(error)) => {
                self.failures += 1;
                match item.filter(|_| self.exits.takes_failed) {
                    Some(item) => lane.result = Some(Err((item, error.0))),
                    None => course.fail(
                        node,
                        lane.key.clone().or(Some(Item::Number(lane.index))),
                        error,
                    ),
                }
            }
            None => {}
        }
        !course.aborts()
    }

    /// Hands on the items at the front that have ended, as far as there is room.
    #[inline]
    fn hand_on(&mut self, course: &mut Course<T::Error>) {
        let Exits { outputs, failed, ports, .. } = &mut self.exits;
        while let Some(lane) = self.window.front() {
            let has_room = match &lane.result {
                None => false,
                Some(Ok(_)) => {
                    ports.pass_on(&lane.queues, Some(lane.epoch), &mut course.steps)
                        && outputs.demand().room() > 0
                }
                Some(Err(_)) => failed.demand().room() > 0,
            };
            match lane.result.take_if(|_| has_room) {
                Some(Ok(value)) => outputs.push(value, lane.epoch),
                Some(Err(reject)) => failed.push(reject, lane.epoch),
                None => return,
            }
            self.window.free_front();
            course.steps += 1;
        }
    }

    #[inline]
    fn run(&mut self, course: &mut Course<T::Error>, turn: &mut Turn<'_>) {
        assert!(self.limit > 0 || course.aborts(), "the `limit` of an `each` must be at least 1");
        let Exits { outputs, failed, ports, .. } = &self.exits;
        if !self.is_withdrawn
            && outputs.demand().and(failed.demand()).and(ports.demand()) == Demand::Gone
        {
            self.is_withdrawn = !self.is_done() && course.withdraws(self.node, turn);
        }
        let is_dropped = self.is_withdrawn || course.aborts();
        if is_dropped {
            // A bell that is left ringing would not be heard again.
            self.bells.iter().for_each(|(bells, _)| _ = bells.take());
            (0..self.window.size()).for_each(|lane| _ = self.poll_lane(lane, true, course, turn));
        } else if course.budget.admits(&mut self.is_resting) && self.sweep(course, turn) {
            self.fill(course, turn);
        }
        // Also in an abort, so that the cursor counts the items that have finished.
        self.hand_on(course);
        self.is_over = match is_dropped {
            true => self.window.iter().all(|lane| lane.task.is_none()),
            false => self.is_done(),
        };
        course.is_unfinished |= !self.is_over;
        if self.is_over {
            course
                .end
                .tallies
                .push((self.node, Tally { all: self.started, failed: self.failures }));
            if !course.aborts() {
                self.exits.outputs.end();
                self.exits.failed.end();
                self.exits.ports.end();
            }
        }
    }

    fn is_done(&self) -> bool {
        self.has_ended && self.arrived.is_empty() && self.window.used() == 0
    }
}

impl<In, Hand, Key, Make, T, Outputs, Failed, Ports> Branch
    for Stage<In, Hand, Key, Make, T, Outputs, Failed, Ports>
where
    Hand: Handing<In>,
    T: Task,
    Outputs: Branch,
    Failed: Branch,
    Ports: Outlets,
{
    type Values = (Outputs::Values, Failed::Values, Ports::Values);

    #[inline]
    fn demand(&self) -> Demand {
        let room = self.limit.saturating_sub(self.window.used() + self.arrived.len());
        if self.is_withdrawn { Demand::Gone } else { Demand::Room(room) }
    }

    fn end(&mut self) {
        self.has_ended = true;
    }

    fn visit_epochs(&self, visit: &mut dyn FnMut(u64)) {
        self.arrived.iter().for_each(|(_, epoch)| visit(*epoch));
        self.window.iter().for_each(|lane| visit(lane.epoch));
        self.exits.outputs.visit_epochs(visit);
        self.exits.failed.visit_epochs(visit);
        self.exits.ports.visit_epochs(visit);
    }

    fn take_values(&mut self) -> Self::Values {
        let Exits { outputs, failed, ports, .. } = &mut self.exits;
        (outputs.take_values(), failed.take_values(), ports.take_values())
    }
}

impl<In, Hand, Key, Make, T, Outputs, Failed, Ports> Taker<In>
    for Stage<In, Hand, Key, Make, T, Outputs, Failed, Ports>
where
    Hand: Handing<In>,
    T: Task,
    Outputs: Branch,
    Failed: Branch,
    Ports: Outlets,
{
    #[inline]
    fn push(&mut self, item: In, epoch: u64) {
        if !self.is_withdrawn {
            self.arrived.push_back((item, epoch));
        }
    }
}

impl<In, Hand, Key, Make, T, Outputs, Failed, Ports> Advance<T::Error>
    for Stage<In, Hand, Key, Make, T, Outputs, Failed, Ports>
where
    Hand: Handing<In>,
    Key: FnMut(&In) -> Option<String>,
    Make: FnMut(Hand::Given, &Ports::Queues, &Turn<'_>) -> T,
    T: Task,
    Outputs: Taker<T::Value> + Advance<T::Error>,
    Failed: Taker<(In, T::Error)> + Advance<T::Error>,
    Ports: Outlets + Advance<T::Error>,
{
    fn advance(&mut self, course: &mut Course<T::Error>, turn: &mut Turn<'_>) {
        if !self.is_over {
            self.run(course, turn);
        }
        self.exits.outputs.advance(course, turn);
        self.exits.failed.advance(course, turn);
        self.exits.ports.advance(course, turn);
    }
}
