//! Inputs, against those that a run was started with.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Serialize, Serializer};
use serde_json::json;

use super::super::{Order, decode, encode_input, first_difference, first_difference_as_decoded};
use super::{Stored, serde_types};

fn stored(value: &impl Serialize) -> String {
    encode_input(value, usize::MAX).unwrap()
}

fn borrowed(old: &impl Serialize, new: &impl Serialize, order: Order) -> Option<String> {
    first_difference(&stored(old), new, order).unwrap()
}

fn owned<T: Stored>(old: &impl Serialize, new: &T) -> Option<String> {
    first_difference_as_decoded::<T, T>(&stored(old), new, Order::Counts).unwrap()
}

#[track_caller]
fn differs_at<T: Stored>(old: T, new: T, path: Option<&str>) {
    assert_eq!(borrowed(&old, &new, Order::Ignored).as_deref(), path);
    assert_eq!(borrowed(&old, &new, Order::Counts).as_deref(), path);
    assert_eq!(owned(&old, &new).as_deref(), path);
}

#[test]
fn the_order_of_hash_collections_never_counts() {
    serde_types! {
        struct Item {
            sets: HashMap<(u8, u8), HashSet<(u8, String)>>,
            #[serde(flatten)] rest: HashMap<String, u8>,
        }
    }
    let set = |len| HashSet::from_iter((0..len).map(|n| (n, n.to_string())));
    let item = || Item {
        sets: (0..20).map(|n| ((n, n), set(n))).collect(),
        rest: (0..20).map(|n| (format!("k{n}"), n)).collect(),
    };
    differs_at([item()], [item()], None);
    assert_eq!(decode(&stored(&set(20))), Ok(set(20)));
    differs_at(set(2), set(3), Some("[2]"));
}

#[test]
fn the_order_of_other_maps_counts_if_asked() {
    struct Prices([(char, u8); 2]);
    impl Serialize for Prices {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            to.collect_map(self.0)
        }
    }
    let (first, turned) = ([Prices([('a', 1), ('b', 2)])], [Prices([('b', 2), ('a', 1)])]);
    assert_eq!(borrowed(&first, &turned, Order::Ignored), None);
    assert_eq!(borrowed(&first, &turned, Order::Counts).as_deref(), Some("[0]"));
    differs_at(vec![1, 2], vec![2, 1], Some("[0]"));
}

#[test]
fn floats_are_compared_as_values() {
    differs_at([f64::NAN, 0.0], [-f64::NAN, -0.0], None);
    differs_at([f64::NAN], [f64::INFINITY], Some("[0]"));
    differs_at(0.3, 0.1 + 0.2, Some(""));
    assert_eq!(first_difference("1e21", &1e21, Order::Counts), Ok(None));
}

#[test]
fn a_path_names_fields_and_shows_no_data() {
    serde_types! { enum Place { Home { street: String } } struct Person { address: Place } }
    let person = |street: &str| Person { address: Place::Home { street: street.into() } };
    differs_at(person("Elm"), person("Oak"), Some(".address.Home.street"));
    let by_token = |token: &str, street| BTreeMap::from([(token.to_owned(), person(street))]);
    differs_at(by_token("a", "Elm"), by_token("a", "Oak"), Some("[_].address.Home.street"));
    differs_at(by_token("a", "Elm"), by_token("b", "Elm"), Some("[_]"));
    differs_at(json!([{"a": 1, "c": 1}]), json!([{"a": 1, "b\n": 1, "c": 1}]), Some("[0].b\\n"));
    differs_at([Some(None::<u8>)], [None], Some("[0]"));
}

#[test]
fn an_owned_input_is_compared_as_todays_type() {
    serde_types! {
        struct Old { cents: u8, street: &'static str }
        struct Turned { street: String, cents: u8 }
        struct Later { cents: u8, #[serde(default)] coupon: u8 }
        struct Stricter { cents: u8, city: String }
        struct Retyped { street: u8 }
        struct OneWay { #[serde(skip_deserializing)] sum: u8 }
    }
    let old = Old { cents: 5, street: "Elm" };
    assert_eq!(borrowed(&old, &Turned { street: "Elm".into(), cents: 5 }, Order::Counts), None);
    assert_eq!(owned(&old, &Later { cents: 5, coupon: 0 }), None);
    assert_eq!(owned(&old, &Later { cents: 5, coupon: 1 }).as_deref(), Some(".coupon"));
    assert_eq!(owned(&old, &Stricter { cents: 5, city: "".into() }).as_deref(), Some(".city"));
    assert_eq!(owned(&old, &Retyped { street: 1 }).as_deref(), Some(".street"));
    assert_eq!(owned(&OneWay { sum: 1 }, &OneWay { sum: 1 }), None);
}
