//! A run's earlier attempts, its calls and its reruns.

use workflow_runtime::__private::backend::{
    CallEnd, CallRecord, EarlierAttempt, Inspection, RerunRecord,
};
use workflow_runtime::Status;

use super::table::{table, unless_zero};
use crate::times::{timestamp, took};

/// How many of the latest routine rows a table has without `--full`, and how many others.
const LATEST: usize = 20;

/// A row, and whether it is routine.
type Row<const N: usize> = ([String; N], bool);

/// `None` if there are none. `cut` shortens an error.
pub fn attempts(run: &Inspection, is_full: bool, cut: impl Fn(&str) -> String) -> Option<String> {
    let header = ["EARLIER", "ATTEMPT", "STATUS", "STARTED", "TOOK", "THEN", "ERROR"];
    let row = |attempt: &EarlierAttempt| {
        let cells = [
            attempt.path.clone(),
            unless_zero(attempt.number),
            attempt.status.map_or_else(|| "interrupted".to_owned(), |status| status.to_string()),
            attempt.began_at.map(timestamp).unwrap_or_default(),
            took(attempt.began_at, attempt.ended_at),
            attempt.sequel.to_string(),
            attempt.error.as_deref().map(&cut).unwrap_or_default(),
        ];
        (cells, attempt.status == Some(Status::Succeeded))
    };
    latest(header, run.earlier_attempts.iter().map(row).collect(), is_full)
}

/// The calls, with each rerun after the call that it followed. `None` if there are neither.
pub fn calls(run: &Inspection, is_full: bool, cut: impl Fn(&str) -> String) -> Option<String> {
    let call = |call: &CallRecord| {
        let (began, ended) = (Some(call.began_at), call.ending.map(|_| call.ended_at));
        let ending = match (call.ending, &call.message) {
            (None, _) => "running".to_owned(),
            (Some(ending), None) => ending.to_string(),
            (Some(ending), Some(message)) => format!("{ending}: {}", cut(message)),
        };
        let cells = [call.number.to_string(), timestamp(call.began_at), took(began, ended), ending];
        (call.number, (cells, matches!(call.ending, Some(CallEnd::Evicted | CallEnd::Suspended))))
    };
    let rerun = |RerunRecord { at, after_call, from }: &RerunRecord| {
        let what = from.as_ref().map_or("of the failures".to_owned(), |it| format!("from `{it}`"));
        (*after_call, (["rerun".to_owned(), timestamp(*at), String::new(), what], false))
    };
    let mut rows = Vec::from_iter(run.calls.iter().map(call).chain(run.reruns.iter().map(rerun)));
    rows.sort_by_key(|(call, _)| *call);
    latest(["CALL", "STARTED", "TOOK", "END"], rows.into_iter().map(|it| it.1).collect(), is_full)
}

/// The two kinds of rows are counted apart, so that routine ones cannot push a failure out of sight.
fn latest<const N: usize>(header: [&str; N], rows: Vec<Row<N>>, is_full: bool) -> Option<String> {
    let (all, mut counts) = (rows.len(), [0; 2]);
    let shown = rows.into_iter().rev().filter_map(|(cells, is_routine)| {
        let count = &mut counts[usize::from(is_routine)];
        *count += 1;
        (is_full || *count <= LATEST).then_some(cells)
    });
    let shown = Vec::from_iter(shown);
    let hidden = all - shown.len();
    let rest = (hidden > 0).then(|| format!("\nand {hidden} more, which --full shows"));
    let header = (all > 0).then(|| header.map(String::from))?;
    Some(table([header].into_iter().chain(shown.into_iter().rev())) + &rest.unwrap_or_default())
}
