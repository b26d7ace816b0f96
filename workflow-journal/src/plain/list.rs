//! The list of runs.

use workflow_runtime::{RunCursor, RunInfo};

use super::table::{WIDTH, shortened, table};
use crate::times::timestamp;

/// How many of the signals that a run waits for are named.
const SIGNALS: usize = 3;

pub fn list(runs: &[RunInfo], next: Option<RunCursor>) -> String {
    if runs.is_empty() {
        return "no runs".to_owned();
    }
    let header = ["ID", "WORKFLOW", "STATE", "STARTED", "ENDED", "NOW"].map(String::from);
    let older = next.map(|cursor| format!("\n\nFor older runs, give --page {cursor}"));
    table([header].into_iter().chain(runs.iter().map(line))) + &older.unwrap_or_default()
}

fn line(run: &RunInfo) -> [String; 6] {
    let signals = match run.waiting_for() {
        [] => None,
        [shown @ .., _] if shown.len() >= SIGNALS => Some(format!(
            "waits for {} and {} more",
            shown[..SIGNALS].join(", "),
            shown.len() + 1 - SIGNALS
        )),
        all => Some(format!("waits for {}", all.join(", "))),
    };
    let now = [
        run.is_running().then(|| "running".to_owned()),
        signals,
        // The moment may be that of a reminder, and so is no deadline of the signals.
        run.wakes_at().map(|time| format!("wakes at {}", timestamp(time))),
        run.held().map(|reason| format!("held: {}", shortened(reason, WIDTH))),
    ];
    let [id, workflow, state, started, ended] = summary(run);
    [id, workflow, state, started, ended, Vec::from_iter(now.into_iter().flatten()).join("; ")]
}

pub fn summary(run: &RunInfo) -> [String; 5] {
    [
        run.id().to_owned(),
        format!("{} v{}", run.workflow(), run.version()),
        run.state().to_string(),
        timestamp(run.started_at()),
        run.ended_at().map_or_else(|| "-".to_owned(), timestamp),
    ]
}
