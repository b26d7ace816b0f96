//! How an input, an item or a field travels to a worker.

use std::borrow::Borrow;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::trouble::Trouble;
use crate::durable::{CodecResult, Input, Refusal, StoredInputs, Writing, decode, write};
use crate::model::StoredValue;

/// Names the type that owns a `Self`. Unlike `ToOwned`, it needs no `Clone`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be sent to a worker, since it has no owned form",
    note = "take a type that has a size, or `&str`, `&[T]` or `&Path`"
)]
pub trait Own {
    type Owned: Borrow<Self>;
}

impl<T> Own for T {
    type Owned = T;
}

impl<T> Own for [T] {
    type Owned = Vec<T>;
}

impl Own for str {
    type Owned = String;
}

impl Own for Path {
    type Owned = PathBuf;
}

impl Own for OsStr {
    type Owned = OsString;
}

impl Own for CStr {
    type Owned = CString;
}

/// The codec of one type. Only making the codec needs serde's traits, so a type that lacks them
/// causes one error, and not one for each use.
pub struct InputCodec<T: Own + ?Sized> {
    pub(super) encode: fn(&T, Writing) -> Result<StoredValue, Refusal>,
    pub(super) decode: fn(&StoredValue) -> CodecResult<T::Owned>,
    input: for<'a> fn(&'a T) -> Input<'a>,
}

pub fn wire<T: Own<Owned: DeserializeOwned> + Serialize + ?Sized>() -> InputCodec<T> {
    InputCodec {
        encode: |value, writing| Ok(write::<T, T::Owned>(value, writing)?.stored),
        decode,
        input: |value| Input::decoded_as::<T, T::Owned>(value),
    }
}

impl<T: Own + ?Sized> InputCodec<T> {
    /// The value as an input of a run.
    pub fn input(self, value: &T) -> Input<'_> {
        (self.input)(value)
    }
}

/// The inputs that a run began with, as they are decoded one by one. Each trouble has the rest of a
/// sentence about the run.
pub struct StoredArguments(pub(crate) StoredInputs);

impl StoredArguments {
    /// An input that the run began without is `null`, which a new `Option` takes.
    pub fn take<T: Own + ?Sized>(
        &mut self,
        name: &str,
        codec: InputCodec<T>,
    ) -> Result<T::Owned, Trouble> {
        match self.0.remove(name) {
            Some(stored) => (codec.decode)(&stored).map_err(|why| {
                Trouble::codec(format!("began with an input `{name}` that does not decode: {why}"))
            }),
            None => (codec.decode)(&StoredValue::json("null"))
                .map_err(|_| Trouble::mismatch(format!("began without the input `{name}`"))),
        }
    }

    /// Fails if an input is left.
    pub fn finish(self) -> Result<(), Trouble> {
        let gone =
            |name| Err(Trouble::mismatch(format!("began with the input `{name}`, which is gone")));
        self.0.into_keys().next().map_or(Ok(()), gone)
    }
}
