//! The futures that stop a run when they complete.

mod chain;
mod lookout;

use std::task::{Context, Waker};

use self::chain::Chain;
use self::lookout::Lookout;
use crate::model::{Stop, StopLevel};

#[derive(Default)]
pub(crate) struct Triggers<'a> {
    chain: Chain<'a>,
    /// Set by the first [`Self::has_stop`].
    lookout: Option<Lookout>,
}

impl<'a> Triggers<'a> {
    #[inline]
    pub fn add(&mut self, future: impl Future + Send + 'a, stop: Stop, level: StopLevel) {
        self.chain.push(future, (stop, level));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.chain.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        // The triggers go first, since they hold wakers of the lookout.
        self.chain = Chain::default();
        if let Some(lookout) = self.lookout.take() {
            lookout.retire();
        }
    }

    /// Takes the stop of the next trigger that has completed. The others will wake `waker`.
    #[inline]
    pub fn next_stop(&mut self, waker: &Waker) -> Option<(Stop, StopLevel)> {
        self.chain.poll(&mut Context::from_waker(waker))?.take()
    }

    /// Whether [`Self::next_stop`] has a stop to give. If not, the triggers will wake the lookout.
    #[inline]
    pub fn has_stop(&mut self) -> bool {
        let Self { chain, lookout } = self;
        let lookout = match lookout {
            Some(lookout) => lookout,
            None => Lookout::post(lookout, chain.len()),
        };
        chain.poll(&mut Context::from_waker(lookout.reset())).is_some()
    }

    /// Whether [`Self::has_stop`] is worth asking again.
    #[inline]
    pub fn may_have_stop(&self) -> bool {
        self.lookout.as_ref().is_none_or(Lookout::has_reason_to_look)
    }

    /// Has the lookout wake `task`, which is about to wait.
    #[inline]
    pub fn report_to(&mut self, task: &Waker) {
        if let Some(lookout) = &mut self.lookout {
            lookout.report_to(task);
        }
    }
}

impl Drop for Triggers<'_> {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}
