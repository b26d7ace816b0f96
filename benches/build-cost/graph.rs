//! Task graphs, generated or read from a file.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

/// Tasks in an order in which each follows its parents.
pub struct Graph {
    pub name: String,
    pub tasks: Vec<Task>,
}

pub struct Task {
    pub millis: u64,
    /// Indexes of tasks, the last to finish first.
    pub parents: Vec<usize>,
    /// The length of the longest path that ends with this task.
    pub finish: u64,
}

impl Graph {
    pub fn chain(nodes: usize) -> Self {
        Self::generate("chain", nodes, |index| vec![index - 1])
    }

    /// One task feeds all but the last, which waits for them all.
    pub fn fan(nodes: usize) -> Self {
        let last = nodes - 1;
        Self::generate(
            "fan",
            nodes,
            |index| if index < last { vec![0] } else { (1..last).collect() },
        )
    }

    /// Layers of ten, in which each task has three parents in the layer before.
    pub fn layered(nodes: usize) -> Self {
        Self::generate("layered", nodes, |index| match (index / 10).checked_sub(1) {
            Some(layer) => [0, 1, 4].map(|shift| 10 * layer + (index + shift) % 10).to_vec(),
            None => Vec::new(),
        })
    }

    /// Reads `{"tasks": [{"name": "b", "ms": 20, "after": ["a"]}, …]}`, with parents listed first.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            tasks: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            name: String,
            ms: u64,
            after: Vec<String>,
        }

        let file: File = serde_json::from_slice(&fs::read(path)?)?;
        ensure!(!file.tasks.is_empty(), "it has no tasks");
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut graph = Self { name, tasks: Vec::new() };
        let mut indexes = HashMap::new();
        for Entry { name, ms, after } in file.tasks {
            let parents = after.iter().map(|parent| {
                let index = indexes.get(parent).copied();
                index.with_context(|| format!("{parent:?} is not listed before its child {name:?}"))
            });
            graph.push(ms, parents.collect::<Result<_>>()?);
            indexes.insert(name, graph.tasks.len() - 1);
        }
        Ok(graph)
    }

    pub fn edges(&self) -> usize {
        self.tasks.iter().map(|task| task.parents.len()).sum()
    }

    fn generate(shape: &str, nodes: usize, parents: impl Fn(usize) -> Vec<usize>) -> Self {
        let mut graph = Self { name: format!("{shape}_{nodes}"), tasks: Vec::new() };
        graph.push(1, Vec::new());
        for index in 1..nodes {
            graph.push(1 + index as u64, parents(index));
        }
        graph
    }

    fn push(&mut self, millis: u64, mut parents: Vec<usize>) {
        parents.sort_by_key(|&parent| std::cmp::Reverse(self.tasks[parent].finish));
        let start = parents.first().map_or(0, |&parent| self.tasks[parent].finish);
        self.tasks.push(Task { millis, parents, finish: start + millis });
    }
}
