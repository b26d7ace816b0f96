//! From a text to its value.
//!
//! This is no adapter over `serde_json`'s `Deserializer`, which can neither look ahead for a mark nor
//! read a value again, and whose numbers change with its features. `serde_json` still undoes escapes
//! and checks what is skipped.

mod cursor;
mod deserializer;
mod doubt;
mod error;
mod key;
mod members;
mod null;
mod number;
mod stack;

use serde::de::DeserializeOwned;

pub(super) use cursor::Cursor;
use deserializer::Reader;
pub(super) use error::Read;

/// The value of a text. The error is the reason, with the path of the field that it is about.
pub fn decode<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    read(text).map_err(|error| error.to_string())
}

pub(super) fn read<T: DeserializeOwned>(text: &str) -> Read<T> {
    let mut reader = Reader::new(text);
    let value = reader.value()?;
    reader.cursor.end()?;
    Ok(value)
}
