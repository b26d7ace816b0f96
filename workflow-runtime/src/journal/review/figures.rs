//! How the nodes of one workflow have fared in its latest runs.

use std::time::{Duration, SystemTime};

use super::Summary;
use super::outline::is_match;
use crate::journal::store::{File, Key};
use crate::journal::{Journal, Result, RunFilter};
use crate::model::{
    DurableErrorKind, Outcome, Path, Segment, StoredGraph, StoredNode, durable_error,
};

const MOST_RUNS: usize = 1_000;
/// A workflow with many nodes has fewer runs read, so that no more records are than this.
const MOST_RECORDS: usize = 30_000;

pub struct Figures {
    /// How many runs they cover, and when the oldest of those started.
    pub runs: usize,
    pub since: SystemTime,
    /// Those of the latest run. What is nested in an item or a round counts towards its node.
    pub nodes: Vec<NodeFigures>,
}

/// Each count is one of runs.
#[derive(Default)]
pub struct NodeFigures {
    pub path: String,
    /// An attempt of it has ended.
    pub ran: usize,
    /// Its outcome is a failure.
    pub failed: usize,
    /// It has failed at any time: also in an item, or in an attempt that was retried or rerun.
    pub troubled: usize,
    /// The latest of those.
    pub latest_trouble: Option<Summary>,
    /// From its first attempt until it succeeded or failed, from the shortest.
    times: Vec<Duration>,
}

impl NodeFigures {
    /// The shortest of its times that this many per cent of them do not exceed.
    #[must_use]
    pub fn percentile(&self, percent: usize) -> Option<Duration> {
        self.times.get((self.times.len() * percent).div_ceil(100).checked_sub(1)?).copied()
    }

    fn add(&mut self, file: &File<'_>, run: i64, path: &Path, node: &StoredNode) -> Result<()> {
        let key = Key::new(run, path);
        let row = file.outcome_row(&key)?;
        let row = row.filter(|row| matches!(row.outcome, Outcome::Succeeded | Outcome::Failed));
        let has_failed = row.as_ref().is_some_and(|row| row.outcome == Outcome::Failed);
        let (has_run_before, has_failed_before) = file.earlier_fate(&key)?;
        let has_items = node.each.is_some() || node.is_undo();
        let is_troubled =
            has_failed || has_failed_before || has_items && file.failed_items(&key, false)? > 0;
        self.ran += usize::from(row.is_some() || has_run_before || is_troubled);
        self.failed += usize::from(has_failed);
        self.troubled += usize::from(is_troubled);
        if is_troubled && self.latest_trouble.is_none() {
            self.latest_trouble = file.summary(run).ok();
        }
        let signal = node.signal.as_ref().map(|_| file.records(&key, true, false)).transpose()?;
        let awaited = signal.and_then(|records| records.signal?.awaited);
        self.times
            .extend(row.and_then(|row| row.ended?.duration_since(awaited.or(row.began)?).ok()));
        Ok(())
    }
}

/// Covers the runs of all versions.
pub fn figures(journal: &Journal, workflow: &str) -> Result<Figures> {
    journal.store().read(|file| {
        let mut runs = file.find_cursors(&RunFilter::new().workflow(workflow).limit(MOST_RUNS))?;
        let latest = runs.first().ok_or_else(|| {
            let message = format!("the journal has no run of a workflow {workflow:?}");
            durable_error(DurableErrorKind::NotFound, message)
        })?;
        // A damaged run does not keep the others from being counted.
        let graph = runs.iter().find_map(|cursor| file.graph(cursor.run).ok());
        let graph = graph.map_or_else(|| file.graph(latest.run), Ok)?;
        let paths = paths(&graph, &Path::default());
        runs.truncate((MOST_RECORDS / paths.len().max(1)).clamp(1, MOST_RUNS));
        let of_node = |(path, node): &(Path, &StoredNode)| {
            let mut figures = NodeFigures { path: path.to_string(), ..NodeFigures::default() };
            runs.iter().try_for_each(|cursor| figures.add(file, cursor.run, path, node))?;
            figures.times.sort_unstable();
            Ok(figures)
        };
        let nodes = paths.iter().map(of_node).collect::<Result<_>>()?;
        let oldest = runs.iter().rev().find_map(|cursor| file.summary(cursor.run).ok());
        let since = oldest.map_or_else(|| file.summary(runs[0].run), Ok)?.started_at;
        Ok(Figures { runs: runs.len(), since, nodes })
    })
}

/// The nodes in `scope`, each followed by those that are nested in it once.
fn paths<'g>(graph: &'g StoredGraph, scope: &Path) -> Vec<(Path, &'g StoredNode)> {
    let nodes = graph.workflow(scope).into_iter().flat_map(|workflow| &workflow.nodes);
    let with_inner = |node: &'g StoredNode| {
        let path = scope.join(Segment::new(node.name.clone(), None));
        let inner =
            if node.each.is_none() && !node.repeats { paths(graph, &path) } else { Vec::new() };
        [(path, node)].into_iter().chain(inner)
    };
    nodes.filter(|node| !is_match(&node.name)).flat_map(with_inner).collect()
}
