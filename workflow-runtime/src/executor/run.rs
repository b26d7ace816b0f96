//! The future of a run.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Poll, Waker};

use super::ledger::Entry;
use super::scheduler::{Ending, Scheduler};
use super::turn::{Step, Turn};
use crate::options::Options;
use crate::wiring::{Group, Wired, Wires};

/// One step of the order in which the scheduler would start nodes if each succeeded at once.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub node: u16,
    /// No other node is ready at this point, so there is nothing to schedule while this one waits.
    pub is_alone: bool,
}

/// Runs a workflow of `NODES` nodes, where `WORDS` is `words_for(NODES)`.
///
/// It takes the straight path for as long as that is what the scheduler would do anyway, and
/// sets up a scheduler only from the first step that departs from it.
pub async fn run<const NODES: usize, const WORDS: usize, S: Wires, G: Group<S>>(
    options: Options<'_>,
    state: &mut S,
    group: impl FnOnce() -> G,
) -> Ending {
    #[cfg(feature = "tracing")]
    let options = options.traced(S::plan());
    let mut group = pin!(group());
    let mut strides = 0;
    let mut departure = None;
    if options.controls.is_none() && !S::STRAIGHT.is_empty() {
        departure =
            poll_fn(|cx| go_straight(&mut strides, state, group.as_mut(), cx.waker())).await;
        if departure.is_none() {
            return Ending::default();
        }
    }

    let (mut entries, mut words) = ([Entry::NEW; NODES], [0; WORDS]);
    let mut scheduler = Scheduler::new(S::plan(), options, &mut entries, &mut words);
    let mut nodes = Wired { state, group };
    poll_fn(|cx| {
        let Some(step) = departure.take() else { return scheduler.poll(&mut nodes, cx.waker()) };
        for stride in &S::STRAIGHT[..strides] {
            scheduler.adopt(stride.node.into(), Step::Succeeded);
        }
        scheduler.adopt(S::STRAIGHT[strides].node.into(), step);
        scheduler.advance(&mut nodes, cx.waker())
    })
    .await
}

/// Gives the step that left the straight path, or `None` at its end.
#[inline]
fn go_straight<S: Wires>(
    strides: &mut usize,
    state: &mut S,
    mut group: Pin<&mut impl Group<S>>,
    waker: &Waker,
) -> Poll<Option<Step>> {
    let mut turn = Turn::new(S::plan(), 0, waker);
    for (taken, stride) in S::STRAIGHT.iter().enumerate().skip(*strides) {
        turn.node = stride.node.into();
        let step = group.as_mut().step(turn.node, state, &mut turn);
        if step != Step::Succeeded {
            *strides = taken;
            let waits_alone = step == Step::Pending && stride.is_alone;
            return if waits_alone { Poll::Pending } else { Poll::Ready(Some(step)) };
        }
    }
    Poll::Ready(None)
}
