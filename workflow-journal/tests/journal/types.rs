//! Values and errors on their way through the codec.

use std::collections::BTreeMap;

use anyhow::Context;
use serde::{Deserialize, Serialize, Serializer};
use workflow_runtime::DurableErrorKind::{Codec, TooLarge};
use workflow_runtime::{Options, RunState, workflow};

use crate::support::{Error, Script, assert_trouble, place, script};

#[tokio::test]
async fn successors_get_the_decoded_copy_of_awkward_values() {
    #[derive(Debug, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Number(u8),
        Text(String),
    }
    #[derive(Debug, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, Either>,
    }
    #[derive(Debug, Serialize, Deserialize)]
    struct Awkward(
        Option<Option<u8>>,
        u128,
        f64,
        BTreeMap<(u8, char), ()>,
        Flat,
        #[serde(skip)] u8,
    );

    fn awkward(skipped: u8) -> Awkward {
        let rest = [("a".into(), Either::Number(1)), ("b".into(), Either::Text("\0\"\n".into()))];
        Awkward(
            Some(None),
            u128::MAX,
            f64::NAN,
            [((1, 'é'), ())].into(),
            Flat { rest: rest.into() },
            skipped,
        )
    }
    workflow! {
        #[durable]
        workflow Passes() -> Awkward {
            node make() -> Awkward { awkward(9) }
            edge make -> return;
        }
    }
    let place = place();
    for _ in 0..2 {
        let value =
            Passes::run_durable(&place.journal, "id", Options::new()).await.into_result().unwrap();
        assert_eq!(format!("{value:?}"), format!("{:?}", awkward(0)));
    }
    assert_eq!(Passes::run().await.5, 9);
}

#[tokio::test]
async fn an_error_without_serde_keeps_its_messages() {
    workflow! {
        #[durable]
        workflow Parses(texts: &[&str]) -> anyhow::Result<u8> {
            #[each(text, keep_going)]
            node parse(text: &str) -> anyhow::Result<u8> { text.parse().context("no number") }
            node first(parse: Vec<anyhow::Result<u8>>) -> anyhow::Result<u8> {
                parse.into_iter().sum::<anyhow::Result<u8>>().context("no sum")
            }
            edge texts -> parse -> first -> return;
        }

        #[durable]
        workflow Boxed() -> Result<(), Box<dyn std::error::Error>> {
            node read() -> std::io::Result<()> { Err(std::io::Error::other("no disk")) }
        }
    }
    let place = place();
    for _ in 0..2 {
        let report = Parses::run_durable(&place.journal, "id", Options::new(), &["1", "x"]).await;
        let chain = report.failures()[0].error().chain().map(ToString::to_string);
        assert_eq!(Vec::from_iter(chain), ["no sum", "no number", "invalid digit found in string"]);
        let report = Boxed::run_durable(&place.journal, "boxed", Options::new()).await;
        assert_eq!(report.into_result().unwrap_err().to_string(), "`read` failed: no disk");
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum Hostile {
    Fine,
    Unwritable,
    Unreadable,
    Vast,
}

impl Serialize for Hostile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Fine => serializer.serialize_unit_variant("Hostile", 0, "Fine"),
            Self::Unwritable => Err(serde::ser::Error::custom("not today")),
            Self::Unreadable => serializer.serialize_u8(1),
            Self::Vast => {
                serializer.serialize_unit_variant("Hostile", 0, "x".repeat((64 << 20) + 1).leak())
            }
        }
    }
}

#[tokio::test]
async fn trouble_with_a_value_is_no_failure_and_suspends_the_run() {
    workflow! {
        #[durable]
        workflow Makes(#[context] s: &Script, #[context] value: Hostile) -> Result<bool, Error> {
            node before(s: &Script) -> [u8; 1] { s.note("before"); [0] }
            #[each(_n)]
            #[retry(3)]
            node make(s: &Script, _n: u8, value: Hostile) -> Result<Hostile, Error> {
                s.step("make").await.map(|_| value)
            }
            node handle(make: Result<Vec<Hostile>, Error>) -> bool { make.is_ok() }
            #[finally]
            node tidy(s: &Script) { s.note("tidy") }
            edge before -> make -> handle -> return;
        }
    }
    let (place, s) = (place(), script([]));
    let run = |value| Makes::run_durable(&place.journal, "id", Options::new(), &s, value);
    assert_trouble(run(Hostile::Unwritable).await, Codec, &["`make[0]`", "not today"]);
    assert_trouble(run(Hostile::Unreadable).await, Codec, &["`make[0]`", "does not decode"]);
    assert_trouble(run(Hostile::Vast).await, TooLarge, &["`make[0]`", "64 MiB"]);
    assert_eq!((place.state(), &*s.calls()), (RunState::Unfinished, "before make make make"));
    assert_eq!(run(Hostile::Fine).await.into_result(), Ok(true));
}

#[tokio::test]
async fn trouble_with_an_input_begins_no_run() {
    workflow! {
        #[durable]
        workflow Takes(value: Hostile) -> Hostile { edge value -> return; }
    }
    let place = place();
    let run = |value| Takes::run_durable(&place.journal, "id", Options::new(), value);
    assert_trouble(run(Hostile::Unwritable).await, Codec, &["input `value`", "not today"]);
    assert_trouble(run(Hostile::Vast).await, TooLarge, &["input `value`", "64 MiB"]);
    assert!(place.journal.runs().unwrap().is_empty());
}
