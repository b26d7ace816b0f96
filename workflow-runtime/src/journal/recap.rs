//! The report of a run that has ended, from its records alone.
//!
//! `run_durable` replays such a run. That takes the contexts, which the caller of `start` lacks.

use super::Result;
use super::claim::{fitting_history, mismatch};
use super::store::{File, StoredRun};
use crate::durable::{StoredInputs, StoredItem};
use crate::executor::Details;
use crate::model::{
    History, Item, NodeEnd, NodeHistory, Outcome, Path, Record, Status, Statuses, Stop, StopCause,
    StoredValue, Tally, durable_error, resumable,
};
use crate::plan::{Gathers, NodePlan, Plan, Source};
use crate::remote::{Distributed, Encoded, EncodedFailure, EncodedReport, Ports, Verdict, report};
use crate::report::Report;

/// A report without its types.
pub(super) struct Recap {
    encoded: EncodedReport,
    details: Details,
}

impl Recap {
    pub fn read(file: &File<'_>, run: StoredRun, plan: &'static Plan) -> Result<Self> {
        let history = fitting_history(file, &run, plan, true)?;
        let (cause, failed) = run.ending.map(|it| (it.cause, it.failures)).unwrap_or_default();
        let failures =
            Vec::from_iter(failed.iter().filter_map(|node| failure(plan, &history, node)));
        let verdict = match cause {
            None => Verdict::Succeeded,
            Some(StopCause::Failed(node)) if failures.iter().any(|it| it.node == node) => {
                Verdict::Failed(node)
            }
            Some(StopCause::Failed(node)) => {
                return Err(mismatch(
                    &run.id,
                    &format!("failed in `{node}`, whose error is gone"),
                    true,
                ));
            }
            Some(StopCause::TimedOut(limit)) => Verdict::TimedOut(limit),
            Some(StopCause::Cancelled) => Verdict::Cancelled,
        };
        let (details, inputs) = (details(plan, &history), file.inputs(run.number)?);
        let output = output(plan, history, inputs);
        Ok(Self {
            encoded: EncodedReport {
                verdict,
                trouble: None,
                output,
                failures,
                setbacks: None,
                counts: Default::default(),
                handover: Default::default(),
            },
            details,
        })
    }

    pub fn into_report<W: Distributed>(self, id: &str) -> Report<W::Value, W::Error> {
        let mut report = report::<W>(&self.encoded);
        if let Err(Stop::Durable(trouble)) = &mut report.result {
            let named = durable_error(trouble.kind(), format!("run {id:?}: {trouble}"));
            *trouble = resumable(named, false);
        }
        Report { details: Some(Box::new(self.details)), ..report }
    }
}

fn record<'h>(history: &'h History, node: &NodePlan) -> Option<&'h Record> {
    history.nodes.get(node.name)?.records.get(&None)
}

fn details(plan: &Plan, history: &History) -> Details {
    let mut ends = vec![NodeEnd::SUCCEEDED; plan.nodes.len()];
    for node in plan.order.iter().chain(plan.finally).map(|&node| usize::from(node)) {
        ends[node] = match record(history, &plan.nodes[node]) {
            Some(record) => end(plan, &ends, node, record.outcome, &record.value.text),
            None => NodeEnd::new(Status::Cancelled, node),
        };
    }
    let mut statuses = Statuses::default();
    statuses.add_history(&Path::default(), history);
    let tallies = plan.nodes.iter().enumerate().filter_map(|(number, node)| {
        let count =
            record(history, node).filter(|_| node.attributes.each == Some(Gathers::Results))?;
        let records = history.nodes[node.name].records.iter();
        let failed =
            records.filter(|(item, it)| item.is_some() && it.outcome == Outcome::Failed).count();
        (failed > 0).then_some((number, Tally { all: count.value.text.parse().ok()?, failed }))
    });
    Details { statuses, tallies: tallies.collect(), ..Details::new(ends) }
}

