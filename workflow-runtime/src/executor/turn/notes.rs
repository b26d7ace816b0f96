//! What few turns have to tell: the details of a failure, and what a nested run or a pipeline left.

use std::mem::ManuallyDrop;

use super::Turn;
use crate::executor::Standing;
use crate::model::{Aftermath, Item, OwnError, PipelineEnd, Tally};

/// Where a turn keeps its [`Notes`]. Most turns have none, and drop it with one test.
#[derive(Default)]
pub(in crate::executor) struct LazyNotes(ManuallyDrop<Option<Box<Notes>>>);

impl LazyNotes {
    pub fn message(&self) -> Option<&String> {
        self.0.as_ref()?.message.as_ref()
    }

    #[inline]
    pub fn take_message(&mut self) -> Option<String> {
        self.0.as_mut()?.message.take()
    }
}

impl Drop for LazyNotes {
    #[inline]
    fn drop(&mut self) {
        if let Some(notes) = self.0.take() {
            discard(notes);
        }
    }
}

#[cold]
#[inline(never)]
fn discard(_: Box<Notes>) {}

#[derive(Default)]
pub(crate) struct Notes {
    /// The error's text, if anyone hears of failures.
    pub message: Option<String>,
    /// Where the error began, if anyone is watching.
    pub path: Option<Box<str>>,
    /// The item whose failure is the node's.
    pub item: Option<Item>,
    /// The items of a `keep_going` node, if any of them failed.
    pub tally: Option<Tally>,
    /// How the parts ended, if the node is the source of a pipeline that has run.
    pub pipeline: Option<PipelineEnd>,
    /// The failed attempt of a source has made a checkpoint, so its `retry` starts afresh.
    pub has_advanced: bool,
    /// What the error was made from, if the failure is going to be recorded, and where it began.
    own_errors: Vec<OwnError>,
    pub aftermath: Aftermath,
    /// On its way from a `retry` to the run that its attempt nests.
    standing: Option<Standing>,
}

impl Turn<'_> {
    #[cold]
    pub(crate) fn notes(&mut self) -> &mut Notes {
        self.notes.0.get_or_insert_default()
    }

    /// Keeps an error's text for the next event, if anyone hears of failures.
    #[inline]
    pub fn describe(&mut self, message: impl FnOnce() -> Option<String>) {
        if self.tells_failures() {
            self.notes().message = message();
        }
    }

    /// Keeps the path of this node's failure for its last event, if anyone is watching.
    pub fn locate(&mut self, path: impl FnOnce() -> String) {
        if self.is_watched() {
            self.notes().path = Some(path().into());
        }
    }

    #[inline]
    pub(crate) fn take_message(&mut self) -> Option<String> {
        self.notes.take_message()
    }

    /// Takes all that the turn has noted.
    #[inline]
    pub(in crate::executor) fn take_notes(&mut self) -> Option<Box<Notes>> {
        self.notes.0.take()
    }

    /// Tells the run how the parts of this node's pipeline ended, in the turn in which that ends.
    pub fn note_pipeline(&mut self, end: PipelineEnd) {
        self.notes().pipeline = Some(end);
    }

    /// Takes back what [`Self::note_pipeline`] has noted.
    pub(crate) fn take_pipeline(&mut self) -> Option<PipelineEnd> {
        self.notes.0.as_mut()?.pipeline.take()
    }

    /// Whether this node's pipeline, which has just ended, has withdrawn `part`.
    pub fn has_withdrawn(&self, part: usize) -> bool {
        let end = self.notes.0.as_ref().and_then(|notes| notes.pipeline.as_ref());
        end.is_some_and(|end| end.withdrawn.contains(&part))
    }

    /// The part whose failure ends this node's pipeline, with its item.
    pub fn failed_part(&self) -> Option<(usize, Option<Item>)> {
        self.notes.0.as_ref()?.pipeline.as_ref()?.failed.clone()
    }

    /// Tells the run what a run that is nested in this node or item has left behind.
    #[inline]
    pub fn note_aftermath(&mut self, aftermath: Aftermath) {
        if aftermath != Aftermath::NONE {
            self.notes().aftermath |= aftermath;
        }
    }

    #[inline]
    pub(crate) fn aftermath(&self) -> Aftermath {
        self.notes.0.as_ref().map_or(Aftermath::NONE, |notes| notes.aftermath)
    }

    /// Has the run that this attempt nests share `standing` with the other attempts, unless a back end
    /// remembers for them.
    #[inline]
    pub(crate) fn share_standing(&mut self, standing: &mut Option<Standing>) {
        // No node on the straight path nests a run.
        if !self.is_straight && self.node_plan().attributes.nests {
            self.share_with_nested_run(standing);
        }
    }

    fn share_with_nested_run(&mut self, standing: &mut Option<Standing>) {
        if !self.replayable && self.logbook().is_none() {
            self.notes().standing = Some(standing.get_or_insert_default().clone());
        }
    }

    pub(in crate::executor) fn standing(&self) -> Option<Standing> {
        self.notes.0.as_ref()?.standing.clone()
    }

    /// Notes that this undo takes back an `item` of its step, with all that has committed in it.
    pub(crate) fn forget_standing(&self, item: &Item) {
        if let Some((parent, step)) = self.parent.zip(self.plan.undoes_items_of(self.node)) {
            parent.forget_standing(self.plan, (step, Some(item.clone())));
        }
    }

    /// Keeps what the error of this attempt is made from, unless the run records nothing.
    #[inline]
    pub(crate) fn note_own_errors<I: IntoIterator<Item = OwnError>>(
        &mut self,
        errors: impl FnOnce() -> I,
    ) {
        if self.is_recorded_elsewhere || self.logbook().is_some() {
            errors().into_iter().for_each(|error| self.notes().own_errors.push(error));
        }
    }

    /// [`Self::note_own_errors`] in any run, for `errors` that may tell where the failure began.
    #[inline]
    pub(crate) fn pass_on_own_errors(&mut self, errors: impl IntoIterator<Item = OwnError>) {
        errors.into_iter().for_each(|error| self.notes().own_errors.push(error));
    }

    /// Those of the failure of `part`, which ends this turn. A logbook has them if it has recorded it.
    pub(crate) fn own_errors_of(&self, part: usize) -> &[OwnError] {
        let noted = || Some(&self.notes.0.as_ref()?.own_errors[..]);
        self.logbook().and_then(|it| it.own_errors(part)).or_else(noted).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn take_own_errors(&mut self) -> Vec<OwnError> {
        self.notes.0.as_mut().map(|notes| std::mem::take(&mut notes.own_errors)).unwrap_or_default()
    }

    /// The item whose failure is this node's, in this call or in an earlier one.
    pub fn failed_item(&self) -> Option<Item> {
        let own = self.notes.0.as_ref().and_then(|notes| notes.item.as_ref());
        let recorded = || {
            let past = &self.logbook()?.past;
            past.failed_item(self.node).or_else(|| past.first_failed_item(self.node))
        };
        own.or_else(recorded).cloned()
    }
}
