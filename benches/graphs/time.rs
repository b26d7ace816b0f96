//! The time of a run, beside hand-written `join!` and five other ways to run a graph.

mod contenders;

use contenders::{COLUMNS, Row, SIZE};
use std::array;
use workflow_benches::{Table, Timer, cell};

/// The nodes in each column's workflow.
const NODES: [u64; 6] = [4, SIZE, SIZE + 2, 4, SIZE, SIZE + 2];

fn main() {
    let mut timer = Timer::from_args();
    let mut times = Table::new("ns per run", COLUMNS);
    let mut measure = |name: &str, row: Row| {
        let mut columns = COLUMNS.iter();
        let nanos = row.map(|case| timer.nanos(name, columns.next().unwrap(), case));
        times.row(name, nanos.map(cell));
        nanos
    };
    let join = measure("join!", contenders::join());
    let workflow = measure("workflow!", contenders::workflow());
    let reported = measure("run_with", contenders::workflow_with_report(false));
    let observed = measure("run_with, observed", contenders::workflow_with_report(true));
    let peers = contenders::peers().map(|(name, row)| measure(name, row));
    times.print();

    let fastest_peer =
        |column| peers.iter().map(|peer: &[f64; 6]| peer[column]).fold(f64::NAN, f64::min);
    let mut ratios = Table::new("", COLUMNS);
    ratios.row("workflow! / join!", by_column(|i| workflow[i] / join[i]));
    ratios.row("fastest peer / workflow!", by_column(|i| fastest_peer(i) / workflow[i]));
    ratios
        .row("observer, ns per node", by_column(|i| (observed[i] - reported[i]) / NODES[i] as f64));
    ratios.print();
}

fn by_column(figure: impl Fn(usize) -> f64) -> [String; 6] {
    array::from_fn(figure).map(cell)
}