/// How `node` ended, given the `value` of its record and the `ends` of the nodes before it.
pub(super) fn end(
    plan: &Plan,
    ends: &[NodeEnd],
    node: usize,
    outcome: Outcome,
    value: &str,
) -> NodeEnd {
    // Format 1 names no origin, but it has only failures and skips, which come down the edges.
    let inherited = || {
        let sources =
            plan.nodes[node].edges.iter().filter_map(|edge| Some(ends[edge.source.node()?]));
        let is_a_cause = |end: &NodeEnd| match end.status {
            Status::Failed | Status::UpstreamFailed => outcome != Outcome::Cancelled,
            status => status == outcome.status(),
        };
        sources.filter(is_a_cause).map(NodeEnd::origin).next()
    };
    let named = || plan.node_named(value.trim_matches('"')).or_else(inherited);
    match if outcome.is_own() { node } else { named().unwrap_or(node) } {
        origin if origin == node && outcome == Outcome::Skipped => NodeEnd::needless(node),
        origin => NodeEnd::new(outcome.status(), origin),
    }
}

fn failure(plan: &Plan, history: &History, name: &str) -> Option<EncodedFailure> {
    let (node, own) = (&plan.nodes[plan.node_named(name)?], history.nodes.get(name)?);
    let StoredItem::Error(error) = own.records.get(&None)?.clone().into() else { return None };
    let item = failed_item(node, own).map(Item::to_string);
    Some(EncodedFailure { node: name.to_owned(), item, error: error.into() })
}

/// The item whose failure is the node's: the first in time, or under `finish_all` by position.
fn failed_item<'h>(node: &NodePlan, history: &'h NodeHistory) -> Option<&'h Item> {
    let failed = history.records.iter().filter(|(_, it)| it.outcome == Outcome::Failed);
    let failed = failed.filter_map(|(item, record)| Some((item.as_ref()?, record.sequence)));
    let keys = history.collection.iter().filter(|_| node.attributes.each_key.is_some());
    let position = |item: &Item| keys.clone().flat_map(|it| &it.names).position(|key| key == item);
    match node.attributes.finishes_all {
        true => failed.map(|(item, _)| item).min_by_key(|&item| (position(item), item)),
        false => failed.min_by_key(|&(_, sequence)| sequence).map(|(item, _)| item),
    }
}

/// What has reached `return`.
fn output(plan: &Plan, mut history: History, mut inputs: StoredInputs) -> Ports {
    let mut sources = Vec::from_iter(plan.output.feeds().map(|feed| feed.edge.source));
    // A binding is made from the source of its match.
    let matches =
        sources.iter().filter_map(|it| Some(&plan.nodes[it.node()?])).filter(|it| it.is_match());
    sources.extend(Vec::from_iter(matches.flat_map(|it| it.edges).map(|edge| edge.source)));
    sources.retain(|source| source.node().is_none_or(|node| has_value(plan, &history, node)));

    let values = sources.into_iter().filter_map(|source| {
        let name = plan.recorded_source(source)?;
        let value = match source {
            Source::Node(node) => {
                value(&plan.nodes[usize::from(node)], history.nodes.remove(name)?)?
            }
            // An input that the run began without is a new `Option`.
            _ => Encoded::Value(inputs.remove(name).unwrap_or(StoredValue::json("null")).into()),
        };
        Some((name.to_owned(), value))
    });
    let mut ports = Ports::default();
    values.for_each(|(name, value)| _ = ports.values.entry(name).or_insert(value));
    ports
}

/// Whether a node has succeeded, and before any rival in its race.
fn has_value(plan: &Plan, history: &History, node: usize) -> bool {
    let success = |node: usize| {
        Some(
            record(history, &plan.nodes[node])
                .filter(|it| it.outcome == Outcome::Succeeded)?
                .sequence,
        )
    };
    let mut racers = plan.nodes[node].attributes.racers.iter().filter_map(|&it| success(it.into()));
    success(node).is_some_and(|own| racers.all(|rival| own <= rival))
}

fn value(node: &NodePlan, mut history: NodeHistory) -> Option<Encoded> {
    let encoded = |record: Record| match record.into() {
        StoredItem::Value(value) => Encoded::Value(value.into()),
        StoredItem::Error(error) => Encoded::error(error.into()),
    };
    if node.attributes.each.is_none() {
        return history.records.remove(&None).map(encoded);
    }
    let items = history.into_items(node.attributes.each_key.is_some());
    Some(Encoded::Items(items.into_iter().map(encoded).collect()))
}
