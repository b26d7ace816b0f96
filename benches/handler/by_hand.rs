//! The handler as one would write it with tokio alone. `biased` is the faster mode of both macros.

use std::time::Duration;

use anyhow::anyhow;
use tokio::time::{sleep, timeout};
use tokio::{select, try_join};
use tokio_util::sync::CancellationToken;

use crate::calls::{Answer, audit, offers, orders, page, prices, profile, user};

pub async fn plain<const WAITS: bool>(request: u64) -> Answer {
    let user = user::<WAITS>(request).await?;
    let priced = async { prices::<WAITS>(orders::<WAITS>(user).await?).await };
    let (profile, prices, offers) =
        try_join!(biased; profile::<WAITS>(user), priced, offers::<WAITS>(user))?;
    page::<WAITS>(profile + prices + offers).await
}

pub async fn cancellable<const WAITS: bool>(token: &CancellationToken, request: u64) -> Answer {
    select! {
        biased;
        () = token.cancelled() => Err(anyhow!("cancelled")),
        answer = plain::<WAITS>(request) => answer,
    }
}

pub async fn patient<const WAITS: bool>(request: u64) -> Answer {
    let user = retried(|| user::<WAITS>(request)).await?;
    let priced = async {
        let orders = retried(|| orders::<WAITS>(user)).await?;
        retried(|| prices::<WAITS>(orders)).await
    };
    let (profile, prices, offers) = try_join!(biased; retried(|| profile::<WAITS>(user)), priced, retried(|| offers::<WAITS>(user)))?;
    page::<WAITS>(profile + prices + offers).await
}

/// Unlike a `finally` node, this does not audit a request that panics.
pub async fn audited<const WAITS: bool>(request: u64) -> Answer {
    let answer = plain::<WAITS>(request).await;
    let audited = audit::<WAITS>(request).await;
    answer.and_then(|page| audited.map(|_| page))
}

async fn retried<F: Future<Output = Answer>>(call: impl Fn() -> F) -> Answer {
    let mut retries = 0;
    loop {
        match timeout(Duration::from_secs(1), call()).await.unwrap_or_else(|late| Err(late.into()))
        {
            Err(_) if retries < 2 => sleep(Duration::from_millis(100 << retries)).await,
            answer => return answer,
        }
        retries += 1;
    }
}
