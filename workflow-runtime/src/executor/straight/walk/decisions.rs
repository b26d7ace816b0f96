//! Matches and races on the straight path.

use std::ops::ControlFlow::Continue;

use super::{Flow, Walk};
use crate::executor::leaf::{LEAF, LeafRequest, LeafResult, Members, member};
use crate::executor::straight::Leaves;
use crate::executor::turn::{Decision, Turn};
use crate::model::{StopLevel, TurnEnd};

impl<const LEAVES: usize> Walk<LEAVES> {
    /// Acts on the `decision` of the last turn of `result`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn obey<P: Leaves>(
        &mut self,
        decision: Decision,
        leaf: usize,
        result: LeafResult,
        leaves: &mut P,
        turn: &mut Turn<'_>,
    ) -> Flow {
        let (waves, decider) = (self.waves::<P>()[leaf], member(result.last.into()));
        match decision {
            // Nothing is pending, since a match starts before any other node that is ready.
            Decision::Arm(arm) => self.route = P::ROUTES[usize::from(self.route)].first_arm + arm,
            Decision::Win if waves.racing & decider != 0 => {
                let wave_end = (waves.ends & !(decider - 1)).trailing_zeros() as usize;
                let started = std::mem::take(&mut self.pending[leaf]);
                let unstarted = usize::from(self.next)..=leaf * LEAF + wave_end;
                self.lost[leaf] |= unstarted.map(member).fold(started, |lost, next| lost | next);
                (self.next, self.waiting_from) = ((leaf * LEAF + wave_end + 1) as u16, None);
                abort(leaf, started, leaves, turn);
            }
            Decision::Win => return self.depart(leaf, result),
        }
        Continue(())
    }
}

/// Drops the work of the `losers`.
#[inline]
fn abort(leaf: usize, mut losers: Members, leaves: &mut impl Leaves, turn: &mut Turn<'_>) {
    turn.level = StopLevel::Abort;
    while losers != 0 {
        let place = leaf * LEAF + losers.trailing_zeros() as usize;
        losers ^= member(place);
        let end = leaves.follow(place, LeafRequest::only(member(place)), turn).end;
        debug_assert!(end == TurnEnd::Cancelled, "no node on the straight path has to wind down");
    }
    turn.level = StopLevel::Go;
}
