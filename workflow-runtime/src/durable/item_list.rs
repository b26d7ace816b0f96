//! The value of an `each`, as any type that a reader asks for. Each item has its own encoding.

use std::slice;

use serde::de::value::Error;
use serde::de::{
    self, Deserialize, DeserializeOwned, DeserializeSeed, Error as _, SeqAccess, Visitor,
};

use super::codec::{CodecResult, decode_borrowed};
use super::output_codec::StoredItem;
use super::{json, ron};
use crate::model::{Encoding, StoredValue};
use crate::plan::Gathers;

pub(crate) fn decode_items<T: DeserializeOwned>(
    items: impl IntoIterator<Item = StoredItem>,
    gathers: Gathers,
) -> CodecResult<T> {
    let elements = items.into_iter().map(|item| match (gathers, item) {
        (Gathers::Values, StoredItem::Value(value)) => value,
        (Gathers::Results, StoredItem::Value(value)) => in_variant("Ok", &value),
        (_, StoredItem::Error(error)) => in_variant("Err", &error.converted),
    });
    let elements = Vec::from_iter(elements);
    T::deserialize(List { rest: elements.iter(), index: 0 }).map_err(|error| error.to_string())
}

fn in_variant(name: &str, StoredValue { encoding, text }: &StoredValue) -> StoredValue {
    let text = match encoding {
        Encoding::Json => format!(r#"{{"{name}":{text}}}"#),
        Encoding::Ron | Encoding::Canonical => format!("{name}({text})"),
    };
    StoredValue { encoding: *encoding, text }
}

struct List<'de> {
    rest: slice::Iter<'de, StoredValue>,
    index: usize,
}

impl<'de> List<'de> {
    fn next<T>(
        &mut self,
        decode: impl FnOnce(&'de StoredValue) -> CodecResult<T>,
    ) -> Result<Option<T>, Error> {
        let (index, element) = (self.index, self.rest.next().map(decode).transpose());
        self.index += 1;
        element.map_err(|why| Error::custom(format_args!("item {index}: {why}")))
    }
}

impl<'de> de::Deserializer<'de> for List<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let value = visitor.visit_seq(&mut self)?;
        match self.rest.len() {
            0 => Ok(value),
            rest => Err(Error::invalid_length(self.index + rest, &"fewer items")),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de> SeqAccess<'de> for List<'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next(|element| match element.encoding {
            Encoding::Json => json::decode_seed(&element.text, seed),
            Encoding::Ron | Encoding::Canonical => ron::decode_seed(&element.text, seed),
        })
    }

    /// Written out, since a text with two readings can be read again only without a seed.
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, Error> {
        self.next(decode_borrowed)
    }
}
