//! What a rerun would do.

use std::collections::BTreeSet;

use super::{Journal, Result, rerun};
use crate::model::{History, Outcome, Path, Segment, StoredCleanup, StoredGraph};
use crate::rules::rerun::Forget;

/// What a rerun would do to a run. All its lists have paths, in order.
#[derive(Debug, Default)]
pub struct RerunPreview {
    /// The run is held, so `rerun_failed` releases it and forgets nothing.
    pub releases: bool,
    /// Whether the run would be any different afterwards.
    pub changes_the_run: bool,
    /// No ordinary node would run: an undo has failed, or a request to stop has yet to be heard.
    pub stays_stopped: bool,
    /// The nodes, items and rounds that lose their records. What is nested in them is not named.
    pub forgotten: Vec<String>,
    /// The steps that an undo or a teardown has taken back.
    pub undone: Vec<UndoneStep>,
    /// The `finally` nodes that have run, and run again.
    pub finally: Vec<String>,
}

/// A step whose undo or teardown has succeeded.
#[derive(Debug)]
pub struct UndoneStep {
    pub step: String,
    /// That undo or teardown.
    pub by: String,
    /// The step is forgotten, and runs anew with other idempotency keys.
    pub runs_again: bool,
}

/// What `rerun_from` would do for a `node`, or else `rerun_failed`. It fails as they would.
pub fn preview_rerun(journal: &Journal, id: &str, node: Option<&str>) -> Result<RerunPreview> {
    journal.store().read(|file| {
        let run = file.run(id)?;
        file.check_vacant(&run)?;
        if node.is_none() && file.held(run.number)?.is_some() {
            return Ok(RerunPreview {
                releases: true,
                changes_the_run: true,
                ..Default::default()
            });
        }
        let history = file.history(run.number, false)?;
        let forgotten = rerun::to_forget(&run, &history, node)?;
        if forgotten.is_empty() {
            return Ok(RerunPreview::default());
        }
        let mut survey = Survey::new(&run.graph, &forgotten);
        survey.preview.changes_the_run = true;
        survey.preview.stays_stopped =
            history.stop.is_none() && file.stop_request(run.number)?.is_some();
        survey.add(&history, &Path::default(), false);
        Ok(survey.preview)
    })
}

/// Holds the records of a run against what is to be forgotten.
struct Survey<'a> {
    graph: &'a StoredGraph,
    outcomes: BTreeSet<&'a Path>,
    nodes: BTreeSet<&'a Path>,
    nested_runs: BTreeSet<&'a Path>,
    preview: RerunPreview,
}

impl<'a> Survey<'a> {
    fn new(graph: &'a StoredGraph, forgotten: &'a [Forget]) -> Self {
        let [mut outcomes, mut nodes, mut nested_runs] = <[BTreeSet<_>; 3]>::default();
        for forget in forgotten {
            match forget {
                Forget::Outcome(path) => outcomes.insert(path),
                Forget::Node(path) => nodes.insert(path),
                Forget::NestedRun(path) => nested_runs.insert(path),
                Forget::Stop(_) | Forget::EndOfNestedRun(_) => continue,
            };
        }
        Self { graph, outcomes, nodes, nested_runs, preview: RerunPreview::default() }
    }

    /// Adds the run in `scope`, which `is_lost` if all of it is forgotten.
    fn add(&mut self, history: &History, scope: &Path, is_lost: bool) {
        for stored in self.graph.workflow(scope).into_iter().flat_map(|it| &it.nodes) {
            let Some(node) = history.nodes.get(&stored.name) else { continue };
            let path_of = |name: &str, part| scope.join(Segment::new(name.to_owned(), part));
            let whole = path_of(&stored.name, None);
            let loses_all = is_lost || self.nodes.contains(&whole);
            if loses_all && !is_lost {
                self.preview.forgotten.push(whole.to_string());
            } else if !loses_all {
                let parts = node.records.keys().map(|part| path_of(&stored.name, part.clone()));
                let lost = parts.filter(|path| self.outcomes.contains(path));
                self.preview.forgotten.extend(lost.map(|path| path.to_string()));
            }

            let outcome = node.outcome(&None);
            let has_run = matches!(outcome, Some(Outcome::Succeeded | Outcome::Failed));
            // An undo or an alert runs again only if the run fails again.
            let always_runs = matches!(stored.cleanup, None | Some(StoredCleanup::Teardown(_)));
            let is_forgotten = loses_all || self.outcomes.contains(&whole);
            if stored.is_finally && always_runs && has_run && is_forgotten {
                self.preview.finally.push(whole.to_string());
            }
            self.preview.stays_stopped |= stored.is_undo() && outcome == Some(Outcome::Failed);
            if let (Some(step), Some(Outcome::Succeeded)) = (stored.step(), outcome) {
                let step = path_of(step, None);
                let runs_again = is_lost || self.nodes.contains(&step);
                let (step, by) = (step.to_string(), whole.to_string());
                self.preview.undone.push(UndoneStep { step, by, runs_again });
            }

            for (part, inner) in &node.nested {
                let scope = path_of(&stored.name, part.clone());
                self.add(inner, &scope, loses_all || self.nested_runs.contains(&scope));
            }
        }
    }
}
