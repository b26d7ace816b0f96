//! A run: on the straight path for as long as it can be, and then under a scheduler.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::ledger::Entry;
use super::scheduler::{Ending, Scheduler};
use super::turn::Turn;
use super::walk::Walk;
use crate::options::Options;
use crate::wiring::{Group, Wired, Wires};

/// A run of so many leaves. Generated code awaits its two parts itself, because one more `async fn`
/// around them would double the cost of a small run.
pub struct Run<'a, 'o, const LEAVES: usize, S, G> {
    options: Options<'o>,
    nodes: Wired<'a, S, G>,
    walk: Walk<LEAVES>,
}

impl<'a, 'o, const LEAVES: usize, S: Wires, G: Group<S>> Run<'a, 'o, LEAVES, S, G> {
    #[inline]
    pub fn new(options: Options<'o>, state: &'a mut S, group: Pin<&'a mut G>) -> Self {
        #[cfg(feature = "tracing")]
        let options = options.traced(S::plan());
        Self { options, nodes: Wired { state, group }, walk: Walk::NEW }
    }

    /// Goes as far as a run can without a scheduler, and tells whether every node has succeeded.
    #[inline]
    pub fn go_straight(&mut self) -> Straight<'_, Self> {
        Straight(self)
    }

    /// Ends a run that went straight all the way, and so has nothing to tell.
    #[inline]
    pub fn arrive(self) -> Option<Box<Ending>> {
        // They own nothing, but the optimiser has lost sight of that.
        mem::forget(self.options);
        None
    }

    /// Takes any other run of `NODES` nodes to its end, where `WORDS` is `words_for(NODES)`. Gives
    /// `None` if there is nothing to tell.
    pub async fn detour<const NODES: usize, const WORDS: usize>(self) -> Option<Box<Ending>> {
        let Self { options, mut nodes, walk } = self;
        let (mut entries, mut words) = ([Entry::NEW; NODES], [0; WORDS]);
        let mut scheduler = Scheduler::new(S::plan(), options, &mut entries, &mut words);
        let mut is_mid_poll = walk.hand_over(S::plan().order, &mut scheduler);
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

impl<const LEAVES: usize, S: Wires, G: Group<S>> Future
    for Straight<'_, Run<'_, '_, LEAVES, S, G>>
{
    type Output = bool;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<bool> {
        let Run { options, nodes, walk } = self.get_mut().0;
        if options.controls.is_some() || !S::GOES_STRAIGHT {
            return Poll::Ready(false);
        }
        walk.poll(nodes, &mut Turn::new(S::plan(), 0, cx.waker()))
    }
}
