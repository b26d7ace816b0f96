//! The workflows of the scenarios. `tests/histories` holds runs of them, so their graphs are frozen.

use std::time::Duration;

use workflow_runtime::{Failure, workflow};

use crate::support::{Log, Problem, fail};

type Outcome<T> = Result<T, Problem>;

fn unless(fails: bool, node: &str, value: u32) -> Outcome<u32> {
    if fails { fail(node) } else { Ok(value) }
}

workflow! {
    /// `n` picks the node that fails.
    #[distributed]
    pub workflow Policies(#[context] log: &Log, n: u32) -> Result<String, Problem> {
        node carried(n: u32) -> Outcome<u32> { unless(n == 1, "carried", 1) }
        node double(carried: u32) -> u32 { carried * 2 }
        #[on_failure(skip)]
        node skipping(n: u32) -> Outcome<u32> { unless(n == 2, "skipping", 3) }
        #[on_failure(ignore)]
        node ignored(n: u32) -> Outcome<u32> { unless(n == 3, "ignored", 4) }
        node aside(n: u32) -> Outcome<u32> { unless(n == 4, "aside", 5) }
        #[when(n != 5)]
        node chosen(log: &Log, n: u32) -> Option<u32> { log.note("chosen"); None }
        node sum(
            double: u32,
            skipping: Option<u32>,
            ignored: Option<u32>,
            chosen: Option<Option<u32>>,
        ) -> String {
            format!("{double} {skipping:?} {ignored:?} {chosen:?}")
        }

        edge n -> [carried, skipping, ignored, aside, chosen];
        edge carried -> double;
        edge [double, skipping, ignored, chosen] -> sum -> return;
    }

    #[distributed]
    pub workflow Rescue(#[context] log: &Log, n: u32) -> Result<String, Problem> {
        node taken(n: u32) -> Outcome<u32> { unless(n == 1, "taken", 1) }
        node lent(n: u32) -> Outcome<u32> { unless(n == 2, "lent", 2) }
        node relay(lent: u32) -> u32 { lent }
        node rescue(
            log: &Log,
            taken: Result<u32, Problem>,
            relay: Result<&u32, &Failure<Problem>>,
        ) -> String {
            log.note("rescue");
            format!("{taken:?} {:?}", relay.map_err(Failure::node))
        }

        edge n -> [taken, lent];
        edge lent -> relay;
        edge [taken, relay] -> rescue -> return;
    }

    /// With `n` = 0 it runs until it is stopped.
    #[distributed]
    pub workflow FailFast(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node slow(log: &Log) -> u32 { log.hang("slow").await }
        #[on_failure(fail_fast)]
        node fuse(log: &Log, n: u32) -> Outcome<u32> {
            log.until("slow").await;
            if n == 0 { std::future::pending().await } else { fail("fuse") }
        }
        node after(log: &Log, slow: u32) { log.note(format!("after {slow}")); }
        #[finally]
        node tidy(log: &Log, slow: Option<u32>, fuse: Option<Result<u32, &Problem>>) {
            log.note(format!("tidy {slow:?} {fuse:?}"));
        }

        edge n -> fuse;
        edge slow -> after;
        edge [slow, fuse] -> tidy;
    }

    #[distributed]
    pub workflow Drain(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        #[retry(1, backoff = 1ms)]
        node steady(log: &Log) -> Outcome<u32> {
            if log.note("steady") > 1 {
                return Ok(1);
            }
            log.until_drained().await;
            fail("steady")
        }
        #[on_failure(drain)]
        node fuse(log: &Log, n: u32) -> Outcome<u32> {
            log.until("steady").await;
            unless(n == 1, "fuse", 2)
        }
        node after(log: &Log) { log.note("after"); }

        edge n -> fuse;
        edge steady => after;
    }

    /// The first `n` attempts fail; from 9 on, with an error that is not worth another.
    #[distributed]
    pub workflow Retries(#[context] log: &Log, n: u32) -> Result<usize, Problem> {
        #[retry(2, backoff = 5ms, jitter, only = |error| error.0 != "fatal")]
        node flaky(log: &Log, n: u32) -> Outcome<usize> {
            match log.note("flaky") {
                _ if n >= 9 => fail("fatal"),
                attempt if attempt <= n as usize => fail(&format!("attempt {attempt}")),
                attempt => Ok(attempt),
            }
        }

        edge n -> flaky -> return;
    }

    #[distributed]
    pub workflow Patience(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
        #[retry(5, within = 1min, delay = |_| Some(Duration::from_secs(3600)))]
        node busy(log: &Log, n: u32) -> Outcome<u32> { log.note("busy"); unless(true, "busy", n) }

        edge n -> busy -> return;
    }

    /// The first `n` attempts hang.
    #[distributed]
    pub workflow Timeouts(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
        #[timeout(100ms)]
        #[retry(1, backoff = 0ms)]
        node slow(log: &Log, n: u32) -> u32 {
            if log.note("attempt") <= n as usize { log.hang("slow").await } else { n }
        }

        edge n -> slow -> return;
    }

    /// It has `n` seconds.
    #[distributed]
    #[timeout(Duration::from_secs(n.into()))]
    pub workflow Deadline(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
        node slow(log: &Log, n: u32) -> u32 { n + log.hang_quietly::<u32>().await }
        #[finally]
        node tidy(log: &Log) { log.note(format!("tidy with {} running", log.hanging())); }

        edge n -> slow -> return;
    }

    /// From 4 on, item 3 fails while item 2 hangs.
    #[distributed]
    pub workflow Squares(#[context] log: &Log, n: u32) -> Result<Vec<u32>, Problem> {
        node list(n: u32) -> Vec<u32> { (0..n).collect() }
        #[each(item, limit = 2)]
        node square(log: &Log, item: u32, n: u32) -> Outcome<u32> {
            match item {
                2 if n > 3 => log.hang("item 2").await,
                3 => { log.until("item 2").await; fail("item 3") }
                _ => Ok(item * item),
            }
        }

        edge n -> [list, square.n];
        edge list -> square.item;
        edge square -> return;
    }

    #[distributed]
    pub workflow KeepGoing(#[context] log: &Log, n: u32) -> Result<Vec<Outcome<u32>>, Problem> {
        node list(n: u32) -> Vec<u32> { (0..n).collect() }
        #[when(n > 0)]
        #[each(item, keep_going, limit = 1)]
        #[retry(1, backoff = 0ms)]
        #[catch_panic]
        node check(log: &Log, item: u32, n: u32) -> Outcome<u32> {
            log.note(format!("item {item}"));
            assert!(item != 2, "two");
            unless(item == 1, "one", n)
        }
        node gather(check: Option<Vec<Outcome<u32>>>) -> Vec<Outcome<u32>> {
            check.unwrap_or_default()
        }

        edge n -> [list, check.n];
        edge list -> check.item;
        edge check -> gather -> return;
    }

    #[distributed]
    pub workflow Finally(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
        node work(n: u32) -> Outcome<u32> { unless(n == 1, "work", n) }
        #[finally]
        node release(log: &Log, work: u32) -> Outcome<u32> {
            log.note("release");
            unless(work == 2, "release", work)
        }
        #[finally]
        node audit(log: &Log, work: Result<u32, Problem>) { log.note(format!("audit {work:?}")); }

        edge n -> work -> return;
        edge work -> [release, audit];
        edge release => audit;
    }

    #[distributed]
    pub workflow InTurn(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        #[when(n > 0)]
        node first(log: &Log, n: u32) { take_a_turn(log, n).await }
        node second(log: &Log, n: u32) { take_a_turn(log, n + 1).await }
        node third(log: &Log, n: u32) { take_a_turn(log, n + 2).await }

        edge n -> [first, second, third];
    }

    #[distributed]
    pub workflow NestedRetries(#[context] log: &Log, n: u32) -> Result<usize, Problem> {
        #[retry(1, backoff = 0ms, only = |error| error.0 != "fatal")]
        node inner(log: &Log, n: u32) -> Outcome<usize> = workflow Retries;

        edge n -> inner -> return;
    }

    #[distributed]
    pub workflow NestedEach(#[context] log: &Log, n: u32) -> Result<Vec<Outcome<u32>>, Problem> {
        node list(n: u32) -> Vec<u32> { (0..n).collect() }
        #[each(item, keep_going, limit = 1)]
        node inner(log: &Log, item: u32) -> Outcome<u32> = workflow Finally;

        edge n -> list -> inner -> return;
    }

    #[distributed]
    pub workflow NestedStop(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node inner(log: &Log, n: u32) -> Outcome<()> = workflow FailFast;
        #[finally]
        node outer(log: &Log) { log.note("outer"); }

        edge n -> inner;
    }

    #[distributed]
    pub workflow NestedTimeout(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
        #[timeout(1s)]
        node inner(log: &Log, n: u32) -> Outcome<u32> = workflow Deadline;
        #[finally]
        node outer(log: &Log) { log.note("outer"); }

        edge n -> inner -> return;
    }

    /// Its second item is due after the drain.
    #[distributed]
    pub workflow NestedLate(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node list(n: u32) -> Vec<u32> { vec![n, n] }
        #[each(item, limit = 1)]
        node inner(log: &Log, item: u32) -> u32 = workflow Lingers;

        edge n -> list -> inner;
    }

    #[distributed]
    pub workflow Lingers(#[context] log: &Log, n: u32) -> u32 {
        node linger(log: &Log, n: u32) -> u32 { log.note("linger"); log.until_drained().await; n }
        #[finally]
        node tidy(log: &Log) { log.note("tidy"); }

        edge n -> linger -> return;
    }

    #[distributed]
    pub workflow NestedDrain(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node inner(log: &Log, n: u32) -> Outcome<()> = workflow Drain;

        edge n -> inner;
    }

    #[distributed]
    pub workflow NestedDeadline(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
        node inner(log: &Log, n: u32) -> Outcome<u32> = workflow Deadline;

        edge n -> inner -> return;
    }

    #[distributed]
    pub workflow Panics(n: u32) -> u32 {
        node risky(n: u32) -> u32 { assert!(n > 0, "zero"); n }

        edge n -> risky -> return;
    }

    #[distributed]
    pub workflow NestedPanic(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
        #[catch_panic]
        node inner(n: u32) -> u32 = workflow Panics;
        node after(log: &Log, inner: u32) -> u32 { log.note("after"); inner }

        edge n -> inner -> after -> return;
    }
}

