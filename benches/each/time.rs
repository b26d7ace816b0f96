//! `#[each]` beside `buffered`: time, polls, and the gain from a second core.

use futures::{StreamExt, stream};
use std::cell::Cell;
use std::future::poll_fn;
use std::hint::black_box;
use std::pin::pin;
use workflow_benches::{Case, Table, Timer, cell, step};
use workflow_runtime::workflow;

const ITEMS: u64 = 100_000;
const BLOCKING_ITEMS: u64 = 16;

workflow! {
    workflow Yielding(#[context] limit: usize, items: Vec<u64>) -> Vec<u64> {
        #[each(item, limit = limit)]
        node map(item: u64) -> u64 = step::<true>;
        edge items -> map -> return;
    }

    workflow Counted(#[context] polls: &Cell<u64>, items: Vec<u64>) -> Vec<u64> {
        #[each(item)]
        node map(polls: &Cell<u64>, item: u64) -> u64 {
            counting(polls, step::<true>(item)).await
        }
        edge items -> map -> return;
    }

    workflow Blocking(#[context] limit: usize, items: Vec<u64>) -> Vec<u64> {
        #[each(item, limit = limit)]
        #[blocking]
        node map(item: u64) -> u64 = crunch;
        edge items -> map -> return;
    }
}

fn main() {
    let mut timer = Timer::from_args().samples(10);
    for table in [beside_buffered(&mut timer), polls(), on_two_cores(&mut timer)] {
        table.print();
    }
}

fn beside_buffered(timer: &mut Timer) -> Table {
    let mut table = Table::new("ns per item, of 100,000", ["each", "buffered", "each / buffered"]);
    for limit in [8, 64, 1024] {
        let name = format!("limit {limit}");
        let each = mapping(ITEMS, async move |items| Yielding::run(limit, items).await);
        let buffered = mapping(ITEMS, async move |items| {
            stream::iter(items).map(step::<true>).buffered(limit).collect().await
        });
        let each = timer.nanos("each", &name, each) / ITEMS as f64;
        let buffered = timer.nanos("buffered", &name, buffered) / ITEMS as f64;
        table.row(&name, [each, buffered, each / buffered].map(cell));
    }
    table
}

fn polls() -> Table {
    let mut table = Table::new("polls", ["of each item", "of the run, per 1,000 items"]);
    for count in [1_000, 10_000, ITEMS] {
        let (of_items, of_run) = (Cell::new(0), Cell::new(0));
        let run = Counted::run(&of_items, (0..count).collect());
        let output = futures::executor::block_on(counting(&of_run, run));
        assert!(output.into_iter().eq(1..=count), "wrong result");
        let per_item = [of_items.get(), 1_000 * of_run.get()].map(|n| n as f64 / count as f64);
        table.row(&format!("{count} items"), per_item.map(cell));
    }
    table
}

fn on_two_cores(timer: &mut Timer) -> Table {
    let [one, two] = [1, 2].map(|limit| {
        let case = mapping(BLOCKING_ITEMS, async move |items| Blocking::run(limit, items).await);
        timer.nanos("blocking", &format!("limit {limit}"), case) / 1e6
    });
    let mut table = Table::new("ms per run", ["limit 1", "limit 2", "speed-up"]);
    table.row(&format!("{BLOCKING_ITEMS} CPU-bound items"), [one, two, one / two].map(cell));
    table
}

/// A case in which `map` must add one to each of `0..count`, and keep their order.
fn mapping(count: u64, map: impl AsyncFn(Vec<u64>) -> Vec<u64> + 'static) -> Case {
    Case::new(count, count, async move |count| {
        let output = map((0..count).collect()).await;
        output.into_iter().zip(1..).filter(|(value, expected)| value == expected).count() as u64
    })
}

/// Keeps a core busy for a millisecond or two.
fn crunch(item: u64) -> u64 {
    let mix = |hash: u64, round: u64| (hash ^ round).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    black_box((0..1_500_000).fold(item, mix));
    item + 1
}

async fn counting<F: Future>(polls: &Cell<u64>, future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|context| {
        polls.set(polls.get() + 1);
        future.as_mut().poll(context)
    })
    .await
}
