//! How each type is kept in a column.

use std::time::{Duration, SystemTime};

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::journal::held::HeldFor;
use crate::journal::{CallEnd, Result, RunState, Sequel};
use crate::model::{
    Digest, DurableErrorKind, Encoding, Item, Mark, Moment, Outcome, durable_error,
};
use crate::remote::StopRequest;

/// What can be written to a column. Unlike rusqlite's `ToSql`, it is the same in all versions of
/// that crate, and shows the value to the checksum.
pub(super) trait Cell {
    fn value(&self) -> ValueRef<'_>;
}

pub(super) type Cells<'a> = &'a [&'a dyn Cell];

macro_rules! cells {
    ($($Type:ty, |$cell:ident| $value:expr;)*) => {$(
        impl Cell for $Type {
            fn value(&self) -> ValueRef<'_> {
                let $cell = self;
                $value
            }
        }
    )*};
}

cells! {
    ValueRef<'_>, |value| *value;
    i64, |number| ValueRef::Integer(*number);
    u32, |number| ValueRef::Integer((*number).into());
    bool, |flag| ValueRef::Integer((*flag).into());
    Moment, |moment| ValueRef::Integer(moment.0);
    str, |text| ValueRef::Text(text.as_bytes());
    String, |text| ValueRef::Text(text.as_bytes());
    Vec<u8>, |bytes| ValueRef::Blob(bytes);
}

impl<T: Cell + ?Sized> Cell for &T {
    fn value(&self) -> ValueRef<'_> {
        T::value(self)
    }
}

impl<T: Cell> Cell for Option<T> {
    fn value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::value)
    }
}

macro_rules! words {
    ($Type:ident { $($Variant:ident $word:literal,)* }) => {
        cells! { $Type, |word| match word { $($Type::$Variant => $word,)* }.value(); }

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
    Withdrawn "withdrawn",
});

words!(Encoding {
    Json "json",
    Ron "ron",
    Canonical "canonical",
});

words!(StopRequest {
    Drain "drain",
    Cancel "cancel",
});

words!(HeldFor {
    Crashes "crashes",
    Mismatch "mismatch",
    Record "record",
    Codec "codec",
    TooLarge "too large",
    Damage "damage",
});

words!(CallEnd {
    Succeeded "succeeded",
    Failed "failed",
    Cancelled "cancelled",
    Evicted "evicted",
    Suspended "suspended",
    Trouble "trouble",
    Panicked "panicked",
    Dropped "dropped",
    Died "died",
});

words!(Sequel {
    Retry "retry",
    Resume "resume",
    OuterRetry "outer retry",
    Rerun "rerun",
    NextRound "next round",
    EndOfLoop "end of loop",
});

/// Whether a signal can still get a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gate {
    Open,
    /// The run is bound to take the value, and has yet to make it the signal's outcome.
    Taken,
    Closed,
}

words!(Gate {
    Open "open",
    Taken "taken",
    Closed "closed",
});

/// The columns `mark` and `number`.
pub(super) fn mark_cells(mark: Mark) -> (&'static str, i64) {
    match mark {
        Mark::Commit => ("commit", 0),
        Mark::FailedUndo => ("failed undo", 0),
        Mark::Limit(limit) => ("limit", limit.try_into().unwrap_or(i64::MAX)),
        Mark::Mending => ("mending", 0),
        Mark::TornDown => ("torn down", 0),
        Mark::TookFailure => ("took failure", 0),
    }
}

pub(super) fn parse_mark(word: &str, number: i64) -> Option<Mark> {
    let limit = Mark::Limit(number.try_into().unwrap_or(usize::MAX));
    [Mark::Commit, Mark::FailedUndo, limit, Mark::Mending, Mark::TornDown, Mark::TookFailure]
        .into_iter()
        .find(|&mark| mark_cells(mark).0 == word)
}

/// A graph, a stop or an ending.
pub(super) struct Ron<T>(pub T);

impl<T: DeserializeOwned> FromSql for Ron<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        parse_ron(value.as_str()?).map(Self).map_err(|why| FromSqlError::Other(why.into()))
    }
}

pub(super) fn ron(value: &impl Serialize) -> Result<String> {
    ron::to_string(value).map_err(|why| durable_error(DurableErrorKind::Codec, why.to_string()))
}

pub(super) fn parse_ron<T: DeserializeOwned>(text: &str) -> ron::error::SpannedResult<T> {
    ron::from_str(text)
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

impl FromSql for Moment {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

/// Just before the Unix epoch for any time before it.
pub(super) fn moment(time: SystemTime) -> Moment {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(Moment(-1), |since| Moment(0).after(since))
}

/// The times that readers see follow the system's clock, also while tokio's is paused.
pub(super) fn wall_clock() -> Moment {
    moment(SystemTime::now())
}

pub(in crate::journal) fn system_time(moment: Moment) -> SystemTime {
    let since = Duration::from_micros(moment.0.max(0).unsigned_abs());
    SystemTime::UNIX_EPOCH.checked_add(since).unwrap_or(SystemTime::UNIX_EPOCH)
}
