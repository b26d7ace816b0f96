//! One recursive type with all of serde's data model and its attributes, and random values of it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt;

use fastrand::Rng;
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::serde_types;

type Inner = Box<Any>;

serde_types! {
    pub enum Any {
        Bool(bool), Char(char), Text(String), F32(f32), F64(f64), Unit(()), Marker(Marker),
        Signed(i8, i16, i32, i64), Unsigned(u8, u16, u32, u64), Wide(i128, u128),
        Bytes(CString), OnlyBytes(OnlyBytes), Json(Value),
        Maybe(Option<Inner>), Twice(Option<Option<u8>>), Thrice(Option<Option<Option<()>>>),
        Wrapped(Option<Newtype<Option<Marker>>>), MaybeJson(Option<Value>),
        Newtype(Newtype<Inner>), Transparent(Transparent), Pair(Pair), Tuple((Inner, u8)), List(Vec<Any>),
        ByText(BTreeMap<String, Any>), ByNumber(BTreeMap<i64, Any>), ByBool(BTreeMap<bool, Any>),
        ByWide(BTreeMap<u128, u8>), ById(BTreeMap<Newtype<String>, u8>), ByKey(BTreeMap<Key, Any>),
        ByOption(BTreeMap<Option<Option<u8>>, u8>), ByTuple(BTreeMap<(u8, char), Any>),
        Plain, NoFields {}, Fields { a: Inner, b: u8 },
        #[serde(rename = "image/png")] Renamed,
        #[serde(rename = "$rust:null")] Reserved(String),
        #[serde(rename = "$rust:entry:0")] ReservedPair(u8, Inner),
        Strict(Strict), Odd(Odd), Patch(Patch), Flat(Flat),
        Internal(Internal), Adjacent(Adjacent), Untagged(Untagged),
    }
    pub struct Marker;
    #[derive(PartialEq, Eq, PartialOrd, Ord)] pub struct Newtype<T>(pub T);
    #[serde(transparent)] pub struct Transparent { inner: Inner }
    pub struct Pair(Inner, Inner);
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub enum Key { Plain, #[serde(rename = "7")] Seven, Number(u8), Bytes(CString), Map(BTreeMap<u8, u8>) }
    #[serde(deny_unknown_fields, rename_all = "kebab-case")]
    pub struct Strict {
        #[serde(default, skip_serializing_if = "Option::is_none")] left_out: Option<Inner>,
        #[serde(with = "as_text")] in_words: u64,
    }
    pub struct Odd {
        #[serde(rename = "$rust:float")] a: String,
        #[serde(rename = "@\"\n")] b: Inner,
        #[serde(rename = "0")] c: u8,
    }
    pub struct Patch {
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        pub cleared: Option<Option<u8>>,
    }
    pub struct Flat { own: Inner, #[serde(flatten)] part: Part, #[serde(flatten)] rest: BTreeMap<String, Any> }
    pub struct Part { part: Inner }
    #[serde(tag = "type")] pub enum Internal { Empty, Fields { inner: Inner }, Part(Part) }
    #[serde(tag = "t", content = "c")] pub enum Adjacent { Empty, One(Inner), Two(Inner, u8), Fields { inner: Inner } }
    #[serde(untagged)] pub enum Untagged { Id(Newtype<u64>), Text(String), Two(Inner, bool), Fields { only: Inner } }
}

/// Tells a field that is `null` from one that is left out.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

mod as_text {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(value: &u64, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(value)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        String::deserialize(from)?.parse().map_err(Error::custom)
    }
}

/// Bytes that are not read from a sequence.
#[derive(Debug)]
pub struct OnlyBytes(pub Vec<u8>);

impl Serialize for OnlyBytes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for OnlyBytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_bytes(Self(Vec::new()))
    }
}

impl Visitor<'_> for OnlyBytes {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.to_vec()))
    }
}

pub struct Random(pub Rng);

impl Random {
    pub fn any(&mut self, depth: u8) -> Any {
        if depth == 0 || self.0.u8(..5) == 0 { self.leaf() } else { self.branch(depth - 1) }
    }

    fn leaf(&mut self) -> Any {
        match self.0.u8(..27) {
            0 => Any::Bool(self.0.bool()),
            1 => Any::Char(self.0.char(..)),
            2 => Any::Text(self.text()),
            3 => Any::F32(f32::from_bits(self.0.u32(..))),
            4 => Any::F32(self.float() as f32),
            5 => Any::F64(self.float()),
            6 => Any::Unit(()),
            7 => Any::Marker(Marker),
            8 => Any::Signed(self.0.i8(..), self.0.i16(..), self.0.i32(..), self.0.i64(..)),
            9 => Any::Unsigned(self.0.u8(..), self.0.u16(..), self.0.u32(..), self.0.u64(..)),
            10 => {
                Any::Wide(self.0.i128(..) >> self.0.u8(..128), self.0.u128(..) >> self.0.u8(..128))
            }
            11 => Any::Bytes(self.bytes()),
            12 => Any::OnlyBytes(OnlyBytes(self.bytes().into_bytes())),
            13 => Any::Json(self.json(2)),
            14 => Any::Twice(self.twice()),
            15 => Any::Thrice(self.maybe(|r| r.maybe(|r| r.maybe(|_| ())))),
            16 => Any::Wrapped(self.maybe(|r| Newtype(r.maybe(|_| Marker)))),
            17 => Any::MaybeJson(self.maybe(|r| r.json(0))),
            18 => Any::ByWide(self.some(|r| (r.0.u128(..), 1))),
            19 => Any::ById(self.some(|r| (Newtype(r.text()), 1))),
            20 => Any::ByOption(self.some(|r| (r.twice(), 1))),
            21 => Any::Plain,
            22 => Any::NoFields {},
            23 => Any::Renamed,
            24 => Any::Reserved(self.text()),
            25 => Any::Untagged(Untagged::Id(Newtype(self.0.u64(..)))),
            _ => Any::Patch(Patch { cleared: self.twice() }),
        }
    }

