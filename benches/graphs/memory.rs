//! What a run allocates, and the size of its future.

mod contenders;

use contenders::workflows::{ready, yielding};
use contenders::{COLUMNS, SEED, join};
use workflow_benches::{Case, Table};

const RUNS: u64 = 100;

fn main() {
    let mut allocations = Table::new("allocations per run", COLUMNS);
    let mut bytes = Table::new("bytes allocated per run", COLUMNS);
    for (name, row) in contenders::all() {
        let used = row.map(allocated_per_run);
        allocations.row(name, used.map(|(count, _)| count));
        bytes.row(name, used.map(|(_, bytes)| bytes));
    }
    allocations.print();
    bytes.print();

    macro_rules! sizes {
        ($($run:expr,)+) => { [$(size_of_val(&$run(SEED))),+] };
    }
    let joins = sizes![
        join::diamond::<false>,
        join::chain::<false>,
        join::fan::<false>,
        join::diamond::<true>,
        join::chain::<true>,
        join::fan::<true>,
    ];
    let workflows = sizes![
        ready::Diamond::run,
        ready::Chain100::run,
        ready::Fan100::run,
        yielding::Diamond::run,
        yielding::Chain100::run,
        yielding::Fan100::run,
    ];
    let mut futures = Table::new("bytes in the future", COLUMNS);
    futures.row("join!", joins);
    futures.row("workflow!", workflows);
    futures.print();
}

/// Returns the allocations and their bytes, rounded up so that 0 means none in any run.
fn allocated_per_run(mut case: Case) -> (u64, u64) {
    let mut measure = |runs| allocation_counter::measure(|| _ = case.repeat(runs));
    let _warm_up = measure(RUNS);
    let (harness, all) = (measure(0), measure(RUNS));
    let count = all.count_total - harness.count_total;
    let bytes = all.bytes_total - harness.bytes_total;
    (count.div_ceil(RUNS), bytes.div_ceil(RUNS))
}
