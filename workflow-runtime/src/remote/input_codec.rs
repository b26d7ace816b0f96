//! How an input, an item or a field travels to a worker.

use std::borrow::Borrow;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ports::Inputs;
use super::trouble::Trouble;
use crate::durable::{CodecResult, canonical, decode, encode};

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
    pub(super) encode: fn(&T) -> CodecResult<String>,
    pub(super) decode: fn(&str) -> CodecResult<T::Owned>,
    canonical: fn(&T) -> CodecResult<String>,
}

pub fn wire<T: Own<Owned: DeserializeOwned> + Serialize + ?Sized>() -> InputCodec<T> {
    InputCodec { encode, decode, canonical }
}

impl<T: Own + ?Sized> InputCodec<T> {
    /// Adds the input `name`.
    pub fn send(&self, name: &str, value: &T, inputs: &mut Inputs) -> Result<(), Trouble> {
        let refuse = |why| Trouble::codec(format!("the input `{name}` does not encode: {why}"));
        inputs.insert(name.to_owned(), (self.encode)(value).map_err(refuse)?);
        Ok(())
    }

    /// The text by which a journal compares an input.
    pub fn canonical(self, value: &T) -> CodecResult<String> {
        (self.canonical)(value)
    }

    /// Whether two texts are of one value, such as a `HashMap` in another order.
    pub fn is_same(&self, one: &str, other: &str) -> bool {
        let canonical = |text| (self.canonical)((self.decode)(text)?.borrow());
        matches!((canonical(one), canonical(other)), (Ok(one), Ok(other)) if one == other)
    }
}
