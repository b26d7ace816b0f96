//! Gives the contenders their turns, each in a process of its own. `scripts/bench-throughput` calls it.
//!
//! It takes a folder on a disk, and the programs of the journal, the release and durare.

#[path = "../../src/table.rs"]
mod table;

use std::io::read_to_string;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use rusqlite::Connection;
use table::{Table, cell};
use wait4::Wait4;

const ROUNDS: usize = 5;
/// A run records its start, its three outcomes and its end.
const ROWS_OF_A_RUN: u32 = 5;

/// What each case is called; its runs, how many of them at once, and the microseconds of each body.
const CASES: [(&str, [u32; 3]); 7] = [
    ("1 at a time", [500, 1, 0]),
    ("1 at a time, bodies of 1 ms", [100, 1, 1000]),
    ("8 at once", [2000, 8, 0]),
    ("64 at once", [10_000, 64, 0]),
    ("256 at once", [10_000, 256, 0]),
    ("1,000 at once", [20_000, 1000, 0]),
    ("1,000 at once, bodies of 1 ms", [20_000, 1000, 1000]),
];

/// One turn of one contender.
struct Turn {
    runs_a_second: f64,
    /// Of all its threads.
    processor_micros_a_run: f64,
    commits: u32,
}

struct Round {
    /// Those of the journal, the release and durare.
    turns: [Turn; 3],
    /// The bare loop's runs a second.
    bare: f64,
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [folder, journal, release, durare] = &arguments[..] else { panic!("four paths") };
    let columns = ["journal", "release", "durare", "bare", "/ release", "/ durare", "/ bare"];
    let mut rates = Table::new("runs a second", columns);
    let mut costs =
        Table::new("µs of processor a run", ["journal", "release", "durare", "rows a commit"]);
    for (label, load @ [runs, at_once, pause]) in CASES {
        let rounds = Vec::from_iter((0..ROUNDS).map(|_| {
            let [journal, release] = [journal, release].map(|program| turn(program, folder, load));
            // It takes much longer over a run.
            let durare = turn(durare, folder, [runs.min(2 * at_once.max(100)), at_once, pause]);
            let bare = bare(folder, runs, journal.commits);
            Round { turns: [journal, release, durare], bare }
        }));
        let median = |figure: &dyn Fn(&Round) -> f64| {
            let mut figures = Vec::from_iter(rounds.iter().map(figure));
            figures.sort_by(f64::total_cmp);
            figures[ROUNDS / 2]
        };
        let [ours, release, durare] =
            [0, 1, 2].map(|it| median(&|round| round.turns[it].runs_a_second));
        let bare = if pause == 0 { median(&|round| round.bare) } else { f64::NAN };
        let ratios = [release, durare, bare].map(|other| ours / other);
        rates.row(label, [ours, release, durare, bare].into_iter().chain(ratios).map(cell));
        let times = [0, 1, 2].map(|it| median(&|round| round.turns[it].processor_micros_a_run));
        let rows =
            median(&|round| f64::from(runs * ROWS_OF_A_RUN) / f64::from(round.turns[0].commits));
        costs.row(label, times.into_iter().chain([rows]).map(cell));
    }
    rates.print();
    costs.print();
}

fn turn(program: &str, folder: &str, load: [u32; 3]) -> Turn {
    let folder = tempfile::tempdir_in(folder).expect("a folder");
    let (file, mut command) = (folder.path().join("runs.db"), Command::new(program));
    command.arg(&file).args(load.map(|number| number.to_string())).stdout(Stdio::piped());
    let mut child = command.spawn().expect("the contender");
    let seconds = read_to_string(child.stdout.take().expect("a pipe")).expect("text");
    let usage = child.wait4().expect("its end").rusage;
    let (seconds, runs): (f64, _) = (seconds.trim().parse().expect("seconds"), f64::from(load[0]));
    Turn {
        runs_a_second: runs / seconds,
        processor_micros_a_run: (usage.utime + usage.stime).as_secs_f64() * 1e6 / runs,
        commits: commits(&file).unwrap_or(0),
    }
}

/// The third word of the log's index, `iChange`, rises with each transaction.
fn commits(file: &Path) -> Option<u32> {
    let index = std::fs::read(file.with_extension("db-shm")).ok()?;
    Some(u32::from_ne_bytes(*index.as_chunks().0.get(2)?))
}

/// The rate of a loop that inserts the rows of so many `runs` in so many `commits`, with the
/// journal's settings, into one table without an index.
fn bare(folder: &str, runs: u32, commits: u32) -> f64 {
    let folder = tempfile::tempdir_in(folder).expect("a folder");
    let connection = Connection::open(folder.path().join("bare.db")).expect("a new file");
    let sql = "PRAGMA journal_mode = wal; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
               CREATE TABLE rows (sequence INTEGER PRIMARY KEY, value TEXT NOT NULL)";
    connection.execute_batch(sql).expect("a table");
    let mut insert = connection.prepare("INSERT INTO rows VALUES (NULL, ?)").expect("SQL");
    let rows_before =
        |commit| u64::from(runs * ROWS_OF_A_RUN) * u64::from(commit) / u64::from(commits);
    let start = Instant::now();
    for commit in 0..commits {
        let transaction = connection.unchecked_transaction().expect("a transaction");
        for row in rows_before(commit)..rows_before(commit + 1) {
            insert.execute([row.to_string()]).expect("a row");
        }
        transaction.commit().expect("a commit");
    }
    f64::from(runs) / start.elapsed().as_secs_f64()
}
