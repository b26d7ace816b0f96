//! The counts of runs, and a page of those that a search finds.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};
use std::time::SystemTime;

use super::{Condition, Damaged, Summary, is_damage};
use crate::journal::store::File;
use crate::journal::{Journal, Result, RunCursor, RunFilter, RunState};
use crate::model::{DurableErrorKind, durable_error};

const PAGE: usize = 50;
/// How many ids one page examines for runs that the rest of its search lets through.
const MOST_IDS: usize = 20_000;

/// Which runs to list. They come from the newest, or with a `prefix` in the order of their ids.
#[derive(Default)]
pub struct Search {
    pub condition: Option<Condition>,
    pub workflow: Option<String>,
    pub since: Option<SystemTime>,
    /// What the id begins with.
    pub prefix: String,
    /// The `next` of the page before.
    pub after: Option<RunCursor>,
}

pub struct Overview {
    /// The names of all the workflows that have runs.
    pub workflows: BTreeSet<String>,
    /// How many runs the search's workflow has in each condition, or else all workflows. Counting by
    /// age or by id would take longer the more runs there are.
    pub counts: [(Condition, u64); 6],
    /// A run that is damaged hides no other.
    pub runs: Vec<std::result::Result<Summary, Damaged>>,
    pub next: Option<RunCursor>,
    /// The page ends before it is full, since it has examined as many ids as it may.
    pub is_cut_short: bool,
}

pub fn overview(journal: &Journal, search: &Search) -> Result<Overview> {
    journal.store().read(|file| {
        let workflow = search.workflow.as_deref();
        let running = file.running_runs(workflow)?;
        let held = &file.held_runs(workflow)? - &running;
        let finder = Finder { file, search, running, held };
        let (runs, next) = match search.condition {
            _ if !search.prefix.is_empty() => finder.by_id()?,
            Some(Condition::Running) => finder.among(&finder.running),
            Some(Condition::Held) => finder.among(&finder.held),
            _ => finder.by_start()?,
        };

        let stored = file.counts()?;
        let in_state = |state: RunState| -> u64 {
            let counts = stored.iter().filter(|it| workflow.is_none_or(|name| name == it.workflow));
            counts.filter(|it| it.state == state).map(|it| it.runs).sum()
        };
        let [running, held] = [&finder.running, &finder.held].map(|runs| runs.len() as u64);
        let count = |condition: Condition| match condition {
            Condition::Running => running,
            Condition::Held => held,
            Condition::Waiting => in_state(RunState::Unfinished).saturating_sub(running + held),
            ended => in_state(ended.state()),
        };
        let read = |number| match file.summary(number) {
            Err(error) if is_damage(&error) => {
                Ok(Err(Damaged { number, id: file.id_of(number).unwrap_or_default(), error }))
            }
            run => run.map(Ok),
        };
        Ok(Overview {
            workflows: stored.iter().map(|count| count.workflow.clone()).collect(),
            counts: Condition::ALL.map(|condition| (condition, count(condition))),
            is_cut_short: next.is_some() && runs.len() < PAGE,
            runs: runs.into_iter().map(read).collect::<Result<_>>()?,
            next,
        })
    })
}

/// The id of the run with this [number](Summary::number).
pub fn id_of(journal: &Journal, number: i64) -> Result<Option<String>> {
    journal.store().read(|file| file.id_of(number))
}

/// Whether the journal has to be opened again to be read. That befalls only a file that could not
/// be opened for writing.
#[must_use]
pub fn is_outdated(journal: &Journal) -> bool {
    journal.store().is_outdated()
}

/// The numbers of a page's runs, and where the next page begins.
type Found = (Vec<i64>, Option<RunCursor>);

struct Finder<'a> {
    file: &'a File<'a>,
    search: &'a Search,
    running: BTreeSet<i64>,
    held: BTreeSet<i64>,
}

impl Finder<'_> {
    fn is_wanted(&self, run: i64, state: RunState) -> bool {
        let condition = Condition::of(state, self.running.contains(&run), self.held.contains(&run));
        self.search.condition.is_none_or(|wanted| wanted == condition)
    }

    fn by_start(&self) -> Result<Found> {
        let Search { condition, ref workflow, since, after, .. } = *self.search;
        let (workflow, state) = (workflow.clone(), condition.map(Condition::state));
        let others = match condition {
            Some(Condition::Waiting) => self.running.len() + self.held.len(),
            _ => 0,
        };
        let filter =
            RunFilter { workflow, state, since, before: None, after, limit: PAGE + others };
        let mut found = self.file.find_cursors(&filter)?;
        found.retain(|cursor| state.is_none_or(|state| self.is_wanted(cursor.run, state)));
        Ok(page(&found))
    }

    /// Numbers rise as runs start.
    fn among(&self, runs: &BTreeSet<i64>) -> Found {
        let mut found = Vec::new();
        let end = self.search.after.map_or(i64::MAX, |cursor| cursor.run);
        for &run in runs.range(..end).rev().take(PAGE + 1) {
            let is_older = |since| self.file.summary(run).is_ok_and(|it| it.started_at < since);
            if !self.search.since.is_some_and(is_older) {
                found.push(cursor_at(run));
            }
        }
        page(&found)
    }

    fn by_id(&self) -> Result<Found> {
        let Search { workflow, since, prefix, after, .. } = self.search;
        let after = after.map(|cursor| cursor.run);
        let from = after.map_or(Ok(Some(String::new())), |run| self.file.id_of(run))?;
        let from = from.ok_or_else(|| {
            let message = "the run at which this page began has been removed; search again";
            durable_error(DurableErrorKind::NotFound, message.to_owned())
        })?;
        let (mut found, mut examined, mut last) = (Vec::new(), 0, None);
        self.file.visit_ids((prefix, &from), |run, its_workflow, state, started| {
            let passes = Some(run) != after
                && self.is_wanted(run, state)
                && workflow.as_ref().is_none_or(|wanted| wanted == its_workflow)
                && Some(started) >= *since;
            found.extend(passes.then(|| cursor_at(run)));
            examined += 1;
            last = (examined == MOST_IDS).then(|| cursor_at(run));
            if found.len() > PAGE || last.is_some() { Break(()) } else { Continue(()) }
        })?;
        let (runs, next) = page(&found);
        Ok((runs, next.or(last)))
    }
}

/// For an order that takes no account of the start.
fn cursor_at(run: i64) -> RunCursor {
    RunCursor { started_at: 0, run }
}

fn page(found: &[RunCursor]) -> Found {
    let runs = found.iter().take(PAGE).map(|cursor| cursor.run).collect();
    (runs, found.get(PAGE).map(|_| found[PAGE - 1]))
}
