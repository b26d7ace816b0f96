//! async_dag. A task takes 12 inputs at most, so the fan is summed after the run.

use super::SIZE;
use async_dag::Graph;
use workflow_benches::step;

pub async fn diamond<const YIELDS: bool>(seed: u64) -> u64 {
    let mut graph = Graph::new();
    let top = graph.add_task(move || step::<YIELDS>(seed));
    let left = graph.add_child_task(top, step::<YIELDS>, 0).unwrap();
    let right = graph.add_child_task(top, step::<YIELDS>, 0).unwrap();
    let both = |left: u64, right: u64| step::<YIELDS>(left + right);
    let bottom = graph.add_child_task(left, both, 0).unwrap();
    graph.update_dependency(right, bottom, 1).unwrap();
    graph.run().await;
    graph.get_value(bottom).unwrap()
}

pub async fn chain<const YIELDS: bool>(seed: u64) -> u64 {
    let mut graph = Graph::new();
    let mut last = graph.add_task(move || step::<YIELDS>(seed));
    for _ in 1..SIZE {
        last = graph.add_child_task(last, step::<YIELDS>, 0).unwrap();
    }
    graph.run().await;
    graph.get_value(last).unwrap()
}

pub async fn fan<const YIELDS: bool>(seed: u64) -> u64 {
    let mut graph = Graph::new();
    let source = graph.add_task(move || step::<YIELDS>(seed));
    let branches: Vec<_> =
        (0..SIZE).map(|_| graph.add_child_task(source, step::<YIELDS>, 0).unwrap()).collect();
    graph.run().await;
    branches.into_iter().map(|branch| graph.get_value::<u64>(branch).unwrap()).sum()
}
