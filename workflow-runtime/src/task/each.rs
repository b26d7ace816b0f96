//! `#[each]`.

use std::collections::VecDeque;
use std::mem;
use std::num::NonZero;
use std::pin::Pin;
use std::task::Poll;

use super::in_order::InOrder;
use super::{Advice, Exit, Task};
use crate::executor::{Turn, Wakers, has_budget};
use crate::model::{Cause, Status, StopLevel};
use crate::observe::EventKind;
use crate::rules::{Starting, may_start};

/// How many items run at once, unless they are `blocking`.
pub const DEFAULT_LIMIT: usize = 64;

/// How many items may end as they start, in one poll, before other nodes and tasks get their turn.
const BURST: usize = 256;

/// How many `blocking` items run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs a task for each item, and gathers their values in input order.
pub struct Each<Items, Make, T, V, E> {
    /// `None` once it has run out.
    items: Option<Items>,
    started: usize,
    count: Option<usize>,
    make: Make,
    limit: usize,
    /// Allocated as needed, up to `limit`, and then reused.
    lanes: Vec<Lane<T>>,
    free: Vec<usize>,
    /// Lanes that are owed a poll. Lanes that are left over when the budget runs out go first next time.
    due: VecDeque<usize>,
    /// The lane that is being polled. If a poll finds one here, that lane's item has panicked.
    polled: Option<usize>,
    wakers: Wakers,
    /// ChildEnd alone once the node is cut short, as it will give no value.
    values: InOrder<V>,
    failure: Option<E>,
    is_cut_short: bool,
    /// The level that running items have seen.
    announced: StopLevel,
    message: fn(&E) -> Option<String>,
}

struct Lane<T> {
    task: Pin<Box<Option<T>>>,
    item: usize,
    is_due: bool,
}

// Only the tasks are pinned, and they are boxed.
impl<Items, Make, T, V, E> Unpin for Each<Items, Make, T, V, E> {}

