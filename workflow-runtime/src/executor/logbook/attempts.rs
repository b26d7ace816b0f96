//! Recording attempts: when each began, and which failed.

use std::sync::Arc;

use super::{Logbook, lock};
use crate::backend::{Change, FailedAttempt, Settled, Ticket};
use crate::model::{Item, Moment, Retrying};

/// An attempt that is running. Its start is recorded with its end, and so costs no commit.
#[derive(Clone, Copy)]
pub(super) struct OpenAttempt {
    number: u32,
    began: Moment,
}

impl Logbook {
    /// Notes that the attempt with this `number` begins, or goes on with the run that it has nested.
    pub fn note_attempt(&mut self, (node, item): (usize, Option<Item>), number: u32) {
        let resumed = self.past.nested_start(node, &item);
        // Items can be countless, and the first attempt of one begins with the item.
        let is_plain_item = matches!(item, Some(Item::Number(_) | Item::Text(_))) && number <= 1;
        if !is_plain_item || resumed.is_some() {
            let began = resumed.unwrap_or_else(|| self.memory().now());
            self.attempts.insert((node, item), OpenAttempt { number, began });
        }
    }

    /// Adds to `settled` the attempt that ends with it, which may be one of the subject's last round.
    pub(super) fn close_attempt(&mut self, subject: &(usize, Option<Item>), settled: &mut Settled) {
        let (node, item) = subject;
        let (plan, mut key) = (&self.plan.nodes[*node], subject.clone());
        let has_rounds = plan.attributes.repeats && !matches!(item, Some(Item::Round(..)));
        let has_items =
            item.is_none() && (plan.attributes.each.is_some() || plan.attributes.undoes_items);
        settled.makes_no_attempts = has_rounds || has_items || plan.is_signal();
        if has_rounds {
            let (first, last) = Item::rounds_of(item).into_inner();
            let Some((round, _)) = self.attempts.range((*node, first)..=(*node, last)).next_back()
            else {
                return;
            };
            (key, settled.last_round) = (round.clone(), Item::split_round(round.1.as_ref()).1);
        }
        let Some(OpenAttempt { number, began }) = self.attempts.remove(&key) else { return };
        settled.began = Some(settled.began.map_or(began, |first| first.min(began)));
        (settled.tried, settled.attempts) = (Some(began), settled.attempts.max(number));
    }

    /// Records a failed attempt, and gives the ticket that the next attempt has to wait for.
    pub fn record_retry(
        &mut self,
        subject: (usize, Option<Item>),
        retrying: Retrying,
        description: Option<String>,
    ) -> Ticket {
        self.past.forget_abort(subject.0, &subject.1);
        let began = self.attempts.remove(&subject).map_or(retrying.began, |open| open.began);
        self.record_pause(subject, retrying, Some(FailedAttempt { began, description }))
    }

    /// Records when the next attempt is due: after an `attempt` that failed, or else the first.
    pub(super) fn record_pause(
        &self,
        (node, item): (usize, Option<Item>),
        retrying: Retrying,
        attempt: Option<FailedAttempt>,
    ) -> Ticket {
        let (scope, of) = (Arc::clone(&self.scope), self.segment(node, item));
        lock(&self.call.statuses).forget_nested_run(&scope.join(of.clone()));
        self.memory().record(Change::Retried { scope, of, retrying, attempt }, false)
    }
}
