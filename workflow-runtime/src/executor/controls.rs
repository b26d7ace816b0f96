//! What reaches a run from outside: its limit, its observers and its stops.

use std::any::Any;
use std::mem;

use super::logbook::Logbook;
use super::parent::ParentLink;
use super::scope::Scope;
use super::triggers::Triggers;
use crate::model::{OwnError, Stop, Tally};
use crate::observe::Observers;
use crate::plan::Plan;

/// The payload of a panic that was caught.
pub(super) type Panic = Box<dyn Any + Send>;

/// What a caller's `Options` come to.
#[derive(Default)]
pub(crate) struct Settings<'a> {
    /// Boxed, so that a run without options carries one null pointer.
    pub controls: Option<Box<Controls<'a>>>,
    /// Nobody will read the statuses, so they need not be kept.
    pub is_unreported: bool,
}

#[derive(Default)]
pub(crate) struct Controls<'a> {
    pub max_concurrency: Option<usize>,
    pub observers: Observers<'a>,
    /// The node of the outer run, if this run is nested.
    pub parent: Option<ParentLink>,
    pub scope: Option<Box<Scope>>,
    /// For the report. They lie here so that a run without any carries nothing.
    pub tallies: Vec<(usize, Tally)>,
    /// A node's panic, on its way from the straight path to the scheduler.
    pub panic: Option<Panic>,
    pub triggers: Triggers<'a>,
}

impl Controls<'_> {
    /// `Box::default`, which would make the value on the stack and then stall as it copies it.
    pub fn boxed() -> Box<Self> {
        Box::write(Box::new_uninit(), Self::default())
    }

    /// Whether a stop can come from outside the run.
    #[inline]
    pub fn may_stop(&self) -> bool {
        self.parent.is_some() || !self.triggers.is_empty()
    }

    /// Whether there is nothing here but triggers.
    #[inline]
    pub fn only_stop(&self) -> bool {
        let Self { max_concurrency, observers, parent, scope, tallies: _, panic: _, triggers: _ } =
            self;
        max_concurrency.is_none()
            && !observers.are_watching()
            && parent.is_none()
            && scope.is_none()
    }

    /// Drops controls that [`Self::only_stop`], without the calls that would find all else empty.
    #[allow(clippy::boxed_local, reason = "the caller would have to copy the controls out")]
    pub fn drop_triggers(mut self: Box<Self>) {
        debug_assert!(self.only_stop());
        self.triggers.clear();
        mem::forget(*self);
    }

    /// Tells the outer node of a recorded run what the error that `stop` stands for was made from.
    pub(super) fn pass_out_own_errors(&mut self, stop: &Stop) {
        let logbook = self.scope.as_mut().and_then(|scope| scope.logbook.as_mut());
        if let (Some(parent), Some(logbook)) = (&self.parent, logbook) {
            let plan = logbook.plan;
            parent.set_own_errors(OwnError::of_stop(plan, stop, |node| {
                logbook.take_own_errors(node)
            }));
        }
    }

    /// Whether a commit that has ever succeeded depends on `step`.
    pub(super) fn stands(&self, plan: &'static Plan, step: usize) -> bool {
        match self.recorded_scope() {
            Some(scope) => scope.stands(plan, step),
            None => self.parent.as_ref().is_some_and(|parent| parent.stands(plan, step)),
        }
    }

    /// Keeps [`Self::stands`] for later attempts and reruns.
    pub(super) fn let_stand(&self, plan: &'static Plan, step: usize) {
        match self.recorded_scope() {
            Some(scope) => scope.let_stand(plan, step),
            None => self.parent.iter().for_each(|parent| parent.let_stand(plan, step)),
        }
    }

    fn recorded_scope(&self) -> Option<&Scope> {
        self.scope.as_deref().filter(|scope| scope.logbook.is_some())
    }

    #[inline]
    pub fn logbook(&mut self) -> Option<&mut Logbook> {
        self.scope.as_mut()?.logbook.as_mut()
    }
}
