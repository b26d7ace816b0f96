//! Recording waits, and the rounds of a `repeat`.

use std::sync::Arc;
use std::time::Duration;

use super::{Logbook, lock};
use crate::backend::{Change, Settled};
use crate::model::{Item, Outcome, Retrying, StoredValue};

impl Logbook {
    /// Records that the first attempt of a node or a round is due after `delay`.
    pub fn record_wait(&self, subject: (usize, Option<Item>), delay: Duration) {
        let next = self.memory().now().after(delay);
        self.record_pause(subject, Retrying::first_at(next), None);
    }

    /// What is left of the wait that an earlier call recorded for a node or a round.
    pub fn take_wait(&mut self, (node, item): (usize, Option<Item>)) -> Duration {
        let end = self.past.take_wait(node, &item);
        end.map_or(Duration::ZERO, |end| end.since(self.memory().now()))
    }

    /// Records that a drain kept a `round` from starting. A resume could not otherwise tell that
    /// round from one that was running when the drain came.
    pub fn record_denial(&mut self, round: (usize, Option<Item>)) {
        self.record(round, None, Settled::new(Outcome::Cancelled, StoredValue::json("")));
    }

    /// Forgets what the record of this `round` has made useless.
    pub fn forget_before(&self, (node, round): (usize, Option<Item>)) {
        let (item, number) = Item::split_round(round.as_ref());
        let previous = number.and_then(|number| number.checked_sub(1));
        let previous =
            previous.map(|it| self.segment(node, Item::in_round(item.cloned(), Some(it))));
        let (scope, of) = (Arc::clone(&self.scope), self.segment(node, round));
        let mut statuses = lock(&self.call.statuses);
        statuses.forget_nested_run(&scope.join(of.clone()));
        previous.iter().for_each(|previous| statuses.forget(&scope, previous.clone()));
        drop(statuses);
        self.memory().record(Change::Repeated { scope, of, previous }, false);
    }
}
