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
pub enum Form<V, T, E> {
    Whole(ValueCodec<V>),
    /// The value of an `each`, whose items are recorded one by one.
    Items {
        item: ValueCodec<T>,
        count: fn(&V) -> usize,
        gather: Gather<V, T, E>,
    },
}

type Gather<V, T, E> = fn(Vec<Stored>, ValueCodec<T>, &ErrorCodec<E>) -> CodecResult<V>;

/// The record of one item.
pub enum Stored {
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

    /// The form of a node's value, or of an item's.
    #[inline]
    pub fn whole<E>(self) -> Form<T, T, E> {
        Form::Whole(self)
    }

    /// The form of an `each`.
    #[inline]
    pub fn values<E>(self) -> Form<Vec<T>, T, E> {
        let gather: Gather<_, T, E> = |items, codec, _| {
            gather(items, |item| match item {
                Stored::Value(text) => (codec.decode)(&text),
                Stored::Error(_) => Err("it is a failure".to_owned()),
            })
        };
        Form::Items { item: self, count: Vec::len, gather }
    }

    /// The form of an `each` with `keep_going`.
    #[inline]
    pub fn results<E>(self) -> Form<Vec<Result<T, E>>, T, E> {
        let gather: Gather<_, T, E> = |items, codec, errors| {
            gather(items, |item| match item {
                Stored::Value(text) => (codec.decode)(&text).map(Ok),
                Stored::Error(text) => errors.decode(&text).map(Err),
            })
        };
        Form::Items { item: self, count: Vec::len, gather }
    }
}

fn gather<T>(items: Vec<Stored>, decode: impl Fn(Stored) -> CodecResult<T>) -> CodecResult<Vec<T>> {
    let decode = |(index, item)| decode(item).map_err(|why| format!("item {index}: {why}"));
    items.into_iter().enumerate().map(decode).collect()
}
