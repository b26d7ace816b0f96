//! Texts with two readings, and types that have changed since the text was written.

use std::collections::BTreeMap;

use serde_json::Value;

use super::super::decode;
use super::model::{OnlyBytes, Patch, present};
use super::{comes_back, serde_types, text_of};

serde_types! {
    /// Serde reads its content into a buffer, before it knows the type.
    #[serde(tag = "type")]
    enum Tagged<T> { It { inner: T } }
}

#[track_caller]
fn comes_back_also_buffered(value: impl super::Stored) {
    comes_back(&value);
    comes_back(&Tagged::It { inner: value });
}

#[test]
fn a_field_that_adds_its_own_some_comes_back_beside_one_that_does_not() {
    serde_types! {
        struct Row {
            patch: Patch,
            plain: Option<Option<u8>>,
            #[serde(deserialize_with = "present")] json: Option<Option<Value>>,
        }
    }
    let row = |json| Row { patch: Patch { cleared: Some(None) }, plain: Some(None), json };
    comes_back(&row(Some(None)));
    comes_back_also_buffered(Vec::from_iter((0..1_000).map(|n| row(Some(Some(n.into()))))));
}

#[test]
fn keys_are_numbers_or_strings_as_the_type_says() {
    serde_types! {
        struct Row { numbers: BTreeMap<u32, u8>, names: BTreeMap<String, u8>, swapped: Swapped }
        struct Swapped { #[serde(rename = "1")] a: u8, #[serde(rename = "0")] b: u8 }
    }
    let row = |n: u32| Row {
        numbers: [(n, 0)].into(),
        names: [(n.to_string(), 0)].into(),
        swapped: Swapped { a: 1, b: 2 },
    };
    comes_back_also_buffered(row(0));
    comes_back_also_buffered(Vec::from_iter((0..1_000).map(row)));
    let by_name = (0..1_000).map(|n| (format!("n{n}"), BTreeMap::from([(n, 0)])));
    comes_back_also_buffered(BTreeMap::from_iter(by_name));
}

#[test]
fn bytes_and_floats_come_back_from_the_buffer() {
    comes_back_also_buffered((OnlyBytes(vec![1]), vec![1_u8], OnlyBytes(vec![])));
    comes_back_also_buffered([7.038531e-26_f32, -7.038531e-26, 1e15, f32::MAX, f32::NAN, -0.0]);
    comes_back_also_buffered([2.225073858507201e-308, 0.1 + 0.2, f64::MAX, -0.0]);
}

#[test]
fn a_type_may_change_as_it_may_with_serde_json() {
    serde_types! {
        struct Old { id: u8, name: String, dropped: (f64, Option<()>), note: Option<Option<u8>> }
        struct New { name: Option<String>, id: f64, #[serde(default)] tags: Vec<u8>, extra: Option<u8>, note: Option<u8> }
    }
    let old = Old { id: 1, name: "a".into(), dropped: (f64::NAN, Some(())), note: Some(None) };
    assert_eq!(
        format!("{:?}", decode::<New>(&text_of(&old)).unwrap()),
        r#"New { name: Some("a"), id: 1.0, tags: [], extra: None, note: None }"#
    );
}

#[test]
fn a_list_of_numbers_is_no_string() {
    decode::<String>("[104,105]").unwrap_err();
    decode::<std::path::PathBuf>("[104,105]").unwrap_err();
}

#[test]
fn an_error_names_the_field() {
    serde_types! { struct Order { lines: Vec<BTreeMap<String, Line>> } struct Line { sku: u8 } }
    assert_eq!(
        decode::<Order>(r#"{"lines":[{},{"secret":{"sku":256}}]}"#).unwrap_err(),
        "invalid value: integer `256`, expected u8, at `.lines[1][_].sku`"
    );
    assert_eq!(decode::<u8>("1 2").unwrap_err(), "expected the end at byte 2 of the JSON");
}
