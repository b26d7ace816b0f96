//! dagrs. Each graph is built once, and reset after each run.

use super::SIZE;
use dagrs::async_trait::async_trait;
use dagrs::{Action, Content, DefaultNode, EnvVar, Graph, InChannels, Node, NodeId, NodeTable};
use dagrs::{OutChannels, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use workflow_benches::step;

/// Carries the seed in and the result out, which is cheaper than the graph's own maps.
#[derive(Default)]
struct Ends {
    seed: AtomicU64,
    result: AtomicU64,
}

struct Step<const YIELDS: bool> {
    ends: Arc<Ends>,
    is_source: bool,
    is_leaf: bool,
}

#[async_trait]
impl<const YIELDS: bool> Action for Step<YIELDS> {
    async fn run(&self, from: &mut InChannels, to: &mut OutChannels, _: Arc<EnvVar>) -> Output {
        let input = match self.is_source {
            true => self.ends.seed.load(Relaxed),
            false => from.map(|sent| *sent.unwrap().get::<u64>().unwrap()).await.iter().sum(),
        };
        let value = step::<YIELDS>(input).await;
        if self.is_leaf {
            self.ends.result.fetch_add(value, Relaxed);
        } else {
            to.broadcast(Content::new(value)).await;
        }
        Output::empty()
    }
}

/// Returns a run of the graph that starts at node 0 and sums the values of its leaves.
fn runner<const YIELDS: bool>(nodes: u64, edges: Vec<(u64, u64)>) -> impl AsyncFnMut(u64) -> u64 {
    let ends = Arc::new(Ends::default());
    let (mut graph, mut table) = (Graph::new(), NodeTable::default());
    let mut add = |index: u64| {
        let is_leaf = edges.iter().all(|&(from, _)| from != index);
        let action = Step::<YIELDS> { ends: ends.clone(), is_source: index == 0, is_leaf };
        let node = DefaultNode::with_action(index.to_string(), action, &mut table);
        let id = node.id();
        graph.add_node(node).unwrap();
        id
    };
    let ids: Vec<NodeId> = (0..nodes).map(&mut add).collect();
    for (from, to) in edges {
        graph.add_edge(ids[from as usize], [ids[to as usize]]).unwrap();
    }
    async move |seed| {
        ends.seed.store(seed, Relaxed);
        graph.async_start().await.unwrap();
        graph.reset().await.unwrap();
        ends.result.swap(0, Relaxed)
    }
}

pub fn diamond<const YIELDS: bool>() -> impl AsyncFnMut(u64) -> u64 {
    runner::<YIELDS>(4, vec![(0, 1), (0, 2), (1, 3), (2, 3)])
}

pub fn chain<const YIELDS: bool>() -> impl AsyncFnMut(u64) -> u64 {
    runner::<YIELDS>(SIZE, (1..SIZE).map(|node| (node - 1, node)).collect())
}

pub fn fan<const YIELDS: bool>() -> impl AsyncFnMut(u64) -> u64 {
    runner::<YIELDS>(SIZE + 1, (1..=SIZE).map(|node| (0, node)).collect())
}
