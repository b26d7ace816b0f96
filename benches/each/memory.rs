//! The peak memory of `#[each]` beyond its input and output, which should follow `limit` alone.

use futures::executor::block_on;
use workflow_benches::{Table, step};
use workflow_runtime::workflow;

workflow! {
    workflow Even(#[context] limit: usize, items: Vec<u64>) -> Vec<u64> {
        #[each(item, limit = limit)]
        node map(item: u64) -> u64 = step::<true>;
        edge items -> map -> return;
    }

    /// The first item outlasts all others, whose values must wait somewhere for their turn.
    workflow Straggling(#[context] limit: usize, #[context] count: u64, items: Vec<u64>) -> Vec<u64> {
        #[each(item, limit = limit)]
        node map(count: u64, item: u64) -> u64 {
            for _ in 0..if item == 0 { count } else { 0 } {
                step::<true>(item).await;
            }
            step::<true>(item).await
        }
        edge items -> map -> return;
    }
}

fn main() {
    let counts = [10_000, 1_000_000];
    let mut table =
        Table::new("peak bytes beyond input and output", counts.map(|n| format!("{n} items")));
    for limit in [16, 1024] {
        let even = |count| overhead(count, |items| block_on(Even::run(limit, items)));
        table.row(&format!("limit {limit}"), counts.map(even));
        let straggling =
            |count| overhead(count, |items| block_on(Straggling::run(limit, count, items)));
        table.row(&format!("limit {limit}, first item last"), counts.map(straggling));
    }
    table.print();
}

fn overhead(count: u64, map: impl FnOnce(Vec<u64>) -> Vec<u64>) -> i64 {
    let input = (0..count).collect();
    let mut output = Vec::new();
    let peak = allocation_counter::measure(|| output = map(input)).bytes_max;
    assert!(output.iter().copied().eq(1..=count), "wrong result");
    peak as i64 - size_of_val(&*output) as i64
}
