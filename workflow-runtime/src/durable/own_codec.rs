//! How the error that a body gives is recorded, chosen by autoref from what its type implements.
//!
//! Every question here has a last choice that records nothing, so none can be a compile error.

use std::error::Error;
use std::io;
use std::ops::Deref;
use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::codec::{decode, encode, write};
use super::error_codec::{Fails, OWN_ERROR};
use super::io_error::IoError;
use crate::executor::Turn;
use crate::model::{Exhausted, OwnError, Panicked, StoredValue, TimedOut};
use crate::task::Work;
use crate::wiring::Probe;

/// The way from the error in a node's `Output` to a text, and from that text to the workflow's `E`.
pub struct OwnCodec<Output, E> {
    encode: fn(&Output) -> Option<StoredValue>,
    decode: fn(&StoredValue) -> Option<E>,
}

impl<Output, E> OwnCodec<Output, E> {
    const NONE: Self = Self { encode: |_| None, decode: |_| None };

    pub fn revive(self, own: &OwnError) -> Option<E> {
        let OwnError::Raised(stored) = own else { return None };
        (self.decode)(stored)
    }

    /// Wraps the body.
    #[inline]
    pub fn noting<W: Work<Output = Output>>(self, work: W) -> Noting<W, Output> {
        Noting { work, encode: self.encode }
    }

    /// What is recorded of `output`, if it is an error.
    pub(crate) fn own_error(&self, output: &Output) -> Option<OwnError> {
        (self.encode)(output).map(OwnError::Raised)
    }
}

pin_project! {
    /// Notes the body's error in the turn, before that error is converted.
    pub struct Noting<W, Output> {
        #[pin]
        work: W,
        encode: fn(&Output) -> Option<StoredValue>,
    }
}

impl<W: Work<Output = Output>, Output> Work for Noting<W, Output> {
    type Output = Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<Output>> {
        let this = self.project();
        let output = ready!(this.work.poll(turn));
        turn.note_own_errors(|| output.as_ref().and_then(*this.encode).map(OwnError::Raised));
        Poll::Ready(output)
    }
}

/// Asked as `(&&&&probe::<(Output, E)>()).own_codec()`. The impl with the most references wins.
pub trait ProbeOwnError<Output, E> {
    fn own_codec(&self) -> OwnCodec<Output, E> {
        OwnCodec::NONE
    }
}

/// Method lookup ignores lifetimes, so it would take `&str` for `DeserializeOwned`.
impl<'a, T, X: ?Sized, E> ProbeOwnError<Result<T, &'a X>, E> for &&&Probe<(Result<T, &'a X>, E)> {}

impl<T, E: From<io::Error>> ProbeOwnError<io::Result<T>, E> for &&&Probe<(io::Result<T>, E)> {
    fn own_codec(&self) -> OwnCodec<io::Result<T>, E> {
        OwnCodec {
            encode: |output| encode(&IoError::from(output.as_ref().err()?), OWN_ERROR).ok(),
            decode: |stored| Some(io::Error::from(decode::<IoError>(stored).ok()?).into()),
        }
    }
}

impl<T, X, E> ProbeOwnError<Result<T, X>, E> for &&Probe<(Result<T, X>, E)>
where
    X: Serialize + DeserializeOwned,
    E: From<X>,
{
    fn own_codec(&self) -> OwnCodec<Result<T, X>, E> {
        OwnCodec {
            encode: |output| Some(write::<X, X>(output.as_ref().err()?, OWN_ERROR).ok()?.stored),
            decode: |stored| decode::<X>(stored).ok().map(E::from),
        }
    }
}

/// For `anyhow::Error`, `Box<dyn Error>` and their like.
impl<T, X, E> ProbeOwnError<Result<T, X>, E> for &Probe<(Result<T, X>, E)>
where
    X: Deref<Target: DynError>
        + From<io::Error>
        + From<TimedOut>
        + From<Panicked>
        + From<Exhausted>,
    E: From<X>,
{
    fn own_codec(&self) -> OwnCodec<Result<T, X>, E> {
        OwnCodec {
            encode: |output| encode(&Boxed::of(output.as_ref().err()?.as_dyn())?, OWN_ERROR).ok(),
            decode: |stored| {
                Some(E::from(match decode(stored).ok()? {
                    Boxed::Io(error) => X::from(io::Error::from(error)),
                    Boxed::TimedOut(error) => X::from(error),
                    Boxed::Panicked(error) => X::from(error),
                    Boxed::Exhausted(error) => X::from(error),
                }))
            },
        }
    }
}

impl<Output, E> ProbeOwnError<Output, E> for Probe<(Output, E)> {}

/// The errors that can be made again from a box. The serde names are frozen.
#[derive(Serialize, Deserialize)]
enum Boxed {
    Io(IoError),
    TimedOut(TimedOut),
    Panicked(Panicked),
    Exhausted(Exhausted),
}

impl Boxed {
    fn of(error: &(dyn Error + 'static)) -> Option<Self> {
        let io = error.downcast_ref::<io::Error>().map(|error| Self::Io(error.into()));
        io.or_else(|| error.downcast_ref().cloned().map(Self::TimedOut))
            .or_else(|| error.downcast_ref().cloned().map(Self::Panicked))
            .or_else(|| error.downcast_ref().cloned().map(Self::Exhausted))
    }
}

pub trait DynError {
    fn as_dyn(&self) -> &(dyn Error + 'static);
}

impl DynError for dyn Error {
    fn as_dyn(&self) -> &(dyn Error + 'static) {
        self
    }
}

impl DynError for dyn Error + Send + Sync {
    fn as_dyn(&self) -> &(dyn Error + 'static) {
        self
    }
}

impl<X, E: From<X>> Probe<(X, E)> {
    pub fn conversion(&self) -> Option<fn(X) -> E> {
        Some(E::from)
    }
}

impl<T, X, E: From<X>, Inner: Fails<X>> Probe<(Result<T, X>, E, Inner)> {
    /// The error of a node with that output, from what ended the workflow `Inner` in it.
    pub fn nested_error(&self, own: &OwnError) -> Option<E> {
        let OwnError::Nested { node, error } = own else { return None };
        Inner::errors().revive(node.as_deref(), error).map(E::from)
    }
}

/// The last choice for `(&probe::<(X, E)>()).conversion()`.
pub trait ProbeConversion<X, E> {
    fn conversion(&self) -> Option<fn(X) -> E> {
        None
    }
}

impl<X, E> ProbeConversion<X, E> for &Probe<(X, E)> {}

/// The last choice for `(&probe::<(Output, E, Inner)>()).nested_error(own)`.
pub trait ProbeNestedError<E> {
    fn nested_error(&self, _: &OwnError) -> Option<E> {
        None
    }
}

impl<Output, E, Inner> ProbeNestedError<E> for &Probe<(Output, E, Inner)> {}
