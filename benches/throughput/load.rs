//! What every contender does: so many runs of three steps, so many at once, on a new file.
//!
//! It takes `FILE RUNS AT_ONCE PAUSE_IN_MICROSECONDS`, and prints the seconds that the runs took.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;

pub struct Load {
    pub file: PathBuf,
    runs: u64,
    at_once: u64,
    /// How long each step waits.
    pub pause: Duration,
}

impl Load {
    pub fn from_arguments() -> Self {
        let mut arguments = std::env::args().skip(1);
        let file = arguments.next().expect("a file").into();
        let mut number = || arguments.next().and_then(|it| it.parse().ok()).expect("a number");
        Self { file, runs: number(), at_once: number(), pause: Duration::from_micros(number()) }
    }

    /// `run` takes an id and a number, and gives what three steps make of that number.
    pub async fn drive<F: Future<Output = u64> + Send>(
        &self,
        run: impl Fn(String, u64) -> F + Send + Sync + 'static,
    ) {
        let (runs, at_once, run, start) = (self.runs, self.at_once, Arc::new(run), Instant::now());
        let clients = (0..at_once).map(|client| {
            let run = Arc::clone(&run);
            async move {
                for number in (client..runs).step_by(at_once as usize) {
                    assert_eq!(run(format!("order-{number}"), number).await, number + 3);
                }
            }
        });
        JoinSet::from_iter(clients).join_all().await;
        println!("{}", start.elapsed().as_secs_f64());
    }
}

/// The body of each step.
pub async fn step(number: u64, pause: Duration) -> u64 {
    if !pause.is_zero() {
        tokio::time::sleep(pause).await;
    }
    number + 1
}
