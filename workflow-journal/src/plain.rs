//! Answers for a terminal. All stored text passes through `printable`, which disarms it.

use comfy_table::{Table, presets};
use workflow_runtime::__private::backend::{Inspection, Recording, printable};
use workflow_runtime::{RunInfo, RunState, Status};

use crate::{Answer, timestamp};

/// How many characters of a value or an error are shown without `--full`.
const WIDTH: usize = 100;
/// How many rows that succeeded are shown of one `each` without `--full`.
const ITEMS: usize = 10;
/// How many of the signals that a run waits for are named in the list.
const SIGNALS: usize = 3;

pub fn answer(answer: &Answer) -> String {
    match answer {
        Answer::Runs(runs) if runs.is_empty() => "no runs".to_owned(),
        Answer::Runs(runs) => {
            let header = ["ID", "WORKFLOW", "STATE", "STARTED", "ENDED", "NOW"].map(String::from);
            table([header].into_iter().chain(runs.iter().map(line)))
        }
        Answer::Run(run, is_full) => details(run, *is_full),
        Answer::Rerun(run) if run.info.state() == RunState::Unfinished => {
            let next =
                "Nothing has run yet: the next call with this id takes up the nodes marked `-`.";
            format!("{}\n\n{next}", details(run, false))
        }
        Answer::Rerun(_) => "the run has no failure and no stop, so nothing has changed".to_owned(),
        Answer::Released(run) => {
            format!("{}\n\nThe run is released, and has forgotten nothing.", details(run, false))
        }
        Answer::Sent(run, path) => printable(&format!("sent `{path}` to run {:?}", run.id())),
        Answer::Stopped(run) => printable(&stopped(run)),
        Answer::Removed(1) => "removed 1 run".to_owned(),
        Answer::Removed(count) => format!("removed {count} runs"),
    }
}

fn stopped(run: &RunInfo) -> String {
    let id = run.id();
    match run.state() {
        RunState::Unfinished if run.is_running() => format!("run {id:?} is stopping"),
        RunState::Unfinished => format!("run {id:?} stops as soon as a worker or a call takes it"),
        state => format!("run {id:?} has already ended, as {state}, so nothing has changed"),
    }
}

/// A run in the list.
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

fn shortened(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}… ({} bytes)", &text[..end], text.len()),
        None => text.to_owned(),
    }
}

/// What an unfinished run is doing.
fn standing(run: &RunInfo, is_full: bool) -> impl Iterator<Item = [String; 2]> {
    let running = if run.is_running() { "yes" } else { "no" };
    let signals = run.waiting_for().join(", ");
    let facts = [
        ("running", (run.state() == RunState::Unfinished).then(|| running.to_owned())),
        (
            "waiting for",
            (!signals.is_empty())
                .then(|| shortened(&signals, if is_full { usize::MAX } else { WIDTH })),
        ),
        ("wakes at", run.wakes_at().map(timestamp)),
        ("held", run.held().map(str::to_owned)),
    ];
    facts.into_iter().filter_map(|(label, text)| Some([label.to_owned(), text?]))
}

fn summary(run: &RunInfo) -> [String; 5] {
    [
        run.id().to_owned(),
        format!("{} v{}", run.workflow(), run.version()),
        run.state().to_string(),
        timestamp(run.started_at()),
        run.ended_at().map_or_else(|| "-".to_owned(), timestamp),
    ]
}

fn details(run: &Inspection, is_full: bool) -> String {
    let cut = |text: &str| shortened(text, if is_full { usize::MAX } else { WIDTH });
    let labels = ["run", "workflow", "state", "started", "ended"].map(String::from);
    let facts = labels.into_iter().zip(summary(&run.info)).map(<[String; 2]>::from);
    let cause = run.cause.iter().map(|cause| ["cause".to_owned(), cause.clone()]);
    let crashes = Some(run.info.crashes()).filter(|&crashes| crashes > 0);
    let crashes = crashes.map(|crashes| ["crashes".to_owned(), format!("{crashes} in a row")]);
    let panic = run.last_panic.iter().map(|message| ["last panic".to_owned(), cut(message)]);
    let inputs = run.inputs.iter().map(|(name, value)| [format!("input {name}"), cut(&value.text)]);

    let header = ["NODE", "STATUS", "VALUE OR ERROR"].map(String::from);
    let row = |node: &Recording| {
        let status = node.status.map_or_else(|| "-".to_owned(), |status| status.to_string());
        let text = node.value.as_ref().or(node.error.as_ref()).map(|stored| &*stored.text);
        [node.path.clone(), status, text.map(cut).unwrap_or_default()]
    };
    let groups = run.recordings.chunk_by(|a, b| each_of(a).is_some() && each_of(a) == each_of(b));
    let nodes =
        groups.flat_map(|group| abridged(group, if is_full { usize::MAX } else { ITEMS }, row));
    format!(
        "{}\n\n{}",
        table(
            facts
                .chain(standing(&run.info, is_full))
                .chain(cause)
                .chain(crashes)
                .chain(panic)
                .chain(inputs)
        ),
        table([header].into_iter().chain(nodes))
    )
}

/// The outermost `each` that this is an item of, or is nested in.
fn each_of(node: &Recording) -> Option<&str> {
    Some(node.path.split_once('[')?.0)
}

/// The rows of one `each`: `most` of those that succeeded, all the others, and a count of the rest.
fn abridged(
    items: &[Recording],
    most: usize,
    row: impl Fn(&Recording) -> [String; 3],
) -> Vec<[String; 3]> {
    let mut successes = 0;
    let shown = items.iter().filter(|item| {
        let has_succeeded = item.status == Some(Status::Succeeded);
        successes += usize::from(has_succeeded);
        !has_succeeded || successes <= most
    });
    let mut rows = Vec::from_iter(shown.map(row));
    if let (Some(each), hidden @ 1..) = (each_of(&items[0]), items.len() - rows.len()) {
        let rest = format!("and {hidden} more, which --full shows");
        rows.push([format!("{each}[…]"), Status::Succeeded.to_string(), rest]);
    }
    rows
}

/// The last column may be of any length, so it stays out of the alignment.
fn table<const COLUMNS: usize>(rows: impl Iterator<Item = [String; COLUMNS]>) -> String {
    let (mut table, mut ends) = (Table::new(), Vec::new());
    table.load_preset(presets::NOTHING);
    for row in rows {
        let mut cells = Vec::from(row.map(|cell| printable(&cell)));
        ends.extend(cells.pop());
        table.add_row(cells);
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    let lines = table.lines().zip(ends).map(|(start, end)| (start + &end).trim_end().to_owned());
    Vec::from_iter(lines).join("\n")
}
