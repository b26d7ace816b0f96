//! Branches, races, loops and throttles beside the same written by hand. Each body waits once.
//!
//! ```text
//! cargo bench --bench 'flow*'   # with memory
//! ```

use futures::future::join_all;
use workflow_benches::{Case, Table, Timer, cell, step};
use workflow_runtime::{Options, Throttle, workflow};

const ROUNDS: u64 = 10;

enum Route {
    Small(u64),
    Odd(u64),
    Other(u64),
}

async fn route(n: u64) -> Route {
    match step::<true>(n).await {
        n @ ..5 => Route::Small(n),
        n if n % 2 == 1 => Route::Odd(n),
        n => Route::Other(n),
    }
}

workflow! {
    workflow Branch(n: u64) -> u64 {
        node route(n: u64) -> Route = route;
        node small(n: u64) -> u64 = step::<true>;
        node odd(n: u64) -> u64 = step::<true>;
        node other(n: u64) -> u64 = step::<true>;
        node last(n: u64) -> u64 = step::<true>;
        edge n -> route;
        edge match route { Route::Small(n) => small, Route::Odd(n) => odd, Route::Other(n) => other }
        edge small | odd | other -> last -> return;
    }

    workflow Uneven(n: u64) -> u64 {
        node route(n: u64) -> Route = route;
        node small(n: u64) -> u64 = step::<true>;
        node other(n: u64) -> u64 = step::<true>;
        node more(n: u64) -> u64 = step::<true>;
        node last(n: u64) -> u64 = step::<true>;
        edge n -> route;
        edge match route { Route::Small(n) => small, Route::Odd(n) | Route::Other(n) => other }
        edge other -> more;
        edge small | more -> last -> return;
    }

    workflow Race(n: u64) -> u64 {
        node one(n: u64) -> u64 = step::<true>;
        node two(n: u64) -> u64 = step::<true>;
        node last(n: u64) -> u64 = step::<true>;
        edge n -> [one, two];
        edge first [one, two] -> last -> return;
    }

    workflow Loop(n: u64) -> u64 {
        #[repeat(n, until = |n| *n == ROUNDS)]
        node round(n: u64) -> u64 = step::<true>;
        edge n -> round -> return;
    }

    workflow Free(n: u64) -> u64 {
        node call(n: u64) -> u64 = step::<true>;
        edge n -> call -> return;
    }

    workflow Throttled(#[context] limit: &Throttle, n: u64) -> u64 {
        #[throttle(limit)]
        node call(n: u64) -> u64 = step::<true>;
        edge n -> call -> return;
    }
}

async fn branch(n: u64) -> u64 {
    let n = match route(n).await {
        Route::Small(n) | Route::Odd(n) | Route::Other(n) => step::<true>(n).await,
    };
    step::<true>(n).await
}

async fn uneven(n: u64) -> u64 {
    let n = match route(n).await {
        Route::Small(n) => step::<true>(n).await,
        Route::Odd(n) | Route::Other(n) => step::<true>(step::<true>(n).await).await,
    };
    step::<true>(n).await
}

async fn race(n: u64) -> u64 {
    let n = tokio::select! {
        biased;
        n = step::<true>(n) => n,
        n = step::<true>(n) => n,
    };
    step::<true>(n).await
}

async fn repeat(mut n: u64) -> u64 {
    loop {
        n = step::<true>(n).await;
        if n == ROUNDS {
            return n;
        }
    }
}

fn main() {
    let mut timer = Timer::from_args();
    for table in [beside_hands(&mut timer), without_waiters(&mut timer), queues(&mut timer)] {
        table.print();
    }
}

fn beside_hands(timer: &mut Timer) -> Table {
    let mut table = Table::new("ns per run", ["by hand", "workflow!", "workflow! / by hand"]);
    let mut row = |name, by_hand, declared| {
        let [hand, ours] = timer.compare(name, [("by hand", by_hand), ("workflow!", declared)]);
        table.row(name, [hand, ours, ours / hand].map(cell));
    };
    row("match", Case::new(6, 9, branch), Case::new(6, 9, async |n| Branch::run(n).await));
    let declared = Case::new(6, 10, async |n| Uneven::run(n).await);
    row("match, a chain in an arm", Case::new(6, 10, uneven), declared);
    let reported = async |n| Branch::run_with(Options::new(), n).await.into_result().unwrap();
    row("match, run_with", Case::new(6, 9, branch), Case::new(6, 9, reported));
    row("race", Case::new(0, 2, race), Case::new(0, 2, async |n| Race::run(n).await));
    let reported = async |n| Race::run_with(Options::new(), n).await.into_result().unwrap();
    row("race, run_with", Case::new(0, 2, race), Case::new(0, 2, reported));
    let declared = Case::new(0, ROUNDS, async |n| Loop::run(n).await);
    row("loop of 10", Case::new(0, ROUNDS, repeat), declared);
    table
}

fn without_waiters(timer: &mut Timer) -> Table {
    let case = |limit: Throttle| Case::new(0, 1, async move |n| Throttled::run(&limit, n).await);
    let rate = Throttle::new().rate(u32::MAX, std::time::Duration::from_millis(1));
    let cases = [
        ("no throttle", Case::new(0, 1, async |n| Free::run(n).await)),
        ("concurrency", case(Throttle::new().concurrency(8))),
        ("rate", case(rate)),
    ];
    let [free, concurrency, rate] = timer.compare("throttle", cases);
    let mut table = Table::new("ns that a throttle adds", ["concurrency", "rate"]);
    table.row("no waiter", [concurrency - free, rate - free].map(cell));
    table
}

/// So many runs at once share one turn.
fn queues(timer: &mut Timer) -> Table {
    let case = |waiters: u64| {
        Case::new(waiters, waiters, async |waiters| {
            let limit = Throttle::new().concurrency(1);
            join_all((0..waiters).map(|_| Throttled::run(&limit, 0))).await.into_iter().sum()
        })
    };
    let [few, many] =
        timer.compare("queue", [("10,000", case(10_000)), ("100,000", case(100_000))]);
    let (few, many) = (few / 1e4, many / 1e5);
    let mut table = Table::new("ns per waiter", ["10,000", "100,000", "ratio"]);
    table.row("concurrency(1)", [few, many, many / few].map(cell));
    table
}
