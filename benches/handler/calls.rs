//! What both handlers call. Each call does next to no work, so the times are all overhead.

use std::hint::black_box;

use anyhow::{Error, anyhow};
use workflow_benches::wait;

pub type Answer = Result<u64, Error>;

/// Adds 1. If it `WAITS`, it is first pending so many `TIMES`. The optimiser cannot rule out a failure.
#[inline]
async fn call<const WAITS: bool, const TIMES: u8>(value: u64) -> Answer {
    if WAITS {
        wait(TIMES).await;
    }
    black_box(value).checked_add(1).ok_or_else(|| anyhow!("refused"))
}

macro_rules! calls {
    ($($name:ident waits $times:literal,)*) => {$(
        #[inline]
        pub fn $name<const WAITS: bool>(value: u64) -> impl Future<Output = Answer> {
            call::<WAITS, $times>(value)
        }
    )*};
}

// `prices` starts and ends while `profile` still waits, so no order of whole levels would do.
calls! {
    user waits 1,
    profile waits 4,
    orders waits 1,
    prices waits 2,
    offers waits 2,
    page waits 1,
    audit waits 1,
}
