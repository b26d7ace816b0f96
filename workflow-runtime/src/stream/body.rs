//! A part that is one call of a body: the source, or the heart of a sink.

use std::pin::Pin;
use std::task::Poll;

use super::bells::Bell;
use super::branch::{Advance, Branch, Demand};
use super::course::{Course, Ended, Mode, Seat};
use super::outlets::Outlets;
use crate::executor::Turn;
use crate::model::Tally;
use crate::task::Task;

pub struct Body<Make, T: Task, Ports: Outlets> {
    node: usize,
    make: Option<Make>,
    task: Pin<Box<Option<T>>>,
    /// There from the first round on.
    wiring: Option<(Bell, Ports::Queues)>,
    ports: Ports,
    value: Option<T::Value>,
    /// How many items it has sent.
    sent: usize,
    is_resting: bool,
    is_withdrawn: bool,
    /// The task has ended, and all that it sent has been passed on.
    is_over: bool,
}

impl<Make, T: Task, Ports: Outlets> Body<Make, T, Ports> {
    /// The source of a pipeline.
    pub fn source(node: usize, ports: Ports, make: Make) -> Self
    where
        Make: FnOnce((), &Ports::Queues, &Turn<'_>) -> T,
    {
        Self::new(node, ports, make)
    }

    pub(super) fn new(node: usize, ports: Ports, make: Make) -> Self {
        let (task, [is_resting, is_withdrawn, is_over]) = (Box::pin(None), [false; 3]);
        let (make, wiring, value) = (Some(make), None, None);
        Self { node, make, task, wiring, ports, value, sent: 0, is_resting, is_withdrawn, is_over }
    }

    /// Whether the body has yet to start or to end.
    pub(super) fn is_alive(&self) -> bool {
        (self.make.is_some() || self.task.is_some()) && !self.is_withdrawn
    }

    /// One round of the body, which is given `input` as it starts, and of the parts behind it.
    /// Tells whether this round was the body's last.
    pub(super) fn advance_with<Input>(
        &mut self,
        (input, is_dropped): (impl FnOnce() -> Input, bool),
        course: &mut Course<T::Error>,
        turn: &mut Turn<'_>,
    ) -> bool
    where
        Make: FnOnce(Input, &Ports::Queues, &Turn<'_>) -> T,
        Ports: Advance<T::Error>,
    {
        let was_over = self.is_over;
        if !was_over {
            if self.is_alive() && self.ports.demand() == Demand::Gone {
                self.is_withdrawn = course.withdraws(self.node, turn);
            }
            let is_dropped = is_dropped || self.is_withdrawn || course.aborts();
            self.run((input, is_dropped), course, turn);
        }
        self.ports.advance(course, turn);
        self.is_over && !was_over
    }

    fn run<Input>(
        &mut self,
        (input, is_dropped): (impl FnOnce() -> Input, bool),
        course: &mut Course<T::Error>,
        turn: &mut Turn<'_>,
    ) where
        Make: FnOnce(Input, &Ports::Queues, &Turn<'_>) -> T,
    {
        let (bell, queues) =
            &*self.wiring.get_or_insert_with(|| (Bell::new(&course.hub), Ports::flowing(course)));
        let seat = Seat { node: self.node, index: None, key: None, waker: &bell.waker };
        if let Some(make) = self.make.take().filter(|_| !is_dropped) {
            self.task.set(Some(make(input(), queues, &course.turn(turn, seat))));
            bell.waker.wake_by_ref();
        }
        let before = self.sent;
        // This comes first, since it tells the body how much it may send.
        let mut is_empty = self.ports.pass_on(queues, None, &mut self.sent);
        if let Some(task) = self.task.as_mut().as_pin_mut()
            && (is_dropped || course.budget.admits(&mut self.is_resting))
            && (bell.has_rung() || is_dropped)
        {
            match course.poll((task, is_dropped), turn, seat) {
                Poll::Pending => _ = course.budget.lasts(&mut self.is_resting),
                Poll::Ready(Ended { result, .. }) => {
                    self.task.set(None);
                    Ports::close(queues, true);
                    match result {
                        Some(Ok(value)) => self.value = Some(value),
                        Some(Err(error)) => course.fail(self.node, None, error),
                        None => {}
                    }
                }
            }
            is_empty = self.ports.pass_on(queues, None, &mut self.sent);
        }
        course.steps += self.sent - before;
        self.is_over = self.task.is_none() && (is_empty || course.aborts());
        course.is_unfinished |= !self.is_over;
        if self.is_over && !course.aborts() {
            self.ports.end();
        }
    }
}

impl<Make, T: Task, Ports: Outlets> Branch for Body<Make, T, Ports> {
    type Values = (Option<T::Value>, Ports::Values);

    fn demand(&self) -> Demand {
        Demand::Gone
    }

    fn end(&mut self) {}

    fn visit_epochs(&self, visit: &mut dyn FnMut(u64)) {
        self.wiring.iter().for_each(|(_, queues)| Ports::visit_queues(queues, visit));
        self.ports.visit_epochs(visit);
    }

    fn take_values(&mut self) -> Self::Values {
        (self.value.take(), self.ports.take_values())
    }
}

/// As the source.
impl<Make, T: Task, Ports> Advance<T::Error> for Body<Make, T, Ports>
where
    Make: FnOnce((), &Ports::Queues, &Turn<'_>) -> T,
    Ports: Outlets + Advance<T::Error>,
{
    fn advance(&mut self, course: &mut Course<T::Error>, turn: &mut Turn<'_>) {
        if self.advance_with((|| (), course.mode != Mode::Flowing), course, turn) {
            course.end.tallies.push((self.node, Tally { all: self.sent, failed: 0 }));
        }
    }
}
