//! `kind()` and `downcast_ref` give what they give under `run`.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};
use workflow_runtime::{Exhausted, Options, Panicked, RecordedError, Report, TimedOut, workflow};

use crate::support::{after, place, serde_types};

serde_types! {
    #[derive(thiserror::Error)] #[error("declined with {0}")] struct Declined(u16);
}

fn missing() -> io::Error {
    std::fs::metadata("/no/such/file").unwrap_err()
}

/// All that a handler can learn of an error.
fn facts(error: &anyhow::Error) -> String {
    let io = error.downcast_ref::<io::Error>().map(|io| (io.kind(), io.raw_os_error()));
    let own = (error.downcast_ref::<Declined>(), error.downcast_ref::<TimedOut>());
    format!("{error:#} {io:?} {own:?} {:?}", error.downcast_ref::<Panicked>())
}

fn failures<T, E>(report: &Report<T, E>, facts: fn(&E) -> String) -> Vec<String> {
    let failures = report.failures().iter();
    let mut all = Vec::from_iter(failures.map(|it| format!("{} {}", it.node(), facts(it.error()))));
    all.sort();
    all
}

workflow! {
    #[durable]
    workflow Card(code: u16) -> anyhow::Result<()> {
        #[timeout(5s)]
        node card(code: u16) -> Result<(), Declined> { after(code.into()).await; Err(Declined(code)) }
        edge code -> card;
    }

    #[durable]
    #[timeout(1s)]
    workflow Cards(codes: Vec<u16>) -> anyhow::Result<()> {
        #[each(code)]
        node cards(code: u16) -> anyhow::Result<()> = workflow Card;
        edge codes -> cards;
    }

    #[durable]
    workflow Every(#[context] none: u16, #[context] slow: u16) -> anyhow::Result<Vec<String>> {
        node serde() -> Result<(), Declined> { Err(Declined(51)) }
        node os() -> io::Result<()> { Err(missing()) }
        node boxed() -> anyhow::Result<()> { Err(missing())? }
        node worded() -> io::Result<()> { Err(io::Error::new(ErrorKind::InvalidData, "bad header")) }
        #[timeout(5s)]
        node stall() { after(9).await }
        #[catch_panic]
        node crash() { panic!("oh") }
        #[retry(1)] #[timeout(5s)]
        node last_attempt(#[idempotency_key] key: String) -> Result<(), Declined> {
            static SEEN: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());
            if SEEN.lock().unwrap().contains(&key) {
                return Err(Declined(2));
            }
            SEEN.lock().unwrap().push(key);
            after(9).await;
            Ok(())
        }

        node nested(none: u16) -> anyhow::Result<()> = workflow Card;
        #[spawn]
        node nested_stall(slow: u16) -> anyhow::Result<()> = workflow Card;
        node lists() -> (Vec<u16>, Vec<u16>) { (vec![0], vec![3, 9]) }
        node twice_nested(codes: Vec<u16>) -> anyhow::Result<()> = workflow Cards;
        node expired(codes: Vec<u16>) -> anyhow::Result<()> = workflow Cards;

        #[each(code)]
        node item(code: u16) -> Result<(), Declined> { Err(Declined(code)) }
        #[each(code, keep_going)]
        node kept(code: u16) -> anyhow::Result<()> = workflow Card;
        #[finally]
        node look(kept: &[anyhow::Result<()>]) -> anyhow::Result<()> {
            let errors = kept.iter().map(|item| facts(item.as_ref().unwrap_err()));
            anyhow::bail!(Vec::from_iter(errors).join(", "))
        }
        node output() -> Vec<String> { Vec::new() }

        edge lists.0 -> [twice_nested, item];
        edge lists.1 -> [expired, kept];
        edge kept -> look;
        edge output -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn every_kind_of_failure_is_what_it_is_without_a_journal() {
    let expected = failures(&Every::run_with(Options::new(), 0, 9).await, facts);
    assert_eq!(expected.len(), 13, "{expected:#?}");
    assert!(
        !expected.iter().any(|it| it.contains("None (None, None) None") && !it.starts_with("look"))
    );
    let place = place();
    let run = async || {
        failures(&Every::run_durable(&place.journal, "id", Options::new(), 0, 9).await, facts)
    };
    assert_eq!(run().await, expected);
    assert_eq!(run().await, expected);
    // `look` now gets the items of `kept` from their records.
    place.journal.rerun_from("id", "look").unwrap();
    assert_eq!(run().await, expected);
}

#[tokio::test]
async fn exhausted_keeps_its_type_when_a_body_returns_it_in_a_box() {
    workflow! {
        workflow Poll() -> anyhow::Result<()> {
            #[repeat(until = |_| false, max = 2)]
            node poll() {}
        }

        #[durable]
        workflow Caller() -> anyhow::Result<()> {
            node call() -> anyhow::Result<()> { Poll::run().await }
        }
    }
    let place = place();
    for _ in 0..2 {
        let report = Caller::run_durable(&place.journal, "id", Options::new()).await;
        assert_eq!(report.failures()[0].error().downcast_ref().map(Exhausted::rounds), Some(2));
    }
}

#[tokio::test(start_paused = true)]
async fn an_io_error_keeps_its_kind_however_it_was_made() {
    struct Full;
    impl From<Full> for io::Error {
        fn from(Full: Full) -> Self {
            Self::new(ErrorKind::StorageFull, anyhow::anyhow!("no blocks").context("cannot write"))
        }
    }
    workflow! {
        #[durable]
        workflow Inner() -> io::Result<()> {
            node converted() -> Result<(), Full> { Err(Full) }
        }

        #[durable]
        workflow Files() -> io::Result<()> {
            node bare() -> io::Result<()> { Err(ErrorKind::NotFound.into()) }
            node os() -> io::Result<()> { Err(missing()) }
            node nested() -> io::Result<()> = workflow Inner;
            #[timeout(1s)]
            node stall() { after(9).await }
        }
    }
    let facts = |error: &io::Error| {
        let inner = error.get_ref().map(|inner| inner.downcast_ref().map(TimedOut::limit));
        let source = std::error::Error::source(error).map(ToString::to_string);
        format!("{:?} {:?} {error} {source:?} {inner:?}", error.kind(), error.raw_os_error())
    };
    let (place, expected) = (place(), failures(&Files::run_with(Options::new()).await, facts));
    assert!(expected[3].contains(&format!("{:?}", Some(Duration::from_secs(1)))), "{expected:?}");
    for _ in 0..2 {
        let report = Files::run_durable(&place.journal, "id", Options::new()).await;
        assert_eq!(failures(&report, facts), expected);
    }
}

#[tokio::test]
async fn the_converted_error_stands_in_for_an_own_one_that_does_not_decode() {
    serde_types! {
        #[derive(thiserror::Error)] #[error("later")] struct Later { reason: String }
    }
    workflow! {
        #[durable(name = "pay")]
        workflow Before() -> anyhow::Result<()> {
            node card() -> Result<(), Declined> { Err(Declined(51)) }
        }

        #[durable(name = "pay")]
        workflow After() -> anyhow::Result<()> {
            node card() -> Result<(), Later> { Ok(()) }
        }
    }
    let place = place();
    Before::run_durable(&place.journal, "id", Options::new()).await.into_result().unwrap_err();
    let report = After::run_durable(&place.journal, "id", Options::new()).await;
    let error = report.failures()[0].error();
    assert!(error.is::<RecordedError>() && error.to_string() == "declined with 51", "{error}");
}

#[tokio::test]
async fn a_serde_error_stays_as_it_was_recorded_though_its_conversion_varies() {
    serde_types! { struct Ticket(u32); }
    impl From<Declined> for Ticket {
        fn from(_: Declined) -> Self {
            static NEXT: AtomicU32 = AtomicU32::new(0);
            Self(NEXT.fetch_add(1, Ordering::Relaxed))
        }
    }
    workflow! {
        #[durable]
        workflow Pay() -> Result<(), Ticket> {
            node card() -> Result<(), Declined> { Err(Declined(51)) }
        }
    }
    let place = place();
    for _ in 0..2 {
        let report = Pay::run_durable(&place.journal, "id", Options::new()).await;
        assert_eq!(report.failures()[0].error(), &Ticket(0));
    }
}

#[tokio::test]
async fn an_own_error_that_cannot_be_recorded_keeps_its_messages() {
    #[derive(Debug, Serialize, Deserialize, thiserror::Error)]
    #[error("{code}")]
    struct Static {
        code: &'static str,
    }
    #[derive(Debug, Serialize, Deserialize, thiserror::Error)]
    #[error("{0}")]
    struct Lent<'a>(&'a str);
    #[derive(Debug, Deserialize, thiserror::Error)]
    #[error("no")]
    struct Unwritable;
    impl Serialize for Unwritable {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            WRITES.fetch_add(1, Ordering::Relaxed);
            Err(serde::ser::Error::custom("not today"))
        }
    }
    static WRITES: AtomicU32 = AtomicU32::new(0);
    type Worded = Result<(), &'static str>;
    workflow! {
        #[durable]
        workflow Odd() -> Result<(), Box<dyn std::error::Error>> {
            node a() -> Worded { Err("no") }
            node b() -> Result<(), Static> { Err(Static { code: "no" }) }
            node c() -> Result<(), Lent<'static>> { Err(Lent("no")) }
            node d() -> Result<(), Unwritable> { Err(Unwritable) }
        }
    }
    Odd::run().await.unwrap_err();
    assert_eq!(WRITES.load(Ordering::Relaxed), 0, "a run that records nothing encodes nothing");
    let place = place();
    let report = Odd::run_durable(&place.journal, "id", Options::new()).await;
    assert_eq!(failures(&report, ToString::to_string), ["a no", "b no", "c no", "d no"]);
}
