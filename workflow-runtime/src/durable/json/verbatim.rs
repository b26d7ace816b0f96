//! JSON inside other JSON, as `serde_json`'s `RawValue` is, without that feature.

use std::fmt::{self, Formatter};

use serde::de::{Error as _, IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::marks::RAW_TOKEN;

/// A text that this codec writes and reads as it is.
pub struct Verbatim<T>(pub T);

impl<T: AsRef<str>> Serialize for Verbatim<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut token = serializer.serialize_struct(RAW_TOKEN, 1)?;
        token.serialize_field(RAW_TOKEN, self.0.as_ref())?;
        token.end()
    }
}

impl<'de> Deserialize<'de> for Verbatim<String> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(RAW_TOKEN, Self(String::new()))
    }
}

impl<'de> Visitor<'de> for Verbatim<String> {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut token: A) -> Result<Self, A::Error> {
        let (IgnoredAny, json) =
            token.next_entry()?.ok_or_else(|| A::Error::missing_field(RAW_TOKEN))?;
        Ok(Self(json))
    }
}
