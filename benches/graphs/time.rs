//! The time of a run, beside hand-written `join!` and five other ways to run a graph.
//!
//! ```text
//! cargo bench --bench 'graphs*'                       # with allocations, sizes and 1,000 nodes
//! cargo bench --bench graphs -- '^(join|workflow)!'   # only these two rows
//! ```

mod contenders;

use contenders::{COLUMNS, SIZE};
use std::array;
use workflow_benches::{Table, Timer, cell};

/// The nodes in each column's workflow.
const NODES: [u64; 6] = [4, SIZE, SIZE + 2, 4, SIZE, SIZE + 2];

fn main() {
    let mut timer = Timer::from_args();
    let mut rows = contenders::all().map(|(name, row)| (name, row.into_iter()));
    let columns = COLUMNS.map(|column| {
        timer.compare(column, rows.each_mut().map(|(name, row)| (*name, row.next().unwrap())))
    });

    let mut times = Table::new("ns per run", COLUMNS);
    for (row, (name, _)) in rows.iter().enumerate() {
        times.row(name, columns.map(|column| cell(column[row])));
    }
    times.print();

    let figures: [_; 6] = array::from_fn(|column| {
        let [join, workflow, reported, observed, peers @ ..] = columns[column];
        let fastest_peer = peers.into_iter().fold(f64::NAN, f64::min);
        [workflow / join, fastest_peer / workflow, (observed - reported) / NODES[column] as f64]
    });
    let labels = ["workflow! / join!", "fastest peer / workflow!", "observer, ns per node"];
    let mut ratios = Table::new("", COLUMNS);
    for (row, label) in labels.into_iter().enumerate() {
        ratios.row(label, figures.map(|column| cell(column[row])));
    }
    ratios.print();
}
