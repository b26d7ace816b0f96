//! The text for each kind of value in serde's data model.

use serde::de::IgnoredAny;
use serde::ser::{Error as _, Serialize, SerializeMap, Serializer};

use super::super::depth::Depth;
use super::super::marks::{self, Hint};
use super::key_type::KeyType;
use super::members::{Fields, Members};
use super::output::Output;
use super::{EncodeError, Style, Written, is_named};

pub struct Writer {
    pub out: Output,
    pub depth: Depth,
    pub style: Style,
    pub key_type: KeyType,
    /// Where the value of the latest `Some` begins, and how many `Some`s are open at that place.
    somes: (usize, usize),
}

impl Writer {
    pub fn text_of<T: Serialize + ?Sized>(
        value: &T,
        style: Style,
        limit: usize,
    ) -> Written<String> {
        let out = Output::new(limit);
        let (depth, key_type, somes) = Default::default();
        let mut writer = Self { out, depth, style, key_type, somes };
        let written = value.serialize(&mut writer);
        writer.out.finish(written)
    }

    /// Writes a value whose text is compared as a whole, and so must hold no hints.
    pub fn without_hints<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let style = self.style;
        self.style = style.min(Style::Sorted);
        let written = value.serialize(&mut *self);
        self.style = style;
        written
    }

    /// Writes the JSON that a `Number` or a `RawValue` holds.
    pub fn verbatim(&mut self, json: &str) -> Written {
        serde_json::from_str::<IgnoredAny>(json).map_err(EncodeError::custom)?;
        match json {
            "null" => self.null("()"),
            _ if json.contains(marks::RESERVED) => self.mark(marks::RAW, json),
            _ => self.out.push(json),
        }
    }

    fn mark(&mut self, key: &str, text: &str) -> Written {
        self.out.push(format!("{{{key}:"))?;
        self.out.scalar(text)?;
        self.out.push("}")
    }

    fn open_somes(&self) -> usize {
        let (start, count) = self.somes;
        if start == self.out.len() { count } else { 0 }
    }

    fn null(&mut self, core: &str) -> Written {
        match self.open_somes() {
            0 => self.out.push("null"),
            n => self.mark(marks::NULL, &format!("{}{core}{}", "Some(".repeat(n), ")".repeat(n))),
        }
    }

    fn non_finite(&mut self, is_nan: bool, is_negative: bool) -> Written {
        let sign = if is_negative { "-" } else { "" };
        self.mark(marks::FLOAT, &format!("{sign}{}", if is_nan { "NaN" } else { "inf" }))
    }

    fn wrapped<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let outer = self.depth;
        self.depth = outer.in_wrapper()?;
        value.serialize(&mut *self)?;
        self.depth = outer;
        Ok(())
    }
}

/// The only `f32` whose shortest text gives another one when it is read as an `f64` and narrowed,
/// as it is in serde's buffered content.
const ROUNDS_TWICE: f32 = 7.038531e-26;

macro_rules! scalars {
    ($($method:ident $Type:ty,)*) => {$(
        #[inline]
        fn $method(self, value: $Type) -> Written {
            self.out.scalar(&value)
        }
    )*};
}

impl<'a> Serializer for &'a mut Writer {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Members<'a>;
    type SerializeTuple = Members<'a>;
    type SerializeTupleStruct = Members<'a>;
    type SerializeTupleVariant = Members<'a>;
    type SerializeMap = Members<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Members<'a>;

    scalars! {
        serialize_bool bool, serialize_char char, serialize_str &str,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    fn serialize_f32(self, value: f32) -> Written {
        if !value.is_finite() {
            self.non_finite(value.is_nan(), value.is_sign_negative())
        } else if value.abs() == ROUNDS_TWICE {
            self.out.scalar(&f64::from(value))
        } else {
            self.out.scalar(&value)
        }
    }

    fn serialize_f64(self, value: f64) -> Written {
        if value.is_finite() {
            self.out.scalar(&value)
        } else {
            self.non_finite(value.is_nan(), value.is_sign_negative())
        }
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        self.collect_seq(value)
    }

    fn serialize_none(self) -> Written {
        self.null("None")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.somes = (self.out.len(), self.open_somes() + 1);
        self.key_type.unwrap::<T>("Option");
        self.wrapped(value)
    }

    fn serialize_unit(self) -> Written {
        self.null("()")
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.null("()")
    }

    fn serialize_unit_variant(self, name: &str, _: u32, variant: &str) -> Written {
        self.key_type.unwrap::<str>(name);
        self.out.scalar(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Written {
        self.key_type.unwrap::<T>(name);
        self.wrapped(value)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, variant: &str, value: &T) -> Written
    where
        T: Serialize + ?Sized,
    {
        let mut object = Members::object(self, Some(Hint::Fields))?;
        object.serialize_entry(variant, value)?;
        object.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<Members<'a>> {
        Members::array(self)
    }

    fn serialize_tuple(self, _: usize) -> Written<Members<'a>> {
        Members::array(self)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Written<Members<'a>> {
        Members::array(self)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Written<Members<'a>> {
        Members::variant(self, name, Members::array)
    }

    fn serialize_map(self, len: Option<usize>) -> Written<Members<'a>> {
        // A struct with `flatten` gives no length, and may hide a `HashMap`. But an outermost map may
        // be what an `each` walks, so its order is not given up on that sign alone.
        let is_struct = len.is_none() && self.depth.brackets() > 0;
        Members::object(self, Some(if is_struct { Hint::Fields } else { Hint::Document }))
    }

    fn serialize_struct(self, name: &str, _: usize) -> Written<Fields<'a>> {
        match name {
            marks::NUMBER_TOKEN | marks::RAW_TOKEN => Ok(Fields::Verbatim(self)),
            _ => Members::object(self, Some(Hint::Fields)).map(Fields::Object),
        }
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Written<Members<'a>> {
        Members::variant(self, name, |writer| Members::object(writer, Some(Hint::Fields)))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        let is_sorted = self.style >= Style::Sorted && is_named::<I>("HashSet");
        let mut array = Members::array(self)?;
        if is_sorted {
            array.sorted_elements(items)?;
        } else {
            for item in items {
                array.element(&item)?;
            }
        }
        array.close()
    }

    fn collect_map<K: Serialize, V: Serialize, I>(self, entries: I) -> Written
    where
        I: IntoIterator<Item = (K, V)>,
    {
        let is_hashed = self.style == Style::Hinted && is_named::<I>("HashMap");
        let mut object = Members::object(self, is_hashed.then_some(Hint::Hashed))?;
        for (key, value) in entries {
            object.serialize_entry(&key, &value)?;
        }
        object.close()
    }
}
