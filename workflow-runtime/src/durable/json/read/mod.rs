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

use serde::Deserialize;

pub(super) use cursor::Cursor;
use deserializer::Reader;
pub(super) use error::Read;

/// The value of a text. The error is the reason, with the path of the field that it is about.
pub fn decode<'de, T: Deserialize<'de>>(text: &'de str) -> Result<T, String> {
    decode_and_tell(text).0
}

/// As [`decode`], and says whether anything was guessed, so that the value may be another than was written.
pub fn decode_and_tell<'de, T: Deserialize<'de>>(text: &'de str) -> (Result<T, String>, bool) {
    let mut reader = Reader::new(text);
    (whole(&mut reader).map_err(|error| error.to_string()), reader.has_guessed)
}

#[cfg(feature = "journal")]
pub fn decode_seed<'de, S>(text: &'de str, seed: S) -> Result<S::Value, String>
where
    S: serde::de::DeserializeSeed<'de>,
{
    let mut reader = Reader::new(text);
    let value = seed.deserialize(&mut reader).and_then(|value| reader.cursor.end().map(|()| value));
    value.map_err(|error| error.to_string())
}

pub(super) fn read<'de, T: Deserialize<'de>>(text: &'de str) -> Read<T> {
    whole(&mut Reader::new(text))
}

fn whole<'de, T: Deserialize<'de>>(reader: &mut Reader<'de>) -> Read<T> {
    let value = reader.value()?;
    reader.cursor.end()?;
    Ok(value)
}
