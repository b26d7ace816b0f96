//! Every kind of input, port and body reaches a worker as it reaches a local node.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use workflow_runtime::{DurableErrorKind, Options, RunError, workflow};

use crate::support::*;

/// Not `Clone`.
#[derive(Serialize, Deserialize)]
struct Order {
    customer: String,
    lines: Vec<u32>,
}

struct Settings {
    patience: Duration,
    width: usize,
}

/// It encodes, and does not decode.
#[derive(Serialize, Deserialize)]
struct Lossy {
    #[serde(skip_serializing)]
    _count: u32,
}

type Awkward = (Option<Option<u8>>, u128, BTreeMap<(u8, u8), String>);

workflow! {
    #[distributed]
    #[timeout(settings.patience)]
    workflow Ports(
        #[context] settings: &Settings,
        order: &Order,
        #[context] tax: u32,
        note: &str,
        extras: &[u32],
        path: &Path,
    ) -> anyhow::Result<String> {
        node copy(order: &Order) -> Order {
            Order { customer: order.customer.clone(), lines: order.lines.clone() }
        }
        node greet(customer: String, note: &str) -> String {
            let shared = Rc::new(customer);
            tokio::task::yield_now().await;
            format!("{note} {shared}")
        }
        #[spawn]
        node count(lines: Vec<u32>) -> usize { lines.len() }
        #[each(line, limit = settings.width)]
        #[blocking]
        #[timeout(settings.patience)]
        node taxed(line: u32, tax: u32) -> u32 { line + tax }
        #[each(extra)]
        node label(extra: &u32, path: &Path) -> String { format!("{}/{extra}", path.display()) }
        node line(greet: &str, count: usize, taxed: &[u32], label: Vec<String>) -> (String, bool) {
            (format!("{greet} {count} {taxed:?} {label:?}"), true)
        }

        edge order -> copy;
        edge move copy.customer -> greet;
        edge move copy.lines -> count;
        edge note -> greet;
        edge order.lines -> taxed.line;
        edge extras -> label.extra;
        edge path -> label;
        edge [greet, count, taxed, label] -> line;
        edge line.0 -> return;
    }

    /// Its contexts are a trait object, a value that is not `Clone`, and a `'static` reference.
    #[distributed]
    #[timeout(limit)]
    workflow Greeting(
        #[context] voice: &(dyn Fn(&str) -> String + Send + Sync),
        #[context] settings: Settings,
        #[context] mark: &'static str,
        names: Option<Vec<String>>,
        limit: Duration,
    ) -> anyhow::Result<Option<Vec<String>>> {
        #[when(!list.is_empty() && settings.width > 0)]
        #[each(list, limit = list.len())]
        node greet(
            voice: &(dyn Fn(&str) -> String + Send + Sync),
            mark: &'static str,
            settings: &Settings,
            list: &str,
        ) -> String {
            voice(list) + &mark.repeat(settings.width)
        }
        node list(names: Option<Vec<String>>) -> Vec<String> { names.unwrap_or_default() }
        edge names -> list -> greet -> return;
    }

    #[distributed]
    workflow Prefixed(#[context] prefix: &str, #[context] log: &Log, n: u32) -> Result<String, Problem> {
        node join(prefix: &str, log: &Log, n: u32) -> Result<String, Problem> {
            let text = format!("{prefix}{n}");
            if log.note(&text) == 1 { fail(&text) } else { Ok(text) }
        }
        edge n -> join -> return;
    }

    /// An item feeds an inner context, an outer context an inner input, and `only` reads a port.
    #[distributed]
    workflow Crossed(#[context] log: &Log, #[context] n: u32, prefixes: &[String]) -> Result<Vec<String>, Problem> {
        #[each(prefix)]
        #[retry(1, backoff = 0ms, only = |error| error.0.starts_with(prefix))]
        node inner(prefix: &str, log: &Log, n: u32) -> Result<String, Problem> = workflow Prefixed;
        edge prefixes -> inner.prefix;
        edge inner -> return;
    }

    #[distributed]
    workflow Loud(size: usize) -> Result<(), Problem> {
        node shout(size: usize) -> Result<(), Problem> { fail(&"!".repeat(size)) }
        edge size -> shout;
    }

    #[distributed]
    workflow Empty() {}

    #[distributed]
    workflow Echo(value: Awkward) -> Awkward {
        node echo(value: Awkward) -> Awkward { value }
        edge value -> echo -> return;
    }

    #[distributed]
    workflow Chains(fails: bool) -> anyhow::Result<Vec<String>> {
        node list() -> Vec<String> { vec!["1".into(), "x".into()] }
        #[each(text, keep_going)]
        node parse(text: String) -> anyhow::Result<u32> { text.parse().context("not a count") }
        node show(parse: Vec<anyhow::Result<u32>>, fails: bool) -> anyhow::Result<Vec<String>> {
            let show = |item: anyhow::Result<u32>| match item {
                Err(error) if fails => Err(error.context("gave up")),
                item => Ok(item.map_or_else(|error| format!("{error:#}"), |n| n.to_string())),
            };
            parse.into_iter().map(show).collect()
        }
        edge list -> parse;
        edge [parse, fails] -> show -> return;
    }

    #[distributed]
    workflow Keyed(#[context] log: &Log) -> Result<String, Problem> {
        #[retry(1, backoff = 0ms)]
        node charge(log: &Log, #[idempotency_key] key: String) -> Result<String, Problem> {
            if log.note(&key) == 1 { fail("once") } else { Ok(key) }
        }
        edge charge -> return;
    }

    #[distributed]
    workflow Keys(#[context] log: &Log, items: Vec<u8>) -> Result<Vec<String>, Problem> {
        #[each(_item)]
        node each(_item: u8, #[idempotency_key] key: String) -> String { key }
        node one(log: &Log) -> Result<String, Problem> = workflow Keyed;
        node other(log: &Log) -> Result<String, Problem> = workflow Keyed;
        node all(each: Vec<String>, one: String, other: String) -> Vec<String> {
            [each, vec![one, other]].concat()
        }
        edge items -> each._item;
        edge [each, one, other] -> all -> return;
    }

    #[distributed]
    workflow Loses() -> bool {
        node make() -> Lossy { Lossy { _count: 1 } }
        node read(_make: Lossy) -> bool { true }
        edge make -> read -> return;
    }

    /// Each item needs one small field of a value that also holds the whole collection.
    #[distributed]
    workflow Batch(batch: (u32, Vec<String>)) -> Vec<usize> {
        #[each(page)]
        node measure(page: String, id: u32) -> usize { page.len() + id as usize }
        edge batch.0 -> measure.id;
        edge batch.1 -> measure.page;
        edge measure -> return;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn fields_borrows_moves_and_contexts_arrive_as_they_do_locally() {
    let settings = Arc::new(Settings { patience: Duration::from_secs(60), width: 2 });
    let order = Order { customer: "ACME".into(), lines: vec![1, 2, 3] };
    let local = Ports::run(&settings, &order, 10, "dear", &[7, 8], Path::new("in")).await.unwrap();
    assert_eq!(local, r#"dear ACME 3 [11, 12, 13] ["in/7", "in/8"]"#);

    let client = served::<Ports>((settings, 10)).await;
    let inputs = (order, "dear".to_owned(), vec![7, 8], PathBuf::from("in"));
    assert_eq!(run::<Ports>(&client, inputs).await.into_result().unwrap(), local);
}

#[tokio::test(flavor = "multi_thread")]
async fn values_that_json_would_change_arrive_unchanged() {
    let value = (Some(None), u128::MAX, BTreeMap::from([((1, 2), "\"\\\n".to_owned())]));
    let client = served::<Echo>(()).await;
    assert_eq!(run::<Echo>(&client, (value.clone(),)).await.into_result().unwrap(), value);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_error_that_is_not_serde_keeps_its_chain() {
    let client = served::<Chains>(()).await;
    let shown = run::<Chains>(&client, (false,)).await.into_result().unwrap();
    assert_eq!(shown, ["1", "not a count: invalid digit found in string"]);

    let error =
        anyhow::Error::from(run::<Chains>(&client, (true,)).await.into_result().unwrap_err());
    let expected = "`show` failed: gave up: not a count: invalid digit found in string";
    assert_eq!(format!("{error:#}"), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_survives_retries_and_differs_by_run_node_and_item() {
    let client = served::<Keys>((Log::shared(),)).await;
    let mut keys = HashSet::new();
    for _ in 0..2 {
        keys.extend(run::<Keys>(&client, (vec![0, 0],)).await.into_result().unwrap());
    }
    assert_eq!(keys.len(), 8, "{keys:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_that_does_not_decode_is_named() {
    let client = served::<Loses>(()).await;
    assert_names(&trouble(run::<Loses>(&client, ()).await, DurableErrorKind::Codec), &["`make`"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_item_is_sent_without_the_rest_of_its_collection() {
    // Sent whole to each item, this would take 60 MB, which no history holds.
    let batch = (1, vec!["p".repeat(37_500); 40]);
    let client = served::<Batch>(()).await;
    let run = client.start::<Batch>(&unique("run"), Options::new(), (batch,)).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), [37_501; 40]);
}

#[tokio::test(flavor = "multi_thread")]
async fn attributes_read_contexts_and_ports_on_a_worker() {
    let settings = Settings { patience: Duration::ZERO, width: 2 };
    let client = served::<Greeting>((Arc::new(str::to_uppercase), settings, "!")).await;
    let limit = Duration::from_secs(60);
    let greet = async |names| run::<Greeting>(&client, (names, limit)).await.into_result();

    let names = Some(vec!["a".to_owned(), "b".to_owned()]);
    assert_eq!(greet(names).await.unwrap().unwrap(), ["A!!", "B!!"]);
    assert_eq!(greet(None).await.unwrap(), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn any_port_may_feed_any_input_of_a_nested_run() {
    let client = served::<Crossed>((Log::shared(), 7)).await;
    let report = run::<Crossed>(&client, (vec!["a".to_owned(), "b".to_owned()],)).await;
    assert_eq!(report.into_result().unwrap(), ["a7", "b7"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_error_arrives_whole() {
    let client = served::<Loud>(()).await;
    let result = run::<Loud>(&client, (1_900_000,)).await.into_result();
    let Err(RunError::Failed(failure)) = result else { panic!("{result:?}") };
    assert_eq!(failure.error().0.len(), 1_900_000);
    let message = trouble(run::<Loud>(&client, (2_100_000,)).await, DurableErrorKind::TooLarge);
    assert_names(&message, &["the error of node `shout`"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_workflow_without_nodes_succeeds() {
    assert_eq!(run::<Empty>(&served::<Empty>(()).await, ()).await.into_result(), Ok(()));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_key_of_an_each_names_items_in_idempotency_keys_and_failures() {
    workflow! {
        #[distributed]
        workflow Sign() -> String {
            node sign(#[idempotency_key] key: String) -> String { key }
            edge sign -> return;
        }
        #[distributed]
        workflow Build(target: String) -> Result<String, String> {
            node check(target: String) -> Result<(), String> {
                if target == "os/2" { Err("no linker".to_owned()) } else { Ok(()) }
            }
            node signed() -> String = workflow Sign;
            edge target -> check => signed -> return;
        }
        #[distributed]
        workflow Matrix(targets: Vec<String>) -> Result<Vec<String>, String> {
            #[each(target, key = |target| target)]
            node build(target: String) -> Result<String, String> = workflow Build;
            edge targets -> build -> return;
        }
    }
    let client = served::<Matrix>(()).await;
    let build = async |targets: [&str; 2]| {
        run::<Matrix>(&client, (targets.map(str::to_owned).to_vec(),)).await.into_result()
    };
    let keys = build(["a b", "a b"]).await.unwrap();
    let paths = Vec::from_iter(keys.iter().map(|key| key.split_once(':').unwrap().1));
    assert_eq!(paths, ["build[a%20b]/signed/sign", "build[a%20b#2]/signed/sign"]);
    let Err(RunError::Failed(failure)) = build(["linux", "os/2"]).await else { panic!() };
    assert_eq!(failure.item(), Some("os/2"));
}
