//! Gives types to the report of a run.

use super::distributed::Distributed;
use super::encoded_report::{EncodedReport, Verdict};
use super::reader::{Reader, index_of};
use super::trouble::Trouble;
use crate::executor::Details;
use crate::model::{NodeEnd, Status, Stop};
use crate::plan::Plan;
use crate::report::Report;

/// Whatever does not decode becomes the report's trouble.
pub fn report<W: Distributed>(encoded: &EncodedReport) -> Report<W::Value, W::Error> {
    typed::<W>(encoded).unwrap_or_else(|trouble| {
        let (plan, result) = (W::plan(), Err(Stop::Durable(trouble.into())));
        Report { plan, result, failures: Vec::new(), details: Some(details(plan, encoded)) }
    })
}

/// The report of a caller that has stopped waiting for a run that is still alive: for `trouble`, or
/// else for a suspension.
pub fn pending_report<W: Distributed>(trouble: Option<Trouble>) -> Report<W::Value, W::Error> {
    let plan = W::plan();
    let stop = trouble.map_or(Stop::Suspended, |it| Stop::Durable(it.of_run(true)));
    let ends = (0..plan.nodes.len()).map(|node| NodeEnd::new(Status::Pending, node));
    let details = Some(Box::new(Details::new(ends.collect())));
    Report { plan, result: Err(stop), failures: Vec::new(), details }
}

pub(super) fn typed<W: Distributed>(
    encoded: &EncodedReport,
) -> Result<Report<W::Value, W::Error>, Trouble> {
    let plan = W::plan();
    let reader = Reader::new(plan, &encoded.output, W::errors());
    let result = match (&encoded.trouble, &encoded.verdict) {
        (Some(trouble), _) => Err(Stop::Durable(trouble.clone().into())),
        (None, Verdict::Succeeded) => Ok(W::value(&reader)?),
        (None, Verdict::Failed(node)) => Err(Stop::Failed(index_of(plan, node)?)),
        (None, Verdict::TimedOut(limit)) => Err(Stop::TimedOut(*limit)),
        (None, Verdict::Cancelled) => Err(Stop::Cancelled),
    };
    let failures = encoded.failures.iter().map(|failure| reader.revive(failure));
    let failures = failures.collect::<Result<_, _>>()?;
    Ok(Report { plan, result, failures, details: Some(details(plan, encoded)) })
}

fn details(plan: &Plan, encoded: &EncodedReport) -> Box<Details> {
    let ends = plan.nodes.iter().enumerate().map(|(index, node)| {
        let (status, origin) = match encoded.setbacks.as_ref().map(|known| known.get(node.name)) {
            None => (Status::Cancelled, index),
            Some(None) => (Status::Succeeded, index),
            Some(Some(setback)) => {
                (setback.status(), index_of(plan, &setback.origin).unwrap_or(index))
            }
        };
        NodeEnd::new(status, origin)
    });
    let counts = encoded.counts.iter();
    let tallies = counts.filter_map(|(name, &tally)| Some((plan.node_named(name)?, tally)));
    Box::new(Details { tallies: tallies.collect(), ..Details::new(ends.collect()) })
}
