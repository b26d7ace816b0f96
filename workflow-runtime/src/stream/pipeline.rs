//! The task that runs the whole tree.

use std::mem;
use std::pin::Pin;
use std::task::{Poll, Waker};

use super::bells::Hub;
use super::branch::Advance;
use super::course::{Budget, Course, Mode};
use super::cursor::Cursor;
use crate::executor::Turn;
use crate::model::{PipelineEnd, StopLevel};
use crate::task::{Advice, Exit, Task};

/// How much may happen in one poll, before other nodes and tasks get their turn.
const BURST: usize = 2048;

/// Gives the values of all parts, which `flatten` takes out of the tree's nesting.
pub struct Pipeline<Tree, Marks, Flatten, E> {
    /// Boxed, since it holds every part, and a run's futures lie side by side.
    tree: Box<Tree>,
    cursor: Marks,
    flatten: Flatten,
    course: Course<E>,
    /// The waker that the hub has. `None` before the first poll.
    waker: Option<Waker>,
    /// A poll that finds this set follows a panic, which may have lost an item on its way.
    is_in_user_code: bool,
}

// Only the tasks are pinned, and they are boxed.
impl<Tree, Marks, Flatten, E> Unpin for Pipeline<Tree, Marks, Flatten, E> {}

impl<Tree: Advance<E>, Marks: Cursor, Flatten, E> Pipeline<Tree, Marks, Flatten, E> {
    pub fn new<Values>(
        tree: Tree,
        cursor: Marks,
        message: fn(&E) -> Option<String>,
        flatten: Flatten,
    ) -> Self
    where
        Flatten: Fn(Tree::Values) -> Values,
    {
        let course = Course {
            hub: Hub::new(),
            epoch: None,
            scope: None,
            mode: Mode::Flowing,
            error: None,
            end: PipelineEnd::default(),
            message,
            steps: 0,
            is_unfinished: true,
            budget: Budget::default(),
        };
        Self { tree: Box::new(tree), cursor, flatten, course, waker: None, is_in_user_code: false }
    }

    #[cold]
    fn begin(&mut self, turn: &mut Turn<'_>) {
        self.course.scope = turn.unrecorded_scope();
        match self.cursor.open(turn) {
            Some(epoch) => self.course.epoch = epoch,
            None => self.course.enter(Mode::Aborting),
        }
        turn.start_parts();
    }

    /// Goes over the tree until nothing moves, or until it is time to share the thread.
    fn run_rounds(&mut self, turn: &mut Turn<'_>) {
        let course = &mut self.course;
        (course.steps, course.budget) = (0, Budget::default());
        for rounds in 1.. {
            let before = course.steps;
            course.hub.begin_round();
            course.is_unfinished = false;
            self.tree.advance(course, turn);
            let has_passed_over = mem::take(&mut course.budget.has_passed_over);
            course.budget.forgives = has_passed_over;
            let is_still = course.steps == before && !has_passed_over && !course.budget.is_spent;
            if !course.is_unfinished || is_still && course.hub.try_rest() {
                return;
            }
            // A failure is passed on at once.
            let is_new_abort = course.aborts() && course.steps != before;
            if (course.budget.is_spent || course.steps + rounds * 8 > BURST) && !is_new_abort {
                return turn.waker.wake_by_ref();
            }
        }
    }
}

impl<Tree, Marks, Flatten, Values, E> Task for Pipeline<Tree, Marks, Flatten, E>
where
    Tree: Advance<E>,
    Marks: Cursor,
    Flatten: Fn(Tree::Values) -> Values,
{
    type Value = Values;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Values, E>> {
        let this = self.get_mut();
        if mem::replace(&mut this.is_in_user_code, true) {
            this.course.epoch = None;
        }
        if !this.waker.as_ref().is_some_and(|known| known.will_wake(turn.waker)) {
            this.course.hub.set_task(turn.waker.clone());
            if this.waker.replace(turn.waker.clone()).is_none() {
                this.begin(turn);
            }
        }
        this.course.enter(match turn.level {
            StopLevel::Go => Mode::Flowing,
            StopLevel::Suspend | StopLevel::Drain => Mode::Draining,
            StopLevel::Abort => Mode::Aborting,
        });
        let stores_cursors = this.course.epoch.is_some();
        if stores_cursors {
            this.cursor.poll(&*this.tree, turn);
        }
        this.run_rounds(turn);
        let is_complete = this.course.mode == Mode::Flowing;
        match (stores_cursors, this.course.is_unfinished) {
            (true, true) => this.cursor.note_progress(&*this.tree, turn, this.course.steps > 0),
            (true, false) if !is_complete => this.cursor.save(&*this.tree, turn),
            _ => {}
        }
        this.is_in_user_code = false;

        turn.is_parked = !this.course.is_unfinished
            && this.course.mode == Mode::Draining
            && turn.level == StopLevel::Suspend;
        if this.course.is_unfinished || turn.is_parked {
            return Poll::Pending;
        }
        turn.note_pipeline(mem::take(&mut this.course.end));
        Poll::Ready(match this.course.error.take() {
            Some((error, own_errors)) => {
                turn.pass_on_own_errors(own_errors);
                Exit::Failed(error, Advice::GiveUp)
            }
            None if is_complete => Exit::Done((this.flatten)(this.tree.take_values())),
            None => Exit::Cancelled,
        })
    }
}
