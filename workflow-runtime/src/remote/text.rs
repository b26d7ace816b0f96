//! A value, an input or an error as it travels. Histories store it, so its serde names are frozen.
//!
//! JSON stands in a message as it is, so that tools show it as JSON: `{"json":[1,2]}`. RON is a string.
//! An error may have the node's own errors beside it: `{"json":["declined"],"own":[…]}`.

use std::fmt::{self, Formatter};

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::durable::json::{self, Verbatim};
use crate::model::StoredError;
use crate::model::{Encoding, StoredValue};

/// Encodes a message. `serde_json` would not keep the JSON in its [`Text`]s as it is.
pub fn encode_message(message: &impl Serialize) -> String {
    json::encode(message, usize::MAX)
        .expect("messages hold only text, numbers and the codec's JSON")
}

pub fn decode_message<T: DeserializeOwned>(message: &[u8]) -> Result<T, String> {
    json::decode(str::from_utf8(message).map_err(|error| error.to_string())?)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    pub(super) value: StoredValue,
    own: Option<String>,
}

impl Text {
    /// In bytes.
    pub fn size(&self) -> usize {
        self.value.text.len() + self.own.as_ref().map_or(0, String::len)
    }

    pub(super) fn to_error(&self) -> StoredError {
        StoredError { converted: self.value.clone(), own: self.own.clone() }
    }

    pub(super) fn ron(text: &str) -> Self {
        StoredValue { encoding: Encoding::Ron, text: text.to_owned() }.into()
    }
}

impl From<StoredValue> for Text {
    fn from(value: StoredValue) -> Self {
        Self { value, own: None }
    }
}

impl From<StoredError> for Text {
    fn from(error: StoredError) -> Self {
        Self { value: error.converted, own: error.own }
    }
}

/// The members of an object. One that has an `error` holds an item that failed under `keep_going`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Members {
    #[serde(deserialize_with = "even_null")]
    json: Option<String>,
    ron: Option<String>,
    own: Option<Verbatim<String>>,
    pub error: Option<Text>,
}

fn even_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Verbatim::deserialize(from).map(|json| Some(json.0))
}

impl Members {
    pub fn read<'de, A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        Self::deserialize(MapAccessDeserializer::new(map))
    }

    pub fn into_text<E: de::Error>(self) -> Result<Text, E> {
        let value = match (self.json, self.ron) {
            (Some(json), _) => StoredValue::json(json),
            (None, Some(text)) => StoredValue { encoding: Encoding::Ron, text },
            (None, None) => return Err(E::missing_field("json")),
        };
        Ok(Text { value, own: self.own.map(|own| own.0) })
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let StoredValue { encoding, text } = &self.value;
        let is_json = *encoding == Encoding::Json;
        if !is_json && self.own.is_none() {
            return serializer.serialize_str(text);
        }
        let mut members = serializer.serialize_map(None)?;
        if is_json {
            members.serialize_entry("json", &Verbatim(text))?;
        } else {
            members.serialize_entry("ron", text)?;
        }
        if let Some(own) = &self.own {
            members.serialize_entry("own", &Verbatim(own))?;
        }
        members.end()
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an encoded value")
    }

    fn visit_str<E>(self, text: &str) -> Result<Text, E> {
        Ok(Text::ron(text))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Text, A::Error> {
        Members::read(map)?.into_text()
    }
}
