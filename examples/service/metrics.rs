//! Counts runs and memory.

use cap::Cap;
use mimalloc::MiMalloc;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counts the bytes in use. Under glibc's allocator, resident memory would creep up regardless, as
/// connections that come and go fragment it.
#[global_allocator]
static HEAP: Cap<MiMalloc> = Cap::new(MiMalloc, usize::MAX);

#[derive(Default)]
pub struct Metrics {
    started: AtomicUsize,
    finished: AtomicUsize,
    dropped: AtomicUsize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stats {
    pub runs: Runs,
    pub heap_bytes: usize,
    pub resident_bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Runs {
    pub started: usize,
    pub finished: usize,
    pub dropped: usize,
    /// Those whose `rate` node is alive.
    pub waiting: usize,
}

impl Metrics {
    pub async fn count<F: Future>(&self, run: F) -> F::Output {
        self.started.fetch_add(1, Relaxed);
        let mut ending = CountOnDrop(&self.dropped);
        let output = run.await;
        ending.0 = &self.finished;
        output
    }

    pub fn stats(&self, waiting: usize) -> Stats {
        let [started, finished, dropped] =
            [&self.started, &self.finished, &self.dropped].map(|count| count.load(Relaxed));
        let resident_bytes = memory_stats::memory_stats().map(|memory| memory.physical_mem);
        let runs = Runs { started, finished, dropped, waiting };
        Stats { runs, heap_bytes: HEAP.allocated(), resident_bytes }
    }
}

struct CountOnDrop<'a>(&'a AtomicUsize);

impl Drop for CountOnDrop<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}
