use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::time::{Instant, sleep, timeout};

use super::{Acquire, Claim, Throttle, ThrottleGuard};

const SECOND: Duration = Duration::from_secs(1);

fn ms(n: u64) -> Duration {
    Duration::from_millis(n)
}

fn waiter(throttle: &Throttle, cost: u32) -> Acquire<1> {
    Acquire::new([Claim::new(throttle, cost)])
}

fn takes<const N: usize>(turn: &mut Acquire<N>) -> bool {
    takes_with(turn, Waker::noop())
}

fn takes_with<const N: usize>(turn: &mut Acquire<N>, waker: &Waker) -> bool {
    turn.poll(&mut Context::from_waker(waker)).is_ready()
}

fn held(throttle: &Throttle, cost: u32) -> Acquire<1> {
    let mut turn = waiter(throttle, cost);
    assert!(takes(&mut turn));
    turn
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().build().unwrap()
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

/// The millisecond at which each job of 10 ms starts, when one task polls them all.
async fn starts(throttle: Throttle, costs: &[u32]) -> Vec<u128> {
    let began = Instant::now();
    let job = async |cost| {
        let _turn = throttle.acquire(cost).await;
        let start = began.elapsed().as_millis();
        sleep(ms(10)).await;
        start
    };
    let mut jobs: Vec<_> = costs.iter().map(|cost| (Box::pin(job(*cost)), None)).collect();
    poll_fn(|cx| {
        for (job, start) in jobs.iter_mut().filter(|(_, start)| start.is_none()) {
            if let Poll::Ready(at) = job.as_mut().poll(cx) {
                *start = Some(at);
            }
        }
        let all: Option<Vec<_>> = jobs.iter().map(|(_, start)| *start).collect();
        all.map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

#[test]
fn the_types_cross_threads() {
    fn shared<T: Send + Sync + Unpin + 'static>() {}
    fn sent(_: impl Send) {}
    shared::<Throttle>();
    shared::<ThrottleGuard>();
    shared::<Acquire<2>>();
    sent(Throttle::new().acquire(1));
}

#[tokio::test(start_paused = true)]
async fn turns_start_in_order_and_as_early_as_the_limits_allow() {
    let costs = [1, 2, 3, 1, 1];
    assert_eq!(starts(Throttle::new(), &costs).await, [0; 5]);
    assert_eq!(starts(Throttle::new().concurrency(3), &costs).await, [0, 0, 10, 20, 20]);
    assert_eq!(starts(Throttle::new().rate(3, SECOND), &costs).await, [0, 0, 1000, 2000, 2000]);

    let both = Throttle::new().rate(2, SECOND).rate(3, 60 * SECOND);
    assert_eq!(starts(both, &[1; 6]).await, [0, 0, 1000, 60_000, 60_000, 61_000]);

    let many: Vec<_> = (0..600).map(|index| index / 300 * 1000).collect();
    assert_eq!(starts(Throttle::new().rate(300, SECOND), &[1; 600]).await, many);
}

#[tokio::test(start_paused = true)]
async fn extreme_arguments_have_their_documented_meaning() {
    let (new, max) = (Throttle::new, u32::MAX);
    assert_eq!(starts(new().concurrency(0), &[max, 0, 1, 0]).await, [0, 0, 10, 10]);
    assert_eq!(starts(new().concurrency(max), &[max, max, 1]).await, [0, 10, 20]);
    assert_eq!(starts(new().rate(0, SECOND), &[max, 0, 1, 0]).await, [0, 0, 1000, 1000]);
    assert_eq!(starts(new().rate(max, SECOND), &[max, max]).await, [0, 1000]);
    assert_eq!(starts(new().rate(1, Duration::ZERO), &[1, 1]).await, [0, 0]);

    let once = new().rate(1, Duration::MAX);
    drop(once.acquire(1).await);
    assert!(timeout(100_000_000 * SECOND, once.acquire(1)).await.is_err());
    drop(once.acquire(0).await);
}

#[test]
fn a_limit_on_a_clone_binds_all_clones_and_the_lowest_holds() {
    let throttle = Throttle::new();
    let _turn = held(&throttle, 2);
    drop(throttle.clone().concurrency(2).concurrency(5).rate(9, SECOND));
    let mut next = waiter(&throttle, 1);
    assert!(!takes(&mut next));
    assert_eq!(
        format!("{throttle:?}"),
        "Throttle { concurrency: Some(2), rates: [(9, 1s)], running: 2, waiting: 1 }"
    );
}

#[tokio::test(start_paused = true)]
async fn a_rate_counts_the_real_start_of_a_waiter_that_is_polled_late() {
    let throttle = Throttle::new().rate(1, SECOND);
    let began = Instant::now();
    drop(held(&throttle, 1));
    let mut late = waiter(&throttle, 1);
    assert!(!takes(&mut late));
    sleep(5 * SECOND).await;
    assert!(takes(&mut late));
    drop(throttle.acquire(1).await);
    assert_eq!(began.elapsed(), 6 * SECOND);
}

#[test]
fn a_waiter_that_leaves_joins_again_at_the_back() {
    let throttle = Throttle::new().concurrency(1);
    let turn = held(&throttle, 1);
    let (mut first, mut second) = (waiter(&throttle, 1), waiter(&throttle, 1));
    assert!(!takes(&mut first) && !takes(&mut second));
    first.leave();
    drop(turn);
    assert!(!takes(&mut first) && takes(&mut second));
    second.leave();
    assert!(!takes(&mut first) && takes(&mut second), "a turn that is taken is kept");
    drop(second);
    assert!(takes(&mut first));
}

#[test]
fn waiters_outlive_the_runtime_of_another_waiter_and_their_own() {
    let paused = || Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let throttle = Throttle::new().rate(1, 3600 * SECOND);
    drop(held(&throttle, 1));
    let (gone, clone) = (runtime(), throttle.clone());
    gone.spawn(async move { clone.acquire(1).await });
    gone.block_on(tokio::task::yield_now());

    let wakes = Arc::new(Wakes::default());
    let mut next = waiter(&throttle, 1);
    assert!(!takes_with(&mut next, &wakes.clone().into()));
    drop(gone);
    assert_eq!(wakes.0.load(SeqCst), 1);

    assert!(!runtime().block_on(async { takes(&mut next) }));
    paused().block_on(poll_fn(|cx| next.poll(cx)));
}

#[test]
fn threads_that_name_throttles_in_any_order_keep_the_limit_and_finish() {
    let (a, b) = (Throttle::new().concurrency(1), Throttle::new().concurrency(2));
    let inside = AtomicU32::new(0);
    let work = async |throttles: [&Throttle; 2]| {
        for _ in 0..200 {
            let mut turn = Acquire::new(throttles.map(|throttle| Claim::new(throttle, 1)));
            poll_fn(|cx| turn.poll(cx)).await;
            assert_eq!(inside.fetch_add(1, SeqCst), 0);
            tokio::task::yield_now().await;
            inside.fetch_sub(1, SeqCst);
        }
    };
    thread::scope(|scope| {
        for throttles in [[&a, &b], [&b, &a], [&b, &b], [&a, &b]] {
            scope.spawn(move || runtime().block_on(work(throttles)));
        }
    });
}

#[test]
fn wakers_are_woken_and_dropped_outside_the_lock() {
    struct Probe(Throttle);
    impl Wake for Probe {
        fn wake(self: Arc<Self>) {
            assert!(self.0.state.try_lock().is_ok());
        }
    }
    impl Drop for Probe {
        fn drop(&mut self) {
            assert!(self.0.state.try_lock().is_ok());
        }
    }
    let throttle = Throttle::new().concurrency(2);
    let turn = held(&throttle, 2);
    let mut waiters = [1, 1, 1].map(|cost| waiter(&throttle, cost));
    for index in [0, 1, 2, 2] {
        assert!(!takes_with(&mut waiters[index], &Arc::new(Probe(throttle.clone())).into()));
    }
    waiters[2].leave();
    drop(turn);
    assert!(takes(&mut waiters[0]));
}

#[test]
fn a_long_queue_is_served_or_dropped_with_one_wake_each() {
    let throttle = Throttle::new().concurrency(1);
    let mut turn = held(&throttle, 1);
    let queued = |_| {
        let (mut waiter, wakes) = (waiter(&throttle, 1), Arc::new(Wakes::default()));
        assert!(!takes_with(&mut waiter, &wakes.clone().into()));
        (waiter, wakes)
    };
    let mut waiters: Vec<_> = (0..100_000).map(queued).map(Some).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        waiters[rng.usize(..100_000)] = None;
    }
    for (mut waiter, wakes) in waiters.into_iter().flatten() {
        assert_eq!(wakes.0.load(SeqCst), 0);
        drop(turn);
        assert!(takes(&mut waiter));
        assert_eq!(wakes.0.load(SeqCst), 1);
        turn = waiter;
    }
}

struct Limits {
    concurrency: u32,
    rates: Vec<(u32, u64)>,
}

/// Times are in milliseconds.
#[derive(Clone, Copy)]
struct Job {
    arrives: u64,
    gives_up: u64,
    lasts: u64,
    /// A throttle's index and a cost.
    claims: [(usize, u32); 2],
}

impl Job {
    fn cost(&self, throttle: usize) -> Option<u32> {
        self.claims.iter().filter(|c| c.0 == throttle).map(|c| c.1).reduce(|a, b| a + b)
    }
}

/// When each job starts, found by trying every millisecond. Jobs are in their order of arrival.
fn model(limits: &[Limits], jobs: &[Job]) -> Vec<Option<u64>> {
    let mut starts: Vec<Option<u64>> = Vec::new();
    for job in jobs {
        let allows = |throttle: usize, now: u64| {
            let Some(cost) = job.cost(throttle) else { return true };
            let earlier = || jobs.iter().zip(&starts).filter(|e| e.0.cost(throttle).is_some());
            let fits = |n: u32, span: &dyn Fn(&Job) -> u64| {
                let counted =
                    earlier().filter(|(job, at)| at.is_some_and(|at| now < at + span(job)));
                counted.map(|(job, _)| job.cost(throttle).unwrap().min(n)).sum::<u32>()
                    + cost.min(n)
                    <= n
            };
            earlier().all(|(job, at)| at.unwrap_or(job.gives_up) <= now)
                && fits(limits[throttle].concurrency, &|job| job.lasts)
                && limits[throttle].rates.iter().all(|&(n, period)| fits(n, &|_| period))
        };
        let start =
            (job.arrives..job.gives_up).find(|&now| (0..limits.len()).all(|t| allows(t, now)));
        starts.push(start);
    }
    starts
}

#[tokio::test(start_paused = true)]
async fn random_jobs_start_when_a_naive_model_says() {
    // Which of two events in one millisecond comes first is open. So each job arrives, and gives
    // up, at its own offset within a step, and all spans are whole steps.
    const JOBS: u64 = 10;
    const STEP: u64 = 2 * JOBS;
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let limits = [(); 3].map(|()| Limits {
            concurrency: rng.u32(1..8),
            rates: (0..rng.u8(..3)).map(|_| (rng.u32(1..8), STEP * rng.u64(1..6))).collect(),
        });
        let mut step = 0;
        let jobs = Vec::from_iter((0..JOBS).map(|index| {
            step += rng.u64(..2);
            Job {
                arrives: STEP * step + index,
                gives_up: STEP * (step + rng.u64(..12)) + JOBS + index,
                lasts: STEP * rng.u64(1..4),
                claims: [(); 2].map(|()| (rng.usize(..3), rng.u32(..4))),
            }
        }));

        let throttles = limits.each_ref().map(|limits| {
            let throttle = Throttle::new().concurrency(limits.concurrency);
            limits
                .rates
                .iter()
                .fold(throttle, |throttle, &(n, period)| throttle.rate(n, ms(period)))
        });
        let began = Instant::now();
        let tasks = Vec::from_iter(jobs.iter().map(|&job| {
            let mut turn =
                Acquire::new(job.claims.map(|(t, cost)| Claim::new(&throttles[t], cost)));
            tokio::spawn(async move {
                sleep(ms(job.arrives)).await;
                let patience = ms(job.gives_up - job.arrives);
                timeout(patience, poll_fn(|cx| turn.poll(cx))).await.ok()?;
                let start = began.elapsed().as_millis() as u64;
                sleep(ms(job.lasts)).await;
                Some(start)
            })
        }));
        let mut starts = Vec::new();
        for task in tasks {
            starts.push(task.await.unwrap());
        }
        assert_eq!(starts, model(&limits, &jobs), "seed {seed}");
    }
}
