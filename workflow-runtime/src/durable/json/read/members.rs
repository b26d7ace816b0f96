//! Arrays and objects, member by member.
//!
//! Serde's methods without a seed are written out, because only a value of a known type can be read
//! again: a seed is used up by the first try.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::super::depth::Depth;
use super::super::path::Step;
use super::deserializer::Reader;
use super::error::{Error, Read};
use super::key::Key;

impl Reader<'_> {
    /// Passes an opening bracket, and gives the depth outside it.
    fn open(&mut self, bracket: &str) -> Read<Depth> {
        let outer = self.depth;
        self.depth = outer.in_brackets()?;
        self.stack.check(self.depth)?;
        self.cursor.expect(bracket).map(|()| outer)
    }

    fn close<T>(&mut self, bracket: &str, outer: Depth, value: Read<T>) -> Read<T> {
        self.depth = outer;
        value.and_then(|value| self.cursor.expect(bracket).map(|()| value))
    }
}

/// An open array.
pub struct Elements<'a, 'de> {
    reader: &'a mut Reader<'de>,
    outer: Depth,
    count: usize,
}

impl<'a, 'de> Elements<'a, 'de> {
    pub fn open(reader: &'a mut Reader<'de>) -> Read<Self> {
        Ok(Self { outer: reader.open("[")?, reader, count: 0 })
    }

    pub fn close<T>(self, value: Read<T>) -> Read<T> {
        self.reader.close("]", self.outer, value)
    }

    #[inline]
    fn next<T>(&mut self, read: impl FnOnce(&mut Reader<'de>) -> Read<T>) -> Read<Option<T>> {
        if !self.reader.cursor.has_member(self.count == 0, b']')? {
            return Ok(None);
        }
        self.count += 1;
        match read(self.reader) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.within(Step::Index(self.count - 1))),
        }
    }
}

impl<'de> SeqAccess<'de> for Elements<'_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.next(|reader| seed.deserialize(reader))
    }

    #[inline]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Read<Option<T>> {
        self.next(Reader::value)
    }
}

/// An open object: a map, a struct, or a variant with its content.
pub struct Entries<'a, 'de> {
    reader: &'a mut Reader<'de>,
    outer: Depth,
    outer_field: &'de str,
    position: usize,
    is_first: bool,
    /// The latest key, unless it is that of a marked entry.
    key: Option<Cow<'de, str>>,
    /// Whether the type took that key for the name of a field or a variant.
    is_name: bool,
}

impl<'a, 'de> Entries<'a, 'de> {
    pub fn open(reader: &'a mut Reader<'de>) -> Read<Self> {
        let (position, outer_field) = (reader.cursor.position(), reader.field);
        let outer = reader.open("{")?;
        Ok(Self { reader, outer, outer_field, position, is_first: true, key: None, is_name: false })
    }

    pub fn close<T>(self, value: Read<T>) -> Read<T> {
        self.reader.close("}", self.outer, value)
    }

    /// Reads a plain key through the seed, and the key of a marked entry by `read_marked`.
    fn key<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
        is_typed: bool,
        read_marked: impl FnOnce(S, &mut Reader<'de>) -> Read<S::Value>,
    ) -> Read<Option<S::Value>> {
        if !self.reader.cursor.has_member(std::mem::take(&mut self.is_first), b'}')? {
            return Ok(None);
        }
        (self.key, self.is_name) = (None, false);
        if self.reader.cursor.opens_entry()? {
            return read_marked(seed, self.reader).map(Some);
        }
        let text = self.key.insert(self.reader.cursor.string()?);
        let key = Key {
            text,
            reader: self.reader,
            object: self.position,
            is_typed,
            is_name: &mut self.is_name,
        };
        seed.deserialize(key).map(Some)
    }

    fn value<T>(&mut self, read: impl FnOnce(&mut Reader<'de>) -> Read<T>) -> Read<T> {
        self.enter_value()?;
        let value = read(self.reader);
        self.leave_value(value)
    }

    fn enter_value(&mut self) -> Read {
        if let Some(Cow::Borrowed(key)) = self.key
            && !key.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        {
            self.reader.field = key;
        }
        self.reader.cursor.expect(if self.key.is_some() { ":" } else { "," })
    }

    fn leave_value<T>(&mut self, value: Read<T>) -> Read<T> {
        self.reader.field = self.outer_field;
        match (value, &self.key) {
            (Ok(value), Some(_)) => Ok(value),
            (Ok(value), None) => self.reader.cursor.expect("]").map(|()| value),
            (Err(error), Some(key)) if self.is_name => {
                Err(error.within(Step::Field(key.to_string())))
            }
            (Err(error), _) => Err(error.within(Step::Entry)),
        }
    }
}

impl<'de> MapAccess<'de> for Entries<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.key(seed, false, |seed, reader| seed.deserialize(reader))
    }

    fn next_key<K: Deserialize<'de>>(&mut self) -> Read<Option<K>> {
        self.key(PhantomData, true, |_, reader| reader.value())
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        self.value(|reader| seed.deserialize(reader))
    }

    fn next_value<T: Deserialize<'de>>(&mut self) -> Read<T> {
        self.value(Reader::value)
    }

    fn next_entry<K: Deserialize<'de>, T: Deserialize<'de>>(&mut self) -> Read<Option<(K, T)>> {
        let Some(key) = self.next_key()? else { return Ok(None) };
        self.next_value().map(|value| Some((key, value)))
    }
}

impl<'de> EnumAccess<'de> for &mut Entries<'_, 'de> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<(S::Value, Self)> {
        match self.next_key_seed(seed)? {
            Some(variant) => Ok((variant, self)),
            None => Err(Error::custom("expected a variant, and found an empty object")),
        }
    }
}

impl<'de> VariantAccess<'de> for &mut Entries<'_, 'de> {
    type Error = Error;

    fn unit_variant(self) -> Read {
        self.value(Reader::value)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        self.value(|reader| seed.deserialize(reader))
    }

    fn newtype_variant<T: Deserialize<'de>>(self) -> Read<T> {
        self.value(Reader::value)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.value(|reader| reader.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Read<V::Value> {
        self.value(|reader| reader.deserialize_seq(visitor))
    }
}
