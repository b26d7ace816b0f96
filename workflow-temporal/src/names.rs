//! The names of task queues, nested runs and workers. They fit a server that allows 255 bytes.

use workflow_runtime::__private::backend::{Plan, digest};

/// Servers on SQL databases allow no longer id.
const MAX_BYTES: usize = 255;

/// The task queue for runs of `plan`, which only the workers of `queue` that have its graph poll.
///
/// Runs in flight wait on it, so the name must never change.
pub(crate) fn graph_queue(queue: &str, plan: &Plan) -> String {
    let graph = format!("@{}", plan.fingerprint());
    if queue.len() + graph.len() <= MAX_BYTES {
        return format!("{queue}{graph}");
    }
    fit(queue, &format!("~{}{graph}", digest(queue)))
}

/// The id of a run that is nested in the run `outer`, such as `order-17#pack[3]~00c0ffee00c0ffee`.
///
/// `chance` keeps it apart from every other run, whatever that is called and however much of the
/// rest is cut. Histories store these ids.
pub(crate) fn nested_run(outer: &str, node: &str, item: Option<usize>, chance: u64) -> String {
    let item = item.map(|item| format!("[{item}]")).unwrap_or_default();
    fit(&format!("{outer}#{node}{item}"), &format!("~{chance:016x}"))
}

/// The id of a nested run, less its random end.
pub(crate) fn without_chance(id: &str) -> &str {
    id.rsplit_once('~').map_or(id, |(readable, _)| readable)
}

/// A worker's build id, which the server shows to clients. It ends in a mark for each workflow.
///
/// `worker` is there because the SDK refuses two workers with one client, queue and build id.
pub(crate) fn build_id<'a>(worker: usize, workflows: impl Iterator<Item = &'a Plan>) -> String {
    let marks = String::from_iter(workflows.map(mark));
    fit(&format!("workflow-temporal-{}-{worker}{marks}", env!("CARGO_PKG_VERSION")), "")
}

/// Whether the worker with this build id has a workflow of the name and version of `plan`.
pub(crate) fn is_marked(build_id: &str, plan: &Plan) -> bool {
    build_id.contains(&mark(plan))
}

fn mark(plan: &Plan) -> String {
    format!("+{}", &digest(&plan.workflow_type())[10..])
}

/// As much of `text` as leaves room for `suffix`, and then that.
fn fit(text: &str, suffix: &str) -> String {
    format!("{}{suffix}", &text[..text.floor_char_boundary(MAX_BYTES - suffix.len())])
}
