//! `#[each]` beside `buffered`: time, polls, and the gain from a second core.
//!
//! ```text
//! cargo bench --bench 'each*'   # with memory
//! ```

use futures::channel::oneshot::{self, Receiver};
use futures::executor::block_on;
use futures::{StreamExt, join, stream};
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

    workflow Counted(#[context] polls: &Cell<u64>, items: Vec<Receiver<u64>>) -> Vec<u64> {
        #[each(item, limit = 1024)]
        node map(polls: &Cell<u64>, item: Receiver<u64>) -> u64 {
            counting(polls, item).await.expect("an answer")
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
    let mut timer = Timer::from_args();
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
        let nanos = timer.compare(&name, [("each", each), ("buffered", buffered)]);
        let [each, buffered] = nanos.map(|nanos| nanos / ITEMS as f64);
        table.row(&name, [each, buffered, each / buffered].map(cell));
    }
    table
}

/// Items are woken one at a time, so to poll all that are running would cost 1,024 polls each.
fn polls() -> Table {
    let mut table = Table::new("1,024 at once, woken singly", ["polls", "per item"]);
    for count in [10_000, ITEMS, 10 * ITEMS] {
        let (senders, items): (Vec<_>, _) = (0..count).map(|_| oneshot::channel()).unzip();
        let answer = async {
            for (item, sender) in (0..).zip(senders) {
                sender.send(step::<true>(item).await).expect("a waiting item");
            }
        };
        let polls = Cell::new(0);
        let (output, ()) = block_on(async { join!(Counted::run(&polls, items), answer) });
        assert!(output.into_iter().eq(1..=count), "wrong result");
        let per_item = cell(polls.get() as f64 / count as f64);
        table.row(&format!("{count} items"), [polls.get().to_string(), per_item]);
    }
    table
}

fn on_two_cores(timer: &mut Timer) -> Table {
    let case =
        |limit| mapping(BLOCKING_ITEMS, async move |items| Blocking::run(limit, items).await);
    let nanos = timer.compare("blocking", [("limit 1", case(1)), ("limit 2", case(2))]);
    let [one, two] = nanos.map(|nanos| nanos / 1e6);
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
