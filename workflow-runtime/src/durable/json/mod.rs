//! Values as JSON: the encoding of format 2.
//!
//! An ordinary value has `serde_json`'s compact text. What JSON has no word for is *marked*, by a key
//! that begins with `$rust:`. `docs/values.md` lists the marks, and states the limit on depth.
//!
//! Floats come back exactly, but for a NaN's payload. A build reads the text whichever features of
//! `serde_json` the writer had. Different values can have one text, which `codec::write` looks for.

mod compare;
mod depth;
mod marks;
mod path;
mod read;
#[cfg(test)]
mod tests;
mod verbatim;
mod write;

pub use compare::{Order, first_difference, first_difference_as_decoded};
pub(super) use depth::Depth;
pub use marks::has_marks;
#[cfg(feature = "journal")]
pub use read::decode_seed;
pub use read::{decode, decode_and_tell};
pub use verbatim::Verbatim;
pub(super) use write::is_named;
pub use write::{EncodeError, encode, encode_input};
