//! How the value of a node is recorded.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{CodecResult, ErrorCodec, decode, encode};

/// The codec of `T`, as a value, so that the macro checks the bounds in one place.
pub struct ValueCodec<T> {
    pub encode: fn(&T) -> CodecResult<String>,
    pub decode: fn(&str) -> CodecResult<T>,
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

type Gather<V, T, E> = fn(Vec<StoredItem>, ValueCodec<T>, &ErrorCodec<E>) -> CodecResult<V>;

/// The record of one item.
pub enum StoredItem {
    Value(String),
    Error(String),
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
        Self { encode, decode }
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
                StoredItem::Value(text) => (codec.decode)(&text),
                StoredItem::Error(_) => Err("it is a failure".to_owned()),
            })
        };
        OutputCodec::Items { item: self, count: Vec::len, gather }
    }

    /// The codec of an `each` with `keep_going`.
    #[inline]
    pub fn results<E>(self) -> OutputCodec<Vec<Result<T, E>>, T, E> {
        let gather: Gather<_, T, E> = |items, codec, errors| {
            gather(items, |item| match item {
                StoredItem::Value(text) => (codec.decode)(&text).map(Ok),
                StoredItem::Error(text) => errors.decode(&text).map(Err),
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
