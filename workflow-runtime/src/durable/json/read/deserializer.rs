//! What a type is given for each kind of text.

use std::borrow::Cow;

use serde::de::value::{CowStrDeserializer, MapDeserializer};
use serde::de::{Deserialize, Deserializer, Error as _, Visitor};

use super::super::depth::Depth;
use super::super::marks;
use super::cursor::Cursor;
use super::doubt::{self, Doubt, Doubts, Kind};
use super::error::{Error, Read};
use super::members::{Elements, Entries};
use super::null::MarkedNull;
use super::number;
use super::stack::Stack;

pub struct Reader<'de> {
    pub cursor: Cursor<'de>,
    pub depth: Depth,
    /// Where the reading began.
    pub stack: Stack,
    /// The name of the nearest field around the cursor.
    pub field: &'de str,
    /// Some part of the type took whatever the text was, or some text had two readings.
    pub has_guessed: bool,
    doubts: Doubts<'de>,
}

/// The state before a value, from which the value can be read again.
#[derive(Clone, Copy)]
struct Start {
    position: usize,
    depth: Depth,
    doubts: usize,
}

impl<'de> Reader<'de> {
    pub fn new(text: &'de str) -> Self {
        let (depth, doubts) = Default::default();
        let (cursor, stack) = (Cursor::new(text), Stack::here());
        Self { cursor, depth, stack, field: "", has_guessed: false, doubts }
    }

    /// Reads a value, and settles the doubts inside it.
    #[inline]
    pub fn value<T: Deserialize<'de>>(&mut self) -> Read<T> {
        let position = self.cursor.position();
        let start = Start { position, depth: self.depth, doubts: self.doubts.open.len() };
        let mut value = T::deserialize(&mut *self);
        if self.doubts.open.len() > start.doubts {
            if value.is_err() {
                self.read_again(start, &mut |reader| {
                    T::deserialize(reader).map(|other| value = Ok(other)).is_ok()
                });
            }
            self.doubts.open.truncate(start.doubts);
        }
        value
    }

    #[cold]
    fn read_again(&mut self, start: Start, is_read: &mut dyn FnMut(&mut Self) -> bool) {
        let groups = doubt::grouped(&self.doubts.open[start.doubts..]);
        let mut end = start.position;
        let chosen = doubt::search(&groups, &mut |choice| {
            self.doubts.open.truncate(start.doubts);
            self.doubts.turn(&groups, choice);
            self.cursor.go_to(start.position);
            self.depth = start.depth;
            is_read(self).then(|| end = self.cursor.position()).is_some()
        });
        // The choice stays, so that an outer value that is read again does not repeat the search.
        self.doubts.turn(&groups, &chosen.unwrap_or_else(|| vec![false; groups.len()]));
        self.cursor.go_to(end);
        self.depth = start.depth;
    }

    /// Notes a doubt about the value at `position`, and says whether to take its other reading.
    pub fn is_turned(&mut self, kind: Kind, position: usize) -> bool {
        let (depth, field) = (self.depth.brackets(), self.field);
        self.has_guessed = true;
        self.doubts.is_turned(Doubt { kind, position, depth, field })
    }

    /// Reads the inside of an `Option` or a newtype.
    pub fn wrapped<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let outer = self.depth;
        self.depth = outer.in_wrapper()?;
        let value = read(self);
        self.depth = outer;
        value
    }

    // Each arm is a function of its own, so that a deep value's frames hold only what they use.
    fn any<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        match self.cursor.peek() {
            Some(b'{') if self.cursor.is_at_mark() => self.marked(visitor),
            Some(b'{') => self.object(visitor),
            Some(b'[') => self.array_or_bytes(visitor),
            _ => self.scalar(visitor),
        }
    }

    fn marked_null(&mut self) -> Read<Option<MarkedNull>> {
        let position = self.cursor.position();
        let Some(text) = self.cursor.mark(marks::NULL)? else { return Ok(None) };
        let null = MarkedNull::parse(&text, self.depth)?;
        Ok(Some(if self.is_turned(Kind::Null, position) { null.without_a_some() } else { null }))
    }

    fn marked<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        if let Some(null) = self.marked_null()? {
            null.visit_outermost(visitor)
        } else if let Some(text) = self.cursor.mark(marks::FLOAT)? {
            visitor.visit_f64(text.parse().map_err(Error::custom)?)
        } else {
            let json = self.raw()?;
            let mut plain = serde_json::Deserializer::from_reader(json.as_bytes());
            plain.deserialize_any(visitor).map_err(Error::custom)
        }
    }

    fn raw(&mut self) -> Read<Cow<'de, str>> {
        match self.cursor.mark(marks::RAW)? {
            Some(json) => Ok(json),
            None => self.cursor.skip().map(Cow::Borrowed),
        }
    }

    fn raw_value<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        visit_token(marks::RAW_TOKEN, &self.raw()?, visitor)
    }

    /// The array at the cursor, if it is to be read as bytes.
    fn turned_to_bytes(&mut self) -> Option<Vec<u8>> {
        let mut ahead = self.cursor;
        let bytes = ahead.bytes()?;
        self.is_turned(Kind::Bytes, self.cursor.position()).then(|| {
            self.cursor = ahead;
            bytes
        })
    }

    fn array_or_bytes<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        match self.turned_to_bytes() {
            Some(bytes) => visitor.visit_byte_buf(bytes),
            None => self.array(visitor),
        }
    }

    fn array<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        let mut elements = Elements::open(self)?;
        let value = visitor.visit_seq(&mut elements);
        elements.close(value)
    }

    fn object<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        let mut entries = Entries::open(self)?;
        let value = visitor.visit_map(&mut entries);
        entries.close(value)
    }

    fn variant<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        let mut entries = Entries::open(self)?;
        let value = visitor.visit_enum(&mut entries);
        entries.close(value)
    }

    fn unit_variant<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        visitor.visit_enum(CowStrDeserializer::new(self.cursor.string()?))
    }

    fn scalar<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        match self.cursor.peek() {
            Some(b'"') => visit_string(self.cursor.string()?, visitor),
            _ if self.cursor.eat("null") => visitor.visit_unit(),
            _ if self.cursor.eat("true") => visitor.visit_bool(true),
            _ if self.cursor.eat("false") => visitor.visit_bool(false),
            _ => {
                let position = self.cursor.position();
                let text = self.cursor.skip()?;
                number::visit_any(text, visitor, || self.is_turned(Kind::Number, position))
            }
        }
    }

    fn number<V: Visitor<'de>>(
        &mut self,
        visitor: V,
        visit: number::Visit<V, V::Value>,
    ) -> Read<V::Value> {
        match self.cursor.peek() {
            Some(b'0'..=b'9' | b'-') => visit(self.cursor.skip()?, visitor),
            _ => self.any(visitor),
        }
    }
}

