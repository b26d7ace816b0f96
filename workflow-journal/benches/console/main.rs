//! How quickly the console answers on large files, and what it costs a worker.
//!
//! ```text
//! cargo bench -p workflow-journal --bench console [-- list | run | workers]
//! ```
//!
//! The files are kept under `target/tmp/console`, since the first run takes minutes to make them.
//! Processor times need Linux's `/proc`.

mod client;
mod files;
mod workers;

use std::env;
use std::time::Duration;

use client::Console;
use files::Shape;

const ROUNDS: usize = 25;

fn main() {
    let wanted = Vec::from_iter(env::args().skip(1).filter(|it| !it.starts_with("--")));
    let parts: [(_, fn()); 3] = [("list", list), ("run", run), ("workers", workers::measure)];
    for (name, measure) in parts {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            measure();
        }
    }
}

fn list() {
    let consoles = [100_000, 1_000_000].map(|runs| Console::start(&files::runs(runs)));
    println!(
        "\n{:<44}{:>24}{:>24}{:>8}",
        "ms (of the processor)", "100,000 runs", "1,000,000 runs", "ratio"
    );
    let middle = consoles.each_ref().map(|console| {
        let page = console.get("?state=failed", "").body;
        let link =
            page.split("rel=\"next\" href=\"./").nth(1).and_then(|rest| rest.split('"').next());
        link.expect("a second page").replace("&#38;", "&")
    });
    let queries = [
        "",
        "?state=failed",
        "?state=waiting",
        "?workflow=Order&within=100y",
        "?find=order-5",
        "?find=order-&state=held",
        "workflow?name=Order",
    ];
    let same = queries.into_iter().map(|query| (format!("/{query}"), [query; 2]));
    for (label, links) in same.chain([("a second page".to_owned(), [&*middle[0], &*middle[1]])]) {
        let [small, large] = [0, 1].map(|size| Cost::of(&consoles[size], links[size]));
        let ratio = large.time.div_duration_f64(small.time);
        println!("{label:<44}{:>24}{:>24}{ratio:>8.2}", small.text(), large.text());
    }
}

fn run() {
    println!("\n{:<44}{:>24}", "ms (of the processor)", "");
    for (label, shape) in
        [("in layers", Shape::Layers), ("in a chain", Shape::Chain), ("side by side", Shape::Fan)]
    {
        let cost = Cost::of(&Console::start(&files::graph(shape)), "run?id=large");
        println!("{:<44}{:>24}", format!("2,000 nodes {label}"), cost.text());
    }
    let console = Console::start(&files::items());
    for (label, link) in [
        ("1,000,000 items", "run?id=succeeded"),
        ("1,000,000 items, of which 1,000 failed", "run?id=failed"),
        ("a page from their middle", "parts?id=failed&path=work&from=500000"),
        ("a page of those that failed", "parts?id=failed&path=work&only=failed"),
    ] {
        println!("{label:<44}{:>24}", Cost::of(&console, link).text());
    }
}

/// Of one request.
struct Cost {
    /// The median.
    time: Duration,
    /// The mean, in the console's process.
    processor: Option<Duration>,
}

impl Cost {
    fn of(console: &Console, link: &str) -> Self {
        let before = console.processor_time();
        let mut times = [(); ROUNDS].map(|()| console.get(link, "").took);
        times.sort_unstable();
        let processor = console.processor_time().zip(before).map(|(after, before)| after - before);
        Self { time: times[ROUNDS / 2], processor: processor.map(|all| all / ROUNDS as u32) }
    }

    fn text(&self) -> String {
        let processor = self.processor.map(|time| format!(" ({:.1})", time.as_secs_f64() * 1e3));
        format!("{:.1}{}", self.time.as_secs_f64() * 1e3, processor.unwrap_or_default())
    }
}
