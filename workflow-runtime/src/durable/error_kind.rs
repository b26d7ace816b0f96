//! How the error type of a durable workflow is recorded, chosen by autoref from what it implements.

use std::convert::Infallible;
use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ErrorCodec, RecordedError};
use crate::model::ErrorVtable;
use crate::wiring::Probe;

/// The error is serde, and comes back as it was.
pub struct AsSerde;

/// The error keeps only its messages.
pub struct AsMessages;

/// The error keeps its messages and its kind.
pub struct AsIo;

/// The workflow cannot fail.
pub struct AsNever;

impl<E: Serialize + DeserializeOwned> Probe<E> {
    /// The first choice.
    pub fn error_kind(&self) -> AsSerde {
        AsSerde
    }
}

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

impl ProbeErrorKind for Probe<io::Error> {
    type Kind = AsIo;

    fn error_kind(&self) -> AsIo {
        AsIo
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
    fn codec(vtable: ErrorVtable<Self>) -> ErrorCodec<Self>;
}

impl<E: Serialize + DeserializeOwned> RecordsAs<AsSerde> for E {
    fn codec(vtable: ErrorVtable<E>) -> ErrorCodec<E> {
        ErrorCodec::serde(vtable)
    }
}

impl<E: From<RecordedError>> RecordsAs<AsMessages> for E {
    fn codec(vtable: ErrorVtable<E>) -> ErrorCodec<E> {
        ErrorCodec::messages(vtable)
    }
}

impl RecordsAs<AsIo> for io::Error {
    fn codec(vtable: ErrorVtable<Self>) -> ErrorCodec<Self> {
        ErrorCodec::io(vtable)
    }
}

impl RecordsAs<AsNever> for Infallible {
    fn codec(vtable: ErrorVtable<Self>) -> ErrorCodec<Self> {
        ErrorCodec::never(vtable)
    }
}
