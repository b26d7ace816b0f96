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

/// The error is serde, and comes back as it was.
pub struct AsSerde;

/// The error keeps only its messages.
pub struct AsMessages;

impl<E: Serialize + DeserializeOwned> Probe<E> {
    pub fn error_kind(&self) -> AsSerde {
        AsSerde
    }
}

/// The workflow cannot fail.
pub struct AsNever;

/// The later choices for `(&probe::<E>()).error_kind()`.
pub trait ProbeErrorKind {
    type Kind;

    fn error_kind(&self) -> Self::Kind;
}

impl ProbeErrorKind for Probe<Infallible> {
    type Kind = AsNever;

    fn error_kind(&self) -> AsNever {
        AsNever
    }
}

impl<E> ProbeErrorKind for &Probe<E> {
    type Kind = AsMessages;

    fn error_kind(&self) -> AsMessages {
        AsMessages
    }
}

/// An error that can be recorded in the way that `error_kind` chose.
pub trait RecordsAs<Kind>: Sized {
    fn codec(lens: Lens<Self>) -> ErrorCodec<Self>;
}

impl<E: Serialize + DeserializeOwned> RecordsAs<AsSerde> for E {
    fn codec(lens: Lens<E>) -> ErrorCodec<E> {
        ErrorCodec::serde(lens)
    }
}

impl<E: From<RecordedError>> RecordsAs<AsMessages> for E {
    fn codec(lens: Lens<E>) -> ErrorCodec<E> {
        ErrorCodec::messages(lens)
    }
}

impl RecordsAs<AsNever> for Infallible {
    fn codec(lens: Lens<Self>) -> ErrorCodec<Self> {
        ErrorCodec::never(lens)
    }
}
