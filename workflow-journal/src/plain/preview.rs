//! What a rerun would do.

use workflow_runtime::__private::backend::{RerunPreview, UndoneStep, printable};

/// How many paths are named of each kind.
const MOST: usize = 20;

pub fn preview(id: &str, rerun: &RerunPreview) -> String {
    let verdict = match rerun {
        RerunPreview { releases: true, .. } => "is held; it would be released, and forget nothing",
        RerunPreview { changes_the_run: false, .. } => {
            "has no failure and no stop, so nothing would change"
        }
        RerunPreview { stays_stopped: true, .. } => {
            "would stay stopped, and only clean up in its next call"
        }
        _ => "would go on in its next call",
    };
    let undone = |runs_again| {
        let steps = rerun.undone.iter().filter(|step| step.runs_again == runs_again);
        Vec::from_iter(steps.map(|UndoneStep { step, by, .. }| format!("{step} (by {by})")))
    };
    let lists = [
        ("forgotten", &rerun.forgotten),
        ("undone, and run anew with new idempotency keys", &undone(true)),
        ("undone, and left so", &undone(false)),
        ("`finally` nodes that run again", &rerun.finally),
    ];
    let lists = lists.into_iter().filter(|(_, paths)| !paths.is_empty()).map(|(label, paths)| {
        let (shown, rest) = paths.split_at(paths.len().min(MOST));
        let rest =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        format!("  {label}: {}{rest}", shown.join(", "))
    });
    let lines = [format!("dry run: run {id:?} {verdict}")].into_iter().chain(lists);
    Vec::from_iter(lines.map(|line| printable(&line))).join("\n")
}
