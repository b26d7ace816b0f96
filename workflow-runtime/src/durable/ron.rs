//! Values as RON: the encoding of format 1, and of a value that JSON does not bring back.

use serde::{Deserialize, Serialize};

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<String, String> {
    ron::to_string(value).map_err(|error| error.to_string())
}

pub fn decode<'de, T: Deserialize<'de>>(text: &'de str) -> Result<T, String> {
    ron::from_str(text).map_err(|error| error.code.to_string())
}

#[cfg(feature = "journal")]
pub fn decode_seed<'de, S>(text: &'de str, seed: S) -> Result<S::Value, String>
where
    S: serde::de::DeserializeSeed<'de>,
{
    ron::Options::default().from_str_seed(text, seed).map_err(|error| error.code.to_string())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::time::Duration;

    use serde::de::DeserializeOwned;

    use super::*;
    use crate::model::{panicked, timed_out};

    #[track_caller]
    fn is_stored_as<T: Serialize + DeserializeOwned + std::fmt::Debug>(value: T, text: &str) {
        assert_eq!(encode(&value).as_deref(), Ok(text));
        assert_eq!(format!("{:?}", decode::<T>(text).unwrap()), format!("{value:?}"));
    }

    /// Journals and histories hold such texts, so a release of `ron` that fails this cannot be used.
    #[test]
    fn the_stored_text_never_changes() {
        #[derive(Debug, Serialize, Deserialize)]
        struct Id(u8);
        #[derive(Debug, Serialize, Deserialize)]
        struct Marker;
        #[derive(Debug, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case")]
        enum Shape {
            Dot,
            Named(Id),
            ThinLine(i128, Marker),
            Box { is_open: bool },
        }
        #[derive(Debug, Serialize, Deserialize)]
        #[serde(tag = "type")]
        enum Tagged {
            Empty,
            Full { size: u64, rest: Option<f64> },
        }

        is_stored_as(
            (Some(None::<u8>), (), '\'', "a\"\\\n\0é".to_owned()),
            r#"(Some(None),(),'\'',"a\"\\\n\0é")"#,
        );
        is_stored_as([1.0, -0.0, 0.1, f64::NAN, f64::NEG_INFINITY], "(1.0,-0.0,0.1,NaN,-inf)");
        is_stored_as(BTreeMap::from([((1, 'a'), vec![2])]), "{(1,'a'):[2]}");
        is_stored_as(std::ffi::CString::new(b"a\xff").unwrap(), r#"b"a\xff""#);
        is_stored_as(
            vec![
                Shape::Dot,
                Shape::Named(Id(1)),
                Shape::ThinLine(-1, Marker),
                Shape::Box { is_open: true },
            ],
            "[dot,named((1)),r#thin-line(-1,()),box(r#is-open:true)]",
        );
        is_stored_as(
            vec![Tagged::Empty, Tagged::Full { size: u64::MAX, rest: Some(0.1) }],
            r#"[(type:"Empty"),(type:"Full",size:18446744073709551615,rest:Some(0.1))]"#,
        );
        // Users' errors hold these two.
        is_stored_as(
            timed_out("a", Duration::from_millis(1500)),
            r#"(name:"a",limit:(secs:1,nanos:500000000))"#,
        );
        is_stored_as(panicked(&"oh"), r#"(message:"oh")"#);
    }
}
