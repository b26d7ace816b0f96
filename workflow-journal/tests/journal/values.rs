//! A value comes back as it went in.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use workflow_runtime::DurableErrorKind::{Codec, Mismatch, TooLarge};
use workflow_runtime::{Options, RecordedError, workflow};

use crate::cli::parsed;
use crate::support::{assert_trouble, place, serde_types};

serde_types! {
    struct UserId(u64);
    struct Patch { #[serde(skip_serializing_if = "Option::is_none")] title: Option<String> }
    #[serde(tag = "type")] enum Event { Login { user: UserId }, Edit { patch: Patch } }
    struct Row { n: u8, #[serde(flatten)] last: Event }
    #[serde(untagged)] enum Users { Many(Vec<u64>), One(UserId) }
    struct Receipt { #[serde(rename = "@type")] kind: Media }
    enum Media { #[serde(rename = "image/png")] Png }
    struct Rare { cleared: Option<Option<u8>>, wide: u128, by_pair: BTreeMap<(u8, u8), u8> }

    /// JSON has one text for both variants, and RON has two.
    #[serde(untagged)] enum Bytes { List(Vec<u8>), Raw(#[serde(with = "as_bytes")] Vec<u8>) }
    #[derive(Eq, PartialOrd, Ord)] #[serde(untagged)] enum Key { Number(u8), Text(String) }
    #[serde(tag = "type")] enum Tagged<T> { It { inner: T } }
    #[serde(untagged)] enum Counts { ByNumber { of: BTreeMap<u8, u8> }, Other(Value) }
    #[serde(untagged)] enum Letter { Many(String), One(char) }
}

mod as_bytes {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytes)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        Ok(std::ffi::CString::deserialize(from)?.into_bytes())
    }
}

serde_types! {
    enum Any {
        Event(Event), Row(Row), Users(Users), Receipt(Receipt), Rare(Rare), Json(Value),
        Bytes(Bytes), Keys(Tagged<BTreeMap<Key, u8>>), Counts(Counts), Letter(Letter),
        Sets(Tagged<HashMap<String, HashSet<u8>>>), List(Vec<Any>),
    }
}

workflow! {
    #[durable]
    workflow Echo(#[context] calls: &Cell<u32>, given: Any) -> Any {
        node echo(calls: &Cell<u32>, given: Any) -> Any {
            calls.set(calls.get() + 1);
            given
        }
        edge given -> echo -> return;
    }

    #[durable]
    workflow EchoEach(#[context] values: Vec<Any>) -> anyhow::Result<()> {
        #[allow(deprecated)]
        #[each(value, keep_going)]
        node echo(value: Any) -> anyhow::Result<Any> {
            if value == Any::Json(json!(0)) { anyhow::bail!("nought") } else { Ok(value) }
        }
        edge values -> echo.value;
    }
}

/// As an input and as a node's value, in a first run and in a second. Gives what the CLI shows.
async fn comes_back(value: Any) -> Value {
    let (place, calls) = (place(), Cell::new(0));
    for _ in 0..2 {
        let report = Echo::run_durable(&place.journal, "id", Options::new(), &calls, value.clone());
        assert_eq!(report.await.into_result(), Ok(value.clone()));
    }
    assert_eq!((place.journal.value("id", "echo"), calls.get()), (Ok(Some(value)), 1));
    parsed("show", &place.path, &["id"])
}

fn login() -> Event {
    Event::Login { user: UserId(7) }
}

fn rare() -> Any {
    Any::Rare(Rare { cleared: Some(None), wide: u128::MAX, by_pair: [((1, 2), 3)].into() })
}

fn number_key() -> Any {
    Any::Keys(Tagged::It { inner: [(Key::Number(1), 2)].into() })
}

fn receipt() -> Any {
    Any::Receipt(Receipt { kind: Media::Png })
}

#[tokio::test]
async fn what_serde_json_brings_back_is_stored_as_its_json() {
    let values = [
        Any::Event(login()),
        Any::Event(Event::Edit { patch: Patch { title: None } }),
        Any::Row(Row { n: 1, last: login() }),
        Any::Users(Users::One(UserId(7))),
        receipt(),
        Any::Json((0..120).fold(json!(1), |inner, _| json!([inner]))),
    ];
    for value in values {
        let json = json!(serde_json::to_string(&value).unwrap());
        let shown = comes_back(value).await;
        assert_eq!((&shown["nodes"][0]["value"], &shown["inputs"]["given"]), (&json, &json));
        assert_eq!(
            [&shown["nodes"][0]["encoding"], &shown["input_encodings"]["given"]],
            ["json"; 2]
        );
    }
}

#[tokio::test]
async fn one_value_may_hold_what_only_json_keeps_and_what_only_format_1_kept() {
    let sets = (0..20).map(|n| (format!("n{n}"), (0..n).collect())).collect();
    let value = Any::List(vec![rare(), receipt(), Any::Sets(Tagged::It { inner: sets })]);
    assert_eq!(comes_back(value).await["nodes"][0]["encoding"], "json");
}

#[tokio::test]
async fn what_json_would_change_and_format_1_kept_is_stored_as_ron() {
    let values = [
        number_key(),
        Any::Bytes(Bytes::Raw(vec![1, 2])),
        Any::Counts(Counts::ByNumber { of: [(1, 2)].into() }),
        Any::Letter(Letter::One('a')),
    ];
    for value in values {
        let shown = comes_back(value).await;
        assert_eq!(
            [&shown["nodes"][0]["encoding"], &shown["input_encodings"]["given"]],
            ["ron"; 2]
        );
    }
}

#[tokio::test]
async fn inputs_with_the_same_json_are_told_apart() {
    let text_key = Any::Keys(Tagged::It { inner: [(Key::Text("1".into()), 2)].into() });
    let bytes = [Bytes::Raw(vec![1]), Bytes::List(vec![1])].map(Any::Bytes);
    let (place, calls) = (place(), Cell::new(0));
    for (id, [first, second]) in [("keys", [text_key, number_key()]), ("bytes", bytes)] {
        let run = |value| Echo::run_durable(&place.journal, id, Options::new(), &calls, value);
        run(first).await.into_result().unwrap();
        assert_trouble(run(second).await, Mismatch, &["input `given`"]);
    }
}

#[tokio::test]
async fn a_value_that_no_encoding_brings_back_is_refused() {
    let (place, value) = (place(), Any::List(vec![number_key(), receipt(), rare()]));
    let report = EchoEach::run_durable(&place.journal, "id", Options::new(), vec![value]).await;
    assert_trouble(report, Codec, &["`echo[0]`", "another value", "has run", "runs it again"]);
}

#[tokio::test]
async fn the_value_of_an_each_is_read_from_items_in_both_encodings() {
    let (place, values) = (place(), vec![receipt(), number_key(), Any::Json(json!(0))]);
    EchoEach::run_durable(&place.journal, "id", Options::new(), values)
        .await
        .into_result()
        .unwrap();
    type Item = Result<Any, RecordedError>;
    let [one, two, three]: [Item; 3] = place.journal.value("id", "echo").unwrap().unwrap();
    assert_eq!((one, two), (Ok(receipt()), Ok(number_key())));
    assert_eq!(three.unwrap_err().to_string(), "nought");
    assert_eq!(place.journal.value::<[Item; 2]>("id", "echo").unwrap_err().kind(), Codec);
}

#[tokio::test]
async fn an_endless_value_is_refused_at_the_limit() {
    #[derive(Debug, Deserialize)]
    struct Endless;
    impl Serialize for Endless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let (mut list, part) = (serializer.serialize_seq(None)?, "x".repeat(1 << 20));
            loop {
                list.serialize_element(&part)?;
            }
        }
    }
    workflow! {
        #[durable]
        workflow Floods() {
            node flood() -> Endless { Endless }
        }
    }
    let place = place();
    let report = Floods::run_durable(&place.journal, "id", Options::new()).await;
    assert_trouble(report, TooLarge, &["`flood`", "64 MiB", "has run", "runs it again"]);
}
