//! One text for each value, by which items and the inputs of format 1 are compared.
//!
//! It looks like RON, but is written here and never parsed: journals store it, so it must not change
//! with a release of `ron`. Type names, the width of numbers and the order of fields are left out.

use std::fmt::{self, Display, Write};

use serde::de::value::Error;
use serde::ser::{self, Error as _, Serialize, Serializer};

use super::codec::CodecResult;
use super::json::{Depth, is_named};

/// The same text for equal values, whatever the order of their hash maps and hash sets.
/// It has the limit on depth that JSON has.
pub fn canonical<T: Serialize + ?Sized>(value: &T) -> CodecResult<String> {
    let mut text = String::new();
    value.serialize(Writer(&mut text, Depth::default())).map_err(|error| error.to_string())?;
    Ok(text)
}

type Written<T = ()> = Result<T, Error>;

struct Writer<'a>(&'a mut String, Depth);

impl<'a> Writer<'a> {
    fn write(self, text: impl Display) -> Written {
        write!(self.0, "{text}").map_err(|fmt::Error| Error::custom("a `Display` impl failed"))
    }

    fn open(self, name: &str, [open, close]: [char; 2], is_sorted: bool) -> Written<List<'a>> {
        let depth = self.1.in_brackets().map_err(Error::custom)?;
        self.0.push_str(name);
        self.0.push(open);
        let unsorted = is_sorted.then(Vec::new);
        Ok(List { start: self.0.len(), out: self.0, depth, unsorted, close })
    }

    /// Writes the inside of an `Option` or a newtype.
    fn wrapped(&mut self, value: &(impl Serialize + ?Sized)) -> Written {
        value.serialize(Writer(self.0, self.1.in_wrapper().map_err(Error::custom)?))
    }
}

/// The members of a sequence, map or struct. Each is followed by a comma until the end.
struct List<'a> {
    out: &'a mut String,
    depth: Depth,
    start: usize,
    /// The finished members, if their order is to be forgotten.
    unsorted: Option<Vec<String>>,
    close: char,
}

impl List<'_> {
    fn key(&mut self, key: &(impl Serialize + ?Sized)) -> Written {
        key.serialize(Writer(self.out, self.depth))?;
        self.out.push(':');
        Ok(())
    }

    fn member(&mut self, value: &(impl Serialize + ?Sized)) -> Written {
        value.serialize(Writer(self.out, self.depth))?;
        self.out.push(',');
        if let Some(members) = &mut self.unsorted {
            members.push(self.out.split_off(self.start));
        }
        Ok(())
    }

    fn close(self) -> Written {
        let mut members = self.unsorted.unwrap_or_default();
        members.sort_unstable();
        self.out.extend(members);
        if self.out.len() > self.start {
            self.out.pop();
        }
        self.out.push(self.close);
        Ok(())
    }
}

const ROUND: [char; 2] = ['(', ')'];
const SQUARE: [char; 2] = ['[', ']'];
const CURLY: [char; 2] = ['{', '}'];

macro_rules! displayed {
    ($($method:ident $Type:ty,)*) => {$(
        fn $method(self, value: $Type) -> Written {
            self.write(value)
        }
    )*};
}

