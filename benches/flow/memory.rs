//! The peak memory of `#[repeat]`, which should not follow the number of rounds.

use futures::executor::block_on;
use workflow_benches::{Table, step};
use workflow_runtime::workflow;

workflow! {
    workflow Body(#[context] rounds: u32, n: u64) -> u64 {
        #[repeat(n, max = rounds)]
        node round(n: u64) -> u64 = step::<true>;
        edge n -> round -> return;
    }

    workflow Nests(#[context] rounds: u32, n: u64) -> u64 {
        #[repeat(n, max = rounds)]
        node round(n: u64) -> u64 = workflow Round;
        edge n -> round -> return;
    }

    workflow Round(n: u64) -> u64 {
        node add(n: u64) -> u64 = step::<true>;
        edge n -> add -> return;
    }
}

fn main() {
    let counts = [10, 1_000_000];
    // The executor sets itself up in its first call.
    block_on(step::<true>(0));
    let mut table = Table::new("peak bytes on the heap", counts.map(|n| format!("{n} rounds")));
    table.row("a body", counts.map(|rounds| peak(rounds, Body::run(rounds, 0))));
    table.row("a nested workflow", counts.map(|rounds| peak(rounds, Nests::run(rounds, 0))));
    table.print();
}

fn peak(rounds: u32, run: impl Future<Output = u64>) -> u64 {
    allocation_counter::measure(|| assert_eq!(block_on(run), u64::from(rounds))).bytes_max
}
