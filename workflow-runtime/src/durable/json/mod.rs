//! Values as JSON: the encoding of format 2.
//!
//! # Marks
//!
//! An ordinary value is stored as `serde_json`'s compact text. So are 128-bit integers, bytes, and
//! keys that are numbers or booleans. What JSON has no word for is *marked*, by a key that begins
//! with `$rust:`. The text is still JSON, and the rest of the value stays as it is.
//!
//! | Value | Text |
//! | --- | --- |
//! | A `Some` around what is written as `null` | `{"$rust:null":"Some(None)"}`, `{"$rust:null":"Some(())"}` |
//! | NaN and the infinities | `{"$rust:float":"NaN"}`, or `"-NaN"`, `"inf"`, `"-inf"` |
//! | An entry with any other kind of key | `"$rust:entry:0":[key,value]`, numbered by its place in the map |
//! | An entry, field or variant whose own name begins with `$rust:` | the same, so it is never taken for a mark |
//! | A key such as `"1"` or `"true"`, of a type that is not known to be a string, such as an untagged enum | the same, so it is not taken for the key `1` |
//! | A `RawValue` that contains `"$rust:` | `{"$rust:raw":"its text"}` |
//!
//! Floats come back exactly, but for a NaN's payload. A build reads the text whichever features of
//! `serde_json` the writer had.
//!
//! An untagged enum takes the first variant that fits the text, as with `serde_json`. So it does not
//! tell apart variants that have the same JSON, such as `None` and `()`, or a `char` and a string.
//! Inside a tagged or untagged enum and under `flatten`, serde keeps no 128-bit integers, and a key
//! `1` is the string `"1"` if the type takes that too.
//!
//! # Depth
//!
//! A value may nest 400 arrays and objects, and 400 `Option`s and newtypes besides. Marks do not
//! count. That is more than 128 levels of a recursive type, even if each level is a struct variant
//! (two objects) with a list in it. A deeper value is refused, when written and when read.
//! Past 128 arrays and objects, reading also gives up once it has taken 1.5 MiB of stack, as it can
//! in a debug build when each level is a large struct.

mod compare;
mod depth;
mod marks;
mod path;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use compare::{Order, first_difference, first_difference_as_decoded};
pub(super) use depth::Depth;
pub use read::decode;
pub(super) use write::is_named;
pub use write::{EncodeError, encode, encode_input};
