use tokio::time::Duration;
use workflow_runtime::{Throttle, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_throttle_limits_the_cost_of_what_runs_and_of_what_starts() {
    workflow! {
        workflow Ask(#[context] limits: &[Throttle; 2], #[context] log: &Log, prompts: [&'static str; 5]) -> Vec<u128> {
            #[each(prompt)]
            #[throttle(limits[0], cost = prompt.len() as u32)]
            #[throttle(&limits[1])]
            node ask(log: &Log, prompt: &'static str) -> u128 { let began = log.now(); nap(10).await; began }
            edge prompts -> ask -> return;
        }
    }
    let starts = async |limits| Ask::run(&limits, &Log::new(), ["a", "bb", "ccc", "d", "e"]).await;
    let (free, second) = (Throttle::new, Duration::from_secs(1));
    assert_eq!(starts([free().concurrency(3), free()]).await, [0, 0, 10, 20, 20]);
    assert_eq!(starts([free().rate(3, second), free()]).await, [0, 0, 1000, 2000, 2000]);
    assert_eq!(
        starts([free().concurrency(3), free().rate(2, second)]).await,
        [0, 0, 1000, 1010, 2000]
    );
}

#[tokio::test(start_paused = true)]
async fn the_wait_is_outside_the_timeout_and_nothing_is_held_between_attempts() {
    workflow! {
        workflow Share(#[context] one: Throttle, #[context] log: &Log) -> Result<(), Error> {
            #[throttle(one)]
            #[retry(1, backoff = 5ms)]
            node flaky(log: &Log) -> Outcome {
                log.work("flaky", 30).await;
                if log.count() == 1 { fail("busy") } else { Ok(()) }
            }
            #[throttle(one)]
            #[timeout(20ms)]
            node quick(log: &Log) { log.work("quick", 10).await }
        }
    }
    let log = Log::new();
    Share::run(Throttle::new().concurrency(1), &log).await.unwrap();
    assert_eq!(log.text(), "flaky 0..30, quick 30..40, flaky 40..70");
}