    fn branch(&mut self, depth: u8) -> Any {
        let inner = |r: &mut Self| Box::new(r.any(depth));
        match self.0.u8(..22) {
            0 => Any::Maybe(self.maybe(inner)),
            1 => Any::Newtype(Newtype(inner(self))),
            2 => Any::Transparent(Transparent { inner: inner(self) }),
            3 => Any::Pair(Pair(inner(self), inner(self))),
            4 => Any::Tuple((inner(self), 1)),
            5 => Any::List(self.some(|r| r.any(depth))),
            6 => Any::ByText(self.some(|r| (r.text(), r.any(depth)))),
            7 => Any::ByNumber(self.some(|r| (r.0.i64(-2..3), r.any(depth)))),
            8 => Any::ByBool(self.some(|r| (r.0.bool(), r.any(depth)))),
            9 => Any::ByKey(self.some(|r| (r.key(), r.any(depth)))),
            10 => Any::ByTuple(self.some(|r| ((r.0.u8(..), r.0.char(..)), r.any(depth)))),
            11 => Any::Fields { a: inner(self), b: 1 },
            12 => Any::ReservedPair(1, inner(self)),
            13 => Any::Strict(Strict { left_out: self.maybe(inner), in_words: self.0.u64(..) }),
            14 => Any::Odd(Odd { a: self.text(), b: inner(self), c: 1 }),
            15 => Any::Flat(Flat {
                own: inner(self),
                part: Part { part: inner(self) },
                rest: self.some(|r| (r.text(), r.any(depth))),
            }),
            16..=18 => Any::Internal(match self.0.u8(..5) {
                0 => Internal::Empty,
                1 => Internal::Part(Part { part: inner(self) }),
                _ => Internal::Fields { inner: inner(self) },
            }),
            19 => Any::Adjacent(match self.0.u8(..4) {
                0 => Adjacent::Empty,
                1 => Adjacent::One(inner(self)),
                2 => Adjacent::Two(inner(self), 1),
                _ => Adjacent::Fields { inner: inner(self) },
            }),
            _ => Any::Untagged(match self.0.u8(..4) {
                0 => Untagged::Text(self.text()),
                1 => Untagged::Two(inner(self), true),
                _ => Untagged::Fields { only: inner(self) },
            }),
        }
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.0.u8(..3) > 0).then(|| make(self))
    }

    fn some<T, C: FromIterator<T>>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> C {
        (0..self.0.u8(..3)).map(|_| make(self)).collect()
    }

    fn twice(&mut self) -> Option<Option<u8>> {
        self.maybe(|r| r.0.bool().then(|| r.0.u8(..)))
    }

    fn bytes(&mut self) -> CString {
        CString::new(self.some::<_, Vec<_>>(|r| r.0.u8(1..))).unwrap()
    }

    fn float(&mut self) -> f64 {
        let odd =
            [0.0, -0.0, 1.0, 0.1, 1e15, 1e21, 5e-324, f64::NAN, f64::INFINITY, -f64::INFINITY];
        if self.0.bool() { self.0.choice(odd).unwrap() } else { f64::from_bits(self.0.u64(..)) }
    }

    fn text(&mut self) -> String {
        let marks =
            ["$rust:null", "$rust:float", "$rust:raw", "$rust:entry:0", "$rust:fields", "$ref"];
        let lookalikes = ["", "1", "-0", "1.5", "true", "null", "NaN", "Some(None)", "a\"\\\n\0"];
        match self.0.u8(..4) {
            0 => self.0.choice(marks).unwrap().to_owned(),
            1 => self.0.choice(lookalikes).unwrap().to_owned(),
            _ => self.some(|r| r.0.char(..)),
        }
    }

    fn key(&mut self) -> Key {
        match self.0.u8(..5) {
            0 => Key::Plain,
            1 => Key::Seven,
            2 => Key::Number(self.0.u8(..)),
            3 => Key::Bytes(self.bytes()),
            _ => Key::Map(self.some(|r| (r.0.u8(..), 1))),
        }
    }

    fn json(&mut self, depth: u8) -> Value {
        let precise =
            ["1.10", "-0", "1E5", "0.10000000000000000001", "123456789012345678901234567890"];
        match self.0.u8(..if depth == 0 { 5 } else { 9 }) {
            0 => Value::Null,
            1 => self.0.i64(..).into(),
            2 => self.float().into(),
            3 => self.text().into(),
            4 => self.0.choice(precise).unwrap().parse().unwrap(),
            5 | 6 => Value::Array(self.some(|r| r.json(depth - 1))),
            _ => Value::Object(self.some(|r| (r.text(), r.json(depth - 1)))),
        }
    }
}
