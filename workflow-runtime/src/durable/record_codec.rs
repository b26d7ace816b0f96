//! The way between the outcome of one node, item or round and its record.

use super::codec::{CodecResult, Refusal, Writing, Written};
use super::error_codec::ErrorCodec;
use super::output_codec::{OutputCodec, StoredItem};
use crate::backend::{Settled, Ticket};
use crate::executor::{Logbook, Turn};
use crate::model::{DurableErrorKind, Item, Moment, Outcome, Record, StoredError, StoredValue};
use crate::plan::{Gathers, NodePlan};
use crate::task::{Advice, Exit};

pub(super) fn logbook<'a>(turn: &'a mut Turn<'_>) -> &'a mut Logbook {
    turn.logbook_mut().expect("a run keeps its logbook")
}

pub(super) struct RecordCodec<'a, V, One, E> {
    output: &'a OutputCodec<V, One, E>,
    errors: ErrorCodec<E>,
    node: usize,
    item: Option<Item>,
    index: Option<usize>,
    failure_rank: usize,
    plan: &'static NodePlan,
    began: Option<Moment>,
    /// The item of a stage whose failure this is. It gets a copy of the record.
    blamed: Option<Item>,
}

impl<'a, V, One, E> RecordCodec<'a, V, One, E> {
    /// The codec of the node, item or round whose `turn` it is.
    pub fn new(output: &'a OutputCodec<V, One, E>, errors: ErrorCodec<E>, turn: &Turn<'_>) -> Self {
        let (node, item) = turn.subject();
        Self {
            output,
            errors,
            node,
            item,
            index: turn.index,
            failure_rank: turn.failure_rank(),
            plan: turn.node_plan(),
            began: None,
            blamed: None,
        }
    }

    /// For the record of work that this call `began` at that moment.
    pub fn since(self, began: Option<Moment>) -> Self {
        Self { began, ..self }
    }

    /// The codec of another `part` of the same pipeline, which may have failed in the item `blamed`.
    pub fn of_part(self, (part, blamed): (usize, Option<Item>), turn: &Turn<'_>) -> Self {
        Self { node: part, plan: &turn.plan.nodes[part], blamed, ..self }
    }

    pub fn replay(&self, record: Record, logbook: &mut Logbook) -> Exit<V, E> {
        let (outcome, name) = (record.outcome, self.plan.name);
        let exit = match (StoredItem::from(record), self.output) {
            _ if outcome == Outcome::WhenFalse => Ok(Exit::Skipped),
            (StoredItem::Error(error), _) => self.failure(&error, logbook),
            (StoredItem::Value(value), OutputCodec::Whole(codec)) => {
                (codec.decode)(&value).map(Exit::Done)
            }
            (StoredItem::Value(count), OutputCodec::Items { item: codec, gather, .. }) => {
                let items = logbook.past.take_items(self.node, self.plan.attributes.undo.is_some());
                if count.text == items.len().to_string() {
                    let items = items.into_iter().map(StoredItem::from).collect();
                    gather(items, *codec, &|error| self.errors.decode(name, error)).map(Exit::Done)
                } else {
                    Err(format!("{} of its {} items are recorded", items.len(), count.text))
                }
            }
        };
        exit.unwrap_or_else(|why| {
            let remedy =
                "the node has run, and the next call runs it again only after `rerun_from`";
            self.refuse(logbook, outcome, Refusal::does_not("decode", why), remedy);
            Exit::Cancelled
        })
    }

    /// Decodes a failure, and keeps its own errors for the records that will repeat that failure:
    /// the record of the whole `each`, and that of a node which nests this run.
    fn failure(&self, error: &StoredError, logbook: &mut Logbook) -> CodecResult<Exit<V, E>> {
        if self.item.is_none() || self.plan.attributes.each == Some(Gathers::Values) {
            logbook.keep_own_errors(self.node, self.failure_rank, || error.own_errors());
        }
        Ok(Exit::Failed(self.errors.decode(self.plan.name, error)?, Advice::GiveUp))
    }

    /// Gives the decoded copy, and the ticket that it has to wait for, if any.
    pub fn record(&self, exit: Exit<V, E>, turn: &mut Turn<'_>) -> (Exit<V, E>, Option<Ticket>) {
        let (level, attempts, own_errors) = (turn.level, turn.attempt, turn.take_own_errors());
        let (logbook, subject) = (logbook(turn), (self.node, self.item.clone()));
        let writing = Writing::at_most(logbook.memory().value_limit());
        let plain = |outcome, value| Settled {
            began: self.began,
            attempts,
            ..Settled::new(outcome, value)
        };
        let undecodable = |why| Refusal::does_not("decode", why);
        let (outcome, written) = match (exit, self.output) {
            // The items are decoded copies, and on disk, already.
            (Exit::Done(items), OutputCodec::Items { count, .. }) => {
                let count = StoredValue::json(count(&items).to_string());
                (Outcome::Succeeded, Ok((Exit::Done(items), plain(Outcome::Succeeded, count))))
            }
            (Exit::Done(value), OutputCodec::Whole(codec)) => {
                let written = (codec.write)(&value, writing).and_then(Written::decoded);
                let done = |(stored, copy)| (Exit::Done(copy), plain(Outcome::Succeeded, stored));
                (Outcome::Succeeded, written.map(done))
            }
            (Exit::Failed(error, _), output) => {
                let own_errors = match output {
                    OutputCodec::Whole(_) => own_errors,
                    OutputCodec::Items { .. } => {
                        logbook.take_own_errors(self.node).unwrap_or_default()
                    }
                };
                let written = self.errors.encode(&error, own_errors, writing).and_then(|stored| {
                    let copy = self.failure(&stored, logbook).map_err(undecodable)?;
                    let (own_error, message) = (stored.own, self.errors.describe(&error));
                    Ok((
                        copy,
                        Settled { own_error, message, ..plain(Outcome::Failed, stored.converted) },
                    ))
                });
                (Outcome::Failed, written)
            }
            (Exit::Skipped, _) => {
                let settled = Settled::new(Outcome::WhenFalse, StoredValue::json(""));
                (Outcome::WhenFalse, Ok((Exit::Skipped, settled)))
            }
            (Exit::Cancelled, _) => {
                if !level.stops() && !logbook.is_interrupted() {
                    logbook.refuse(DurableErrorKind::Backend, subject, |path| {
                        format!("`{path}` was cancelled because its tokio runtime is shutting down")
                    });
                }
                return (Exit::Cancelled, None);
            }
        };
        match written {
            Ok((exit, settled)) => {
                if let Some(item) = self.blamed.clone() {
                    logbook.record((self.node, Some(item)), None, settled.clone());
                }
                (exit, logbook.record(subject, self.index, settled))
            }
            Err(refusal) => {
                self.refuse_to_write(logbook, outcome, refusal);
                (Exit::Cancelled, None)
            }
        }
    }

    pub fn refuse_to_write(&self, logbook: &Logbook, outcome: Outcome, refusal: Refusal) {
        self.refuse(logbook, outcome, refusal, "the node has run, and the next call runs it again");
    }

    fn refuse(&self, logbook: &Logbook, outcome: Outcome, refusal: Refusal, consequence: &str) {
        let what = if outcome == Outcome::Failed { "error" } else { "value" };
        logbook.refuse(refusal.kind, (self.node, self.item.clone()), |path| {
            format!("the {what} of `{path}` {}; {consequence}", refusal.why)
        });
    }
}
