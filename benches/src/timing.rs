use criterion::{Criterion, SamplingMode};
use std::hint::black_box;
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Runtime};

/// Criterion's first warm-up batches are so short that reading the clock would show in them.
const SHORTEST_BATCH: Duration = Duration::from_micros(200);

type Batch = dyn FnMut(&Runtime, u64) -> Duration;

/// Something to measure, on a current-thread tokio runtime of its own.
pub struct Case {
    runtime: Runtime,
    batch: Box<Batch>,
}

impl Case {
    /// Wraps a run, whose result for `input` is checked against `expected` in every batch.
    pub fn new(input: u64, expected: u64, mut run: impl AsyncFnMut(u64) -> u64 + 'static) -> Self {
        let batch = move |runtime: &Runtime, runs: u64| {
            // The clock is read inside `block_on`, which leaves its own cost out.
            runtime.block_on(async {
                let mut result = expected;
                let start = Instant::now();
                for _ in 0..runs {
                    result = black_box(run(black_box(input)).await);
                }
                let elapsed = start.elapsed();
                assert_eq!(result, expected, "wrong result");
                elapsed
            })
        };
        let runtime = Builder::new_current_thread().build().expect("a runtime without drivers");
        Self { runtime, batch: Box::new(batch) }
    }

    /// Makes that many runs, one after another, and returns the time they took.
    pub fn repeat(&mut self, runs: u64) -> Duration {
        (self.batch)(&self.runtime, runs)
    }
}

/// Times cases with Criterion, whose command line (filters, baselines, `--profile-time`) applies.
pub struct Timer(Criterion);

impl Timer {
    /// Reads the command line.
    pub fn from_args() -> Self {
        let criterion = Criterion::default()
            .warm_up_time(Duration::from_millis(100))
            .measurement_time(Duration::from_millis(700))
            .nresamples(2_000);
        Self(criterion.configure_from_args())
    }

    /// Takes this many samples of each case from here on, for cases too slow for the usual 100.
    pub fn samples(self, count: usize) -> Self {
        Self(self.0.sample_size(count))
    }

    /// Returns the nanoseconds per run in the fastest batch, which other processes disturbed least,
    /// or NaN if the command line filters this case out.
    pub fn nanos(&mut self, group: &str, name: &str, mut case: Case) -> f64 {
        let mut fastest = f64::NAN;
        let mut group = self.0.benchmark_group(group);
        group.sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
            bencher.iter_custom(|runs| {
                let elapsed = case.repeat(runs);
                if elapsed >= SHORTEST_BATCH {
                    fastest = fastest.min(elapsed.as_nanos() as f64 / runs as f64);
                }
                elapsed
            });
        });
        fastest
    }
}
