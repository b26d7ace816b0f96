//! A key that is written as a string, which may hold a number or a boolean.

use std::borrow::Cow;

use serde::de::value::StrDeserializer;
use serde::de::{Deserializer, Visitor};

use super::super::marks;
use super::cursor::Cursor;
use super::deserializer::{Reader, visit_string};
use super::doubt::Kind;
use super::error::{Error, Read};
use super::number;

pub struct Key<'a, 'de> {
    pub text: &'a Cow<'de, str>,
    pub reader: &'a mut Reader<'de>,
    /// Where the key's object begins.
    pub object: usize,
    /// Whether the map knows the type of its keys, as serde's buffer does not.
    pub is_typed: bool,
    /// Set if the key is read as the name of a field or a variant.
    pub is_name: &'a mut bool,
}

impl<'de> Key<'_, 'de> {
    fn is_number_or_boolean(&self) -> bool {
        let text = &**self.text;
        matches!(text, "true" | "false")
            || matches!(text.as_bytes(), [b'0'..=b'9' | b'-', ..])
                && Cursor::new(text).skip().is_ok_and(|number| number == text)
    }

    fn unquoted<V: Visitor<'de>>(
        self,
        visitor: V,
        visit: number::Visit<V, V::Value>,
    ) -> Read<V::Value> {
        match &**self.text {
            "true" => visitor.visit_bool(true),
            "false" => visitor.visit_bool(false),
            text if self.is_number_or_boolean() => visit(text, visitor),
            _ => self.deserialize_str(visitor),
        }
    }

    fn wrapped<T>(self, read: impl FnOnce(Key<'_, 'de>) -> Read<T>) -> Read<T> {
        let Self { text, reader, object, is_typed, is_name } = self;
        reader.wrapped(|reader| read(Key { text, reader, object, is_typed, is_name }))
    }
}

macro_rules! unquoted {
    ($($($method:ident)* => $visit:path,)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.unquoted(visitor, $visit)
        }
    )*)*};
}

macro_rules! strings {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            visit_string(self.text.clone(), visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.reader.has_guessed = true;
        // A typed key that goes into serde's buffer is an untagged enum, whose like strings are marked.
        let is_unquoted = self.is_typed
            && marks::is_integer_or_boolean(self.text.as_bytes())
            && number::is_serdes::<V::Value>();
        if self.is_number_or_boolean()
            && self.reader.is_turned(Kind::Keys, self.object) != is_unquoted
        {
            self.unquoted(visitor, |text, visitor| number::visit_any(text, visitor, || false))
        } else {
            self.deserialize_str(visitor)
        }
    }

    serde::forward_to_deserialize_any! { unit unit_struct seq tuple tuple_struct map struct }

    strings! { deserialize_char deserialize_str deserialize_string deserialize_ignored_any }

    unquoted! {
        deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_f64 => number::visit_64,
        deserialize_f32 => number::visit_f32,
        deserialize_i128 => number::visit_i128,
        deserialize_u128 => number::visit_u128,
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_bytes(self.text.as_bytes())
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        *self.is_name = true;
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.wrapped(|key| visitor.visit_some(key))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<V::Value> {
        self.wrapped(|key| visitor.visit_newtype_struct(key))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        visitor.visit_enum(StrDeserializer::new(self.text))
    }
}
