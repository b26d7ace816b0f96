//! The type rules of `#[durable]`, as traits whose absence makes a clear error.
//!
//! `Name` is a type that the macro names after the node, input or workflow in question.

use std::convert::Infallible;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ErrorCodec, RecordedError};
use crate::error::Lens;
use crate::wiring::Probe;

impl<E: Serialize + DeserializeOwned> Probe<E> {
    /// The first choice: an error that is serde comes back as it was.
    pub fn error_codec<Name>(&self, lens: Lens<E>) -> ErrorCodec<E> {
        ErrorCodec::serde(lens)
    }
}

/// The choice of `error_codec` for a workflow that cannot fail.
pub trait ProbeNever {
    fn error_codec<Name>(&self, lens: Lens<Infallible>) -> ErrorCodec<Infallible> {
        ErrorCodec::never(lens)
    }
}

impl ProbeNever for Probe<Infallible> {}

/// The last choice for `error_codec`.
pub trait ProbeMessages<E> {
    fn error_codec<Name>(&self, lens: Lens<E>) -> ErrorCodec<E>
    where
        E: RecordableError<Name>,
    {
        E::codec(lens)
    }
}

impl<E> ProbeMessages<E> for &Probe<E> {}

#[diagnostic::on_unimplemented(
    message = "the failure of `{Name}` cannot be recorded: `{Self}` is neither serde nor `From<RecordedError>`",
    label = "the error type of a durable workflow",
    note = "derive `Serialize` and `Deserialize` for it, or implement `From<RecordedError>`, which keeps its messages"
)]
pub trait RecordableError<Name>: Sized {
    fn codec(lens: Lens<Self>) -> ErrorCodec<Self>;
}

#[diagnostic::do_not_recommend]
impl<E: From<RecordedError>, Name> RecordableError<Name> for E {
    fn codec(lens: Lens<E>) -> ErrorCodec<E> {
        ErrorCodec::messages(lens)
    }
}
