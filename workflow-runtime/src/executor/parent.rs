//! What joins a nested run to its node in the outer run.

use std::fmt::{self, Debug, Formatter};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use super::scope::{Part, Scope};
use super::standing::Standing;
use super::turn::Turn;
use crate::model::{Aftermath, NodeRef, OwnError, Path, Segment, StopLevel};
use crate::observe::Event;
use crate::plan::Plan;

/// Stops go in through it, and events come out.
#[derive(Clone)]
pub struct ParentLink(Arc<Mutex<Shared>>);

impl Debug for ParentLink {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParentLink").finish_non_exhaustive()
    }
}

#[derive(Default)]
struct Shared {
    /// The node, item or round in which the run is nested, and the link of that node's own run.
    place: Option<(Segment<NodeRef>, Option<ParentLink>)>,
    level: StopLevel,
    /// All that is left of the inner run is parked.
    is_parked: bool,
    /// `None` if nobody is watching.
    events: Option<Vec<Event<'static>>>,
    /// Set only if the inner run is a task of its own; otherwise the node polls it in time.
    wakers: Option<Box<BothWakers>>,
    /// On its way to the inner run.
    scope: Option<Box<Scope>>,
    /// What the error of the inner run was made from, once that run has ended.
    own_errors: Vec<OwnError>,
    /// Set as the inner run ends or panics.
    aftermath: Aftermath,
    /// `None` if the inner run is recorded, or no node around it makes another attempt.
    standing: Option<Standing>,
}

struct BothWakers {
    outer: Waker,
    inner: Waker,
}

/// The outer run's side.
impl ParentLink {
    /// The link to the run that the node or item of `turn` is about to nest.
    pub(crate) fn new(turn: &mut Turn<'_>, is_spawned: bool) -> Self {
        let wakers = || BothWakers { outer: turn.waker.clone(), inner: Waker::noop().clone() };
        Self(Arc::new(Mutex::new(Shared {
            place: Some((turn.own_segment(), turn.parent.cloned())),
            level: inner_level(turn),
            is_parked: false,
            events: turn.is_watched().then(Vec::new),
            wakers: is_spawned.then(|| Box::new(wakers())),
            scope: turn.enter_scope(),
            own_errors: Vec::new(),
            aftermath: Aftermath::NONE,
            standing: turn.parent.and_then(|it| it.lock().standing.clone()).or(turn.standing()),
        })))
    }

    /// The link of a nested workflow that a test runs by itself. No stop comes through it.
    pub fn alone() -> Self {
        Self(Arc::default())
    }

    /// A link that only tells the path of a run whose `outer` runs are in other processes.
    pub(crate) fn elsewhere(segment: Segment<NodeRef>, outer: Option<Self>) -> Self {
        Self(Arc::new(Mutex::new(Shared { place: Some((segment, outer)), ..Shared::default() })))
    }

    /// Tells the inner run the level of `turn`.
    pub(crate) fn pass_stop(&self, turn: &Turn<'_>) {
        let level = inner_level(turn);
        let mut shared = self.lock();
        let level = shared.level.then(level);
        let has_changed = mem::replace(&mut shared.level, level) != level;
        let Some(wakers) = &mut shared.wakers else { return };
        wakers.outer.clone_from(turn.waker);
        let inner = has_changed.then(|| wakers.inner.clone());
        drop(shared);
        inner.into_iter().for_each(Waker::wake);
    }

    /// Hands the inner run's events to the observers of `turn`.
    pub(crate) fn forward_events(&self, turn: &mut Turn<'_>) {
        if turn.is_watched() {
            let events = self.lock().events.as_mut().map(mem::take);
            events.into_iter().flatten().for_each(|event| turn.emit_nested(event));
        }
    }

    /// What the inner run has left behind, and what its error was made from.
    pub(crate) fn take_end(&self) -> (Aftermath, Vec<OwnError>) {
        let mut shared = self.lock();
        (shared.aftermath, mem::take(&mut shared.own_errors))
    }

    pub(crate) fn is_parked(&self) -> bool {
        self.lock().is_parked
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The inner run's side.
impl ParentLink {
    pub(crate) fn is_watched(&self) -> bool {
        self.lock().events.is_some()
    }

    /// The scope of the inner run.
    pub(super) fn path(&self) -> Path<NodeRef> {
        let Some((segment, outer)) = self.lock().place.clone() else { return Path::default() };
        outer.as_ref().map(Self::path).unwrap_or_default().join(segment)
    }

    pub(crate) fn take_scope(&self) -> Option<Box<Scope>> {
        self.lock().scope.take()
    }

    /// The outer node's level. `waker` is woken when that changes.
    pub(super) fn level(&self, waker: &Waker) -> StopLevel {
        let mut shared = self.lock();
        if let Some(wakers) = &mut shared.wakers {
            wakers.inner.clone_from(waker);
        }
        shared.level
    }

    pub(crate) fn send(&self, event: Event<'static>) {
        let mut shared = self.lock();
        shared.events.get_or_insert_default().push(event);
        wake_outer(shared);
    }

    pub(super) fn set_own_errors(&self, errors: Vec<OwnError>) {
        self.lock().own_errors = errors;
    }

    /// Tells where the failure began with which the inner run has ended.
    pub(crate) fn blame(&self, path: &str) {
        self.lock().own_errors.push(OwnError::Within(path.to_owned()));
    }

    pub(super) fn set_aftermath(&self, aftermath: Aftermath) {
        self.lock().aftermath = aftermath;
    }

    pub(super) fn stands(&self, plan: &'static Plan, step: usize) -> bool {
        self.standing(plan, (step, None)).is_some_and(|(all, step)| all.contains(&step))
    }

    pub(super) fn let_stand(&self, plan: &'static Plan, step: usize) {
        self.standing(plan, (step, None)).iter().for_each(|(all, step)| all.insert(step));
    }

    pub(super) fn forget_standing(&self, plan: &'static Plan, step: Part) {
        self.standing(plan, step).iter().for_each(|(all, step)| all.forget(step));
    }

    /// The steps that stand, and the path that a step of the inner run has among them.
    fn standing(
        &self,
        plan: &'static Plan,
        (number, item): Part,
    ) -> Option<(Standing, Path<NodeRef>)> {
        let all = self.lock().standing.clone()?;
        Some((all, self.path().join(Segment { node: NodeRef { plan, number }, item })))
    }

    pub(super) fn set_parked(&self, is_parked: bool) {
        let mut shared = self.lock();
        if mem::replace(&mut shared.is_parked, is_parked) != is_parked {
            wake_outer(shared);
        }
    }
}

/// A run that is entered again for a failed undo has ended as it did, and no stop may change that.
fn inner_level(turn: &Turn<'_>) -> StopLevel {
    if turn.level.stops() && turn.is_mending() { StopLevel::Go } else { turn.level }
}

fn wake_outer(shared: MutexGuard<'_, Shared>) {
    let outer = shared.wakers.as_ref().map(|wakers| wakers.outer.clone());
    drop(shared);
    outer.into_iter().for_each(Waker::wake);
}
