//! The pipelines that the stream benchmarks share.

use std::cell::Cell;
use std::time::Duration;
use tokio::task::yield_now;
use tokio::time::sleep;
use workflow_runtime::{Emitter, workflow};

/// The item that takes a second, in a run with a straggler.
const SLOW_ITEM: u64 = 1_000;

/// One run of [`Long`].
pub struct Job {
    count: u64,
    has_straggler: bool,
    arrived: Cell<u64>,
}

workflow! {
    /// Three stages, behind a source that makes a checkpoint after every item.
    #[cfg_attr(feature = "journal", durable)]
    pub workflow Long(#[context] job: &Job) {
        node count(job: &Job, #[emit] numbers: Emitter<u64, u64>) {
            for number in numbers.resume_from().unwrap_or(0)..job.count {
                numbers.send(number).await;
                numbers.checkpoint(number + 1);
            }
        }
        #[each(number, limit = 64)]
        node first(number: u64) -> u64 { yield_now().await; number }
        #[each(number, limit = 64)]
        node second(job: &Job, number: u64) -> u64 {
            if job.has_straggler && number == SLOW_ITEM {
                sleep(Duration::from_secs(1)).await;
            }
            yield_now().await;
            number
        }
        #[each(number, limit = 64)]
        node third(job: &Job, number: u64) {
            assert_eq!(job.arrived.replace(number + 1), number, "out of order");
            yield_now().await;
        }
        edge count ~> first ~> second ~> third;
    }
}

impl Job {
    pub fn new(count: u64, has_straggler: bool) -> Self {
        Self { count, has_straggler, arrived: Cell::new(0) }
    }

    pub fn assert_complete(&self) {
        assert_eq!(self.arrived.get(), self.count, "items are missing");
    }
}
