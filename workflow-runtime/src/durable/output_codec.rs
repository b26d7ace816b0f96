//! How the value of a node is recorded.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{CodecResult, Refusal, Writing, Written, decode, write};
use crate::model::{Outcome, Record, StoredError, StoredValue};

/// The codec of `T`, as a value, so that the macro checks the bounds in one place.
pub struct ValueCodec<T> {
    pub(crate) write: fn(&T, Writing) -> Result<Written<T>, Refusal>,
    pub(crate) decode: fn(&StoredValue) -> CodecResult<T>,
}

/// How a task's value `V` is recorded, given the codec of `T`.
pub enum OutputCodec<V, T, E> {
    Whole(ValueCodec<V>),
    /// The value of an `each`, whose items are recorded one by one.
    Items {
        item: ValueCodec<T>,
        count: fn(&V) -> usize,
        gather: Gather<V, T, E>,
    },
}

type Gather<V, T, E> = fn(Vec<StoredItem>, ValueCodec<T>, DecodeError<'_, E>) -> CodecResult<V>;
type DecodeError<'a, E> = &'a dyn Fn(&StoredError) -> CodecResult<E>;

/// The record of one item.
pub enum StoredItem {
    Value(StoredValue),
    Error(StoredError),
}

impl From<Record> for StoredItem {
    fn from(Record { outcome, value, own_error, .. }: Record) -> Self {
        match outcome {
            Outcome::Failed => Self::Error(StoredError { converted: value, own: own_error }),
            _ => Self::Value(value),
        }
    }
}

impl<T> Clone for ValueCodec<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ValueCodec<T> {}

impl<T> ValueCodec<T> {
    #[inline]
    pub fn serde() -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        Self { write, decode }
    }

    /// The codec of a node's value, or of an item's.
    #[inline]
    pub fn whole<E>(self) -> OutputCodec<T, T, E> {
        OutputCodec::Whole(self)
    }

    /// The codec of an `each`.
    #[inline]
    pub fn values<E>(self) -> OutputCodec<Vec<T>, T, E> {
        let gather: Gather<_, T, E> = |items, codec, _| {
            gather(items, |item| match item {
                StoredItem::Value(value) => (codec.decode)(&value),
                StoredItem::Error(_) => Err("it is a failure".to_owned()),
            })
        };
        OutputCodec::Items { item: self, count: Vec::len, gather }
    }

    /// The codec of an `each` with `keep_going`.
    #[inline]
    pub fn results<E>(self) -> OutputCodec<Vec<Result<T, E>>, T, E> {
        let gather: Gather<_, T, E> = |items, codec, decode_error| {
            gather(items, |item| match item {
                StoredItem::Value(value) => (codec.decode)(&value).map(Ok),
                StoredItem::Error(error) => decode_error(&error).map(Err),
            })
        };
        OutputCodec::Items { item: self, count: Vec::len, gather }
    }
}

fn gather<T>(
    items: Vec<StoredItem>,
    decode: impl Fn(StoredItem) -> CodecResult<T>,
) -> CodecResult<Vec<T>> {
    let decode = |(index, item)| decode(item).map_err(|why| format!("item {index}: {why}"));
    items.into_iter().enumerate().map(decode).collect()
}
