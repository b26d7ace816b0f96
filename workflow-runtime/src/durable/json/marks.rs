//! The reserved keys. Journals and histories hold them, so they never change.

/// How the text of every reserved key begins.
pub const RESERVED: &str = "\"$rust:";

pub const NULL: &str = "\"$rust:null\"";
pub const FLOAT: &str = "\"$rust:float\"";
pub const RAW: &str = "\"$rust:raw\"";
/// The entry's number and the closing quote follow.
pub const ENTRY: &str = "\"$rust:entry:";

/// The names under which `serde_json`'s `Number` and `RawValue` pass their text through serde.
pub const NUMBER_TOKEN: &str = "$serde_json::private::Number";
pub const RAW_TOKEN: &str = "$serde_json::private::RawValue";

/// Whether `serde_json` might read the text in another way than this codec does.
pub fn has_marks(text: &str) -> bool {
    text.contains(RESERVED)
}

/// What a comparison needs to know of an object, and JSON does not tell. A hint is an object's first
/// member, in a text that is never stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Hint {
    /// The keys are names, in no order.
    Fields,
    /// The keys are names, in order.
    Document,
    /// The keys are data, in no order. Without a hint they are data, in order.
    Hashed,
}

impl Hint {
    pub const ALL: [Self; 3] = [Self::Fields, Self::Document, Self::Hashed];

    pub fn member(self) -> &'static str {
        match self {
            Self::Fields => "\"$rust:fields\":0",
            Self::Document => "\"$rust:document\":0",
            Self::Hashed => "\"$rust:hashed\":0",
        }
    }
}

/// Whether this is the very text of a boolean or a 64-bit integer. An untagged enum reads such a key as
/// one, so its string of that text is marked.
pub fn is_integer_or_boolean(text: &[u8]) -> bool {
    match text {
        b"true" | b"false" | b"0" => true,
        [b'1'..=b'9', ..] => str::from_utf8(text).is_ok_and(|text| text.parse::<u64>().is_ok()),
        [b'-', b'1'..=b'9', ..] => {
            str::from_utf8(text).is_ok_and(|text| text.parse::<i64>().is_ok())
        }
        _ => false,
    }
}
