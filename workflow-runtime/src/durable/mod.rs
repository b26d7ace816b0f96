//! What every back end that records a run needs: a codec, its type rules, and its errors.

mod canonical;
mod codec;
mod error;
mod error_kind;
mod form;
mod nested;
mod outline;
mod recorded_error;
mod scope;

pub use canonical::canonical;
pub use codec::{CodecResult, ErrorCodec, decode, encode};
pub use error::{DurableError, DurableErrorKind, durable_error};
pub use error_kind::{AsMessages, AsNever, AsSerde, ProbeErrorKind, RecordsAs};
pub use form::{Form, Stored, ValueCodec};
pub use nested::{Nested, Witnessed};
pub use outline::{Durable, Gathers, NodeOutline, Outline};
pub use recorded_error::RecordedError;
pub use scope::{Keys, with_keys};
pub(crate) use scope::{Scope, Unit};
pub use serde::Serialize;
pub use serde::de::DeserializeOwned;
pub use std::iter::DoubleEndedIterator;
pub use std::primitive::str;
pub use std::string::String;

/// The inputs that are not contexts, by name, in their canonical text.
pub type Inputs = Vec<(&'static str, CodecResult<String>)>;

/// Without a journal there is nothing to record, and only the type rules remain.
#[cfg(not(feature = "journal"))]
#[inline]
pub fn recorded<T: crate::task::Task, Item>(
    task: T,
    _: Form<T::Value, Item, T::Error>,
    _: fn() -> ErrorCodec<T::Error>,
) -> T {
    task
}
