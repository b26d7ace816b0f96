//! One tokio task per node.

use super::SIZE;
use tokio::spawn;
use workflow_benches::step;

pub async fn diamond<const YIELDS: bool>(seed: u64) -> u64 {
    let top = spawn(step::<YIELDS>(seed)).await.unwrap();
    let (left, right) = (spawn(step::<YIELDS>(top)), spawn(step::<YIELDS>(top)));
    let both = left.await.unwrap() + right.await.unwrap();
    spawn(step::<YIELDS>(both)).await.unwrap()
}

/// Each task awaits the one before it, which spares a trip to the caller per node.
pub async fn chain<const YIELDS: bool>(seed: u64) -> u64 {
    let mut last = spawn(step::<YIELDS>(seed));
    for _ in 1..SIZE {
        last = spawn(async move { step::<YIELDS>(last.await.unwrap()).await });
    }
    last.await.unwrap()
}

pub async fn fan<const YIELDS: bool>(seed: u64) -> u64 {
    let source = spawn(step::<YIELDS>(seed)).await.unwrap();
    let branches: Vec<_> = (0..SIZE).map(|_| spawn(step::<YIELDS>(source))).collect();
    let mut sum = 0;
    for branch in branches {
        sum += branch.await.unwrap();
    }
    sum
}
