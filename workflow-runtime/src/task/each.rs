//! `#[each]`.

use std::collections::VecDeque;
use std::mem;
use std::num::NonZero;
use std::pin::Pin;
use std::task::Poll;

use super::in_order::InOrder;
use super::{Advice, BURST, Exit, Supply, Task};
use crate::executor::{Turn, Wakers, has_budget};
use crate::model::{Cause, Item, OwnError, Status, StopLevel, Tally};
use crate::observe::EventKind;
use crate::rules::{Starting, may_start};

/// How many items run at once, unless they are `blocking`.
pub const DEFAULT_LIMIT: usize = 64;

/// How many `blocking` items run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs a task for each item, and gathers their values in input order.
pub struct Each<I, Make, T, V, E> {
    /// `None` once it has run out.
    items: Option<I>,
    started: usize,
    /// How many failures `keep_going` has made values of.
    kept_failures: usize,
    count: Option<usize>,
    make: Make,
    limit: usize,
    /// Allocated as needed, up to `limit`, and then reused.
    lanes: Vec<Lane<T>>,
    free: Vec<usize>,
    /// Lanes that are owed a poll. Those that the budget does not reach go first next time.
    due: VecDeque<usize>,
    /// How many lanes were parked in their last turn.
    parked: usize,
    in_user_code: Option<UserCode>,
    is_open: bool,
    wakers: Wakers,
    /// Left alone once it is known that the node gives no value.
    values: InOrder<V>,
    failure: Option<Box<ItemFailure<E>>>,
    /// No more items start.
    is_cut_short: bool,
    /// An item of an undo has panicked. The others go on, and the node gives no value.
    has_lost_item: bool,
    /// The level that running items have seen.
    announced: StopLevel,
    /// The level for the items in this poll. A failure that cuts the node short raises it.
    level: StopLevel,
    message: fn(&E) -> Option<String>,
}

struct ItemFailure<E> {
    error: E,
    own_errors: Vec<OwnError>,
    rank: usize,
    item: Option<Item>,
}

struct Lane<T> {
    task: Pin<Box<Option<T>>>,
    index: usize,
    key: Option<Item>,
    is_due: bool,
    is_parked: bool,
}

/// Where an `each` has called the user's code. If a poll begins with this set, that code panicked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UserCode {
    Collection,
    Lane(usize),
}

// Only the tasks are pinned, and they are boxed.
impl<I, Make, T, V, E> Unpin for Each<I, Make, T, V, E> {}

