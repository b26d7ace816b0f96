//! How the inputs of a later call are compared with those that a run began with.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use workflow_runtime::DurableErrorKind::{Codec, Mismatch};
use workflow_runtime::{Options, Report, RunError, workflow};

use crate::support::{Act, Error, Script, assert_trouble, place, script, serde_types, suspend};

serde_types! {
    struct Order { cents: u32, lines: Vec<Line> }
    struct Line { sku: String }
    struct LaterOrder { cents: u32, lines: Vec<Line>, #[serde(default)] coupons: Vec<u8> }
}

workflow! {
    #[durable(name = "order")]
    workflow Before(#[context] s: &Script, order: Order) -> Result<u32, Error> {
        node charge(cents: u32) -> u32 { cents }
        node ship(s: &Script, charge: u32) -> Result<u32, Error> { s.step("ship").await.map(|_| charge) }
        edge order.cents -> charge -> ship -> return;
    }

    #[durable(name = "order")]
    workflow Later(order: LaterOrder, tip: Option<u32>) -> Result<u32, Error> {
        node charge(cents: u32) -> u32 { cents }
        node ship(charge: u32, tip: Option<u32>) -> u32 { charge + tip.unwrap_or(0) }
        edge order.cents -> charge;
        edge [charge, tip] -> ship -> return;
    }
}

fn order(sku: &str) -> Order {
    Order { cents: 5, lines: ["nail", sku].map(|sku| Line { sku: sku.into() }).into() }
}

#[tokio::test(start_paused = true)]
async fn an_input_may_gain_a_default_field_and_a_workflow_an_optional_input() {
    let (place, s) = (place(), script([("ship", Act::Hang)]));
    suspend(Before::run_durable(&place.journal, "id", Options::new(), &s, order("oak"))).await;
    let run = |coupons, tip| {
        let order = LaterOrder { cents: 5, lines: order("oak").lines, coupons };
        Later::run_durable(&place.journal, "id", Options::new(), order, tip)
    };
    assert_trouble(run(vec![1], None).await, Mismatch, &["`order.coupons[0]` differs"]);
    assert_trouble(run(vec![], Some(1)).await, Mismatch, &["without the input `tip`"]);
    assert_eq!(run(vec![], None).await.into_result(), Ok(5));
}

#[tokio::test(start_paused = true)]
async fn a_mismatch_names_the_field_and_is_resumable_until_the_run_has_ended() {
    let (place, hangs, passes) = (place(), script([("ship", Act::Hang)]), script([]));
    let run = |s, sku| Before::run_durable(&place.journal, "id", Options::new(), s, order(sku));
    let is_resumable = |report: Report<u32, Error>| {
        let Err(RunError::Durable(error)) = report.into_result() else { panic!("no trouble") };
        let message = error.to_string();
        assert!(message.contains("`order.lines[1].sku`") && !message.contains("oak"), "{message}");
        error.is_resumable()
    };
    suspend(run(&hangs, "oak")).await;
    assert!(is_resumable(run(&passes, "elm").await));
    run(&passes, "oak").await.into_result().unwrap();
    assert!(!is_resumable(run(&passes, "elm").await));
}

/// A map that keeps the order of its entries.
struct Prices(Vec<(char, u32)>);

impl Prices {
    fn iter(&self) -> std::slice::Iter<'_, (char, u32)> {
        self.0.iter()
    }
}

impl Serialize for Prices {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().copied())
    }
}

#[derive(Serialize)]
struct Shop {
    prices: Prices,
}

#[tokio::test]
async fn an_input_that_feeds_an_each_is_compared_in_order() {
    workflow! {
        #[durable]
        workflow Bill(prices: &Prices) {
            #[each(entry)]
            node bill(entry: &(char, u32)) -> u32 { entry.1 }
            edge prices -> bill;
        }

        #[durable]
        workflow Four(direct: &Prices, shop: &Shop, nested: &Prices, other: &Prices) {
            #[each(entry)]
            node a(entry: &(char, u32), other: &Prices) -> usize { entry.1 as usize + other.0.len() }
            #[each(entry)]
            node b(entry: &(char, u32)) -> u32 { entry.1 }
            node c(prices: &Prices) = workflow Bill;
            edge direct -> a.entry;
            edge other -> a;
            edge shop.prices -> b;
            edge nested -> c;
        }
    }
    let place = place();
    let run = async |turned: &str| {
        let [direct, prices, nested, other] = ["direct", "shop", "nested", "other"].map(|name| {
            Prices(if name == turned { vec![('b', 2), ('a', 1)] } else { vec![('a', 1), ('b', 2)] })
        });
        let shop = Shop { prices };
        Four::run_durable(&place.journal, "id", Options::new(), &direct, &shop, &nested, &other)
            .await
    };
    run("").await.into_result().unwrap();
    for input in ["direct", "shop", "nested"] {
        assert_trouble(run(input).await, Mismatch, &[&format!("input `{input}`")]);
    }
    run("other").await.into_result().unwrap();
}

#[tokio::test]
async fn a_deep_input_is_refused_without_overflowing_the_stack() {
    #[derive(Serialize)]
    struct List(Option<Box<List>>, BTreeMap<u8, u8>);
    workflow! {
        #[durable]
        workflow Deep(_list: &List) {}
    }
    // Leaked, since dropping it recurses too.
    let list = |length| -> &List {
        let link = |list, _| List(Some(Box::new(list)), BTreeMap::new());
        Box::leak(Box::new((0..length).fold(List(None, BTreeMap::new()), link)))
    };
    let place = place();
    let run = |length| Deep::run_durable(&place.journal, "id", Options::new(), list(length));
    assert_trouble(run(10_000).await, Codec, &["input `_list`", "400 deep"]);
    run(128).await.into_result().unwrap();
    assert_trouble(run(10_000).await, Codec, &["input `_list`", "400 deep"]);
}

#[tokio::test]
async fn a_run_can_be_spawned_with_an_input_that_is_not_sync() {
    workflow! {
        #[durable]
        workflow Takes(cell: Cell<u8>) -> Cell<u8> { edge cell -> return; }
    }
    let place = place();
    let journal = place.journal.clone();
    let run = async move { Takes::run_durable(&journal, "id", Options::new(), Cell::new(1)).await };
    assert_eq!(tokio::spawn(run).await.unwrap().into_result(), Ok(Cell::new(1)));
}
