//! What waiting runs cost a worker, how quickly a signal gets through, and what ended runs cost `start`.
//!
//! ```text
//! cargo bench --features journal --bench workers [-- waiting | signals | starting]
//! ```
//!
//! `ENDED_RUNS=100000` makes the last quicker to set up. The first needs Linux's `/proc`. The files are
//! under `target/`, as the system's temporary directory may be memory and not a disk.

#[path = "../bare.rs"]
mod bare;
mod signals;
mod starting;
mod waiting;

use std::env;
use std::ops::Range;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::runtime::{Builder, Runtime};

/// How many tasks start runs at once.
const CLIENTS: usize = 1000;

fn main() {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|it| !it.starts_with("--")));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["idle-worker", path] => waiting::idle_worker(path.as_ref()),
        ["sender", path] => signals::sender(path.as_ref()),
        ref wanted => {
            let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a directory");
            let parts: [(_, fn(&Path)); 3] = [
                ("waiting", waiting::measure),
                ("signals", signals::measure),
                ("starting", starting::measure),
            ];
            for (name, measure) in parts {
                if wanted.is_empty() || wanted.contains(&name) {
                    measure(directory.path());
                }
            }
        }
    }
}

/// This program again, in another `role`.
fn child(role: &str, journal: &Path) -> Child {
    let mut command = Command::new(env::current_exe().expect("this program"));
    command.arg(role).arg(journal).stdin(Stdio::piped()).stdout(Stdio::piped());
    command.spawn().expect("a process")
}

fn runtime() -> Runtime {
    Builder::new_multi_thread().enable_time().build().expect("a runtime")
}

async fn for_each(numbers: Range<u64>, client: impl AsyncFn(u64)) {
    stream::iter(numbers).for_each_concurrent(CLIENTS, |number| client(number)).await;
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The time below which this `share` of the `times` lies, in milliseconds.
fn percentile(times: &mut [Duration], share: f64) -> f64 {
    times.sort_unstable();
    milliseconds(times[((times.len() - 1) as f64 * share).round() as usize])
}
