//! Recording one large value, beside `serde_json`.

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};
use tokio::runtime::Builder;
use workflow_runtime::{Journal, Options, workflow};

workflow! {
    #[durable]
    workflow Large(#[context] bytes: &[u8]) -> Vec<u8> {
        node copy(bytes: &[u8]) -> Vec<u8> { bytes.to_vec() }
        edge copy -> return;
    }
}

pub struct Bytes {
    bytes: Vec<u8>,
    journal: Journal,
}

impl Bytes {
    /// Ten million bytes of all values, in no pattern that a branch predictor learns.
    pub fn create(path: &Path) -> Self {
        let scramble = |n: u64| (n.wrapping_mul(n).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
        let bytes = (0..10_000_000).map(scramble).collect();
        Self { bytes, journal: Journal::open(path).expect("a new journal") }
    }

    /// Writes the bytes to a string, and reads them back.
    pub fn serde_json(&self) -> Duration {
        let start = Instant::now();
        let text = serde_json::to_string(black_box(&self.bytes)).expect("a text");
        let copy: Vec<u8> = serde_json::from_str(&text).expect("the bytes");
        let elapsed = start.elapsed();
        assert!(copy == self.bytes, "wrong result");
        elapsed
    }

    /// The whole run, with its commits.
    pub fn record(&self) -> Duration {
        let runtime = Builder::new_current_thread().build().expect("a runtime without drivers");
        let start = Instant::now();
        let report = runtime.block_on(Large::run_durable(
            &self.journal,
            "large",
            Options::new(),
            &self.bytes,
        ));
        let elapsed = start.elapsed();
        assert!(report.into_result().expect("an output") == self.bytes, "wrong result");
        self.journal.remove("large").expect("the run");
        elapsed
    }
}