/// So many nodes and items wait at once that each gets its own waker. They end out of order, and
/// each successor is declared in the opposite order to its source.
macro_rules! wide {
    ($($delay:literal $source:ident)*; $($successor:ident $of:ident)*) => { workflow! {
        #[distributed]
        pub workflow Wide(#[context] log: &Log, n: u32) -> Result<u32, Problem> {
            $(node $source() -> u32 { after($delay, 1).await })*
            $(node $successor(value: u32) -> u32 { value * 2 })*
            node list(n: u32) -> Vec<u32> { (0..n).collect() }
            #[each(item, limit = 20)]
            node items(item: u32) -> u32 { after(item * 7 % 4, item).await }
            node sum(#[allow(unused)] log: &Log, items: Vec<u32>, $($successor: u32),*) -> u32 {
                items.into_iter().chain([$($successor),*]).sum()
            }

            $(edge $of -> $successor -> sum;)*
            edge n -> list -> items -> sum -> return;
        }
    } };
}

wide! {
    3 a 2 b 1 c 3 d 2 e 1 f 3 g 2 h 1 i 3 j 2 k 1 l 3 m 2 o 1 p 3 q 2 r 1 s;
    s2 s r2 r q2 q p2 p o2 o m2 m l2 l k2 k j2 j i2 i h2 h g2 g f2 f e2 e d2 d c2 c b2 b a2 a
}

async fn after(tenths: u32, value: u32) -> u32 {
    tokio::time::sleep(Duration::from_millis(100) * tenths).await;
    value
}

async fn take_a_turn(log: &Log, turn: u32) {
    log.note(format!("in {turn}"));
    tokio::time::sleep(Duration::from_millis(100)).await;
    log.note(format!("out {turn}"));
}
