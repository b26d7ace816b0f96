//! A pipeline of three stages, beside the stream combinators that it replaces.
//!
//! ```text
//! cargo bench --features journal --bench 'streams*'   # with memory and the journal
//! ```

use futures::{Stream, StreamExt, stream};
use futures_buffered::BufferedStreamExt;
use pumps::{Concurrency, Pipeline};
use std::hint::black_box;
use tokio::task::yield_now;
use workflow_benches::{Case, Table, Timer, cell};
use workflow_runtime::{Emitter, Items, workflow};

const ITEMS: u64 = 100_000;
const LIMIT: usize = 64;

/// Waits for tokio to wake it, as a body that does I/O would: once, or up to `most_waits` times, by a
/// hash of the item, so that items end out of order.
async fn work(most_waits: u64, item: u64) -> u64 {
    for _ in 0..=(item.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 60) & (most_waits - 1) {
        yield_now().await;
    }
    black_box(item) + 1
}

workflow! {
    workflow Stages(#[context] most_waits: u64, count: u64) -> u64 {
        node source(count: u64, #[emit] items: Emitter<u64>) {
            for item in 0..count {
                items.send(item).await;
            }
        }
        #[each(item, limit = LIMIT)]
        node first(most_waits: u64, item: u64) -> u64 = work;
        #[each(item, limit = LIMIT)]
        node second(most_waits: u64, item: u64) -> u64 = work;
        #[each(item, limit = LIMIT)]
        node third(most_waits: u64, item: u64) -> u64 = work;
        node check(items: Items<u64>) -> u64 = count_in_order;
        edge count -> source ~> first ~> second ~> third ~> check -> return;
    }
}

fn main() {
    let mut timer = Timer::from_args();
    let names = ["workflow!", "buffered_ordered", "buffered", "pumps"];
    let columns = names.into_iter().chain(["/ buffered_ordered", "/ buffered"]);
    let mut table = Table::new("ns per item, through three stages", columns);
    for (label, most_waits) in [("one wait in each", 1), ("1 to 4 waits in each", 4)] {
        let work = move |item| work(most_waits, item);
        let ours = async move |count| Stages::run(most_waits, count).await;
        let ordered = async move |count| {
            let first = stream::iter(0..count).map(work).buffered_ordered(LIMIT);
            let second = first.map(work).buffered_ordered(LIMIT);
            count_in_order(second.map(work).buffered_ordered(LIMIT)).await
        };
        let buffered = async move |count| {
            let first = stream::iter(0..count).map(work).buffered(LIMIT);
            let second = first.map(work).buffered(LIMIT);
            count_in_order(second.map(work).buffered(LIMIT)).await
        };
        let pumps = async move |count| {
            let stage = |it: Pipeline<u64>| it.map(work, Concurrency::concurrent_ordered(LIMIT));
            let (mut output, _tasks) = stage(stage(stage(Pipeline::from_iter(0..count)))).build();
            count_in_order(stream::poll_fn(|context| output.poll_recv(context))).await
        };
        let cases = [
            (names[0], Case::new(ITEMS, ITEMS, ours)),
            (names[1], Case::new(ITEMS, ITEMS, ordered)),
            (names[2], Case::new(ITEMS, ITEMS, buffered)),
            (names[3], Case::new(ITEMS, ITEMS, pumps)),
        ];
        let [ours, ordered, buffered, pumps] =
            timer.compare(label, cases).map(|nanos| nanos / ITEMS as f64);
        table.row(
            label,
            [ours, ordered, buffered, pumps, ours / ordered, ours / buffered].map(cell),
        );
    }
    table.print();
}

/// How many items are in their places, with one added by each stage.
async fn count_in_order(items: impl Stream<Item = u64>) -> u64 {
    items.fold(0, async |count, item| count + u64::from(item == count + 3)).await
}
