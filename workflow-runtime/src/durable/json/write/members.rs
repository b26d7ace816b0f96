//! Arrays and objects, member by member.

use serde::ser::{self, Error as _, Serialize, SerializeMap};
use serde_json::Value;

use super::super::depth::Depth;
use super::super::marks::{self, Hint};
use super::key_type::KeyType;
use super::serializer::Writer;
use super::{EncodeError, Style, Written};

/// An open array or object.
pub struct Members<'a> {
    writer: &'a mut Writer,
    outer: Depth,
    count: usize,
    bracket: u8,
    /// What closes the object that names the variant, if there is one.
    variant_end: &'static str,
    /// Whether the latest key has opened a marked entry.
    is_in_entry: bool,
}

impl<'a> Members<'a> {
    fn open(writer: &'a mut Writer, [open, bracket]: [u8; 2]) -> Written<Self> {
        let outer = writer.depth;
        writer.depth = outer.in_brackets()?;
        writer.out.push([open])?;
        Ok(Self { writer, outer, count: 0, bracket, variant_end: "", is_in_entry: false })
    }

    pub fn array(writer: &'a mut Writer) -> Written<Self> {
        Self::open(writer, *b"[]")
    }

    pub fn object(writer: &'a mut Writer, hint: Option<Hint>) -> Written<Self> {
        let mut object = Self::open(writer, *b"{}")?;
        if let Some(hint) = hint.filter(|_| object.writer.style == Style::Hinted) {
            object.separate()?;
            object.writer.out.push(hint.member())?;
        }
        Ok(object)
    }

    /// Opens the object that names a variant, and then the variant's content.
    pub fn variant(
        writer: &'a mut Writer,
        name: &str,
        open_content: fn(&'a mut Writer) -> Written<Self>,
    ) -> Written<Self> {
        let mut object = Self::object(writer, Some(Hint::Fields))?;
        object.serialize_key(name)?;
        let variant_end = if object.is_in_entry { "]}" } else { "}" };
        Ok(Self { outer: object.outer, variant_end, ..open_content(object.writer)? })
    }

    #[inline]
    fn separate(&mut self) -> Written {
        self.count += 1;
        if self.count > 1 { self.writer.out.push(b",") } else { Ok(()) }
    }

    #[inline]
    pub fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.separate()?;
        value.serialize(&mut *self.writer)
    }

    /// Writes the elements in the order of their texts.
    pub fn sorted_elements(&mut self, items: impl IntoIterator<Item: Serialize>) -> Written {
        // The texts stay in the output until all are there, so that they count towards the limit.
        let start = self.writer.out.len();
        let mut ranges = Vec::new();
        for item in items {
            let from = self.writer.out.len() - start;
            self.writer.without_hints(&item)?;
            ranges.push(from..self.writer.out.len() - start);
        }
        let unsorted = self.writer.out.split_off(start);
        let mut texts = Vec::from_iter(ranges.into_iter().map(|range| &unsorted[range]));
        texts.sort_unstable();
        texts.into_iter().try_for_each(|text| {
            self.separate()?;
            self.writer.out.push(text)
        })
    }

    /// Makes a key of the value that has been written since `start`.
    fn finish_key(&mut self, start: usize) -> Written {
        let out = &mut self.writer.out;
        let key_type = std::mem::take(&mut self.writer.key_type);
        match out.since(start) {
            key @ [b'"', text @ .., b'"']
                if !key.starts_with(marks::RESERVED.as_bytes()) && !key_type.is_ambiguous(text) =>
            {
                out.push(b":")
            }
            [b'0'..=b'9' | b'-' | b't' | b'f', ..] => {
                out.insert(start, "\"")?;
                out.push(b"\":")
            }
            _ => {
                self.is_in_entry = true;
                out.insert(start, &format!("{}{}\":[", marks::ENTRY, self.count - 1))?;
                out.push(b",")
            }
        }
    }

    pub fn close(self) -> Written {
        self.writer.depth = self.outer;
        self.writer.out.push([self.bracket])?;
        self.writer.out.push(self.variant_end)
    }
}

impl SerializeMap for Members<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.separate()?;
        let start = self.writer.out.len();
        self.writer.key_type = KeyType::of::<T>();
        self.writer.without_hints(key)?;
        self.finish_key(start)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(&mut *self.writer)?;
        if std::mem::take(&mut self.is_in_entry) { self.writer.out.push(b"]") } else { Ok(()) }
    }

    fn end(self) -> Written {
        self.close()
    }
}

macro_rules! members {
    ($($Trait:ident $method:ident($($key:ident)?) => $write:ident,)*) => {$(
        impl ser::$Trait for Members<'_> {
            type Ok = ();
            type Error = EncodeError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &str,)? value: &T) -> Written {
                self.$write($($key,)? value)
            }

            fn end(self) -> Written {
                self.close()
            }
        }
    )*};
}

members! {
    SerializeSeq serialize_element() => element,
    SerializeTuple serialize_element() => element,
    SerializeTupleStruct serialize_field() => element,
    SerializeTupleVariant serialize_field() => element,
    SerializeStructVariant serialize_field(key) => serialize_entry,
}

/// An open struct.
pub enum Fields<'a> {
    Object(Members<'a>),
    /// One of `serde_json`'s own, whose only field is a string of JSON.
    Verbatim(&'a mut Writer),
}

impl ser::SerializeStruct for Fields<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Written {
        match self {
            Self::Object(object) => object.serialize_entry(key, value),
            Self::Verbatim(writer) => writer.verbatim(&string_in(value)?),
        }
    }

    fn end(self) -> Written {
        match self {
            Self::Object(object) => object.close(),
            Self::Verbatim(_) => Ok(()),
        }
    }
}

fn string_in<T: Serialize + ?Sized>(value: &T) -> Written<String> {
    match serde_json::to_value(value) {
        Ok(Value::String(json)) => Ok(json),
        _ => Err(EncodeError::custom("a struct has a name that `serde_json` reserves")),
    }
}
