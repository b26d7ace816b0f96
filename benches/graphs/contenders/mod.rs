//! Three graphs, each written the cheapest way that each contender allows.
//!
//! - diamond: one node feeds two, which feed a fourth.
//! - chain: 100 nodes in a row.
//! - fan: one node feeds 100, whose values are summed.
//!
//! The graphs of async_dag and dagx serve one run only, so building them is part of a run.

mod async_dag;
mod dagrs;
mod dagx;
pub mod join;
mod shared;
mod spawn;
pub mod workflows;

use workflow_benches::Case;

/// The length of the chain and the width of the fan.
pub const SIZE: u64 = 100;
pub const SEED: u64 = 7;

pub const COLUMNS: [&str; 6] =
    ["diamond", "chain", "fan", "diamond, yield", "chain, yield", "fan, yield"];

/// A contender's cases, in the order of [`COLUMNS`].
pub type Row = [Case; 6];

/// Builds a [`Row`] from six runs, each of which must give its graph's result.
macro_rules! row {
    ($module:ident) => {
        row![
            $module::diamond::<false>,
            $module::chain::<false>,
            $module::fan::<false>,
            $module::diamond::<true>,
            $module::chain::<true>,
            $module::fan::<true>,
        ]
    };
    ($($run:expr,)+) => {{
        let mut expected = [2 * (SEED + 2) + 1, SEED + SIZE, SIZE * (SEED + 2)].into_iter().cycle();
        [$(Case::new(SEED, expected.next().unwrap(), $run)),+]
    }};
}

fn workflow() -> Row {
    use workflows::{ready, yielding};
    row![
        ready::Diamond::run,
        ready::Chain100::run,
        ready::Fan100::run,
        yielding::Diamond::run,
        yielding::Chain100::run,
        yielding::Fan100::run,
    ]
}

/// `run_with`, without an observer or with one that counts events.
fn workflow_with_report(observed: bool) -> Row {
    use workflows::{ready, yielding};
    macro_rules! run_with {
        ($workflow:ty) => {
            async move |seed| {
                let mut events = 0;
                let options = match observed {
                    true => workflow_runtime::Options::new().on_event(|_| events += 1),
                    false => workflow_runtime::Options::new(),
                };
                let result = <$workflow>::run_with(options, seed).await.into_result();
                assert_eq!(events > 0, observed);
                result.expect("nothing fails")
            }
        };
    }
    row![
        run_with!(ready::Diamond),
        run_with!(ready::Chain100),
        run_with!(ready::Fan100),
        run_with!(yielding::Diamond),
        run_with!(yielding::Chain100),
        run_with!(yielding::Fan100),
    ]
}

/// The floor, three ways to run a workflow, and then the peers.
pub fn all() -> [(&'static str, Row); 9] {
    let dagrs = row![
        dagrs::diamond::<false>(),
        dagrs::chain::<false>(),
        dagrs::fan::<false>(),
        dagrs::diamond::<true>(),
        dagrs::chain::<true>(),
        dagrs::fan::<true>(),
    ];
    [
        ("join!", row!(join)),
        ("workflow!", workflow()),
        ("run_with", workflow_with_report(false)),
        ("run_with, observed", workflow_with_report(true)),
        ("Shared", row!(shared)),
        ("tokio::spawn", row!(spawn)),
        ("async_dag", row!(async_dag)),
        ("operese-dagx", row!(dagx)),
        ("dagrs", dagrs),
    ]
}
