//! One `Shared` future per node, which its successors await.

use super::SIZE;
use futures::FutureExt;
use futures::future::join_all;
use workflow_benches::step;

async fn after<const YIELDS: bool>(parent: impl Future<Output = u64>) -> u64 {
    step::<YIELDS>(parent.await).await
}

pub async fn diamond<const YIELDS: bool>(seed: u64) -> u64 {
    let top = step::<YIELDS>(seed).shared();
    let left = after::<YIELDS>(top.clone()).shared();
    let right = after::<YIELDS>(top).shared();
    let (left, right) = futures::join!(left, right);
    step::<YIELDS>(left + right).await
}

pub async fn chain<const YIELDS: bool>(seed: u64) -> u64 {
    let mut last = step::<YIELDS>(seed).boxed().shared();
    for _ in 1..SIZE {
        last = after::<YIELDS>(last).boxed().shared();
    }
    last.await
}

pub async fn fan<const YIELDS: bool>(seed: u64) -> u64 {
    let source = step::<YIELDS>(seed).shared();
    let branches = (0..SIZE).map(|_| after::<YIELDS>(source.clone()).shared());
    join_all(branches).await.iter().sum()
}