impl<I, Make, T> Each<I, Make, T, T::Value, T::Error>
where
    I: Supply,
    Make: FnMut(I::Value, &Turn<'_>) -> T,
    T: Task,
{
    pub fn new(
        items: I,
        limit: usize,
        message: fn(&T::Error) -> Option<String>,
        make: Make,
    ) -> Self {
        assert!(limit > 0, "the `limit` of an `each` must be at least 1");
        let count = items.remaining();
        Self {
            items: Some(items),
            started: 0,
            kept_failures: 0,
            count,
            make,
            limit,
            lanes: Vec::new(),
            free: Vec::new(),
            due: VecDeque::new(),
            parked: 0,
            in_user_code: None,
            is_open: false,
            wakers: Wakers::default(),
            values: InOrder::new(count.unwrap_or(0)),
            failure: None,
            is_cut_short: false,
            has_lost_item: false,
            announced: StopLevel::Go,
            level: StopLevel::Go,
            message,
        }
    }

    /// Polls the items that may have been woken. Says whether any are left for want of budget.
    fn sweep(&mut self, turn: &mut Turn<'_>) -> bool {
        match self.in_user_code.take() {
            None => {}
            Some(UserCode::Collection) => self.items = None,
            // Nothing will wake an item that has panicked, and it has yet to wind down.
            Some(UserCode::Lane(lane)) => self.wind_down(lane, turn),
        }
        let (lanes, due) = (&mut self.lanes, &mut self.due);
        let all = 0..lanes.len();
        let mut owe = |index: usize| {
            let lane = &mut lanes[index];
            if lane.task.is_some() && !mem::replace(&mut lane.is_due, true) {
                due.push_back(index);
            }
        };
        match self.wakers.woken(turn.waker) {
            Some(woken) => woken.iter().copied().for_each(&mut owe),
            None => all.for_each(&mut owe),
        }
        let mut idle = 0;
        while let Some(lane) = self.due.pop_front() {
            self.lanes[lane].is_due = false;
            if self.poll_lane(lane, turn, false).is_pending() {
                idle += 1;
                if !turn.replayable && !has_budget() {
                    break;
                }
            }
        }
        self.wakers.swept(idle, turn.waker);
        !self.due.is_empty()
    }

    #[cold]
    #[inline(never)]
    fn wind_down(&mut self, lane: usize, turn: &mut Turn<'_>) {
        let _ = self.poll_lane(lane, turn, true);
    }

    /// Starts items while there is room. Says whether it broke off to share the thread.
    fn fill(&mut self, turn: &mut Turn<'_>) -> bool {
        let mut burst = 0;
        while self.running() < self.limit && self.may_start(turn) {
            if burst == BURST && !turn.replayable {
                return true;
            }
            let Some((value, key)) = self.take_item(turn) else { break };
            let (index, waker) = (self.started, turn.waker);
            self.started += 1;
            let task = (self.make)(value, &turn.for_item(index, key.as_ref(), waker));
            if turn.is_watched() {
                tell_started(turn.for_item(index, key.as_ref(), waker), self.count);
            }

            let number = self.free.pop().unwrap_or_else(|| {
                let task = Box::pin(None);
                self.lanes.push(Lane { task, index, key: None, is_due: false, is_parked: false });
                self.lanes.len() - 1
            });
            let lane = &mut self.lanes[number];
            lane.task.set(Some(task));
            lane.index = index;
            // All items have a key or none has, so an `each` without keys compiles this away.
            if key.is_some() {
                lane.key = key;
            }
            if self.may_give_value() {
                self.values.start(number);
            }
            burst += usize::from(self.poll_lane(number, turn, false).is_ready());
        }
        false
    }

    #[inline]
    fn take_item(&mut self, turn: &mut Turn<'_>) -> Option<(I::Value, Option<Item>)> {
        let items = self.items.as_mut()?;
        self.in_user_code = Some(UserCode::Collection);
        let is_refused = !mem::replace(&mut self.is_open, true) && !items.open(turn);
        let item = if is_refused { None } else { items.take() };
        self.in_user_code = None;
        self.is_cut_short |= is_refused;
        if item.is_none() {
            self.items = None;
        }
        item
    }

    /// No call that is out of line gets the item's turn, so that a plain body never has it built.
    #[inline]
    fn poll_lane(&mut self, number: usize, outer: &mut Turn<'_>, has_panicked: bool) -> Poll<()> {
        let lane = &mut self.lanes[number];
        let Some(task) = lane.task.as_mut().as_pin_mut() else { return Poll::Ready(()) };
        let waker = self.wakers.get(number, outer.waker);
        let mut turn = outer.for_item(lane.index, lane.key.as_ref(), waker);
        let level = if has_panicked { StopLevel::Abort } else { self.level };
        (turn.level, turn.has_panicked) = (level, has_panicked);
        #[cfg(feature = "tracing")]
        let _span = turn.enter_span();
        self.in_user_code = Some(UserCode::Lane(number));
        let polled = task.poll(&mut turn);
        self.in_user_code = None;
        if turn.is_parked || lane.is_parked {
            let is_parked = turn.is_parked && polled.is_pending();
            self.parked -= usize::from(mem::replace(&mut lane.is_parked, is_parked));
            self.parked += usize::from(is_parked);
        }
        let (attempt, is_kept_failure, mut message) =
            (turn.attempt, turn.value_is_failure, turn.take_message());
        // A nested run may have ended even if its item is pending, for a retry or a commit.
        let aftermath = turn.aftermath();
        let has_failed = matches!(polled, Poll::Ready(Exit::Failed(..)));
        let own_errors = has_failed.then(|| turn.take_own_errors());
        drop(turn);
        outer.note_aftermath(aftermath);
        let Poll::Ready(exit) = polled else { return Poll::Pending };
        self.free.push(number);
        lane.task.set(None);

        let status = match exit {
            Exit::Done(value) => {
                if self.may_give_value() {
                    self.values.finish(number, value);
                }
                self.kept_failures += usize::from(is_kept_failure);
                if is_kept_failure { Status::Failed } else { Status::Succeeded }
            }
            Exit::Failed(error, _) => {
                message = outer.tells_failures().then(|| (self.message)(&error)).flatten();
                self.fail(number, (error, own_errors.unwrap_or_default()), outer);
                Status::Failed
            }
            Exit::Skipped | Exit::Cancelled => {
                self.is_cut_short |= !self.has_lost_item;
                Status::Cancelled
            }
        };
        if outer.is_watched() || status == Status::Failed {
            self.tell_settled(number, (status, attempt, message), outer);
        }
        Poll::Ready(())
    }

    /// The first failure in time counts, or under `finish_all` the first by position.
    #[cold]
    fn fail(
        &mut self,
        number: usize,
        (error, own_errors): (T::Error, Vec<OwnError>),
        turn: &mut Turn<'_>,
    ) {
        let (Lane { index, key, .. }, waker) = (&self.lanes[number], turn.waker);
        let turn = turn.for_item(*index, key.as_ref(), waker);
        let (rank, item) = (turn.failure_rank(), turn.item());
        if self.failure.as_ref().is_none_or(|first| rank < first.rank) {
            self.failure = Some(Box::new(ItemFailure { error, own_errors, rank, item }));
        }
        if !turn.node_plan().attributes.finishes_all {
            (self.is_cut_short, self.level) = (true, StopLevel::Abort);
        }
    }

    #[inline(never)]
    fn tell_settled(&self, number: usize, end: (Status, u32, Option<String>), turn: &mut Turn<'_>) {
        let ((status, attempt, message), node, waker) = (end, turn.node_plan(), turn.waker);
        let cause = match self.failure {
            Some(_) if !node.attributes.finishes_all => Cause::Failed(node.name),
            _ => Cause::Stopped,
        };
        let lane = &self.lanes[number];
        turn.for_item(lane.index, lane.key.as_ref(), waker).emit_or_warn(
            EventKind::Settled,
            |event| {
                (event.status, event.items) = (Some(status), self.count);
                (event.attempt, event.message) = (attempt, message);
                event.cause = (status == Status::Cancelled).then_some(cause);
            },
        );
    }

    #[inline]
    fn may_start(&self, turn: &Turn<'_>) -> bool {
        let level = if self.is_cut_short { StopLevel::Abort } else { turn.level };
        level == StopLevel::Go
            || may_start(Starting::Item, level, self.started < turn.items_to_resume())
    }

    #[inline]
    fn may_give_value(&self) -> bool {
        !self.is_cut_short && !self.has_lost_item && self.failure.is_none()
    }

    fn running(&self) -> usize {
        self.lanes.len() - self.free.len()
    }
}

#[inline(never)]
fn tell_started(mut turn: Turn<'_>, count: Option<usize>) {
    if !turn.is_recorded() {
        turn.emit(EventKind::Started, |event| event.items = count);
    }
}

impl<I, Make, T> Task for Each<I, Make, T, T::Value, T::Error>
where
    I: Supply,
    Make: FnMut(I::Value, &Turn<'_>) -> T,
    T: Task,
{
    type Value = Vec<T::Value>;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Self::Value, T::Error>> {
        let this = self.get_mut();
        if turn.has_panicked && turn.node_plan().attributes.undoes_items && !turn.is_interrupted() {
            (this.has_lost_item, turn.level) = (true, StopLevel::Go);
        }
        // Such a node may yet succeed, if all its items have started.
        let outlasts_abort = turn.level.aborts() && turn.node_plan().is_never_cut_short();
        this.is_cut_short |= turn.level.aborts() && !outlasts_abort;
        let has_failed = this.failure.is_some() && !turn.node_plan().attributes.finishes_all;
        this.level = match has_failed || turn.has_failed_item() {
            true => StopLevel::Abort,
            false => this.announced.then(turn.level),
        };
        // Both, or busy items would keep the next ones from starting.
        let has_more = this.sweep(turn) | this.fill(turn);
        // An item can fail while it is told of a drain, which raises the level again.
        while this.announced != this.level {
            let level = this.level;
            for lane in 0..this.lanes.len() {
                let _ = this.poll_lane(lane, turn, false);
            }
            this.announced = level;
        }
        let has_items = this.items.is_some() && this.may_start(turn);
        turn.is_parked = turn.level == StopLevel::Suspend && this.parked == this.running();
        // The items that a suspension keeps from starting are still to come.
        let is_waiting =
            turn.level == StopLevel::Suspend && this.items.is_some() && !this.is_cut_short;
        if this.running() == 0 && !has_items && !is_waiting {
            if outlasts_abort && !this.is_cut_short {
                this.is_cut_short = this.take_item(turn).is_some();
            }
            // Under `finish_all`, a failure is the node's only once every item has ended.
            let is_final = !turn.node_plan().attributes.finishes_all || !this.is_cut_short;
            return Poll::Ready(match this.failure.take().filter(|_| is_final) {
                Some(failure) => {
                    let ItemFailure { error, own_errors, item, .. } = *failure;
                    turn.pass_on_own_errors(own_errors);
                    turn.notes().item = item;
                    Exit::Failed(error, Advice::GiveUp)
                }
                None if this.is_cut_short => Exit::Cancelled,
                None if this.has_lost_item => {
                    // The panic has its effect now. A node that is cancelled under no stop is trouble.
                    turn.level = StopLevel::Abort;
                    Exit::Cancelled
                }
                None => {
                    if this.kept_failures > 0 {
                        let tally = Tally { all: this.started, failed: this.kept_failures };
                        turn.notes().tally = Some(tally);
                    }
                    Exit::Done(this.values.take())
                }
            });
        }
        let has_room = this.running() < this.limit && has_items;
        if has_more || has_room && !turn.replayable {
            turn.waker.wake_by_ref();
        }
        Poll::Pending
    }
}
