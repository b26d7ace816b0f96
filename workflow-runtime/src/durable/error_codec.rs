//! How a failure is recorded: the workflow's error, and beside it the node's own.

use std::convert::Infallible;
use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{CodecResult, Refusal, Writing, decode, encode, write};
use super::io_error::IoError;
use super::recorded_error::RecordedError;
use crate::model::{
    ErrorVtable, Exhausted, OwnError, Panicked, StoredError, StoredValue, TimedOut,
};

/// An own error that is larger is left out, so that it never makes a failure too large to record.
pub(super) const OWN_ERROR: Writing = Writing::at_most(256 << 10);

/// A workflow with the error type `E`. Only the macro implements this.
pub trait Fails<E> {
    fn errors() -> ErrorCodec<E>;
}

impl StoredError {
    /// A list that does not decode counts as empty, since the converted error stands in for it.
    pub(crate) fn own_errors(&self) -> Vec<OwnError> {
        self.own.as_deref().and_then(|own| serde_json::from_str(own).ok()).unwrap_or_default()
    }
}

/// How a workflow's error type is recorded. `RecordsAs` makes one.
pub struct ErrorCodec<E> {
    pub(crate) vtable: ErrorVtable<E>,
    encode: fn(&E, &ErrorVtable<E>, Writing) -> Result<StoredValue, Refusal>,
    decode: fn(&StoredValue) -> CodecResult<E>,
    kind: Kind<E>,
    from_timeout: Option<fn(TimedOut) -> E>,
    from_panic: Option<fn(Panicked) -> E>,
    from_exhausted: Option<fn(Exhausted) -> E>,
    from_body: fn(&str, &OwnError) -> Option<E>,
}

enum Kind<E> {
    Serde,
    Messages,
    /// The error is an `io::Error`, as these functions show.
    Io(fn(&E) -> &io::Error, fn(io::Error) -> E),
}

impl<E> ErrorCodec<E> {
    fn new(
        vtable: ErrorVtable<E>,
        kind: Kind<E>,
        encode: fn(&E, &ErrorVtable<E>, Writing) -> Result<StoredValue, Refusal>,
        decode: fn(&StoredValue) -> CodecResult<E>,
    ) -> Self {
        Self {
            vtable,
            encode,
            decode,
            kind,
            from_timeout: None,
            from_panic: None,
            from_exhausted: None,
            from_body: |_, _| None,
        }
    }

    pub(super) fn serde(vtable: ErrorVtable<E>) -> Self
    where
        E: Serialize + DeserializeOwned,
    {
        Self::new(
            vtable,
            Kind::Serde,
            |error, _, how| Ok(write::<E, E>(error, how)?.stored),
            decode,
        )
    }

    pub(super) fn messages(vtable: ErrorVtable<E>) -> Self
    where
        E: From<RecordedError>,
    {
        Self::new(
            vtable,
            Kind::Messages,
            |error, vtable, writing| encode(&RecordedError::of(error, vtable), writing),
            |stored| decode::<RecordedError>(stored).map(E::from),
        )
    }

    /// Adds the ways from own errors to this type. `from_body` takes the name of the node.
    #[must_use]
    pub fn with_own_errors(
        self,
        from_timeout: Option<fn(TimedOut) -> E>,
        from_panic: Option<fn(Panicked) -> E>,
        from_exhausted: Option<fn(Exhausted) -> E>,
        from_body: fn(&str, &OwnError) -> Option<E>,
    ) -> Self {
        Self { from_timeout, from_panic, from_exhausted, from_body, ..self }
    }

    pub(crate) fn encode(
        &self,
        error: &E,
        mut own: Vec<OwnError>,
        writing: Writing,
    ) -> Result<StoredError, Refusal> {
        let converted = (self.encode)(error, &self.vtable, writing)?;
        if writing.is_format_1() {
            return Ok(StoredError { converted, own: None });
        }
        match self.kind {
            Kind::Serde => {
                own.retain(|own| !matches!(own, OwnError::Raised(it) if *it == converted))
            }
            Kind::Messages => {}
            Kind::Io(as_io, _) => {
                own.extend(
                    encode(&IoError::from(as_io(error)), OWN_ERROR).ok().map(OwnError::Converted),
                );
                own.dedup();
            }
        }
        let own = Some(own)
            .filter(|own| !own.is_empty())
            .and_then(|own| serde_json::to_string(&own).ok());
        Ok(StoredError { converted, own })
    }

    /// The error of `node`: its own, converted again, or else the converted one that was stored.
    pub(crate) fn decode(&self, node: &str, stored: &StoredError) -> CodecResult<E> {
        let revived = stored.own_errors().iter().find_map(|own| self.revive(Some(node), own));
        // A serde error is recorded whole, and a conversion that now gives another must not change it.
        let is_faithful = |error: &E| {
            let encode = || (self.encode)(error, &self.vtable, Writing::at_most(usize::MAX));
            !matches!(self.kind, Kind::Serde) || encode().is_ok_and(|it| it == stored.converted)
        };
        revived.filter(is_faithful).map_or_else(|| (self.decode)(&stored.converted), Ok)
    }

    pub(super) fn revive(&self, node: Option<&str>, own: &OwnError) -> Option<E> {
        match (own, &self.kind) {
            (OwnError::TimedOut(timed_out), _) => Some(self.from_timeout?(timed_out.clone())),
            (OwnError::Panicked(panicked), _) => Some(self.from_panic?(panicked.clone())),
            (OwnError::Exhausted(exhausted), _) => Some(self.from_exhausted?(exhausted.clone())),
            (OwnError::Raised(_) | OwnError::Nested { .. }, _) => (self.from_body)(node?, own),
            (OwnError::Converted(stored), Kind::Io(_, from_io)) => {
                Some(from_io(decode::<IoError>(stored).ok()?.into()))
            }
            (OwnError::Converted(_) | OwnError::Round(_) | OwnError::Within(_), _) => None,
        }
    }

    /// The messages of the error and its sources, for readers that lack its type.
    pub(crate) fn describe(&self, error: &E) -> Option<String> {
        (self.vtable.message)(error)
            .map(|_| format!("{:#}", RecordedError::of(error, &self.vtable)))
    }
}

impl ErrorCodec<io::Error> {
    pub(super) fn io(vtable: ErrorVtable<io::Error>) -> Self {
        Self { kind: Kind::Io(|error| error, |error| error), ..Self::messages(vtable) }
    }
}

impl ErrorCodec<Infallible> {
    pub(super) fn never(vtable: ErrorVtable<Infallible>) -> Self {
        Self::new(
            vtable,
            Kind::Messages,
            |error, _, _| match *error {},
            |_| Err("the workflow has no error type".to_owned()),
        )
    }
}