impl<Items, Make, T> Each<Items, Make, T, T::Value, T::Error>
where
    Items: Iterator,
    Make: FnMut(Items::Item) -> T,
    T: Task,
{
    pub fn new(
        items: Items,
        limit: usize,
        message: fn(&T::Error) -> Option<String>,
        make: Make,
    ) -> Self {
        assert!(limit > 0, "the `limit` of an `each` must be at least 1");
        let (least, most) = items.size_hint();
        let count = most.filter(|&most| most == least);
        Self {
            items: Some(items),
            started: 0,
            count,
            make,
            limit,
            lanes: Vec::new(),
            free: Vec::new(),
            due: VecDeque::new(),
            polled: None,
            wakers: Wakers::default(),
            values: InOrder::new(count.unwrap_or(0)),
            failure: None,
            is_cut_short: false,
            announced: StopLevel::Go,
            message,
        }
    }

    /// The level for the items: the first item that fails aborts the others.
    fn level(&self, turn: &Turn<'_>) -> StopLevel {
        let own = if self.failure.is_some() || turn.has_failed_item() {
            StopLevel::Abort
        } else {
            StopLevel::Go
        };
        turn.level.max(self.announced).max(own)
    }

    /// Polls the items that may have been woken. Says whether any are left for want of budget.
    fn sweep(&mut self, turn: &mut Turn<'_>) -> bool {
        let (lanes, due) = (&mut self.lanes, &mut self.due);
        let all = 0..lanes.len();
        let mut owe = |index: usize| {
            let lane = &mut lanes[index];
            if lane.task.is_some() && !mem::replace(&mut lane.is_due, true) {
                due.push_back(index);
            }
        };
        // Nothing will wake an item that has panicked, and it has yet to wind down.
        self.polled.take().into_iter().for_each(&mut owe);
        match self.wakers.woken(turn.waker) {
            Some(woken) => woken.iter().copied().for_each(&mut owe),
            None => all.for_each(&mut owe),
        }
        let mut idle = 0;
        while let Some(lane) = self.due.pop_front() {
            self.lanes[lane].is_due = false;
            if self.poll_lane(lane, turn).is_pending() {
                idle += 1;
                if !turn.replayable && !has_budget() {
                    break;
                }
            }
        }
        self.wakers.swept(idle, turn.waker);
        !self.due.is_empty()
    }

    /// Starts items while there is room. Says whether it broke off to share the thread.
    fn fill(&mut self, turn: &mut Turn<'_>) -> bool {
        let mut burst = 0;
        while self.running() < self.limit && self.may_start(turn) {
            if burst == BURST && !turn.replayable {
                return true;
            }
            let Some(item) = self.items.as_mut().and_then(Iterator::next) else {
                self.items = None;
                break;
            };
            let task = (self.make)(item);
            let index = self.free.pop().unwrap_or_else(|| {
                self.lanes.push(Lane { task: Box::pin(None), item: 0, is_due: false });
                self.lanes.len() - 1
            });
            let lane = &mut self.lanes[index];
            lane.task.set(Some(task));
            lane.item = self.started;
            self.started += 1;
            if !self.is_cut_short {
                self.values.start(index);
            }
            let waker = turn.waker;
            let mut first_turn = turn.for_item(lane.item, waker);
            if first_turn.is_watched() && !first_turn.is_recorded() {
                first_turn.emit(EventKind::Started, |event| event.items = self.count);
            }
            burst += usize::from(self.poll_lane(index, turn).is_ready());
        }
        false
    }

    #[inline]
    fn poll_lane(&mut self, index: usize, turn: &mut Turn<'_>) -> Poll<()> {
        let level = self.level(turn);
        let lane = &mut self.lanes[index];
        let Some(task) = lane.task.as_mut().as_pin_mut() else { return Poll::Ready(()) };
        let waker = self.wakers.get(index, turn.waker);
        let mut turn = turn.for_item(lane.item, waker);
        turn.level = level;
        #[cfg(feature = "tracing")]
        let _span = turn.enter_span();
        self.polled = Some(index);
        let polled = task.poll(&mut turn);
        self.polled = None;
        let Poll::Ready(exit) = polled else { return Poll::Pending };
        self.free.push(index);
        lane.task.set(None);

        let status = match exit {
            Exit::Done(value) => {
                if !self.is_cut_short {
                    self.values.finish(index, value);
                }
                if turn.value_is_failure { Status::Failed } else { Status::Succeeded }
            }
            Exit::Failed(error, _) => {
                turn.describe(|| (self.message)(&error));
                self.failure.get_or_insert(error);
                self.is_cut_short = true;
                Status::Failed
            }
            Exit::Skipped | Exit::Cancelled => {
                self.is_cut_short = true;
                Status::Cancelled
            }
        };
        turn.emit(EventKind::Settled, |event| {
            (event.status, event.items) = (Some(status), self.count);
            event.cause = (status == Status::Cancelled).then(|| match self.failure {
                Some(_) => Cause::Failed(event.subject.node.get().name),
                None => Cause::Stopped,
            });
        });
        Poll::Ready(())
    }

    #[inline]
    fn may_start(&self, turn: &Turn<'_>) -> bool {
        let level = if self.is_cut_short { StopLevel::Abort } else { turn.level };
        may_start(Starting::Item, level, self.started < turn.items_to_resume())
    }

    fn running(&self) -> usize {
        self.lanes.len() - self.free.len()
    }
}

impl<Items, Make, T> Task for Each<Items, Make, T, T::Value, T::Error>
where
    Items: Iterator,
    Make: FnMut(Items::Item) -> T,
    T: Task,
{
    type Value = Vec<T::Value>;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Self::Value, T::Error>> {
        let this = self.get_mut();
        this.is_cut_short |= turn.level.aborts();
        // Both, or busy items would keep the next ones from starting.
        let has_more = this.sweep(turn) | this.fill(turn);
        // An item can fail while it is told of a drain, which raises the level again.
        while this.announced < this.level(turn) {
            let level = this.level(turn);
            for lane in 0..this.lanes.len() {
                let _ = this.poll_lane(lane, turn);
            }
            this.announced = level;
        }
        let has_items = this.items.is_some() && this.may_start(turn);
        if this.running() == 0 && !has_items {
            return Poll::Ready(match this.failure.take() {
                Some(error) => Exit::Failed(error, Advice::GiveUp),
                None if this.is_cut_short => Exit::Cancelled,
                None => Exit::Done(this.values.take()),
            });
        }
        let has_room = this.running() < this.limit && has_items;
        if has_more || has_room && !turn.replayable {
            turn.waker.wake_by_ref();
        }
        Poll::Pending
    }
}
