//! Failures that begin within a node. The tests of each back end include this file.

use std::io::{Error, Result};

use workflow_runtime::{Emitter, Failure, Items, workflow};

/// The path of each failure of `Origins`, sorted.
pub const PATHS: [&str; 14] = [
    "all/check[1]/small",
    "exhausted",
    "first_by_position[0]/small",
    "keyed[x%2F7]@1",
    "late",
    "library/read_key",
    "panics",
    "plain",
    "retried/small",
    "rounds@1/small",
    "slow/nap",
    "stage[1]/small",
    "step/small",
    "stuck",
];

pub fn paths(failures: &[Failure<Error>]) -> Vec<&str> {
    let mut paths = Vec::from_iter(failures.iter().map(Failure::path));
    paths.sort_unstable();
    paths
}

fn below(limit: u8, n: u8) -> Result<u8> {
    if n < limit { Ok(n) } else { Err(Error::other(format!("{n} is large"))) }
}

workflow! {
    #[distributed]
    pub workflow Library() -> Result<()> {
        node read_config() {}
        node read_key() -> Result<()> { Err(Error::other("no key")) }
    }

    #[distributed]
    workflow Check(n: u8) -> Result<u8> {
        #[on_failure(ignore)]
        node harmless() -> Result<u8> { below(0, 0) }
        node small(n: u8) -> Result<u8> { below(2, n) }
        node next(small: u8) -> u8 { small + 1 }
        edge n -> small -> next -> return;
    }

    #[distributed]
    workflow All(all: Vec<u8>) -> Result<()> {
        #[each(n)]
        node check(n: u8) -> Result<u8> = workflow Check;
        edge all -> check;
    }

    #[distributed]
    #[timeout(1ms)]
    workflow Late() -> Result<()> {
        node nap() { std::future::pending().await }
    }

    #[distributed]
    workflow Slow() -> Result<()> {
        #[timeout(1ms)]
        node nap() { std::future::pending().await }
    }

    #[distributed]
    workflow Stuck() -> Result<()> {
        node nap() { std::future::pending().await }
    }

    #[distributed]
    workflow Panics() -> Result<()> {
        node snap() { panic!("snap") }
    }

    /// Gives the path that a `Result` port has seen.
    #[distributed]
    #[on_failure(ignore)]
    pub workflow Origins() -> Result<String> {
        node numbers() -> (u8, u8, Vec<u8>, Vec<u8>) { (1, 7, vec![0, 7], vec![7, 8]) }
        node plain() -> Result<u8> { below(0, 0) }
        #[on_failure(continue)]
        node library() -> Result<()> = workflow Library;
        #[on_failure(continue)]
        node seen(library: std::result::Result<(), &Failure<Error>>) -> String {
            library.unwrap_err().path().to_owned()
        }
        node all(all: Vec<u8>) -> Result<()> = workflow All;
        #[each(n, finish_all)]
        node first_by_position(n: u8) -> Result<u8> = workflow Check;
        #[each(n, key = |n| format!("x/{n}"))]
        #[repeat(n, max = 2)]
        node keyed(n: u8) -> Result<u8> { below(8, n).map(|n| n + 1) }
        #[repeat(n, max = 3)]
        node rounds(n: u8) -> Result<u8> = workflow Check;
        #[repeat(until = |()| false, max = 2)]
        node exhausted() {}
        #[retry(1, backoff = 1ms)]
        #[spawn]
        node retried(n: u8) -> Result<u8> = workflow Check;
        #[retry(1, backoff = 1ms)]
        node step(n: u8) -> Result<u8> = workflow Check;
        #[undo(step)]
        node unstep() {}
        node late() -> Result<()> = workflow Late;
        node slow() -> Result<()> = workflow Slow;
        #[timeout(1ms)]
        node stuck() -> Result<()> = workflow Stuck;
        #[catch_panic]
        node panics() -> Result<()> = workflow Panics;
        node source(#[emit] out: Emitter<u8>) {
            out.send(0).await;
            out.send(7).await;
        }
        #[each(n)]
        node stage(n: u8) -> Result<u8> = workflow Check;
        node sink(mut all: Items<u8>) { while all.next().await.is_some() {} }

        edge library -> seen -> return;
        edge numbers.0 -> rounds;
        edge numbers.1 -> [retried, step];
        edge numbers.2 -> [all, keyed];
        edge numbers.3 -> first_by_position;
        edge source ~> stage ~> sink;
    }
}
