//! Values and errors as RON.

use std::convert::Infallible;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::RecordedError;
use crate::error::Lens;

/// The error is the reason alone: the caller knows which node to name.
pub type CodecResult<T> = Result<T, String>;

pub fn encode<T: Serialize + ?Sized>(value: &T) -> CodecResult<String> {
    ron::to_string(value).map_err(|error| error.to_string())
}

pub fn decode<T: DeserializeOwned>(text: &str) -> CodecResult<T> {
    ron::from_str(text).map_err(|error| error.code.to_string())
}

/// How a workflow's error type is recorded. `RecordsAs` makes one.
pub struct ErrorCodec<E> {
    lens: Lens<E>,
    encode: fn(&E, &Lens<E>) -> CodecResult<String>,
    decode: fn(&str) -> CodecResult<E>,
}

impl<E> ErrorCodec<E> {
    pub(super) fn serde(lens: Lens<E>) -> Self
    where
        E: Serialize + DeserializeOwned,
    {
        Self { lens, encode: |error, _| encode(error), decode }
    }

    pub(super) fn messages(lens: Lens<E>) -> Self
    where
        E: From<RecordedError>,
    {
        Self {
            lens,
            encode: |error, lens| encode(&RecordedError::of(error, lens)),
            decode: |text| decode::<RecordedError>(text).map(E::from),
        }
    }

    pub fn encode(&self, error: &E) -> CodecResult<String> {
        (self.encode)(error, &self.lens)
    }

    pub fn decode(&self, text: &str) -> CodecResult<E> {
        (self.decode)(text)
    }

    /// The messages of the error and its sources, for readers that lack its type.
    pub fn describe(&self, error: &E) -> Option<String> {
        (self.lens.message)(error).map(|_| format!("{:#}", RecordedError::of(error, &self.lens)))
    }
}

impl ErrorCodec<Infallible> {
    pub(super) fn never(lens: Lens<Infallible>) -> Self {
        Self {
            lens,
            encode: |error, _| match *error {},
            decode: |_| Err("the workflow has no error type".to_owned()),
        }
    }
}
