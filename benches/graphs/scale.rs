//! The time per node at 1,000 nodes, beside that at 100.

use workflow_benches::{Case, Table, Timer, cell};

const SEED: u64 = 7;

macro_rules! graphs {
    ($module:ident, $yields:literal) => {
        mod $module {
            use workflow_benches::step;

            const YIELDS: bool = $yields;

            include!(concat!(env!("OUT_DIR"), "/workflows_100.rs"));
            include!(concat!(env!("OUT_DIR"), "/workflows_1000.rs"));
        }
    };
}

graphs!(ready, false);
graphs!(yielding, true);

/// One `await` after another, which shows what the size of the code alone costs.
mod by_hand {
    use workflow_benches::step;

    include!(concat!(env!("OUT_DIR"), "/awaits.rs"));
}

struct Graph {
    nodes: u64,
    future_size: usize,
    case: Case,
}

impl Graph {
    fn chain<F: Future<Output = u64> + 'static>(
        length: u64,
        run: impl Fn(u64) -> F + 'static,
    ) -> Self {
        let case = Case::new(SEED, SEED + length, async move |seed| run(seed).await);
        Self { nodes: length, future_size: size_of::<F>(), case }
    }

    fn fan<F: Future<Output = u64> + 'static>(
        width: u64,
        run: impl Fn(u64) -> F + 'static,
    ) -> Self {
        let case = Case::new(SEED, width * (SEED + 2), async move |seed| run(seed).await);
        Self { nodes: width + 2, future_size: size_of::<F>(), case }
    }
}

fn main() {
    let pairs = [
        (
            "chain",
            [Graph::chain(100, ready::Chain100::run), Graph::chain(1000, ready::Chain1000::run)],
        ),
        ("fan", [Graph::fan(100, ready::Fan100::run), Graph::fan(1000, ready::Fan1000::run)]),
        (
            "chain, yield",
            [
                Graph::chain(100, yielding::Chain100::run),
                Graph::chain(1000, yielding::Chain1000::run),
            ],
        ),
        (
            "fan, yield",
            [Graph::fan(100, yielding::Fan100::run), Graph::fan(1000, yielding::Fan1000::run)],
        ),
        (
            "chain, by hand",
            [
                Graph::chain(100, by_hand::chain100::<false>),
                Graph::chain(1000, by_hand::chain1000::<false>),
            ],
        ),
    ];
    let mut timer = Timer::from_args();
    let mut times = Table::new("ns per node", ["100", "1,000", "1,000 / 100"]);
    let mut futures = Table::new("bytes in the future", ["100", "1,000"]);
    for (shape, graphs) in pairs {
        futures.row(shape, graphs.iter().map(|graph| graph.future_size));
        let [small, large] = graphs;
        let nanos = timer.compare(shape, [("100", small.case), ("1000", large.case)]);
        let (small, large) = (nanos[0] / small.nodes as f64, nanos[1] / large.nodes as f64);
        times.row(shape, [small, large, large / small].map(cell));
    }
    times.print();
    futures.print();
}
