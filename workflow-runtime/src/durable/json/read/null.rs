//! The value of a mark such as `{"$rust:null":"Some(None)"}`.

use std::any::type_name;

use serde::de::{Deserializer, Error as _, Unexpected, Visitor};

use super::super::depth::Depth;
use super::super::marks;
use super::deserializer::visit_token;
use super::error::{Error, Read};

/// So many `Some`s around `None` or `()`.
#[derive(Clone, Copy)]
pub struct MarkedNull {
    somes: usize,
    is_none: bool,
    depth: Depth,
}

impl MarkedNull {
    pub fn parse(mut text: &str, depth: Depth) -> Read<Self> {
        let mut somes = 0;
        while let Some(inner) = text.strip_prefix("Some(").and_then(|rest| rest.strip_suffix(')')) {
            (text, somes) = (inner, somes + 1);
        }
        match text {
            "None" | "()" if somes > 0 => Ok(Self { somes, is_none: text == "None", depth }),
            _ => Err(Error::custom("expected a mark such as `Some(None)`")),
        }
    }

    pub fn without_a_some(self) -> Self {
        Self { somes: self.somes - 1, ..self }
    }

    /// Gives the whole mark to a type that asked for no `Option`.
    pub fn visit_outermost<'de, V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.somes == 0 || is_json_value::<V::Value>() {
            visitor.visit_unit()
        } else {
            self.deserialize_option(visitor)
        }
    }

    fn wrapped(self) -> Read<Self> {
        Ok(Self { depth: self.depth.in_wrapper()?, ..self })
    }

    /// Refuses `None` for a type that would take it for its own `null`, and is never written as
    /// `None`. The `Some` before it was then meant for a `deserialize_with`.
    fn as_plain_null<'de>(self, visitor: &impl Visitor<'de>) -> Read {
        if self.is_none { Err(Error::invalid_type(Unexpected::Option, visitor)) } else { Ok(()) }
    }
}

fn is_json_value<T>() -> bool {
    type_name::<T>() == type_name::<serde_json::Value>()
}

impl<'de> Deserializer<'de> for MarkedNull {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.somes > 0 {
            return self.deserialize_option(visitor);
        }
        if is_json_value::<V::Value>() {
            self.as_plain_null(&visitor)?;
        }
        if self.is_none { visitor.visit_none() } else { visitor.visit_unit() }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.somes {
            0 => visitor.visit_none(),
            _ => visitor.visit_some(self.without_a_some().wrapped()?),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Read<V::Value> {
        if name == marks::RAW_TOKEN {
            self.as_plain_null(&visitor)?;
            return visit_token(marks::RAW_TOKEN, "null", visitor);
        }
        visitor.visit_newtype_struct(self.wrapped()?)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
