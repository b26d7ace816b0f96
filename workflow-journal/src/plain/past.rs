//! A run's earlier attempts, its calls and its reruns.

use workflow_runtime::__private::backend::{CallRecord, EarlierAttempt, Inspection, RerunRecord};

use super::table::table;
use crate::times::{timestamp, took};

/// How many of the latest rows each table has without `--full`.
const LATEST: usize = 20;

/// `None` if there are none. `cut` shortens an error.
pub fn attempts(run: &Inspection, is_full: bool, cut: impl Fn(&str) -> String) -> Option<String> {
    let header = ["EARLIER", "ATTEMPT", "STATUS", "STARTED", "TOOK", "THEN", "ERROR"];
    let row = |attempt: &EarlierAttempt| {
        [
            attempt.path.clone(),
            attempt.number.to_string(),
            attempt.status.map_or_else(|| "interrupted".to_owned(), |status| status.to_string()),
            attempt.began_at.map(timestamp).unwrap_or_default(),
            took(attempt.began_at, attempt.ended_at),
            attempt.sequel.to_string(),
            attempt.error.as_deref().map(&cut).unwrap_or_default(),
        ]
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
        let number = call.number;
        (number, [number.to_string(), timestamp(call.began_at), took(began, ended), ending])
    };
    let rerun = |RerunRecord { at, after_call, from }: &RerunRecord| {
        let what = from.as_ref().map_or("of the failures".to_owned(), |it| format!("from `{it}`"));
        (*after_call, ["rerun".to_owned(), timestamp(*at), String::new(), what])
    };
    let mut rows = Vec::from_iter(run.calls.iter().map(call).chain(run.reruns.iter().map(rerun)));
    rows.sort_by_key(|(call, _)| *call);
    latest(["CALL", "STARTED", "TOOK", "END"], rows.into_iter().map(|it| it.1).collect(), is_full)
}

fn latest<const N: usize>(
    header: [&str; N],
    rows: Vec<[String; N]>,
    is_full: bool,
) -> Option<String> {
    let hidden = if is_full { 0 } else { rows.len().saturating_sub(LATEST) };
    let rest = (hidden > 0).then(|| format!("\nand {hidden} before these, which --full shows"));
    let header = (!rows.is_empty()).then(|| header.map(String::from))?;
    Some(
        table([header].into_iter().chain(rows.into_iter().skip(hidden)))
            + &rest.unwrap_or_default(),
    )
}
