//! What a run takes from the heap.

use std::future::poll_fn;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use allocation_counter::{AllocationInfo, measure};
use workflow_runtime::{Options, workflow};

async fn wait(mut polls: u8) {
    poll_fn(|context| {
        let Some(left) = polls.checked_sub(1) else { return Poll::Ready(()) };
        polls = left;
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Needs no runtime, whose own allocations would be counted.
fn allocations(run: impl Future) -> AllocationInfo {
    let mut run = pin!(run);
    measure(|| while run.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {})
}

#[test]
fn a_small_graph_allocates_nothing() {
    workflow! {
        workflow Uneven(#[context] polls: u8, #[context] is_on: bool, start: u8) -> u8 {
            node first(polls: u8, start: u8) -> u8 { wait(polls).await; start + 1 }
            node second(first: u8) -> u8 { first + 1 }
            #[when(is_on)]
            node beside(polls: u8, is_on: bool, start: &u8) -> u8 { wait(polls).await; *start }
            node sum(second: u8, beside: Option<u8>) -> u8 { second + beside.unwrap_or(0) }
            #[finally]
            node last(polls: u8) { wait(polls).await }
            edge start -> [first, beside];
            edge first -> second;
            edge [second, beside] -> sum -> return;
        }
    }
    // A skip takes this run off the straight path.
    for (polls, is_on, sum) in [(0, true, 4), (3, true, 4), (0, false, 3)] {
        let run = async { assert_eq!(Uneven::run(polls, is_on, 1).await, sum) };
        assert_eq!(allocations(run).count_total, 0, "{polls} polls, {is_on}");
    }
    for polls in [0, 3] {
        assert_eq!(allocations(Uneven::run_with(Options::new(), polls, true, 1)).count_total, 0);
    }
}

#[test]
fn a_long_chain_has_sixteen_bodies_on_the_heap_at_a_time() {
    const BODY: usize = 1_000;
    async fn bulky(polls: u8) {
        let buffer = [0_u8; BODY];
        wait(polls).await;
        black_box(&buffer);
    }
    macro_rules! chain {
        ($($name:ident)*) => {
            workflow! {
                workflow Chain(#[context] polls: u8) {
                    node start() {}
                    $(node $name(polls: u8) = bulky;)*
                    edge start $(=> $name)*;
                }
            }
        };
    }
    chain! {
        aa ab ac ad ae af ag ah ai aj ak al am an ao ap ba bb bc bd be bf bg bh bi bj bk bl bm bn bo bp
        ca cb cc cd ce cf cg ch ci cj ck cl cm cn co cp ea eb ec ed ee ef eg eh ei ej ek el em en eo ep
        ga gb gc gd ge gf gg gh gi gj gk gl gm gn go gp ha hb hc hd he hf hg hh hi hj hk hl hm hn ho hp
        ja jb jc jd je jf jg jh ji jj jk jl jm jn jo jp ka kb kc kd ke kf kg kh ki kj kk kl km kn ko kp
        la lb lc ld le lf lg lh li lj lk ll lm ln lo
    }
    for polls in [0, 2] {
        let scheduled = Chain::run_with(Options::new().max_concurrency(1), polls);
        for used in [allocations(Chain::run(polls)), allocations(scheduled)] {
            assert_eq!((used.count_total, used.bytes_max as usize / BODY), (9, 16), "{used:?}");
        }
    }
}
