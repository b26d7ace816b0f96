//! The heap of a pipeline, which should not depend on the number of its items.

mod pipelines;

use allocation_counter::{AllocationInfo, measure};
use tokio::runtime::Builder;
use workflow_benches::Table;

use pipelines::{Job, Long};

fn main() {
    let counts = [1_000_000, 10_000_000];
    let columns = ["peak bytes", "allocations"]
        .map(|figure| counts.map(|count| format!("{figure}, {count} items")));
    let mut table = Table::new("three stages", columns.concat());
    for (label, has_straggler) in [("even", false), ("one item takes a second", true)] {
        let heaps = counts.map(|count| heap(&Job::new(count, has_straggler)));
        table.row(label, [heaps.map(|it| it.bytes_max), heaps.map(|it| it.count_total)].concat());
    }
    table.print();
}

fn heap(job: &Job) -> AllocationInfo {
    let runtime = Builder::new_current_thread().enable_time().build().expect("a runtime");
    let heap = measure(|| runtime.block_on(Long::run(job)));
    job.assert_complete();
    heap
}
