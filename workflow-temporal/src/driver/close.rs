//! Closes a run so that Temporal shows it as completed, failed or cancelled, with its report
//! attached in each case.

use temporalio_common::data_converters::RawValue;
use temporalio_sdk::{WorkflowResult, WorkflowTermination};
use workflow_runtime::__private::backend::{EncodedReport, Plan, Ports, Verdict};

use super::loose_ends;
use crate::failure;
use crate::payload::Message;

pub(super) fn close(plan: &Plan, mut report: EncodedReport) -> WorkflowResult<RawValue> {
    loose_ends::of_success(plan, &mut report);
    let encode = |report: &EncodedReport| Message::new(report, || contents(plan, report));
    let message = encode(&report).or_else(|_| {
        // The outer run keeps these mainly to answer a sender who asks again.
        report.handover.signals.clear();
        encode(&report)
    });
    let message = message.unwrap_or_else(|why| {
        (report.output, report.failures) = (Ports::default(), Vec::new());
        // Trouble ends the outer run too, so no later attempt needs these.
        report.handover.generations.clear();
        report.handover.standing.clear();
        if report.trouble.is_none() {
            report.trouble = Some(why);
            loose_ends::of_success(plan, &mut report);
        }
        Message::new(&report, String::new).expect("the statuses of 2,048 nodes fit")
    });
    let (kind, why) = match (report.trouble, report.verdict) {
        (None, Verdict::Succeeded) => return Ok(message.into_raw()),
        // The SDK shows a parent the details of a failure, but not those of a cancellation.
        (None, Verdict::Cancelled) if !report.handover.is_empty() => {
            ("Cancelled".to_owned(), "the run was cancelled".to_owned())
        }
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
