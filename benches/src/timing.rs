use criterion::{Criterion, SamplingMode};
use std::hint::black_box;
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Runtime};

/// Long enough to hide the reading of the clock, and short enough to go undisturbed at times.
const BATCH: Duration = Duration::from_micros(500);
/// How long the turns of a comparison last, for each of its cases.
const TURNS_PER_CASE: Duration = Duration::from_millis(600);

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

    /// Gives the runtime tokio's timers, which make each of its wakes dearer.
    pub fn with_timers(self) -> Self {
        let runtime = Builder::new_current_thread().enable_time().build().expect("a runtime");
        Self { runtime, ..self }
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
            .warm_up_time(Duration::from_millis(50))
            .measurement_time(Duration::from_millis(400))
            .sample_size(10)
            .nresamples(2_000);
        Self(criterion.configure_from_args())
    }

    /// Returns the nanoseconds per run of each named case, or NaN if the command line leaves it out.
    ///
    /// Criterion times one case after another, while the speed of a shared machine drifts. So the
    /// cases then take turns, and each is judged by its fastest batch, the least disturbed.
    pub fn compare<const N: usize>(&mut self, subject: &str, cases: [(&str, Case); N]) -> [f64; N] {
        let mut entrants = cases.map(|(name, mut case)| {
            let runs = self.runs_per_batch(name, subject, &mut case)?;
            Some((case, runs, Duration::MAX))
        });
        let start = Instant::now();
        let duration = TURNS_PER_CASE * entrants.iter().flatten().count() as u32;
        while start.elapsed() < duration {
            for (case, runs, fastest) in entrants.iter_mut().flatten() {
                *fastest = case.repeat(*runs).min(*fastest);
            }
        }
        entrants.map(|entrant| {
            entrant.map_or(f64::NAN, |(_, runs, fastest)| fastest.as_nanos() as f64 / runs as f64)
        })
    }

    /// Has Criterion time a case, and returns how many runs fill a [`BATCH`].
    fn runs_per_batch(&mut self, name: &str, subject: &str, case: &mut Case) -> Option<u64> {
        let mut most = None;
        let mut group = self.0.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat).bench_function(subject, |bencher| {
            bencher.iter_custom(|runs| {
                let elapsed = case.repeat(runs);
                let fitting = BATCH.div_duration_f64(elapsed.max(Duration::from_nanos(1)));
                most = most.max(Some((runs as f64 * fitting).ceil() as u64));
                elapsed
            });
        });
        most
    }
}
