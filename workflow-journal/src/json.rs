//! Answers for a program.

use std::num::NonZero;

use serde_json::{Value, json};
use workflow_runtime::__private::backend::{CallEnd, Inspection, RerunPreview, printable};
use workflow_runtime::{DurableError, RunInfo};

use crate::answer::Answer;
use crate::times::{exact, timestamp};

pub fn answer(answer: &Answer) -> String {
    text(&match answer {
        Answer::Runs(runs, next) => {
            let mut runs = Vec::from_iter(runs.iter().map(summary));
            // The list has no other place for it.
            runs.iter_mut().for_each(|run| run["next_page"] = json!(next.map(|it| it.to_string())));
            runs.into()
        }
        Answer::Preview(id, rerun) => preview(id, rerun),
        Answer::Run(run, _) | Answer::Rerun(run, _) => details(run),
        Answer::Sent(run, _) | Answer::Stopped(run) => summary(run),
        Answer::Removed(id) => json!({ "removed": 1, "id": id }),
        Answer::Drawn(page) => json!({ "page": page.to_string_lossy() }),
        Answer::Serving(address) => json!({ "url": address }),
        Answer::Pruned(count) => json!({ "removed": count }),
    })
}

/// `id` is that of the run that a command was about to change.
pub fn error(error: &DurableError, id: Option<&str>) -> String {
    let (kind, message) = (format!("{:?}", error.kind()), error.to_string());
    text(&json!({ "error": { "kind": kind, "message": message }, "id": id }))
}

fn preview(id: &str, rerun: &RerunPreview) -> Value {
    let undone = rerun.undone.iter();
    let undone =
        undone.map(|it| json!({ "step": it.step, "by": it.by, "runs_again": it.runs_again }));
    json!({
        "id": id,
        "dry_run": true,
        "changes": rerun.changes_the_run,
        "releases": rerun.releases,
        "stays_stopped": rerun.stays_stopped,
        "forgotten": rerun.forgotten,
        "undone": Value::from_iter(undone),
        "finally": rerun.finally,
    })
}

fn summary(run: &RunInfo) -> Value {
    json!({
        "id": run.id(),
        "workflow": run.workflow(),
        "version": run.version(),
        "state": run.state().to_string(),
        "started_at": timestamp(run.started_at()),
        "ended_at": run.ended_at().map(timestamp),
        "is_running": run.is_running(),
        "waiting_for": run.waiting_for(),
        "wakes_at": run.wakes_at().map(timestamp),
        "held": run.held(),
    })
}

fn details(run: &Inspection) -> Value {
    let nodes = run.recordings.iter().map(|node| {
        let status = node.status.map(|status| status.to_string());
        let [value, error] = [&node.value, &node.error].map(|it| it.as_ref().map(|it| &it.text));
        let encoding = node.value.as_ref().or(node.error.as_ref()).map(|it| it.encoding);
        json!({
            "node": node.path,
            "status": status,
            "value": value,
            "error": error,
            "encoding": encoding,
            "started_at": node.began_at.map(exact),
            "ended_at": node.ended_at.map(exact),
            "attempts": node.attempts,
        })
    });
    let earlier_attempts = run.earlier_attempts.iter().map(|attempt| {
        json!({
            "node": attempt.path,
            "attempt": NonZero::new(attempt.number),
            "status": attempt.status.map(|status| status.to_string()),
            "error": attempt.error,
            "started_at": attempt.began_at.map(exact),
            "ended_at": attempt.ended_at.map(exact),
            "followed_by": attempt.sequel.to_string(),
        })
    });
    let calls = run.calls.iter().map(|call| {
        json!({
            "call": call.number,
            "started_at": exact(call.began_at),
            "ended_at": call.ending.map(|_| exact(call.ended_at)),
            "ending": call.ending.as_ref().map(CallEnd::to_string),
            "message": call.message,
        })
    });
    let reruns = run.reruns.iter();
    let reruns = reruns
        .map(|it| json!({ "at": exact(it.at), "after_call": it.after_call, "from": it.from }));
    let mut details = summary(&run.info);
    details["cause"] = json!(run.cause);
    details["asked_to"] = json!(run.asked_to);
    details["crashes"] = json!(run.info.crashes());
    details["last_panic"] = json!(run.last_panic);
    details["inputs"] = run.inputs.iter().map(|(name, input)| (name, &*input.text)).collect();
    details["input_encodings"] =
        run.inputs.iter().map(|(name, input)| (name, input.encoding)).collect();
    details["nodes"] = nodes.collect();
    details["earlier_attempts"] = earlier_attempts.collect();
    details["calls"] = calls.collect();
    details["reruns"] = reruns.collect();
    details
}

/// JSON escapes only the controls of ASCII, and this may be read in a terminal too.
fn text(value: &Value) -> String {
    let mut text = String::new();
    for character in value.to_string().chars() {
        let mut buffer = [0; 4];
        let plain = &*character.encode_utf8(&mut buffer);
        if character < '\x7f' || printable(plain) == plain {
            text.push(character);
        } else {
            text += &format!("\\u{:04x}", u32::from(character));
        }
    }
    text
}
