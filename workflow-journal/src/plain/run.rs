//! One run, and its nodes.

use std::collections::BTreeMap;

use workflow_runtime::__private::backend::{Inspection, Recording};
use workflow_runtime::{RunState, Status};

use super::list::summary;
use super::past;
use super::table::{WIDTH, shortened, table, unless_zero};
use crate::times::{timestamp, took};

/// How many rows with one status are shown of an `each` without `--full`, unless they have failed.
const ITEMS: usize = 10;

/// The cells of a node.
type Row = [String; 6];

/// What an unfinished run is doing.
fn standing(run: &Inspection, is_full: bool) -> impl Iterator<Item = [String; 2]> {
    let (asked_to, run) = (run.asked_to, &run.info);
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
        ("asked to", asked_to.map(str::to_owned)),
        ("held", run.held().map(str::to_owned)),
    ];
    facts.into_iter().filter_map(|(label, text)| Some([label.to_owned(), text?]))
}

pub fn details(run: &Inspection, is_full: bool) -> String {
    let cut = |text: &str| shortened(text, if is_full { usize::MAX } else { WIDTH });
    let labels = ["run", "workflow", "state", "started", "ended"].map(String::from);
    let facts = labels.into_iter().zip(summary(&run.info)).map(<[String; 2]>::from);
    let cause = run.cause.iter().map(|cause| ["cause".to_owned(), cause.clone()]);
    let crashes = Some(run.info.crashes()).filter(|&crashes| crashes > 0);
    let crashes = crashes.map(|crashes| ["crashes".to_owned(), format!("{crashes} in a row")]);
    let panic = run.last_panic.iter().map(|message| ["last panic".to_owned(), cut(message)]);
    let inputs = run.inputs.iter().map(|(name, value)| [format!("input {name}"), cut(&value.text)]);

    let header =
        ["NODE", "STATUS", "STARTED", "TOOK", "ATTEMPTS", "VALUE OR ERROR"].map(String::from);
    let row = |node: &Recording| {
        let status = status_of(node);
        let text = node.value.as_ref().or(node.error.as_ref()).map(|stored| &*stored.text);
        let began = node.began_at.map(timestamp).unwrap_or_default();
        let attempts = unless_zero(node.attempts);
        let took = took(node.began_at, node.ended_at);
        [node.path.clone(), status, began, took, attempts, text.map(cut).unwrap_or_default()]
    };
    let groups = run.recordings.chunk_by(|a, b| each_of(a).is_some() && each_of(a) == each_of(b));
    let nodes =
        groups.flat_map(|group| abridged(group, if is_full { usize::MAX } else { ITEMS }, row));
    let facts = facts.chain(standing(run, is_full)).chain(cause).chain(crashes).chain(panic);
    let present = [table(facts.chain(inputs)), table([header].into_iter().chain(nodes))];
    let past = [past::attempts(run, is_full, cut), past::calls(run, is_full, cut)];
    Vec::from_iter(present.into_iter().chain(past.into_iter().flatten())).join("\n\n")
}

/// The outermost `each` that this is an item of, or is nested in.
fn each_of(node: &Recording) -> Option<&str> {
    Some(node.path.split_once('[')?.0)
}

/// The rows of one `each`: all failures, `most` of each other status, and a count of the rest.
fn abridged(items: &[Recording], most: usize, row: impl Fn(&Recording) -> Row) -> Vec<Row> {
    let (mut rows, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
    for item in items {
        let count = counts.entry(status_of(item)).or_default();
        *count += usize::from(item.status != Some(Status::Failed));
        if *count <= most {
            rows.push(row(item));
        }
    }
    for (status, count) in counts.into_iter().filter(|(_, count)| *count > most) {
        let each = format!("{}[…]", each_of(&items[0]).unwrap_or_default());
        let rest = format!("and {} more, which --full shows", count - most);
        let [began, took, attempts] = Default::default();
        rows.push([each, status, began, took, attempts, rest]);
    }
    rows
}

fn status_of(node: &Recording) -> String {
    node.status.map_or_else(|| "-".to_owned(), |status| status.to_string())
}
