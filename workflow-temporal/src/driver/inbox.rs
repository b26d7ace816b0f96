//! Takes values for a run's signals, within Temporal's limits.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use temporalio_common::protos::temporal::api::common::v1::Payload;
use workflow_runtime::__private::backend::{Delivery, Denial, Mailbox, Plan, Receipt, Trouble};

use super::budget::{Budget, Cost};
use crate::payload;

/// The update that gives a signal its value, and the query that says what a run makes of one.
///
/// The update's validator rejects all that the run would not keep, which leaves no trace in the
/// history. Unlike a rejection, the query's answer passes the payload codec, and an ended run gives one.
pub(crate) const SIGNAL: &str = "signal";

/// The server's default limit on the updates of one run.
const MAX_VALUES: usize = 2_000;
/// Early values travel in the start of their nested run, and must leave room for its inputs.
const MAX_EARLY_BYTES: usize = payload::MAX_BYTES / 2;

/// The input of the update and of the query.
pub(crate) struct Letter {
    delivery: Delivery,
    cost: Cost,
}

impl Letter {
    pub(crate) fn read(payloads: &[Payload]) -> Option<Self> {
        let cost = Cost { commands: 1, bytes: payload::size(payloads) };
        Some(Self { delivery: payload::decode(payloads).ok()?, cost })
    }
}

pub(crate) struct Inbox {
    mailbox: RefCell<Mailbox>,
    budget: Rc<Budget>,
    accepted: Cell<usize>,
}

impl Inbox {
    pub(super) fn new(plan: &'static Plan, budget: Rc<Budget>) -> Self {
        Self { mailbox: RefCell::new(Mailbox::new(plan)), budget, accepted: Cell::new(0) }
    }

    pub(super) fn mailbox(&self) -> RefMut<'_, Mailbox> {
        self.mailbox.borrow_mut()
    }

    /// Temporal replays neither validators nor queries, so this may decode the value and read a clock.
    pub(crate) fn judge(&self, letter: &Letter) -> Receipt {
        match self.mailbox.borrow().judge(&letter.delivery, MAX_EARLY_BYTES) {
            Receipt::Open => match self.check_room(letter.cost) {
                Ok(()) => Receipt::Open,
                Err(trouble) => Receipt::Denied(Denial::OfSignal(trouble)),
            },
            receipt => receipt,
        }
    }

    pub(crate) fn accept(&self, letter: Letter) {
        self.accepted.set(self.accepted.get() + 1);
        self.budget.record(letter.cost);
        self.mailbox().accept(letter.delivery);
    }

    fn check_room(&self, cost: Cost) -> Result<(), Trouble> {
        if self.accepted.get() == MAX_VALUES {
            return Err(Trouble::too_large(format!(
                "is past the limit of {MAX_VALUES} values for one run; a nested run that has \
                 started has a limit of its own"
            )));
        }
        self.budget.check(cost, false, || "has no room: its value".to_owned())
    }
}
