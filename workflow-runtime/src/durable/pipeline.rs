//! Recording a pipeline: the outputs of all its parts together, and its cursor.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{Refusal, Writing, Written};
use super::error_codec::ErrorCodec;
use super::output_codec::ValueCodec;
use super::record_codec::{RecordCodec, logbook};
use super::recorded::{Recorded, Recording};
use crate::backend::{Settled, Ticket};
use crate::executor::Turn;
use crate::model::{DurableErrorKind, Moment, Outcome, PipelineEnd, StoredValue};
use crate::stream::CursorStore;
use crate::task::{Exit, Task};

/// How the `Values` of a pipeline are recorded: a tuple with an `Option` for each part, which is
/// `None` if the part was withdrawn.
pub struct Parts<Values, E> {
    empty: fn() -> Values,
    /// Calls [`PartVisitor::visit`] for each part.
    visit: fn(&mut Values, &mut PartVisitor<'_, '_, E>),
    errors: fn() -> ErrorCodec<E>,
}

pub fn recorded_pipeline<T: Task<Value = Values, Error = E>, Values, E>(
    task: T,
    empty: fn() -> Values,
    visit: fn(&mut Values, &mut PartVisitor<'_, '_, E>),
    errors: fn() -> ErrorCodec<E>,
) -> Recorded<T, Values, Parts<Values, E>, E> {
    Recorded::new(task, Parts { empty, visit, errors })
}

/// Fills the values of the parts from their records, or replaces each by its decoded copy.
pub struct PartVisitor<'v, 't, E> {
    turn: &'v mut Turn<'t>,
    errors: fn() -> ErrorCodec<E>,
    is_replaying: bool,
    /// How each part ended. Nothing is recorded before all have been written.
    ends: Vec<(usize, Settled)>,
    has_failed: bool,
}

impl<E> PartVisitor<'_, '_, E> {
    pub fn visit<V>(&mut self, part: usize, value: &mut Option<V>, codec: ValueCodec<V>) {
        // A stage has a value even if it was withdrawn.
        value.take_if(|_| self.turn.has_withdrawn(part));
        let whole = codec.whole();
        let records =
            RecordCodec::new(&whole, (self.errors)(), self.turn).of_part((part, None), self.turn);
        let (logbook, mut stored) = (logbook(self.turn), StoredValue::json(""));
        if self.is_replaying && logbook.past.outcome(part) == Some(Outcome::Succeeded) {
            match logbook.past.take_record(part, &None).map(|it| records.replay(it, logbook)) {
                Some(Exit::Done(replayed)) => *value = Some(replayed),
                _ => self.has_failed = true,
            }
        } else if let Some(own) = value {
            let written = (codec.write)(own, Writing::at_most(logbook.memory().value_limit()));
            match written.and_then(Written::decoded) {
                Ok(written) => (stored, *own) = written,
                Err(refusal) => {
                    records.refuse_to_write(logbook, Outcome::Succeeded, refusal);
                    self.has_failed = true;
                }
            }
        }
        let outcome = if value.is_some() { Outcome::Succeeded } else { Outcome::Withdrawn };
        self.ends.push((part, Settled::new(outcome, stored)));
    }
}

impl<Values, E> Parts<Values, E> {
    /// `None` if a value does not encode or decode.
    fn visit_all(
        &self,
        values: &mut Values,
        is_replaying: bool,
        turn: &mut Turn<'_>,
    ) -> Option<Vec<(usize, Settled)>> {
        let mut visitor = PartVisitor {
            turn,
            errors: self.errors,
            is_replaying,
            ends: Vec::new(),
            has_failed: false,
        };
        (self.visit)(values, &mut visitor);
        (!visitor.has_failed).then_some(visitor.ends)
    }
}

