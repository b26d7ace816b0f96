//! The future of a run.

use std::future::poll_fn;
use std::mem;
use std::pin::pin;
use std::task::Poll;

use super::ledger::Entry;
use super::scheduler::{Ending, Scheduler};
use super::turn::Turn;
use super::walk::Walk;
use crate::options::Options;
use crate::wiring::{Group, Wired, Wires};

/// Runs a workflow of `NODES` nodes, where `WORDS` is `words_for(NODES)`. Gives `None` if there is
/// nothing to tell.
///
/// It takes the straight path for as long as that is what the scheduler would do anyway, and
/// sets up a scheduler only from the first step that departs from it.
pub async fn run<const NODES: usize, const WORDS: usize, S: Wires, G: Group<S>>(
    options: Options<'_>,
    state: &mut S,
    group: impl FnOnce() -> G,
) -> Option<Box<Ending>> {
    #[cfg(feature = "tracing")]
    let options = options.traced(S::plan());
    let mut group = pin!(group());
    let mut pending = [0; NODES];
    let mut walk = Walk::new(&mut pending);
    if options.controls.is_none() && S::GOES_STRAIGHT {
        let is_done = poll_fn(|cx| {
            let mut turn = Turn::new(S::plan(), 0, cx.waker());
            let is_done = group.as_mut().walk(&mut walk, state, &mut turn);
            if !is_done && walk.pause() { Poll::Pending } else { Poll::Ready(is_done) }
        });
        if is_done.await {
            // They own nothing, but the optimiser has lost sight of that.
            mem::forget(options);
            return None;
        }
    }

    let (mut entries, mut words) = ([Entry::NEW; NODES], [0; WORDS]);
    let mut scheduler = Scheduler::new(S::plan(), options, &mut entries, &mut words);
    let mut is_mid_poll = walk.hand_over(S::STRIDES, &mut scheduler);
    let mut nodes = Wired { state, group };
    let ending = poll_fn(|cx| match mem::take(&mut is_mid_poll) {
        true => scheduler.carry_on(&mut nodes, cx.waker()),
        false => scheduler.poll(&mut nodes, cx.waker()),
    })
    .await;
    (ending.stop.is_some() || ending.details.is_some()).then(|| Box::new(ending))
}
