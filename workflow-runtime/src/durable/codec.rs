//! Values and errors as RON.

use std::convert::Infallible;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::RecordedError;
use crate::model::ErrorVtable;

/// The error is the reason alone: the caller knows which node to name.
pub type CodecResult<T> = Result<T, String>;

pub fn encode<T: Serialize + ?Sized>(value: &T) -> CodecResult<String> {
    ron::to_string(value).map_err(|error| error.to_string())
}

pub fn decode<T: DeserializeOwned>(text: &str) -> CodecResult<T> {
    ron::from_str(text).map_err(|error| error.code.to_string())
}

/// How a workflow's error type is recorded. `RecordsAs` makes one.
pub struct ErrorCodec<E> {
    pub(crate) vtable: ErrorVtable<E>,
    encode: fn(&E, &ErrorVtable<E>) -> CodecResult<String>,
    decode: fn(&str) -> CodecResult<E>,
}

impl<E> ErrorCodec<E> {
    pub(super) fn serde(vtable: ErrorVtable<E>) -> Self
    where
        E: Serialize + DeserializeOwned,
    {
        Self { vtable, encode: |error, _| encode(error), decode }
    }

    pub(super) fn messages(vtable: ErrorVtable<E>) -> Self
    where
        E: From<RecordedError>,
    {
        Self {
            vtable,
            encode: |error, vtable| encode(&RecordedError::of(error, vtable)),
            decode: |text| decode::<RecordedError>(text).map(E::from),
        }
    }

    pub fn encode(&self, error: &E) -> CodecResult<String> {
        (self.encode)(error, &self.vtable)
    }

    pub fn decode(&self, text: &str) -> CodecResult<E> {
        (self.decode)(text)
    }

    /// The messages of the error and its sources, for readers that lack its type.
    pub fn describe(&self, error: &E) -> Option<String> {
        (self.vtable.message)(error)
            .map(|_| format!("{:#}", RecordedError::of(error, &self.vtable)))
    }
}

impl ErrorCodec<Infallible> {
    pub(super) fn never(vtable: ErrorVtable<Infallible>) -> Self {
        Self {
            vtable,
            encode: |error, _| match *error {},
            decode: |_| Err("the workflow has no error type".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::time::Duration;

    use serde::Deserialize;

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
