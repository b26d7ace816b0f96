//! Depth and size.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::super::{EncodeError, Order, decode, encode, encode_input, first_difference};
use super::{Stored, comes_back, serde_types, text_of};

serde_types! {
    struct List(Option<Box<List>>);
    struct Linked { value: f64, next: Option<Box<Linked>> }
    enum Tree { Leaf(Option<()>), Node { children: Option<Vec<Tree>> } }
    #[serde(tag = "type")] enum Tagged { Leaf, Node { children: Vec<Tagged> } }
    #[serde(untagged)] enum Loose { Leaf(u8), Node { next: Box<Loose> } }
    struct Keyed(BTreeMap<(u8, u8), Keyed>);
    struct Flat { #[serde(flatten)] numbers: BTreeMap<String, BTreeMap<u8, u8>>, next: Option<Box<Flat>> }
}

fn on_a_2_mib_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

/// Checks that exactly so many levels fit, and that 10,000 are refused too.
#[track_caller]
fn nests<T: Stored>(levels: usize, leaf: fn() -> T, wrap: fn(T) -> T) {
    let nested = |levels| (0..levels).fold(leaf(), |inner, _| wrap(inner));
    let deepest = nested(levels);
    comes_back(&deepest);
    let stored = text_of(&deepest);
    assert!(first_difference(&stored, &nested(levels - 1), Order::Counts).unwrap().is_some());
    for levels in [levels + 1, 10_000] {
        // Leaked, since dropping it recurses too.
        let refused = encode(Box::leak(Box::new(nested(levels))), usize::MAX);
        assert_eq!(
            refused,
            Err(EncodeError::Other("the value is nested more than 400 deep".into()))
        );
    }
}

#[test]
fn whatever_is_not_too_deep_to_write_is_read() {
    on_a_2_mib_stack(|| {
        nests(400, || json!(1), |inner| Value::Array(vec![inner]));
        nests(400, || json!(1), |inner| Value::from_iter([("a", inner)]));
        nests(199, || List(None), |inner| List(Some(inner.into())));
        nests(
            399,
            || Linked { value: f64::NAN, next: None },
            |inner| Linked { value: 0.0, next: Some(inner.into()) },
        );
        nests(133, || Tree::Leaf(Some(())), |inner| Tree::Node { children: Some(vec![inner]) });
        nests(199, || Tagged::Leaf, |inner| Tagged::Node { children: vec![inner] });
        nests(400, || Loose::Leaf(1), |inner| Loose::Node { next: inner.into() });
        nests(399, || Keyed([].into()), |inner| Keyed([((1, 2), inner)].into()));
    });
}

/// Each level is read again. Were the levels inside it searched again too, this would never end.
#[test]
fn a_doubt_at_every_level_is_settled_once() {
    let flat = |next| Flat { numbers: [("a".into(), [(1, 1)].into())].into(), next };
    comes_back(&(0..128).fold(flat(None), |inner, _| flat(Some(inner.into()))));
}

#[test]
fn a_text_that_is_too_deep_is_refused() {
    #[track_caller]
    fn is_refused<T: Stored>(open: &str, core: &str, close: &str, around: fn(String) -> String) {
        let text = around(format!("{}{core}{}", open.repeat(10_000), close.repeat(10_000)));
        let reason = decode::<T>(&text).unwrap_err();
        assert!(reason.contains("400 deep") && reason.len() < 500, "{reason}");
    }
    on_a_2_mib_stack(|| {
        let bare = |text| text;
        is_refused::<Value>("[", "1", "]", bare);
        is_refused::<Linked>(r#"{"next":"#, "null", "}", bare);
        is_refused::<Loose>(r#"{"next":"#, "1", "}", bare);
        is_refused::<Value>(r#"{"$rust:entry:0":["a","#, "1", "]}", bare);
        is_refused::<List>("Some(", "None", ")", |text| format!(r#"{{"$rust:null":"{text}"}}"#));
        // No text ends this type's descent.
        is_refused::<List>("", "1", "", bare);
    });
}

#[test]
fn large_frames_do_not_overflow_the_stack() {
    serde_types! { struct Large { next: Option<Box<Large>>, #[serde(default)] padding: [u128; 32] } }
    on_a_2_mib_stack(|| {
        let text = |levels| format!("{}null{}", r#"{"next":"#.repeat(levels), "}".repeat(levels));
        decode::<Large>(&text(128)).unwrap();
        assert!(decode::<Large>(&text(10_000)).unwrap_err().contains("deep"));
    });
}

#[test]
fn the_limit_is_the_length_of_the_text() {
    let value = (BTreeMap::from([(Some(1), "a\n"), (None, "")]), HashSet::from([1, 2]), Some(()));
    let len = text_of(&value).len();
    for encode in [encode, encode_input] {
        assert!(encode(&value, len).is_ok());
        (0..len).for_each(|limit| assert_eq!(encode(&value, limit), Err(EncodeError::TooLarge)));
    }
}

#[test]
fn a_large_value_is_refused_as_soon_as_it_passes_the_limit() {
    struct Endless(Cell<u32>);
    impl Serialize for Endless {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            let zeros = std::iter::repeat(0).inspect(|_| self.0.set(self.0.get() + 1));
            to.collect_seq(zeros).map_err(|_| serde::ser::Error::custom("another error"))
        }
    }
    let endless = Endless(Cell::new(0));
    assert_eq!(encode(&endless, 100), Err(EncodeError::TooLarge));
    assert_eq!(endless.0.get(), 51);
}
