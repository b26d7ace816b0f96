//! Closes a run so that Temporal shows it as completed, failed or cancelled, with its report
//! attached in each case.

use temporalio_common::data_converters::RawValue;
use temporalio_sdk::{WorkflowResult, WorkflowTermination};
use workflow_runtime::__private::backend::{EncodedReport, Plan, Ports, Verdict};

use crate::failure;
use crate::payload::Message;

pub(super) fn close(plan: &Plan, mut report: EncodedReport) -> WorkflowResult<RawValue> {
    let message = Message::new(&report, || contents(plan, &report)).unwrap_or_else(|why| {
        (report.output, report.failures) = (Ports::default(), Vec::new());
        report.trouble.get_or_insert(why);
        Message::new(&report, String::new).expect("the statuses of 2,048 nodes fit")
    });
    let (kind, why) = match (report.trouble, report.verdict) {
        (None, Verdict::Succeeded) => return Ok(message.into_raw()),
        (None, Verdict::Cancelled) => {
            return Err(WorkflowTermination::cancelled_with_details(message.into_raw()));
        }
        (None, Verdict::Failed(node)) => ("Failed".to_owned(), format!("node `{node}` failed")),
        (None, Verdict::TimedOut(limit)) => {
            ("TimedOut".to_owned(), format!("the run timed out after {limit:?}"))
        }
        (Some(trouble), _) => return Err(failure::of_trouble("the run", &trouble, message).into()),
    };
    Err(failure::carrying(kind, why, message).into())
}

/// Names the largest part of a report.
fn contents(plan: &Plan, report: &EncodedReport) -> String {
    let errors =
        report.failures.iter().map(|failure| (failure.error.size(), "error", &failure.node));
    let values = report.output.values.iter().map(|(node, value)| (value.size(), "value", node));
    let largest = errors.chain(values).max();
    let part = largest.map(|(_, part, node)| format!(", with the {part} of node `{node}`,"));
    format!("the report of `{}`{}", plan.workflow_type(), part.unwrap_or_default())
}
