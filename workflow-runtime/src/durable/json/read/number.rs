//! Numbers, from a text that is known to be a JSON number. The standard library rounds correctly.

use std::any::type_name;
use std::sync::LazyLock;

use serde::de::{Error as _, Visitor};
use serde_json::Number;

use super::super::marks;
use super::deserializer::visit_token;
use super::error::{Error, Read};

pub type Visit<V, T> = fn(&str, V) -> Read<T>;

/// Whether some crate in this build has turned on `serde_json`'s `arbitrary_precision`.
static IS_ARBITRARY: LazyLock<bool> = LazyLock::new(|| Number::from_u128(u128::MAX).is_some());

fn out_of_range() -> Error {
    Error::custom("number out of range")
}

/// `-0` is a float, since an integer would lose the sign.
fn as_integer(text: &str) -> Option<i128> {
    text.parse().ok().filter(|_| text != "-0")
}

fn is_64_bit(value: &i128) -> bool {
    (i64::MIN.into()..=u64::MAX.into()).contains(value)
}

fn as_f64(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

pub fn visit_64<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Read<V::Value> {
    match as_integer(text).map(|value| (u64::try_from(value), i64::try_from(value))) {
        Some((Ok(value), _)) => visitor.visit_u64(value),
        Some((_, Ok(value))) => visitor.visit_i64(value),
        _ => visitor.visit_f64(as_f64(text).ok_or_else(out_of_range)?),
    }
}

pub fn visit_f32<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Read<V::Value> {
    match text.parse::<f32>() {
        Ok(value) if value.is_finite() => visitor.visit_f32(value),
        _ => visit_64(text, visitor),
    }
}

pub fn visit_i128<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Read<V::Value> {
    match text.parse() {
        Ok(value) => visitor.visit_i128(value),
        Err(_) => visit_64(text, visitor),
    }
}

pub fn visit_u128<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Read<V::Value> {
    match text.parse() {
        Ok(value) => visitor.visit_u128(value),
        Err(_) => visit_64(text, visitor),
    }
}

/// Whether the type is serde's buffer for content of a type not yet known, or one of `serde_json`'s.
pub fn is_serdes<T>() -> bool {
    matches!(type_name::<T>().split("::").next(), Some("serde" | "serde_core" | "serde_json"))
}

/// For a type that does not say which number it wants. `is_turned` notes a doubt.
pub fn visit_any<'de, V: Visitor<'de>>(
    text: &str,
    visitor: V,
    is_turned: impl FnOnce() -> bool,
) -> Read<V::Value> {
    if as_integer(text).is_some_and(|value| is_64_bit(&value)) {
        return visit_64(text, visitor);
    }
    // Serde's buffer and `serde_json`'s types take floats, and no 128-bit integers.
    let is_serdes = is_serdes::<V::Value>();
    if !is_serdes && let Ok(value) = text.parse() {
        return visitor.visit_u128(value);
    }
    if !is_serdes && let Some(value) = as_integer(text) {
        return visitor.visit_i128(value);
    }
    if *IS_ARBITRARY {
        // A float that prints as this text serves both an `f64` and a `Number`.
        let is_float =
            as_f64(text).and_then(Number::from_f64).is_some_and(|n| n.to_string() == text);
        let is_turned = !(is_float && is_serdes) && is_turned();
        if is_float == is_turned {
            return visit_token(marks::NUMBER_TOKEN, text, visitor);
        }
    }
    visit_64(text, visitor)
}
