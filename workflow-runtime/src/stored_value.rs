//! A value as a back end keeps it. The serde types here are stored, so they are frozen.

/// A value, an error or an input as text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub struct StoredValue {
    pub encoding: Encoding,
    pub text: String,
}

impl StoredValue {
    pub fn json(text: impl Into<String>) -> Self {
        Self { encoding: Encoding::Json, text: text.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub enum Encoding {
    Json,
    /// A value or an error of format 1, or one that JSON does not bring back.
    Ron,
    /// An input of format 1, which can be compared but not decoded.
    Canonical,
}
