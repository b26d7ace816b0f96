//! Storing the last safe checkpoint of a pipeline as it goes.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use super::branch::Branch;
use super::cursor::{Cursor, CursorStore};
use super::marks::{Epoch, Marks};
use crate::backend::Clock;
use crate::executor::Turn;

/// Half of the second that is promised, which leaves the rest to the commit.
const INTERVAL: Duration = Duration::from_millis(500);

/// How many checkpoints may pile up, beyond twice the number of unfinished items.
const SLACK: u64 = 1024;

/// Stores the last safe checkpoint now and then.
pub struct Stored<C, Store, Time: Clock> {
    clock: Time,
    marks: Marks<C>,
    /// `None` if this run stores no cursor.
    store: Option<Store>,
    /// The number of the checkpoint that is stored.
    stored: u64,
    /// The epoch at the end of the last poll.
    seen: u64,
    /// The epoch at which the checkpoints are next thinned out.
    thins_at: u64,
    /// Runs only while there is news, so that a pipeline at rest costs nothing.
    timer: Pin<Box<Option<Time::Sleep>>>,
    epochs: Vec<u64>,
}

impl<C, Store: CursorStore<C>, Time: Clock> Stored<C, Store, Time> {
    pub fn new(marks: &Marks<C>, store: Store, clock: Time) -> Self {
        let (marks, store, timer) = (marks.clone(), Some(store), Box::pin(None));
        Self { clock, marks, store, stored: 0, seen: 0, thins_at: SLACK, timer, epochs: Vec::new() }
    }

    /// Lists the epochs of the unfinished items in order, with that of the next item last.
    fn list_epochs(&mut self, tree: &impl Branch) {
        self.epochs.clear();
        // A source on another thread may send while the tree is visited, so this is read first.
        self.epochs.push(self.marks.epoch().now());
        tree.visit_epochs(&mut |epoch| self.epochs.push(epoch));
        self.epochs.sort_unstable();
    }
}

impl<C, Store: CursorStore<C>, Time: Clock> Cursor for Stored<C, Store, Time> {
    fn open(&mut self, turn: &mut Turn<'_>) -> Option<Option<Arc<Epoch>>> {
        self.store.take_if(|store| !store.is_on(turn));
        let Some(store) = &mut self.store else { return Some(None) };
        store.load(turn)?.into_iter().for_each(|cursor| self.marks.resume(cursor));
        Some(Some(Arc::clone(self.marks.epoch())))
    }

    #[inline]
    fn poll(&mut self, tree: &impl Branch, turn: &mut Turn<'_>) {
        let timer = self.timer.as_mut().as_pin_mut();
        if timer.is_some_and(|timer| timer.poll(&mut turn.context()).is_ready()) {
            self.timer.set(None);
            self.save(tree, turn);
        }
    }

    #[inline]
    fn note_progress(&mut self, tree: &impl Branch, turn: &mut Turn<'_>, has_moved: bool) {
        if self.timer.is_none() {
            self.marks.epoch().listen(turn.waker);
        }
        let now = self.marks.epoch().now();
        let has_news = std::mem::replace(&mut self.seen, now) != now || has_moved;
        if !has_news || now == self.stored {
            return;
        }
        if now >= self.thins_at {
            self.list_epochs(tree);
            self.marks.thin(&self.epochs);
            self.thins_at = now + 2 * self.epochs.len() as u64 + SLACK;
        }
        if self.timer.is_none() {
            self.timer.set(Some(self.clock.sleep(INTERVAL)));
            self.poll(tree, turn);
        }
    }

    fn save(&mut self, tree: &impl Branch, turn: &mut Turn<'_>) {
        self.list_epochs(tree);
        let Some(store) = &mut self.store else { return };
        let safe = self.marks.last_up_to(self.epochs[0], store.cloner());
        if let Some((number, cursor)) = safe.filter(|(number, _)| *number > self.stored) {
            store.store(&cursor, turn);
            self.stored = number;
        }
    }
}
