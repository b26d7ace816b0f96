//! The cost of compiling a workflow, beside that of the same bodies as bare `async fn`s.

mod graph;
mod package;
mod program;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use graph::Graph;
use package::{Build, Package};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use workflow_benches::{Table, cell};

const MOST_NODES: usize = 2048;

/// Times debug builds of chains, fans and layered graphs of 100 and 1,000 nodes.
#[derive(Parser)]
struct Args {
    /// Graphs to build instead: {"tasks": [{"name": "b", "ms": 20, "after": ["a"]}, …]}
    files: Vec<PathBuf>,
    /// Builds each program this many times, and keeps the fastest
    #[arg(long, default_value = "1")]
    samples: NonZeroUsize,
    /// Checks instead that the largest workflow builds, and that one more node is soon refused
    #[arg(long, conflicts_with_all = ["files", "samples"])]
    limit: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if args.limit {
        return check_limit(&Package::create()?);
    }
    let read = |path| Graph::read(path).with_context(|| format!("cannot read {path:?}"));
    let mut groups = vec![vec![Graph::chain(1)]]; // Shows the cost that does not depend on size.
    if args.files.is_empty() {
        let shapes = [Graph::chain, Graph::fan, Graph::layered];
        groups.extend(shapes.map(|shape| vec![shape(100), shape(1000)]));
    } else {
        groups.push(args.files.iter().map(PathBuf::as_path).map(read).collect::<Result<_>>()?);
    }
    compare(&Package::create()?, &groups, args.samples)
}

/// Prints a row per graph. Its growth is its time per node over that of its group's first graph.
fn compare(package: &Package, groups: &[Vec<Graph>], samples: NonZeroUsize) -> Result<()> {
    let fastest = |name: &str, source: &str| -> Result<Build> {
        eprintln!("building {name}");
        let builds = (0..samples.get()).map(|_| package.build_and_run(name, source));
        let builds = builds.collect::<Result<Vec<_>>>()?;
        Ok(builds.into_iter().min_by_key(|build| build.processor_time).expect("a sample"))
    };
    let columns =
        ["nodes", "edges", "bare, s", "workflow!, s", "ratio", "ms per node", "growth", "peak MB"];
    let mut table = Table::new("processor time", columns);
    for group in groups {
        let mut first_per_node = None;
        for graph in group {
            let bare = fastest(&format!("{}_bare", graph.name), &program::bare(graph))?;
            let ours = fastest(&graph.name, &program::with_workflow(graph))?;
            let megabytes = ours.peak_bytes as f64 / 1e6;
            let [bare, ours] = [bare, ours].map(|build| build.processor_time.as_secs_f64());
            let per_node = 1e3 * ours / graph.tasks.len() as f64;
            let growth = per_node / *first_per_node.get_or_insert(per_node);
            let sizes = [graph.tasks.len(), graph.edges()].map(|size| size.to_string());
            let figures = [bare, ours, ours / bare, per_node, growth, megabytes].map(cell);
            table.row(&graph.name, sizes.into_iter().chain(figures));
        }
    }
    table.print();
    Ok(())
}

fn check_limit(package: &Package) -> Result<()> {
    let [largest, too_large] = [MOST_NODES, MOST_NODES + 1].map(Graph::chain);
    let built = package.build_and_run(&largest.name, &program::with_workflow(&largest))?;
    let refused = package.build(&too_large.name, &program::with_workflow(&too_large))?;

    let mut table = Table::new("seconds", ["processor", "wall clock"]);
    for (name, build) in [("2,048 nodes, built", &built), ("2,049 nodes, refused", &refused)] {
        table.row(name, [build.processor_time, build.wall_time].map(|t| cell(t.as_secs_f64())));
    }
    table.print();

    ensure!(!refused.succeeded, "a workflow past the limit was built");
    let names_limit = refused.messages.contains("2,048");
    ensure!(names_limit, "the refusal does not name the limit:\n{}", refused.messages);
    ensure!(refused.processor_time < Duration::from_secs(1), "the refusal took over a second");
    Ok(())
}
