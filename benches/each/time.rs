//! `#[each]` beside `buffered` and `buffered_ordered`: time, polls, and the gain from a second core.
//!
//! ```text
//! cargo bench --bench 'each*'   # with memory
//! ```

mod server;

use futures::channel::oneshot::{self, Receiver};
use futures::executor::block_on;
use futures::{Stream, StreamExt, join, stream};
use futures_buffered::BufferedStreamExt;
use server::Server;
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

    workflow Asking(#[context] server: &Server, #[context] limit: usize, items: Vec<u64>) -> Vec<u64> {
        #[each(item, limit = limit)]
        node map(server: &Server, item: u64) -> u64 { server.ask(item).await }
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
    let columns = ["each", "buffered", "buffered_ordered", "each / buffered", "each / ordered"];
    let mut table = Table::new("ns per item, of 100,000", columns);
    let mut row = |name: String, [each, buffered, ordered]: [Case; 3]| {
        let cases = [("each", each), ("buffered", buffered), ("buffered_ordered", ordered)];
        let [each, buffered, ordered] = timer.compare(&name, cases).map(|it| it / ITEMS as f64);
        table.row(&name, [each, buffered, ordered, each / buffered, each / ordered].map(cell));
    };
    for limit in [8, 64, 1024] {
        row(format!("limit {limit}, yielding"), yielding(limit));
    }
    for (limit, at_once) in [(8, 1), (64, 1), (64, 16), (1024, 1), (1024, 16)] {
        row(format!("limit {limit}, woken {at_once} at a time"), asking(limit, at_once));
    }
    table
}

/// Each item wakes itself.
fn yielding(limit: usize) -> [Case; 3] {
    let steps = |items| stream::iter(items).map(step::<true>);
    [
        mapping(ITEMS, async move |items| Yielding::run(limit, items).await),
        mapping(ITEMS, async move |items| steps(items).buffered(limit).collect().await),
        mapping(ITEMS, async move |items| steps(items).buffered_ordered(limit).collect().await),
    ]
}

/// So many items `at_once` are woken from outside, while the others go on waiting.
fn asking(limit: usize, at_once: usize) -> [Case; 3] {
    [
        served(at_once, async move |server, items| Asking::run(server, limit, items).await),
        served(at_once, async move |server, items| {
            requests(server, items).buffered(limit).collect().await
        }),
        served(at_once, async move |server, items| {
            requests(server, items).buffered_ordered(limit).collect().await
        }),
    ]
}

fn served(at_once: usize, map: impl AsyncFn(&Server, Vec<u64>) -> Vec<u64> + 'static) -> Case {
    mapping(ITEMS, async move |items| {
        let server = Server::default();
        server.serve(at_once, map(&server, items)).await
    })
}

fn requests(server: &Server, items: Vec<u64>) -> impl Stream<Item: Future<Output = u64>> {
    stream::iter(items).map(|item| server.ask(item))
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
