//! The straight path: how a run does without a scheduler for as long as its nodes succeed.
//!
//! There are two ways along it. The `walk` is the faster, and the `weave` takes more runs. Neither
//! applies a rule: at the first turn that their tables do not cover, the scheduler takes over.

mod walk;
mod weave;

use std::task::{Poll, Waker};

use self::walk::Walk;
use self::weave::Weave;
pub use self::weave::{Pass, PassFlow};
use super::controls::Settings;
use super::leaf::{LeafRequest, LeafResult};
use super::turn::Turn;
use crate::model::TurnEnd;
use crate::plan::{Links, PlaceSet, Plan, Route};

/// The nodes of one run, by place.
pub(crate) trait Leaves {
    /// [`Plan::routes`] as a constant, for the optimiser.
    const ROUTES: &'static [Route];

    const LINKS: &'static Links;

    /// Whether there is a match or a race. Without one, none of the code for them is left.
    const DECIDES: bool = Route::have_decisions(Self::ROUTES);

    const MAY_WEAVE: bool = !Self::LINKS.awaited.is_empty();

    const MUST_WEAVE: bool = Self::LINKS.are_uneven;

    fn plan() -> &'static Plan;

    /// Gives the walk's turns from `place` on.
    fn follow(&mut self, place: usize, request: LeafRequest, turn: &mut Turn<'_>) -> LeafResult;

    /// Gives the turns of one pass of the weave, which `starts` nodes or else resumes them.
    fn pass(&mut self, starts: bool, pass: &mut Pass<'_, '_>, turn: &mut Turn<'_>) -> PassFlow;
}

/// What a scheduler has to know of the way that a run has come.
pub(crate) trait Trail {
    /// The position in [`Plan::routes`].
    fn route(&self) -> u16;

    fn state_at(&self, plan: &Plan, place: usize) -> NodeState;
}

/// How far one node has come.
#[derive(Clone, Copy)]
pub(crate) enum NodeState {
    Unstarted,
    /// The chosen arms leave it out.
    Skipped,
    /// A rival has won its race, and its work is gone.
    Lost,
    /// It `is_due` if it may have been woken.
    Pending {
        is_due: bool,
    },
    /// At most one node has ended with anything but a success. One that panicked reads as cancelled.
    Ended(TurnEnd),
}

/// All that there is to know of a run that went straight all the way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choices {
    route: u16,
    lost: PlaceSet,
}

impl Trail for Choices {
    fn route(&self) -> u16 {
        self.route
    }

    fn state_at(&self, plan: &Plan, place: usize) -> NodeState {
        if self.lost >> place & 1 != 0 {
            NodeState::Lost
        } else if plan.routes[usize::from(self.route)].skips(place) {
            NodeState::Skipped
        } else {
            NodeState::Ended(TurnEnd::Succeeded)
        }
    }
}

/// How far a run of so many leaves has come. It uses only one of the two ways.
pub(crate) struct StraightPath<const LEAVES: usize> {
    walk: Walk<LEAVES>,
    weave: Weave,
}

impl<const LEAVES: usize> StraightPath<LEAVES> {
    pub const NEW: Self = Self { walk: Walk::NEW, weave: Weave::NEW };

    /// Gives turns until all that may run is pending. Ends with whether the run is over.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn poll<P: Leaves>(
        &mut self,
        leaves: &mut P,
        settings: &mut Settings<'_>,
        waker: &Waker,
    ) -> Poll<bool> {
        // Only the scheduler counts failed items for a report. And a report shows when a node was left
        // out, which these ways do not know in some of the graphs that have no links.
        let needs_scheduler = P::plan().has_keep_going || P::DECIDES && !P::MAY_WEAVE;
        if needs_scheduler && !settings.is_unreported {
            return Poll::Ready(false);
        }
        if P::MUST_WEAVE {
            self.weave.poll(leaves, &mut settings.controls, waker)
        } else if settings.controls.is_none() {
            self.walk.poll(leaves, &mut Turn::straight(P::plan(), waker))
        } else if P::MAY_WEAVE {
            self.weave.poll_out_of_line(leaves, &mut settings.controls, waker)
        } else {
            Poll::Ready(false)
        }
    }

    /// What has been decided in a run that went straight all the way.
    #[inline]
    pub fn choices(&self) -> Choices {
        if self.walk.has_begun() { self.walk.choices() } else { self.weave.choices() }
    }

    /// `None` if no node has had a turn.
    #[inline]
    pub fn trail(&self) -> Option<&dyn Trail> {
        let walk = self.walk.has_begun().then_some(&self.walk as _);
        walk.or(self.weave.has_begun().then_some(&self.weave as _))
    }
}
