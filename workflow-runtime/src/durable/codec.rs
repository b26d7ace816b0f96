//! Which encoding a value gets, and the proof that it comes back.

use std::borrow::Borrow;
use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::imprint::imprint;
use super::json::{self, EncodeError};
use super::ron;
use crate::model::{DurableErrorKind, Encoding, StoredValue};

/// The error is the reason alone: the caller knows which node to name.
pub type CodecResult<T> = Result<T, String>;

/// How a back end wants its texts.
#[derive(Clone, Copy)]
pub struct Writing {
    /// `None` for a run that keeps format 1, whose texts are RON of any length.
    limit: Option<usize>,
    is_input: bool,
}

impl Writing {
    pub(crate) const FORMAT_1: Self = Self { limit: None, is_input: false };

    /// Texts of at most `limit` bytes.
    pub(crate) const fn at_most(limit: usize) -> Self {
        Self { limit: Some(limit), is_input: false }
    }

    /// The same, for an input, whose text is compared.
    pub(super) fn of_input(self) -> Self {
        Self { is_input: true, ..self }
    }

    pub(super) fn is_format_1(self) -> bool {
        self.limit.is_none()
    }
}

/// Why a value cannot be stored.
pub struct Refusal {
    pub kind: DurableErrorKind,
    /// The rest of a sentence about the value.
    pub why: String,
}

impl Refusal {
    /// Makes a whole sentence of the reason.
    #[must_use]
    pub(crate) fn of(self, subject: impl Display) -> Self {
        Self { why: format!("{subject} {}", self.why), ..self }
    }

    pub(super) fn does_not(verb: &str, why: impl Display) -> Self {
        Self { kind: DurableErrorKind::Codec, why: format!("does not {verb}: {why}") }
    }

    fn too_large(limit: usize) -> Self {
        let size = match limit % (1 << 20) {
            0 => format!("{} MiB", limit >> 20),
            _ => format!("{limit} bytes"),
        };
        let why =
            format!("is past the limit of {size} (store large data elsewhere and pass its key)");
        Self { kind: DurableErrorKind::TooLarge, why }
    }
}

/// A value's text, and what a reader will make of that text.
pub struct Written<T> {
    pub stored: StoredValue,
    pub copy: CodecResult<T>,
}

impl<T> Written<T> {
    /// The text and the copy, unless the text does not decode.
    pub(super) fn decoded(self) -> Result<(StoredValue, T), Refusal> {
        Ok((self.stored, self.copy.map_err(|why| Refusal::does_not("decode", why))?))
    }
}

/// The text of a value, whether or not that text decodes.
pub(super) fn encode<T: Serialize + ?Sized>(
    value: &T,
    writing: Writing,
) -> Result<StoredValue, Refusal> {
    let Some(limit) = writing.limit else {
        let text = ron::encode(value).map_err(|why| Refusal::does_not("encode", why))?;
        return Ok(StoredValue { encoding: Encoding::Ron, text });
    };
    let encode = if writing.is_input { json::encode_input } else { json::encode };
    encode(value, limit).map(StoredValue::json).map_err(|error| match error {
        EncodeError::TooLarge => Refusal::too_large(limit),
        EncodeError::Other(why) => Refusal::does_not("encode", why),
    })
}

pub fn decode<T: DeserializeOwned>(stored: &StoredValue) -> CodecResult<T> {
    decode_borrowed(stored)
}

pub(super) fn decode_borrowed<'de, T: Deserialize<'de>>(
    stored: &'de StoredValue,
) -> CodecResult<T> {
    match stored.encoding {
        Encoding::Json => json::decode(&stored.text),
        Encoding::Ron => ron::decode(&stored.text),
        Encoding::Canonical => Err("format 1 stored it only to compare it".to_owned()),
    }
}

/// Encodes a value and reads it back. It is JSON, unless only RON brings it back.
pub fn write<T, Owned>(value: &T, writing: Writing) -> Result<Written<Owned>, Refusal>
where
    T: Serialize + ?Sized,
    Owned: DeserializeOwned + Borrow<T>,
{
    let stored = encode(value, writing)?;
    let Some(limit) = writing.limit else { return Ok(Written { copy: decode(&stored), stored }) };
    let imprint_of = |copy: &CodecResult<Owned>| imprint(copy.as_ref().ok()?.borrow());

    let (copy, has_guessed) = json::decode_and_tell(&stored.text);
    if copy.is_ok() && !has_guessed {
        return Ok(Written { stored, copy });
    }
    let (original, from_json) = (imprint(value), imprint_of(&copy));
    if from_json == original {
        return Ok(Written { stored, copy });
    }
    let as_ron = encode(value, Writing::FORMAT_1).ok().filter(|it| it.text.len() <= limit);
    let as_ron = as_ron.map(|stored| Written { copy: decode(&stored), stored });
    let from_ron = as_ron.as_ref().and_then(|written| imprint_of(&written.copy));
    if let Some(written) = as_ron.filter(|_| from_ron == original) {
        return Ok(written);
    }
    // The change is the type's own doing if `serde_json` would make it too, as it would of a text
    // without marks; if RON makes it too; or if each reading gives another value.
    let is_the_types = !json::has_marks(&stored.text)
        || from_json == from_ron
        || from_json != imprint_of(&decode(&stored));
    if copy.is_err() || is_the_types {
        return Ok(Written { stored, copy });
    }
    let why = "it would be read as another value, such as another variant of an untagged enum";
    Err(Refusal::does_not("come back", why))
}
