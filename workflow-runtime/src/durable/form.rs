//! How the value of a node is recorded, and the type rules that this takes.
//!
//! `Name` is a type that the macro names after the node or input in question.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{CodecResult, ErrorCodec, decode, encode};

pub enum Form<V, E> {
    Whole {
        encode: fn(&V) -> CodecResult<String>,
        decode: fn(&str) -> CodecResult<V>,
    },
    /// The value of an `each`, whose items are recorded one by one.
    Items {
        count: fn(&V) -> usize,
        gather: fn(Vec<Stored>, &ErrorCodec<E>) -> CodecResult<V>,
    },
}

/// The record of one item.
pub enum Stored {
    Value(String),
    Error(String),
}

#[diagnostic::on_unimplemented(
    message = "the value of node `{Name}` cannot be recorded: `{Self}` is not `Serialize + DeserializeOwned`",
    label = "the output of a node in a durable workflow",
    note = "derive `Serialize` and `Deserialize` for it, or pass it to the workflow as a `#[context]`"
)]
pub trait Recordable<Name>: Sized {
    fn encode(&self) -> CodecResult<String>;

    fn decode(text: &str) -> CodecResult<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned, Name> Recordable<Name> for T {
    fn encode(&self) -> CodecResult<String> {
        encode(self)
    }

    fn decode(text: &str) -> CodecResult<Self> {
        decode(text)
    }
}

/// The form of a node's value, or of an item's.
#[inline]
pub fn whole<Name, T: Recordable<Name>, E>() -> Form<T, E> {
    Form::Whole { encode: T::encode, decode: T::decode }
}

/// The form of an `each`.
#[inline]
pub fn values<Name, T: Recordable<Name>, E>() -> Form<Vec<T>, E> {
    Form::Items {
        count: Vec::len,
        gather: |items, _| {
            gather(items, |item| match item {
                Stored::Value(text) => T::decode(&text),
                Stored::Error(_) => Err("it is a failure".to_owned()),
            })
        },
    }
}

/// The form of an `each` with `keep_going`.
#[inline]
pub fn results<Name, T: Recordable<Name>, E>() -> Form<Vec<Result<T, E>>, E> {
    Form::Items {
        count: Vec::len,
        gather: |items, errors| {
            gather(items, |item| match item {
                Stored::Value(text) => T::decode(&text).map(Ok),
                Stored::Error(text) => errors.decode(&text).map(Err),
            })
        },
    }
}

fn gather<T>(items: Vec<Stored>, decode: impl Fn(Stored) -> CodecResult<T>) -> CodecResult<Vec<T>> {
    let decode = |(index, item)| decode(item).map_err(|why| format!("item {index}: {why}"));
    items.into_iter().enumerate().map(decode).collect()
}
