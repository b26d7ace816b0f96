//! A part that takes its stream as a whole.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use super::body::Body;
use super::branch::{Advance, Branch, Demand, Taker};
use super::course::{Course, Mode};
use super::items::{Inbox, Items};
use super::lock;
use super::outlets::Outlets;
use crate::executor::Turn;
use crate::model::Tally;
use crate::task::Task;

/// How many items wait for a sink, besides as many that it has in hand.
const CAPACITY: usize = 16;

pub struct Sink<In, Make, T: Task, Ports: Outlets> {
    node: usize,
    body: Body<Make, T, Ports>,
    /// Pushed in this round, and not yet in the inbox.
    arrived: VecDeque<In>,
    inbox: Option<Arc<Mutex<Inbox<In>>>>,
    /// As of the last round.
    demand: Demand,
    has_ended: bool,
    count: usize,
    /// In a drain: the sink has had a turn with all its items, and is dropped in the next.
    is_dismissed: bool,
}

impl<In, Make, T: Task, Ports: Outlets> Sink<In, Make, T, Ports> {
    pub fn new(node: usize, ports: Ports, make: Make) -> Self
    where
        Make: FnOnce(Items<In>, &Ports::Queues, &Turn<'_>) -> T,
    {
        let (body, arrived, demand) =
            (Body::new(node, ports, make), VecDeque::new(), Demand::Room(CAPACITY));
        Self {
            node,
            body,
            arrived,
            inbox: None,
            demand,
            has_ended: false,
            count: 0,
            is_dismissed: false,
        }
    }

    /// Moves what has arrived to the inbox, and looks how much room is left there.
    fn deliver(&mut self, mode: Mode) -> Demand {
        let Some(inbox) = self.inbox.as_ref().filter(|_| self.body.is_alive()) else {
            return Demand::Gone;
        };
        let mut inbox = lock(inbox);
        inbox.items.append(&mut self.arrived);
        // Only a stream that is complete may look it.
        inbox.has_ended |= self.has_ended && mode == Mode::Flowing;
        let demand = match mode {
            // What is left in a drain is bounded by the limits, and no sink may hold it up.
            Mode::Draining | Mode::Aborting => Demand::Room(usize::MAX),
            Mode::Flowing if inbox.is_abandoned => Demand::Idle,
            Mode::Flowing => Demand::Room(CAPACITY.saturating_sub(inbox.items.len())),
        };
        let has_news = inbox.has_ended || !inbox.items.is_empty();
        let reader = inbox.reader.take_if(|_| has_news);
        drop(inbox);
        reader.into_iter().for_each(Waker::wake);
        demand
    }
}

impl<In, Make, T: Task, Ports: Outlets> Branch for Sink<In, Make, T, Ports> {
    type Values = (Option<T::Value>, Ports::Values);

    #[inline]
    fn demand(&self) -> Demand {
        match self.demand {
            Demand::Room(room) => Demand::Room(room.saturating_sub(self.arrived.len())),
            demand => demand,
        }
    }

    fn end(&mut self) {
        self.has_ended = true;
    }

    /// No cursor is stored in a pipeline with a sink.
    fn visit_epochs(&self, _: &mut dyn FnMut(u64)) {}

    fn take_values(&mut self) -> Self::Values {
        self.body.take_values()
    }
}

impl<In, Make, T: Task, Ports: Outlets> Taker<In> for Sink<In, Make, T, Ports> {
    #[inline]
    fn push(&mut self, item: In, _: u64) {
        if let Demand::Room(_) = self.demand {
            self.arrived.push_back(item);
            self.count += 1;
        }
    }
}

impl<In, Make, T: Task, Ports> Advance<T::Error> for Sink<In, Make, T, Ports>
where
    Make: FnOnce(Items<In>, &Ports::Queues, &Turn<'_>) -> T,
    Ports: Outlets + Advance<T::Error>,
{
    fn advance(&mut self, course: &mut Course<T::Error>, turn: &mut Turn<'_>) {
        let mut items = None;
        if self.inbox.is_none() {
            (items, self.inbox) = Some(Items::new(Arc::clone(&course.hub))).unzip();
        }
        let demand = self.deliver(course.mode);
        course.steps += usize::from(demand != self.demand());
        self.demand = demand;

        let was_alive = self.body.is_alive();
        let input = || items.expect("a body starts in its first round");
        if self.body.advance_with((input, self.is_dismissed), course, turn) {
            course.end.tallies.push((self.node, Tally { all: self.count, failed: 0 }));
        }
        if was_alive && self.has_ended && course.mode == Mode::Draining && !self.is_dismissed {
            (self.is_dismissed, course.steps) = (true, course.steps + 1);
        }
    }
}
