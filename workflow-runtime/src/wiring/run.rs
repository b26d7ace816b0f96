//! A run: on the straight path for as long as it can be, and then under a scheduler.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::group::{self, Group};
use super::state::State;
use crate::executor::{
    Ending, LeafRequest, LeafResult, Leaves, Nodes, Scheduler, Settings, Turn, Walk, member,
};
use crate::model::TurnEnd;
use crate::options::Options;
use crate::plan::Route;
use crate::rules::{Entry, Starting};

/// A run of so many leaves. Generated code awaits its two parts itself, because one more `async fn`
/// around them would double the cost of a small run.
pub struct Run<'a, 'o, const LEAVES: usize, S, G> {
    settings: Settings<'o>,
    nodes: Wired<'a, S, G>,
    walk: Walk<LEAVES>,
}

impl<'a, 'o, const LEAVES: usize, S: State, G: Group<S>> Run<'a, 'o, LEAVES, S, G> {
    #[inline]
    pub fn new(options: Options<'o>, state: &'a mut S, group: Pin<&'a mut G>) -> Self {
        #[cfg(feature = "tracing")]
        let options = crate::options::traced(options, S::plan());
        Self { settings: options.settings, nodes: Wired { state, group }, walk: Walk::NEW }
    }

    /// Goes as far as a run can without a scheduler, and tells whether every node has succeeded.
    #[inline]
    pub fn go_straight(&mut self) -> Straight<'_, Self> {
        Straight(self)
    }

    /// Ends a run that went straight all the way, and so has nothing to tell.
    #[inline]
    pub fn arrive(self) -> Option<Box<Ending>> {
        // Such a run has no controls to drop, but the optimiser has lost sight of that.
        mem::forget(self.settings);
        None
    }

    /// Takes any other run of `NODES` nodes to its end, where `WORDS` is `words_for(NODES)`. Gives
    /// `None` if there is nothing to tell.
    pub async fn detour<const NODES: usize, const WORDS: usize>(self) -> Option<Box<Ending>> {
        let Self { settings, mut nodes, walk } = self;
        let (mut entries, mut words) = ([Entry::NEW; NODES], [0; WORDS]);
        let mut scheduler = Scheduler::new(S::plan(), settings, &mut entries, &mut words);
        let mut is_mid_poll = walk.hand_over(S::plan(), &mut scheduler);
        let ending = poll_fn(|cx| match mem::take(&mut is_mid_poll) {
            true => scheduler.carry_on(&mut nodes, cx.waker()),
            false => scheduler.poll(&mut nodes, cx.waker()),
        })
        .await;
        (ending.stop.is_some() || ending.details.is_some()).then(|| Box::new(ending))
    }
}

/// The future of [`Run::go_straight`].
pub struct Straight<'r, R>(&'r mut R);

impl<const LEAVES: usize, S: State, G: Group<S>> Future
    for Straight<'_, Run<'_, '_, LEAVES, S, G>>
{
    type Output = bool;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<bool> {
        let Run { settings, nodes, walk } = self.get_mut().0;
        // Only the scheduler keeps what a report shows of failed items, skips and withdrawals.
        let has_details = S::plan().has_keep_going || Wired::<S, G>::DECIDES;
        if settings.controls.is_some() || has_details && !settings.is_unreported {
            return Poll::Ready(false);
        }
        walk.poll(nodes, &mut Turn::straight(S::plan(), cx.waker()))
    }
}

/// A workflow's state and futures, as the executor sees them.
struct Wired<'a, S, G> {
    state: &'a mut S,
    group: Pin<&'a mut G>,
}

impl<S, G: Group<S>> Nodes for Wired<'_, S, G> {
    fn take_turn(&mut self, turn: &mut Turn<'_>) -> TurnEnd {
        let place = turn.plan.nodes[turn.node].place.into();
        let is_start = turn.is_first && turn.may_start(Starting::Attempt);
        let request = LeafRequest::only(if is_start { 0 } else { member(place) });
        group::follow(self.group.as_mut(), place, request, self.state, turn).end
    }
}

impl<S: State, G: Group<S>> Leaves for Wired<'_, S, G> {
    const ROUTES: &'static [Route] = S::ROUTES;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(&mut self, place: usize, request: LeafRequest, turn: &mut Turn<'_>) -> LeafResult {
        self.group.as_mut().follow(place, request, self.state, turn)
    }
}
