//! What is left of an error that has no encoding of its own.

use std::error::Error;
use std::fmt::{self, Debug, Display, Formatter};
use std::iter::successors;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::model::{ErrorVtable, MOST_SOURCES};

/// The messages of a recorded error and of its sources.
///
/// The error type of a durable workflow is either serde, or `From<RecordedError>`. The latter holds
/// for `anyhow::Error`, `Box<dyn Error>` and [`std::io::Error`]. Such an error keeps its text. It
/// can be downcast to its first type only if the node's own error was recorded too, as one that is
/// serde, an `io::Error`, `TimedOut`, `Panicked` or `Exhausted` is.
#[derive(Clone, PartialEq, Eq)]
pub struct RecordedError {
    message: String,
    source: Option<Box<RecordedError>>,
}

impl RecordedError {
    pub(super) fn of<E>(error: &E, vtable: &ErrorVtable<E>) -> Self {
        let message = (vtable.message)(error).unwrap_or_else(|| std::any::type_name::<E>().into());
        Self::with_sources(message, (vtable.source)(error))
    }

    pub(super) fn with_sources(message: String, source: Option<&(dyn Error + 'static)>) -> Self {
        let sources = successors(source, |&source| source.source());
        Self::chain(message, sources.map(ToString::to_string))
    }

    fn chain(message: String, sources: impl Iterator<Item = String>) -> Self {
        let sources = Vec::from_iter(sources.take(MOST_SOURCES)).into_iter();
        let source =
            sources.rfold(None, |source, message| Some(Box::new(Self { message, source })));
        Self { message, source }
    }

    fn messages(&self) -> impl Iterator<Item = &str> {
        successors(Some(self), |error| error.source.as_deref()).map(|error| &*error.message)
    }
}

impl Debug for RecordedError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RecordedError").field(&Vec::from_iter(self.messages())).finish()
    }
}

/// The outermost message; with `{:#}`, all of them, joined by colons.
impl Display for RecordedError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if f.alternate() {
            self.messages().skip(1).try_for_each(|source| write!(f, ": {source}"))?;
        }
        Ok(())
    }
}

impl Error for RecordedError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

impl From<RecordedError> for std::io::Error {
    fn from(error: RecordedError) -> Self {
        Self::other(error)
    }
}

/// A list of the messages, from the outermost in.
impl Serialize for RecordedError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(self.messages()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RecordedError {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut messages = Vec::<String>::deserialize(deserializer)?.into_iter();
        let first = messages.next().ok_or_else(|| de::Error::invalid_length(0, &"a message"))?;
        Ok(Self::chain(first, messages))
    }
}
