//! Which records to forget so that part of a run happens again.

use std::collections::BTreeSet;

use super::Result;
use super::history::{History, NodeHistory, Outcome};
use super::inspect::no_such_node;
use super::shape::{Level, Shape};
use super::store::{File, Run};
use crate::durable::{DurableErrorKind, Unit, durable_error};

pub(super) fn failed(file: &File<'_>, run: &Run) -> Result<()> {
    let history = file.history(run.number, false)?;
    let eraser = Eraser { file, run: run.number, shape: &run.shape };
    if eraser.failures(&history, "", false)? {
        file.reopen(run.number)?;
    }
    Ok(())
}

pub(super) fn from(file: &File<'_>, run: &Run, path: &str) -> Result<()> {
    run.shape.find(path).ok_or_else(|| no_such_node(&run.id, path))?;
    let history = file.history(run.number, false)?;
    let units = Vec::from_iter(path.split('/').map(Unit::parse));
    if !has_items(&history, &units) {
        // A mistyped index would otherwise cost the run all that is downstream.
        let message = format!("run {:?} has recorded no item `{path}`", run.id);
        return Err(durable_error(DurableErrorKind::NotFound, message));
    }
    Eraser { file, run: run.number, shape: &run.shape }.path(&history, "", &units)?;
    file.reopen(run.number)
}

/// Whether the items that `units` name by index have recorded anything.
fn has_items(history: &History, units: &[Unit<'_>]) -> bool {
    if units.iter().all(|Unit(_, item)| item.is_none()) {
        return true;
    }
    let [Unit(name, item), rest @ ..] = units else { return true };
    history.nodes.get(*name).is_some_and(|node| {
        let mut runs = node.nested.iter().filter(|(index, _)| item.is_none() || *index == item);
        rest.is_empty() && node.records.contains_key(item)
            || runs.any(|(_, inner)| has_items(inner, rest))
    })
}

struct Eraser<'a> {
    file: &'a File<'a>,
    run: i64,
    shape: &'a Shape,
}

impl Eraser<'_> {
    /// Forgets the failures in one scope and those within it. Says whether there were any, or a stop.
    ///
    /// A nested run that `has_succeeded` despite a drain has lost nothing to it.
    fn failures(&self, history: &History, scope: &str, has_succeeded: bool) -> Result<bool> {
        let mut changed = Vec::new();
        for (name, node) in &history.nodes {
            let is_lost = |outcome| matches!(outcome, Outcome::Failed | Outcome::Cancelled);
            let lost = node.records.iter().filter(|(_, record)| is_lost(record.outcome));
            let mut units = BTreeSet::from_iter(lost.map(|(&item, _)| item));
            for (&item, inner) in &node.nested {
                let has_succeeded = node.outcome(item) == Some(Outcome::Succeeded);
                if self.failures(inner, &Unit(name, item).scope_in(scope), has_succeeded)? {
                    units.insert(item);
                }
            }
            if !units.is_empty() {
                self.outcomes(scope, name, units)?;
                changed.push(&**name);
            }
        }
        let is_stopped = history.stop.is_some() && !has_succeeded;
        if !is_stopped && changed.is_empty() {
            return Ok(false);
        }
        self.consequences(history, scope, &changed, is_stopped)?;
        Ok(true)
    }

    /// Forgets what `units` lead to from `scope`. Without an index, an `each` stands for all items.
    fn path(&self, history: &History, scope: &str, units: &[Unit<'_>]) -> Result<()> {
        let [Unit(name, item), rest @ ..] = units else { return Ok(()) };
        if !rest.is_empty() {
            let runs = history.nodes.get(*name).into_iter().flat_map(|node| &node.nested);
            for (&index, inner) in runs.filter(|(index, _)| item.is_none() || *index == item) {
                self.path(inner, &Unit(name, index).scope_in(scope), rest)?;
                self.outcomes(scope, name, [index])?;
            }
            self.outcomes(scope, name, [])?;
        } else if item.is_some() {
            self.file.forget_scope(self.run, &Unit(name, *item).scope_in(scope))?;
            self.outcomes(scope, name, [*item])?;
        } else {
            self.file.forget_node(self.run, scope, name)?;
        }
        self.consequences(history, scope, &[name], false)
    }

    /// Forgets the outcomes of some items, and with them that of their node.
    fn outcomes(
        &self,
        scope: &str,
        node: &str,
        items: impl IntoIterator<Item = Option<usize>>,
    ) -> Result<()> {
        let mut units = items.into_iter().chain([None]);
        units.try_for_each(|item| self.file.forget_outcome(self.run, scope, node, item))
    }

    /// Forgets what followed from the `changed` nodes of a scope.
    fn consequences(
        &self,
        history: &History,
        scope: &str,
        changed: &[&str],
        is_stopped: bool,
    ) -> Result<()> {
        let Some(level) = self.shape.level(scope) else { return Ok(()) };
        let is_ordinary = |name: &&str| level.node(name).is_some_and(|node| !node.is_finally);
        if is_stopped || changed.iter().any(is_ordinary) {
            self.end(history, scope, level)?;
        }
        let mut downstream = level.downstream(changed).into_iter();
        downstream.try_for_each(|node| self.file.forget_node(self.run, scope, node))
    }

    /// Forgets how a scope came to its end: its stop, wherever that reached, and its `finally` nodes.
    fn end(&self, history: &History, scope: &str, level: &Level) -> Result<()> {
        self.file.forget_stop(self.run, scope)?;
        for shape in &level.nodes {
            match history.nodes.get(&shape.name) {
                Some(_) if shape.is_finally => {
                    self.file.forget_node(self.run, scope, &shape.name)?
                }
                Some(node) => self.cut_short(node, scope, &shape.name)?,
                None => {}
            }
        }
        Ok(())
    }

    fn cut_short(&self, node: &NodeHistory, scope: &str, name: &str) -> Result<()> {
        match node.outcome(None) {
            Some(Outcome::Cancelled) => self.outcomes(scope, name, [])?,
            Some(_) => return Ok(()),
            None => {}
        }
        for (&item, inner) in node.nested.iter().filter(|(_, inner)| inner.stop.is_some()) {
            let scope = Unit(name, item).scope_in(scope);
            let has_outcome = node.outcome(item).is_some_and(Outcome::is_own);
            if let Some(level) = self.shape.level(&scope).filter(|_| !has_outcome) {
                self.end(inner, &scope, level)?;
            }
        }
        Ok(())
    }
}
