//! What a journal adds to a long pipeline with a checkpoint after every item.

mod pipelines;

use std::fs;
use std::path::Path;
use std::time::Instant;
use workflow_benches::{Table, cell};
use workflow_runtime::{Journal, Options};

use pipelines::{Job, Long};

const ITEMS: u64 = 10_000_000;
const TURNS: usize = 3;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let columns = ["run, s", "run_durable, s", "ratio", "kB on disk"];
    let mut table = Table::new("10,000,000 items", columns);
    for (label, has_straggler) in [("even", false), ("one item takes a second", true)] {
        let [mut plain, mut durable, mut kilobytes] = [f64::MAX, f64::MAX, 0.0];
        for _ in 0..TURNS {
            // The system's temporary directory may be memory and not a disk.
            let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a directory");
            let journal = Journal::open(folder.path().join("runs.db")).expect("a journal");
            plain = plain.min(seconds(has_straggler, async |job| Long::run(job).await).await);
            let recorded = async |job: &Job| {
                let report = Long::run_durable(&journal, "long", Options::new(), job).await;
                report.into_result().expect("a run that succeeds");
            };
            durable = durable.min(seconds(has_straggler, recorded).await);
            kilobytes = f64::max(kilobytes, bytes_in(folder.path()) as f64 / 1e3);
        }
        table.row(label, [plain, durable, durable / plain, kilobytes].map(cell));
    }
    table.print();
}

async fn seconds(has_straggler: bool, run: impl AsyncFnOnce(&Job)) -> f64 {
    let (job, start) = (Job::new(ITEMS, has_straggler), Instant::now());
    run(&job).await;
    job.assert_complete();
    start.elapsed().as_secs_f64()
}

/// With SQLite's log, as the journal is still open.
fn bytes_in(folder: &Path) -> u64 {
    let files = fs::read_dir(folder).expect("a folder");
    files.map(|file| file.and_then(|it| it.metadata()).expect("a file").len()).sum()
}
