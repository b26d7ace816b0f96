//! A hash of all that serde shows of a value, to tell whether a decoded copy is the same value.
//!
//! It tells apart what has one text in JSON, such as `None` and `()`, or the keys `1` and `"1"`. It
//! ignores the order of a collection, which no encoding changes but a hash table does. It is never stored.

use std::hash::{Hash, Hasher};

use fnv::FnvHasher;
use serde::de::value::Error;
use serde::ser::{self, Error as _, Serialize, Serializer};

use super::json::Depth;

/// `None` if the value does not serialize.
pub(super) fn imprint<T: Serialize + ?Sized>(value: &T) -> Option<u64> {
    value.serialize(Press(Depth::default())).ok()
}

type Pressed<T = u64> = Result<T, Error>;

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = FnvHasher::default();
    parts.hash(&mut hasher);
    // Members are summed, and FNV alone gives like sums for like parts.
    let hash = hasher.finish();
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}

struct Press(Depth);

impl Press {
    fn wrap(self, kind: impl Hash, value: &(impl Serialize + ?Sized)) -> Pressed {
        Ok(hash((kind, value.serialize(Self(self.0.in_wrapper().map_err(Error::custom)?))?)))
    }

    fn open(self, kind: impl Hash) -> Pressed<Members> {
        Ok(Members { depth: self.0.in_brackets().map_err(Error::custom)?, sum: hash(kind), key: 0 })
    }
}

struct Members {
    depth: Depth,
    sum: u64,
    /// The imprint of the latest key of a map.
    key: u64,
}

impl Members {
    fn add(&mut self, name: impl Hash, value: &(impl Serialize + ?Sized)) -> Pressed<()> {
        self.sum = self.sum.wrapping_add(hash((name, value.serialize(Press(self.depth))?)));
        Ok(())
    }
}

macro_rules! scalars {
    ($($method:ident $Type:ty,)*) => {$(
        fn $method(self, value: $Type) -> Pressed {
            Ok(hash((stringify!($Type), value)))
        }
    )*};
}

impl Serializer for Press {
    type Ok = u64;
    type Error = Error;
    type SerializeSeq = Members;
    type SerializeTuple = Members;
    type SerializeTupleStruct = Members;
    type SerializeTupleVariant = Members;
    type SerializeMap = Members;
    type SerializeStruct = Members;
    type SerializeStructVariant = Members;

    scalars! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_bytes &[u8],
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    // No encoding keeps the payload of a NaN.
    fn serialize_f32(self, value: f32) -> Pressed {
        Ok(hash(("f32", (!value.is_nan()).then(|| value.to_bits()))))
    }

    fn serialize_f64(self, value: f64) -> Pressed {
        Ok(hash(("f64", (!value.is_nan()).then(|| value.to_bits()))))
    }

    fn serialize_none(self) -> Pressed {
        Ok(hash("none"))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Pressed {
        self.wrap("some", value)
    }

    fn serialize_unit(self) -> Pressed {
        Ok(hash("unit"))
    }

    fn serialize_unit_struct(self, name: &str) -> Pressed {
        Ok(hash(("unit", name)))
    }

    fn serialize_unit_variant(self, name: &str, _: u32, variant: &str) -> Pressed {
        Ok(hash(("unit", name, variant)))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Pressed {
        self.wrap(("newtype", name), value)
    }

    fn serialize_newtype_variant<T>(self, name: &str, _: u32, variant: &str, value: &T) -> Pressed
    where
        T: Serialize + ?Sized,
    {
        let mut members = self.open(("newtype", name, variant))?;
        members.add((), value).map(|()| members.sum)
    }

    fn serialize_seq(self, _: Option<usize>) -> Pressed<Members> {
        self.open("seq")
    }

    fn serialize_tuple(self, _: usize) -> Pressed<Members> {
        self.open("tuple")
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Pressed<Members> {
        self.open(("tuple", name))
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Pressed<Members> {
        self.open(("tuple", name, variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Pressed<Members> {
        self.open("map")
    }

    fn serialize_struct(self, name: &str, _: usize) -> Pressed<Members> {
        self.open(("struct", name))
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Pressed<Members> {
        self.open(("struct", name, variant))
    }
}

macro_rules! members {
    ($($Trait:ident $method:ident($($name:ident)?),)*) => {$(
        impl ser::$Trait for Members {
            type Ok = u64;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &str,)? value: &T) -> Pressed<()> {
                self.add(($($name,)?), value)
            }

            fn end(self) -> Pressed {
                Ok(self.sum)
            }
        }
    )*};
}

members! {
    SerializeSeq serialize_element(),
    SerializeTuple serialize_element(),
    SerializeTupleStruct serialize_field(),
    SerializeTupleVariant serialize_field(),
    SerializeStruct serialize_field(name),
    SerializeStructVariant serialize_field(name),
}

impl ser::SerializeMap for Members {
    type Ok = u64;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Pressed<()> {
        key.serialize(Press(self.depth)).map(|key| self.key = key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Pressed<()> {
        self.add(self.key, value)
    }

    fn end(self) -> Pressed {
        Ok(self.sum)
    }
}
