//! What reaches a run from outside: its limit, its observers and its stops.

use std::pin::Pin;
use std::task::{Context, Waker};

use super::logbook::Logbook;
use super::parent::ParentLink;
use super::scope::Scope;
use crate::model::{OwnError, Stop, StopLevel, Tally};
use crate::observe::Observers;
use crate::plan::Plan;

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
    triggers: Vec<Trigger<'a>>,
}

/// A future that stops the run when it completes.
struct Trigger<'a> {
    future: Pin<Box<dyn Future<Output = ()> + Send + 'a>>,
    stop: Stop,
    level: StopLevel,
}

impl<'a> Controls<'a> {
    pub fn stop_on(&mut self, future: impl Future + Send + 'a, stop: Stop, level: StopLevel) {
        let future = Box::pin(async move { drop(future.await) });
        self.triggers.push(Trigger { future, stop, level });
    }

    /// Whether a stop can come from outside the run.
    #[inline]
    pub fn may_stop(&self) -> bool {
        self.parent.is_some() || !self.triggers.is_empty()
    }

    /// Takes the stop of the next trigger that has completed.
    #[inline]
    pub fn next_stop(&mut self, waker: &Waker) -> Option<(Stop, StopLevel)> {
        let cx = &mut Context::from_waker(waker);
        let due = |trigger: &mut Trigger<'_>| trigger.future.as_mut().poll(cx).is_ready();
        let position = self.triggers.iter_mut().position(due)?;
        let trigger = self.triggers.remove(position);
        Some((trigger.stop, trigger.level))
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
