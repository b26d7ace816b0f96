//! From a value to its text. `serde_json` writes the scalars.

mod key_type;
mod members;
mod output;
mod serializer;

use std::any::type_name;
use std::fmt::{self, Display};

use serde::Serialize;

use super::depth::TooDeep;
use serializer::Writer;

/// The text of a value, which is refused as soon as it passes `limit` bytes.
pub fn encode<T: Serialize + ?Sized>(value: &T, limit: usize) -> Result<String, EncodeError> {
    Writer::text_of(value, Style::Plain, limit)
}

/// As [`encode`], with hash sets sorted, so that the text can be compared without its type.
pub fn encode_input<T: Serialize + ?Sized>(value: &T, limit: usize) -> Result<String, EncodeError> {
    Writer::text_of(value, Style::Sorted, limit)
}

/// As [`encode_input`], with a hint in each object that needs one.
pub(super) fn encode_with_hints<T: Serialize + ?Sized>(value: &T) -> Result<String, EncodeError> {
    Writer::text_of(value, Style::Hinted, usize::MAX)
}

/// Each style adds to the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Style {
    Plain,
    Sorted,
    Hinted,
}

/// Serde shows a `HashSet` as it shows a `Vec`; only the name of the type tells them apart.
pub fn is_named<T>(name: &str) -> bool {
    type_name::<T>().split('<').next().is_some_and(|path| path.ends_with(name))
}

/// Why a value has no text.
#[derive(Debug, PartialEq, Eq)]
pub enum EncodeError {
    /// The text passed the limit.
    TooLarge,
    /// The value is too deep, or its `Serialize` failed. This is the reason.
    Other(String),
}

type Written<T = ()> = Result<T, EncodeError>;

impl Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => f.write_str("the value is too large"),
            Self::Other(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for EncodeError {}

impl serde::ser::Error for EncodeError {
    fn custom<T: Display>(reason: T) -> Self {
        Self::Other(reason.to_string())
    }
}

impl From<TooDeep> for EncodeError {
    fn from(reason: TooDeep) -> Self {
        Self::Other(reason.to_string())
    }
}