pub fn visit_string<'de, V: Visitor<'de>>(text: Cow<'de, str>, visitor: V) -> Read<V::Value> {
    match text {
        Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
        Cow::Owned(text) => visitor.visit_string(text),
    }
}

/// Hands JSON to a `Number` or a `RawValue` in the way that `serde_json` does.
pub fn visit_token<'de, V: Visitor<'de>>(token: &str, json: &str, visitor: V) -> Read<V::Value> {
    visitor.visit_map(MapDeserializer::new(std::iter::once((token, json))))
}

/// An array is not offered to these as bytes, which a `String` would take.
macro_rules! as_written {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.deserialize_seq(visitor)
        }
    )*};
}

macro_rules! numbers {
    ($($method:ident)* => $visit:path) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            match self.cursor.short_integer() {
                Some(value) => visitor.visit_u64(value),
                None => self.number(visitor, $visit),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.has_guessed = true;
        self.any(visitor)
    }

    as_written! {
        deserialize_bool deserialize_char deserialize_str deserialize_string deserialize_unit
        deserialize_map deserialize_identifier
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<V::Value> {
        self.any(visitor)
    }

    numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => number::visit_64
    }
    numbers! { deserialize_f32 => number::visit_f32 }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.number(visitor, number::visit_i128)
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.number(visitor, number::visit_u128)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.cursor.peek() {
            Some(b'"') => visitor.visit_bytes(self.cursor.string()?.as_bytes()),
            _ => self.any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.cursor.eat("null") {
            return visitor.visit_none();
        }
        match self.marked_null()? {
            Some(null) => null.deserialize_option(visitor),
            None => self.wrapped(|reader| visitor.visit_some(reader)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Read<V::Value> {
        match name {
            marks::RAW_TOKEN => self.raw_value(visitor),
            _ => self.wrapped(|reader| visitor.visit_newtype_struct(reader)),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.cursor.peek() {
            Some(b'[') => self.array(visitor),
            _ => self.any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V>(self, _: &str, _: usize, visitor: V) -> Read<V::Value>
    where
        V: Visitor<'de>,
    {
        self.deserialize_seq(visitor)
    }

    fn deserialize_struct<V>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value>
    where
        V: Visitor<'de>,
    {
        self.deserialize_seq(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        match self.cursor.peek() {
            Some(b'"') => self.unit_variant(visitor),
            Some(b'{') if !self.cursor.is_at_mark() => self.variant(visitor),
            _ => self.any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.cursor.skip()?;
        visitor.visit_unit()
    }
}
