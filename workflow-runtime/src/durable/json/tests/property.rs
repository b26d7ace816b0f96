//! Random values, with `serde_json` and RON as the judges of what must come back.

use fastrand::Rng;
use serde::de::IgnoredAny;

use super::super::{Order, decode, encode_input, first_difference, first_difference_as_decoded};
use super::model::{Any, Random};
use super::{comes_back, serde_types, text_of};

/// `JSON_CASES=1000000` gives the long form.
fn values() -> impl Iterator<Item = Any> {
    let cases = std::env::var("JSON_CASES").map_or(3_000, |cases| cases.parse().unwrap());
    (0..cases).map(|seed| Random(Rng::with_seed(seed)).any(4))
}

fn is_same<E>(back: Result<Any, E>, value: &Any) -> bool {
    back.is_ok_and(|back| format!("{back:?}") == format!("{value:?}"))
}

/// `serde_json`'s text, if the value comes back from it.
fn kept_by_json(value: &Any) -> Option<String> {
    serde_json::to_string(value).ok().filter(|text| is_same(serde_json::from_str(text), value))
}

fn is_kept_by_ron(value: &Any) -> bool {
    ron::to_string(value).is_ok_and(|text| is_same(ron::from_str(&text), value))
}

#[test]
fn what_a_judge_brings_back_comes_back() {
    serde_types! { struct Both(Any, Any); }
    let (mut only_json, mut only_ron) = (Vec::new(), Vec::new());
    for value in values() {
        let text = text_of(&value);
        serde_json::from_str::<IgnoredAny>(&text).unwrap();
        match (kept_by_json(&value).is_some(), is_kept_by_ron(&value)) {
            // An error is allowed here, and another value is not.
            (false, false) if decode::<Any>(&text).is_err() => {}
            verdicts => {
                comes_back(&value);
                match verdicts {
                    (true, false) => only_json.push(value),
                    (false, true) => only_ron.push(value),
                    _ => {}
                }
            }
        }
    }
    assert!(only_json.len() > 100 && only_ron.len() > 100);
    only_json.into_iter().zip(only_ron).for_each(|(one, other)| comes_back(&Both(one, other)));
}

#[test]
fn an_ordinary_value_has_the_text_that_serde_json_gives() {
    let mut ordinary = 0;
    for value in values() {
        // The writer cannot see that `Patch` reads its `Some(None)` from a plain `null`.
        let is_ordinary =
            |json: &String| !json.contains("$rust:") && !json.contains("cleared\":null");
        if let Some(json) = kept_by_json(&value).filter(is_ordinary) {
            assert_eq!(text_of(&value), json);
            ordinary += 1;
        }
    }
    assert!(ordinary > 1_000);
}

#[test]
fn an_input_differs_from_other_values_and_not_from_itself() {
    let mut previous = Any::Plain;
    for value in values() {
        // White space keeps the comparison from ending at two equal texts.
        let stored = encode_input(&value, usize::MAX).unwrap().replacen('{', "{ ", 1);
        assert_eq!(first_difference(&stored, &value, Order::Counts), Ok(None), "{stored}");
        let difference =
            first_difference_as_decoded::<_, Any>(&stored, &previous, Order::Counts).unwrap();
        let shown = |value: &Any| format!("{value:?}").replace("-0.0", "0.0");
        assert_eq!(
            difference.is_none(),
            shown(&value) == shown(&previous),
            "{stored} {previous:?}"
        );
        previous = value;
    }
}

#[test]
fn a_damaged_text_is_read_only_if_it_is_json() {
    let mut rng = Rng::with_seed(0);
    for value in values() {
        let mut chars = Vec::from_iter(text_of(&value).chars());
        let at = rng.usize(..chars.len());
        match rng.u8(..3) {
            0 => drop(chars.remove(at)),
            1 => chars.truncate(at),
            _ => chars.insert(at, rng.choice(b"[]{},:\"\\0-+.e \n").map(|&b| b.into()).unwrap()),
        }
        let text = String::from_iter(chars);
        let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
        assert!(is_json || decode::<Any>(&text).is_err(), "{text}");
    }
}
