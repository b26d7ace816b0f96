//! How each type is kept in a column.

use std::time::{Duration, SystemTime};

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::durable::{decode, encode};
use crate::journal::RunState;
use crate::model::{Digest, Encoding, Item, Outcome};

macro_rules! words {
    ($Type:ident { $($Variant:ident $word:literal,)* }) => {
        impl ToSql for Word<$Type> {
            fn to_sql(&self, column: Assign<'_>) -> rusqlite::Result<()> {
                column.assign_transient_text(match self.0 { $($Type::$Variant => $word,)* })
            }
        }

        impl FromSql for Word<$Type> {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                match value.as_str()? {
                    $($word => Ok(Self($Type::$Variant)),)*
                    word => Err(FromSqlError::Other(format!("unknown word {word:?}").into())),
                }
            }
        }
    };
}

/// The name of a variant.
pub(super) struct Word<T>(pub T);

words!(RunState {
    Unfinished "unfinished",
    Succeeded "succeeded",
    Failed "failed",
    Cancelled "cancelled",
});

words!(Outcome {
    Succeeded "succeeded",
    Failed "failed",
    WhenFalse "when false",
    Skipped "skipped",
    UpstreamFailed "upstream failed",
    Cancelled "cancelled",
});

words!(Encoding {
    Json "json",
    Ron "ron",
    Canonical "canonical",
});

pub(super) struct Ron<T>(pub T);

impl<T: Serialize> ToSql for Ron<T> {
    fn to_sql(&self, column: Assign<'_>) -> rusqlite::Result<()> {
        let text = encode(&self.0);
        text.map_err(|why| rusqlite::Error::ToSqlConversionFailure(why.into()))?.into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Ron<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        decode(value.as_str()?).map(Self).map_err(|why| FromSqlError::Other(why.into()))
    }
}

/// What follows a node's name in a path: nothing, `[3]` or `[windows]`.
pub(super) fn label(item: &Option<Item>) -> String {
    item.as_ref().map_or_else(String::new, |item| format!("[{item}]"))
}

pub(super) fn parse_label(label: &str) -> Option<Item> {
    Some(Item::parse(label.strip_prefix('[')?.strip_suffix(']')?))
}

/// Each item is followed by a comma, which no item contains.
pub(super) fn names(items: &[Item]) -> String {
    items.iter().map(|item| format!("{item},")).collect()
}

pub(super) fn parse_names(names: &str) -> Vec<Item> {
    names.split_terminator(',').map(Item::parse).collect()
}

pub(super) fn digests(digests: &[Digest]) -> Vec<u8> {
    digests.iter().flat_map(|digest| digest.0.to_be_bytes()).collect()
}

pub(super) fn parse_digests(bytes: &[u8]) -> Vec<Digest> {
    bytes.as_chunks().0.iter().map(|&bytes| Digest(u128::from_be_bytes(bytes))).collect()
}

/// Microseconds from the Unix epoch; -1 for any time before it.
pub(super) struct Time(pub SystemTime);

impl ToSql for Time {
    fn to_sql(&self, column: Assign<'_>) -> rusqlite::Result<()> {
        let since = self.0.duration_since(SystemTime::UNIX_EPOCH);
        column
            .assign_int(since.map_or(-1, |since| since.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let micros = value.as_i64()?;
        let time =
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_micros(micros.max(0).unsigned_abs()));
        time.map(Self).ok_or(FromSqlError::OutOfRange(micros))
    }
}
