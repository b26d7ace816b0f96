//! Gives types to the outcome of a run.

use super::reader::index_of;
use super::{Distributed, Outcome, Reader, Trouble, Verdict};
use crate::executor::Details;
use crate::model::{NodeEnd, Status, Stop};
use crate::plan::Plan;
use crate::report::Report;

/// Whatever does not decode becomes the report's trouble.
pub fn report<W: Distributed>(outcome: &Outcome) -> Report<W::Value, W::Error> {
    typed::<W>(outcome).unwrap_or_else(|trouble| {
        let (plan, result) = (W::plan(), Err(Stop::Durable(trouble.into())));
        Report { plan, result, failures: Vec::new(), details: Some(details(plan, outcome)) }
    })
}

pub(super) fn typed<W: Distributed>(
    outcome: &Outcome,
) -> Result<Report<W::Value, W::Error>, Trouble> {
    let plan = W::plan();
    let reader = Reader::new::<W>(&outcome.output);
    let result = match (&outcome.trouble, &outcome.verdict) {
        (Some(trouble), _) => Err(Stop::Durable(trouble.clone().into())),
        (None, Verdict::Succeeded) => Ok(W::value(&reader)?),
        (None, Verdict::Failed(node)) => Err(Stop::Failed(index_of(plan, node)?)),
        (None, Verdict::TimedOut(limit)) => Err(Stop::TimedOut(*limit)),
        (None, Verdict::Cancelled) => Err(Stop::Cancelled),
    };
    let failures = outcome.failures.iter().map(|fault| reader.revive(fault));
    let failures = failures.collect::<Result<_, _>>()?;
    Ok(Report { plan, result, failures, details: Some(details(plan, outcome)) })
}

fn details(plan: &Plan, outcome: &Outcome) -> Box<Details> {
    let ends = plan.nodes.iter().enumerate().map(|(index, node)| {
        let (status, origin) = match outcome.setbacks.as_ref().map(|known| known.get(node.name)) {
            None => (Status::Cancelled, index),
            Some(None) => (Status::Succeeded, index),
            Some(Some(setback)) => {
                (setback.status(), index_of(plan, &setback.origin).unwrap_or(index))
            }
        };
        NodeEnd::new(status, origin)
    });
    Box::new(Details::new(ends.collect()))
}
