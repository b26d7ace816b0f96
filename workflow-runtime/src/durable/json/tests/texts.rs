//! Journals and histories hold these texts, so none of them may change.

use std::collections::BTreeMap;
use std::ffi::CString;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::super::decode;
use super::model::Newtype;
use super::{Stored, comes_back, has_arbitrary_precision, serde_types, text_of};

#[track_caller]
fn is_stored_as(value: impl Stored, text: &str) {
    assert_eq!(text_of(&value), text);
    comes_back(&value);
}

fn raw(json: &str) -> Box<RawValue> {
    RawValue::from_string(json.to_owned()).unwrap()
}

#[test]
fn a_some_around_null_is_marked() {
    is_stored_as((None::<()>, Some(Some(1))), "[null,1]");
    is_stored_as(Some(None::<u8>), r#"{"$rust:null":"Some(None)"}"#);
    is_stored_as(Some(()), r#"{"$rust:null":"Some(())"}"#);
    is_stored_as(Some(Newtype(Some(Value::Null))), r#"{"$rust:null":"Some(Some(()))"}"#);
    is_stored_as(Some(vec![None::<u8>]), "[null]");
}

#[test]
fn a_float_that_is_not_finite_is_marked() {
    is_stored_as(f64::NAN, r#"{"$rust:float":"NaN"}"#);
    is_stored_as(-f64::NAN, r#"{"$rust:float":"-NaN"}"#);
    is_stored_as(Some(f32::INFINITY), r#"{"$rust:float":"inf"}"#);
    is_stored_as(f64::NEG_INFINITY, r#"{"$rust:float":"-inf"}"#);
    assert!(decode::<f64>(r#"{"$rust:float":"-NaN"}"#).unwrap().is_sign_negative());
}

#[test]
fn wide_integers_bytes_and_scalar_keys_are_plain() {
    is_stored_as(u128::MAX, "340282366920938463463374607431768211455");
    is_stored_as(i128::MIN, "-170141183460469231731687303715884105728");
    is_stored_as((u64::MAX, i64::MIN), "[18446744073709551615,-9223372036854775808]");
    is_stored_as(CString::new(b"a\xff").unwrap(), "[97,255]");
    is_stored_as(BTreeMap::from([(-1, BTreeMap::from([(true, ())]))]), r#"{"-1":{"true":null}}"#);
}

#[test]
fn an_entry_with_another_key_is_marked() {
    is_stored_as(
        BTreeMap::from([((1, 'a'), 2), ((3, 'b'), 4)]),
        r#"{"$rust:entry:0":[[1,"a"],2],"$rust:entry:1":[[3,"b"],4]}"#,
    );
    is_stored_as(BTreeMap::from([(None, 1), (Some(2), 3)]), r#"{"$rust:entry:0":[null,1],"2":3}"#);
}

#[test]
fn a_users_key_is_no_mark() {
    is_stored_as(json!({"$ref": "$rust:null"}), r#"{"$ref":"$rust:null"}"#);
    is_stored_as(
        Some(json!({"$rust:null": "Some(None)"})),
        r#"{"$rust:entry:0":["$rust:null","Some(None)"]}"#,
    );
}

#[test]
fn an_untagged_key_keeps_its_variant() {
    serde_types! {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        #[serde(untagged)]
        enum Id { Number(u8), Name(Newtype<String>) }
    }
    let name = |name: &str| Id::Name(Newtype(name.to_owned()));
    is_stored_as(
        BTreeMap::from([(Id::Number(1), 0), (name("01"), 0), (name("1"), 0), (name("a"), 0)]),
        r#"{"1":0,"01":0,"$rust:entry:2":["1",0],"a":0}"#,
    );
    is_stored_as(BTreeMap::from([(Some(Newtype(Box::<str>::from("1"))), 0)]), r#"{"1":0}"#);
}

#[test]
fn a_raw_value_keeps_its_text() {
    is_stored_as(vec![raw("{ \"a\": 1.50 }"), raw("null")], "[{ \"a\": 1.50 },null]");
    is_stored_as(Some(raw("null")), r#"{"$rust:null":"Some(())"}"#);
    let like_a_mark = Some(raw(r#"{"$rust:null":"Some(())"}"#));
    assert_eq!(decode(&text_of(&like_a_mark)), Ok(json!({"$rust:null": "Some(())"})));
    is_stored_as(like_a_mark, r#"{"$rust:raw":"{\"$rust:null\":\"Some(())\"}"}"#);
}

#[test]
fn numbers_of_arbitrary_precision_are_read_by_every_build() {
    let text = "[1.10,0.10000000000000000001,123456789012345678901234567890]";
    let floats = [1.1, 0.1, 1.2345678901234568e29];
    assert_eq!(decode(text), Ok(floats));
    let value = decode::<Value>(text).unwrap();
    if has_arbitrary_precision() {
        is_stored_as(value, text);
    } else {
        assert_eq!(value, json!(floats));
    }
}

/// Otherwise the script could pass without testing anything new.
#[test]
fn the_features_that_the_script_names_are_on() {
    let features = std::env::var("JSON_FEATURES").unwrap_or_default();
    let keeps_order = json!({"b": 0, "a": 0}).to_string().starts_with(r#"{"b""#);
    assert!(has_arbitrary_precision() || !features.contains("arbitrary_precision"));
    assert!(keeps_order || !features.contains("preserve_order"));
}
