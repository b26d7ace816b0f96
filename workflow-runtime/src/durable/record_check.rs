//! Decodes the records that a resume would read, and runs nothing.

use super::choice::Chooser;
use super::codec::{CodecResult, decode};
use super::error_codec::ErrorCodec;
use super::output_codec::{StoredItem, ValueCodec};
use super::pipeline::CursorCodec;
use crate::model::{DurableErrorKind, History, Item, NodeHistory, Outcome, Path, Segment};
use crate::plan::Plan;

/// Why a resume would fail. The text is a whole sentence.
pub(crate) type Unfit = (DurableErrorKind, String);

/// The check of one run, nested or not, whose workflow has the error type `E`.
pub struct RecordCheck<'a, E> {
    plan: &'static Plan,
    history: &'a History,
    scope: Path,
    errors: ErrorCodec<E>,
    /// The first trouble ends the check.
    verdict: Result<(), Unfit>,
}

impl<'a, E> RecordCheck<'a, E> {
    /// Checks the run in `scope`. `nodes` gives the check the type of each declared node.
    pub(crate) fn run(
        (history, scope): (&'a History, Path),
        plan: &'static Plan,
        errors: ErrorCodec<E>,
        nodes: fn(&mut RecordCheck<'_, E>),
    ) -> Result<(), Unfit> {
        let mut check = Self { plan, history, scope, errors, verdict: Ok(()) };
        (0..plan.declared().start).try_for_each(|node| check.choice(node))?;
        nodes(&mut check);
        check.verdict
    }

    /// Checks the values and the errors of a node, and of its items and rounds.
    pub fn node<T>(&mut self, node: usize, codec: ValueCodec<T>) {
        let Some(history) = self.unchecked(node) else { return };
        let plan = &self.plan.nodes[node];
        let records = history.records.iter().filter(|(item, record)| match record.outcome {
            // The record of a whole `each` only counts its items.
            Outcome::Succeeded => item.is_some() || plan.attributes.each.is_none(),
            outcome => outcome == Outcome::Failed,
        });
        let records = records.map(|(item, record)| (item, StoredItem::from(record.clone())));
        let taken = history.signal.iter().filter_map(|signal| signal.taken.clone());
        let mut all = records.chain(taken.map(|value| (&None, StoredItem::Value(value))));
        self.verdict = all.try_for_each(|(item, stored)| {
            let (what, decoded) = match stored {
                StoredItem::Value(value) => ("value", (codec.decode)(&value).map(drop)),
                StoredItem::Error(error) => {
                    ("error", self.errors.decode(plan.name, &error).map(drop))
                }
            };
            self.judge(decoded, what, node, item)
        });
    }

    /// Checks the cursor of the pipeline whose source is `node`.
    pub fn cursor<C>(&mut self, node: usize, codec: &CursorCodec<C>) {
        let Some(cursor) = self.unchecked(node).and_then(|it| it.cursor.as_ref()) else { return };
        self.verdict = self.judge((codec.values.decode)(cursor).map(drop), "cursor", node, &None);
    }

    /// Checks the runs in `node` that a resume would enter.
    pub(crate) fn nested_runs<Inner>(
        &mut self,
        node: usize,
        plan: &'static Plan,
        errors: fn() -> ErrorCodec<Inner>,
        nodes: fn(&mut RecordCheck<'_, Inner>),
    ) {
        let Some(history) = self.unchecked(node) else { return };
        let is_over = |part: &Option<Item>| {
            let item = Item::split_round(part.as_ref()).0.cloned();
            let has_ended = |part| history.outcome(part).is_some_and(Outcome::is_own);
            (has_ended(&item) || has_ended(&None)) && !history.mending.contains(&item)
        };
        let mut open = history.nested.iter().filter(|(part, _)| !is_over(part));
        self.verdict = open.try_for_each(|(part, inner)| {
            RecordCheck::run((inner, self.path(node, part)), plan, errors(), nodes)
        });
    }

    fn choice(&self, node: usize) -> Result<(), Unfit> {
        let record = self.unchecked(node).and_then(|history| history.records.get(&None));
        let Some(record) = record.filter(|it| it.outcome == Outcome::Succeeded) else {
            return Ok(());
        };
        let choice = self.judge(decode(&record.value), "choice", node, &None)?;
        let chooser = Chooser::new(self.plan, node, Some(choice));
        match chooser.has_recorded_arm() {
            true => Ok(()),
            false => Err((DurableErrorKind::Mismatch, chooser.misfit(self.path(node, &None)))),
        }
    }

    /// The history of a node, unless the check is over.
    fn unchecked(&self, node: usize) -> Option<&'a NodeHistory> {
        self.history.nodes.get(self.plan.nodes[node].name).filter(|_| self.verdict.is_ok())
    }

    fn judge<T>(
        &self,
        decoded: CodecResult<T>,
        what: &str,
        node: usize,
        item: &Option<Item>,
    ) -> Result<T, Unfit> {
        decoded.map_err(|why| {
            let path = self.path(node, item);
            (DurableErrorKind::Codec, format!("the {what} of `{path}` does not decode: {why}"))
        })
    }

    fn path(&self, node: usize, item: &Option<Item>) -> Path {
        self.scope.join(Segment::new(self.plan.nodes[node].name, item.clone()))
    }
}
