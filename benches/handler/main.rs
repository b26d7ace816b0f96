//! A request handler of six fallible calls in uneven branches, beside the same written by hand.
//!
//! ```text
//! cargo bench --features tracing --bench handler
//! ```

mod by_hand;
mod calls;
mod declared;

use calls::Answer;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::LevelFilter;
use workflow_benches::{Case, Table, Timer, cell};

/// The answer to the request 0.
const PAGE: u64 = 8;

fn main() {
    let mut timer = Timer::from_args();
    let untraced = table(&mut timer, "no subscriber");
    tracing_subscriber::fmt().with_max_level(LevelFilter::WARN).init();
    let traced = table(&mut timer, "subscriber at WARN");
    untraced.print();
    traced.print();
}

fn table(timer: &mut Timer, setting: &str) -> Table {
    let columns = ["by hand", "workflow!", "ratio", "ready: by hand", "workflow!", "ratio"];
    let mut table = Table::new(&format!("ns per run, {setting}"), columns);
    for ((name, waiting), (_, ready)) in variants::<true>().into_iter().zip(variants::<false>()) {
        let figures = [("waiting", waiting), ("ready", ready)].map(|(bodies, [hand, ours])| {
            let subject = format!("{name}, {bodies}, {setting}");
            let [hand, ours] = timer.compare(&subject, [("by hand", hand), ("workflow!", ours)]);
            [hand, ours, ours / hand].map(cell)
        });
        table.row(name, figures.concat());
    }
    table
}

/// Each variant by hand, and then as a workflow.
fn variants<const WAITS: bool>() -> [(&'static str, [Case; 2]); 5] {
    let (one, other) = (CancellationToken::new(), CancellationToken::new());
    let cancellable = [
        case(async move |request| by_hand::cancellable::<WAITS>(&one, request).await),
        case(async move |request| declared::cancellable::<WAITS>(&other, request).await),
    ];
    let patient = [case(by_hand::patient::<WAITS>), case(declared::patient::<WAITS>)];
    [
        ("plain", [case(by_hand::plain::<WAITS>), case(declared::plain::<WAITS>)]),
        ("cancel_on", cancellable),
        ("retries and timeouts", patient.map(Case::with_timers)),
        ("finally", [case(by_hand::audited::<WAITS>), case(declared::audited::<WAITS>)]),
        ("max_concurrency", [case(by_hand::plain::<WAITS>), case(declared::limited::<WAITS>)]),
    ]
}

fn case(mut handle: impl AsyncFnMut(u64) -> Answer + 'static) -> Case {
    Case::new(0, PAGE, async move |request| handle(request).await.expect("a page"))
}
