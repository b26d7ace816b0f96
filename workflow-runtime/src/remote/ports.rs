//! Values and errors as text. Histories store these, so their serde names are frozen.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use serde::de::value::SeqAccessDeserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::text::{Members, Text};
use crate::model::{Item, OwnError};

/// The inputs of a run that are not contexts, by name, in the codec's text.
pub type InputTexts = BTreeMap<String, Text>;

/// The value of an input or a node, in the codec's text.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Encoded {
    Value(Text),
    /// The value of an `each`, whose items were encoded apart.
    Items(Vec<Encoded>),
    /// An item that failed under `keep_going`.
    Error {
        error: Text,
    },
}

impl Encoded {
    pub fn error(error: Text) -> Self {
        Self::Error { error }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Value(text) | Self::Error { error: text } => text.size(),
            Self::Items(items) => items.iter().map(Self::size).sum(),
        }
    }
}

/// Written out, since the buffer of a derived `untagged` would not keep JSON as it is.
impl<'de> Deserialize<'de> for Encoded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EncodedVisitor)
    }
}

struct EncodedVisitor;

impl<'de> Visitor<'de> for EncodedVisitor {
    type Value = Encoded;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an encoded value, or a list of items")
    }

    fn visit_str<E>(self, text: &str) -> Result<Encoded, E> {
        Ok(Encoded::Value(Text::ron(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Encoded, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Encoded::Items)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Encoded, A::Error> {
        match Members::read(map)? {
            Members { error: Some(error), .. } => Ok(Encoded::Error { error }),
            members => members.into_text().map(Encoded::Value),
        }
    }
}

/// The failure of a node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EncodedFailure {
    pub node: String,
    /// The item whose failure it was, as a path spells it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    pub error: Text,
}

impl EncodedFailure {
    /// What `Failure::path` gives.
    pub fn path(&self) -> String {
        let item = self.item.as_deref().map(Item::parse);
        OwnError::path(&self.node, item.as_ref(), &self.error.to_error().own_errors())
    }
}

/// What has reached a node's ports.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ports {
    /// By source; one without a value is absent. An item gets fields apart, as `source.field`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Encoded>,
    /// By port, or as `part.port` for the parts of a pipeline.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub failures: BTreeMap<String, EncodedFailure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<Text>,
    /// The value of the round before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Text>,
}

impl Ports {
    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
            && self.failures.is_empty()
            && self.item.is_none()
            && self.previous.is_none()
    }

    pub fn size(&self) -> usize {
        let errors = self.failures.values().map(|failure| failure.error.size());
        self.values.values().map(Encoded::size).chain(errors).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::super::text::{decode_message, encode_message};
    use super::Encoded;

    #[test]
    fn the_messages_of_both_formats_are_written_as_they_were_read() {
        let texts = [
            r#""(a:\"b\")""#,
            r#"["1",{"error":"[\"no\"]"}]"#,
            r#"{"json":{"colour":"teal","litres":2.50}}"#,
            r#"{"json":null}"#,
            r#"{"json":{"$rust:raw":"{\"$rust:float\":\"NaN\"}"}}"#,
            r#"[{"json":[]},{"error":{"json":["no"],"own":[1]}},{"error":{"ron":"'a'","own":[]}}]"#,
        ];
        for text in texts {
            let encoded: Encoded = decode_message(text.as_bytes()).unwrap();
            assert_eq!(encode_message(&encoded), text);
        }
    }
}