impl<Values, E> Recording<Values, E> for Parts<Values, E> {
    fn replay(&self, turn: &mut Turn<'_>) -> Exit<Values, E> {
        let (mut parts, past) = (turn.plan.unit_of(turn.node), &logbook(turn).past);
        let has_no_value = |&part: &usize| {
            matches!(past.outcome(part), Some(Outcome::Failed | Outcome::WhenFalse))
        };
        if let Some(part) = parts.find(has_no_value) {
            let (failed, unit) = (
                Some((part, past.first_failed_item(part).cloned())),
                ValueCodec::<()>::serde().whole(),
            );
            turn.note_pipeline(PipelineEnd { failed, ..PipelineEnd::default() });
            let codec = RecordCodec::new(&unit, (self.errors)(), turn).of_part((part, None), turn);
            let record = logbook(turn).past.take_record(part, &None);
            let exit = record.map_or(Exit::Cancelled, |record| codec.replay(record, logbook(turn)));
            return exit.and_then(|()| Exit::Cancelled);
        }
        let mut values = (self.empty)();
        let Some(ends) = self.visit_all(&mut values, true, turn) else { return Exit::Cancelled };
        let withdrawn = ends.iter().filter(|(_, end)| end.outcome == Outcome::Withdrawn);
        let withdrawn = withdrawn.map(|(part, _)| *part).collect();
        turn.note_pipeline(PipelineEnd { withdrawn, ..PipelineEnd::default() });
        Exit::Done(values)
    }

    fn record(
        &self,
        exit: Exit<Values, E>,
        began: Option<Moment>,
        turn: &mut Turn<'_>,
    ) -> (Exit<Values, E>, Option<Ticket>) {
        let Exit::Done(mut values) = exit else {
            let unit = ValueCodec::<()>::serde().whole();
            let failed = turn.failed_part().filter(|_| matches!(exit, Exit::Failed(..)));
            let codec = RecordCodec::new(&unit, (self.errors)(), turn);
            let codec = codec.of_part(failed.unwrap_or((turn.node, None)), turn);
            let (exit, ticket) = codec.since(began).record(exit.and_then(|_| Exit::Done(())), turn);
            return (exit.and_then(|()| Exit::Cancelled), ticket);
        };
        let Some(ends) = self.visit_all(&mut values, false, turn) else {
            return (Exit::Cancelled, None);
        };
        let logbook = logbook(turn);
        // The source goes last: alone, its withdrawal would stand for that of the whole pipeline.
        let tickets = ends.into_iter().rev().filter_map(|(part, end)| {
            logbook.record((part, None), None, Settled { began, attempts: 1, ..end })
        });
        (Exit::Done(values), tickets.max().max(Some(logbook.memory().barrier())))
    }
}

/// What a back end needs of the type of a cursor, so that the macro checks the bounds in one place.
pub struct CursorCodec<C> {
    pub(crate) values: ValueCodec<C>,
    pub(crate) cloner: fn(&C) -> C,
}

impl<C: Clone + Serialize + DeserializeOwned> CursorCodec<C> {
    pub fn serde() -> Self {
        Self { values: ValueCodec::serde(), cloner: C::clone }
    }
}

impl<C> CursorCodec<C> {
    /// Refuses a cursor that does not decode now, which would otherwise show only after a crash.
    pub(crate) fn write(&self, cursor: &C, writing: Writing) -> Result<StoredValue, Refusal> {
        Ok((self.values.write)(cursor, writing)?.decoded()?.0)
    }
}

/// Keeps a cursor in the run's logbook, if it has one.
pub struct RecordedCursor<C>(pub CursorCodec<C>);

impl<C> CursorStore<C> for RecordedCursor<C> {
    fn is_on(&self, turn: &Turn<'_>) -> bool {
        turn.logbook().is_some()
    }

    fn cloner(&self) -> fn(&C) -> C {
        self.0.cloner
    }

    fn load(&mut self, turn: &mut Turn<'_>) -> Option<Option<C>> {
        let (source, logbook) = (turn.node, logbook(turn));
        let cursor = logbook
            .past
            .take_cursor(source)
            .map(|stored| (self.0.values.decode)(&stored))
            .transpose();
        let refuse = |why| {
            logbook.refuse(DurableErrorKind::Codec, (source, None), |path| {
                format!("the cursor of `{path}` does not decode: {why}; `rerun_from` forgets it")
            });
        };
        cursor.map_err(refuse).ok()
    }

    fn store(&mut self, cursor: &C, turn: &mut Turn<'_>) {
        let (source, logbook) = (turn.node, logbook(turn));
        match self.0.write(cursor, Writing::at_most(logbook.memory().value_limit())) {
            Ok(stored) => logbook.record_cursor(source, stored),
            Err(Refusal { kind, why }) => {
                logbook
                    .refuse(kind, (source, None), |path| format!("the cursor of `{path}` {why}"));
            }
        }
    }
}
