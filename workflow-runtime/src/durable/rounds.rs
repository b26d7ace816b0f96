//! How the rounds of a `repeat` are recorded.

use super::record_codec::{RecordCodec, logbook};
use super::{ErrorCodec, OutputCodec, ValueCodec};
use crate::backend::Ticket;
use crate::executor::Turn;
use crate::task::{Exit, RoundCodec, RoundRecord};

/// The `RoundCodec` of a durable workflow.
pub struct Rounds<V, E> {
    output: OutputCodec<V, V, E>,
    errors: fn() -> ErrorCodec<E>,
}

impl<V, E> Rounds<V, E> {
    #[inline]
    pub fn new(codec: ValueCodec<V>, errors: fn() -> ErrorCodec<E>) -> Self {
        Self { output: codec.whole(), errors }
    }

    fn codec(&self, turn: &Turn<'_>) -> RecordCodec<'_, V, V, E> {
        RecordCodec::new(&self.output, (self.errors)(), turn)
    }
}

impl<V, E> RoundCodec<V> for Rounds<V, E> {
    fn load(&self, RoundRecord(record): RoundRecord, turn: &mut Turn<'_>) -> Option<V> {
        let Exit::Done(value) = self.codec(turn).replay(record, logbook(turn)) else { return None };
        Some(value)
    }

    fn save(&self, value: V, turn: &mut Turn<'_>) -> Option<(V, Ticket)> {
        let round = turn.subject();
        if !logbook(turn).may_record(round.0) {
            return None;
        }
        let (Exit::Done(copy), Some(ticket)) = self.codec(turn).record(Exit::Done(value), turn)
        else {
            return None;
        };
        logbook(turn).forget_before(round);
        Some((copy, ticket))
    }
}
