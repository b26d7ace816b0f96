//! Hand-written `join!`, level by level: the floor. Each level waits for all of the one before it.

use workflow_benches::step;

pub async fn diamond<const YIELDS: bool>(seed: u64) -> u64 {
    let top = step::<YIELDS>(seed).await;
    let (left, right) = futures::join!(step::<YIELDS>(top), step::<YIELDS>(top));
    step::<YIELDS>(left + right).await
}

include!(concat!(env!("OUT_DIR"), "/joins_100.rs"));
