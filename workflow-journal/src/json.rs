//! Answers for a program.

use serde_json::{Value, json};
use workflow_runtime::__private::backend::{Inspection, printable};
use workflow_runtime::{DurableError, RunInfo};

use crate::{Answer, timestamp};

pub fn answer(answer: &Answer) -> String {
    text(&match answer {
        Answer::Runs(runs) => runs.iter().map(summary).collect(),
        Answer::Run(run, _) | Answer::Rerun(run) | Answer::Released(run) => details(run),
        Answer::Sent(run, _) | Answer::Stopped(run) => summary(run),
        Answer::Removed(count) => json!({ "removed": count }),
    })
}

pub fn error(error: &DurableError) -> String {
    text(
        &json!({ "error": { "kind": format!("{:?}", error.kind()), "message": error.to_string() } }),
    )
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
        json!({ "node": node.path, "status": status, "value": value, "error": error, "encoding": encoding })
    });
    let mut details = summary(&run.info);
    details["cause"] = json!(run.cause);
    details["crashes"] = json!(run.info.crashes());
    details["last_panic"] = json!(run.last_panic);
    details["inputs"] = run.inputs.iter().map(|(name, input)| (name, &*input.text)).collect();
    details["input_encodings"] =
        run.inputs.iter().map(|(name, input)| (name, input.encoding)).collect();
    details["nodes"] = nodes.collect();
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
