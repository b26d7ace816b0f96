//! `scripts/test-json-features` runs these with other features of `serde_json`.

mod comparing;
mod limits;
mod model;
mod property;
mod readings;
mod texts;

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{decode, encode};

macro_rules! serde_types {
    ($($item:item)*) => {$(#[derive(Debug, serde::Serialize, serde::Deserialize)] $item)*};
}
use serde_types;

trait Stored: Serialize + DeserializeOwned + Debug {}
impl<T: Serialize + DeserializeOwned + Debug> Stored for T {}

fn text_of<T: Serialize + ?Sized>(value: &T) -> String {
    encode(value, usize::MAX).unwrap()
}

/// Compares by `Debug`, which tells -0.0 from 0.0, and takes NaN for NaN.
#[track_caller]
fn comes_back<T: Stored>(value: &T) {
    let text = text_of(value);
    assert_eq!(format!("{:?}", decode::<T>(&text)), format!("Ok({value:?})"), "from {text}");
}

fn has_arbitrary_precision() -> bool {
    serde_json::from_str::<serde_json::Value>("1.00").unwrap().to_string().len() == 4
}