impl<'a> Serializer for Writer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = List<'a>;
    type SerializeTuple = List<'a>;
    type SerializeTupleStruct = List<'a>;
    type SerializeTupleVariant = List<'a>;
    type SerializeMap = List<'a>;
    type SerializeStruct = List<'a>;
    type SerializeStructVariant = List<'a>;

    displayed! {
        serialize_bool bool, serialize_unit_struct &'static str,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    fn serialize_f32(self, value: f32) -> Written {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Written {
        // Adding zero turns -0 into 0, which it equals. The point tells a float from an integer.
        let point = if value.fract() == 0.0 { ".0" } else { "" };
        self.write(format_args!("{}{point}", value + 0.0))
    }

    fn serialize_char(self, value: char) -> Written {
        self.write(format_args!("'{value}'"))
    }

    fn serialize_str(self, value: &str) -> Written {
        // Not `{:?}`, which changes with the Unicode tables.
        self.write(format_args!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")))
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        self.collect_seq(value)
    }

    fn serialize_none(self) -> Written {
        self.write("None")
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Written {
        self.0.push_str("Some(");
        self.wrapped(value)?;
        self.write(')')
    }

    fn serialize_unit(self) -> Written {
        self.write("()")
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        self.write(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(mut self, _: &str, value: &T) -> Written {
        self.wrapped(value)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, variant: &str, value: &T) -> Written
    where
        T: Serialize + ?Sized,
    {
        let mut list = self.open(variant, ROUND, false)?;
        list.member(value)?;
        list.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<List<'a>> {
        self.open("", SQUARE, false)
    }

    fn serialize_tuple(self, _: usize) -> Written<List<'a>> {
        self.open("", ROUND, false)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Written<List<'a>> {
        self.open("", ROUND, false)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, name: &str, _: usize) -> Written<List<'a>> {
        self.open(name, ROUND, false)
    }

    fn serialize_map(self, _: Option<usize>) -> Written<List<'a>> {
        self.open("", CURLY, true)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Written<List<'a>> {
        self.open("", CURLY, true)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, name: &str, _: usize) -> Written<List<'a>> {
        self.open(name, CURLY, true)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        let mut list = self.open("", SQUARE, is_named::<I>("HashSet"))?;
        items.into_iter().try_for_each(|item| list.member(&item))?;
        list.close()
    }

    fn collect_map<K: Serialize, V: Serialize, I>(self, entries: I) -> Written
    where
        I: IntoIterator<Item = (K, V)>,
    {
        // An `each` numbers the entries of an `IndexMap` by their order, so that order counts.
        let mut list = self.open("", CURLY, !is_named::<I>("IndexMap"))?;
        for (key, value) in entries {
            list.key(&key)?;
            list.member(&value)?;
        }
        list.close()
    }
}

macro_rules! lists {
    ($($Trait:ident $method:ident($($key:ident)?),)*) => {$(
        impl ser::$Trait for List<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &str,)? value: &T) -> Written {
                $(self.key($key)?;)?
                self.member(value)
            }

            fn end(self) -> Written {
                self.close()
            }
        }
    )*};
}

lists! {
    SerializeSeq serialize_element(),
    SerializeTuple serialize_element(),
    SerializeTupleStruct serialize_field(),
    SerializeTupleVariant serialize_field(),
    SerializeStruct serialize_field(key),
    SerializeStructVariant serialize_field(key),
}

impl ser::SerializeMap for List<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.key(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.member(value)
    }

    fn end(self) -> Written {
        self.close()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use serde::Serialize;

    use super::canonical;

    #[test]
    fn hash_collections_lose_their_order_and_lists_keep_it() {
        let sets =
            || HashMap::<_, _>::from_iter((0..50).map(|n| (n, HashSet::<_>::from_iter(0..n))));
        assert_eq!(canonical(&sets()), canonical(&sets()));
        assert_ne!(canonical(&vec![1, 2]), canonical(&vec![2, 1]));
        let (one, two) = (HashSet::from([1]), HashSet::from([2]));
        assert_ne!(canonical(&vec![&one, &two]), canonical(&vec![&two, &one]));
    }

    #[test]
    fn a_value_that_is_too_deep_is_refused() {
        #[derive(Serialize)]
        struct List(Option<Box<List>>);
        #[derive(Serialize)]
        struct Tree(Vec<Tree>, u8);
        let list = |n| (0..n).fold(List(None), |list, _| List(Some(Box::new(list))));
        let tree = |n| (0..n).fold(Tree(vec![], 0), |tree, _| Tree(vec![tree], 0));
        assert!(canonical(&(list(128), tree(128))).is_ok());
        // Leaked, since dropping them recurses too.
        let (list, tree) = Box::leak(Box::new((list(10_000), tree(10_000))));
        assert!(canonical(list).unwrap_err().contains("deep"));
        assert!(canonical(tree).unwrap_err().contains("deep"));
    }

    #[test]
    fn the_stored_text_never_changes() {
        #[derive(Serialize)]
        enum Shape {
            Dot,
            Line(u128, f64),
            Box { wide: Option<Option<char>>, label: &'static str },
        }
        let shapes = vec![
            Shape::Dot,
            Shape::Line(u128::MAX, -0.0),
            Shape::Line(0, f64::NAN),
            Shape::Box { wide: Some(None), label: "a\"\\é" },
        ];
        assert_eq!(
            canonical(&(shapes, HashMap::from([((2, 'b'), ()), ((1, 'a'), ())]), 0.5)).unwrap(),
            r#"([Dot,Line(340282366920938463463374607431768211455,0.0),Line(0,NaN),Box{"label":"a\"\\é","wide":Some(None)}],{(1,'a'):(),(2,'b'):()},0.5)"#
        );
    }
}
