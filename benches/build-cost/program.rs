//! A graph as a program, with `workflow!` and without. Each checks its own run.

use crate::graph::{Graph, Task};

/// A wider join waits for its other parents through `=>` edges.
const MOST_PORTS: usize = 64;

/// What both programs hold. A task sleeps on the paused clock, then tells when it finished.
const COMMON: &str = "
use std::io::Error;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static CALLS: AtomicUsize = AtomicUsize::new(0);

async fn work(millis: u64, parents: &[u64]) -> Result<u64, Error> {
    tokio::time::sleep(std::time::Duration::from_millis(millis)).await;
    CALLS.fetch_add(1, Relaxed);
    Ok(parents.iter().max().unwrap_or(&0) + millis)
}

fn main() {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().start_paused(true).build().unwrap();
    // A thread gets a stack of 2 MiB, like tokio's workers.
    std::thread::spawn(move || runtime.block_on(run())).join().unwrap();
    assert_eq!(CALLS.load(Relaxed), TASKS);
}
";

pub fn with_workflow(graph: &Graph) -> String {
    let mut items = String::new();
    for (index, task) in graph.tasks.iter().enumerate() {
        items += &format!("        node {}\n", function(index, task));
        let (ports, others) = split_parents(task);
        for (parents, arrow) in [(ports, "->"), (others, "=>")] {
            if !parents.is_empty() {
                items += &format!("        edge [{}] {arrow} t{index};\n", list(parents, name));
            }
        }
    }
    let tasks = graph.tasks.iter().enumerate();
    let (last, Task { finish, .. }) = tasks.max_by_key(|(_, task)| task.finish).expect("a task");
    let count = graph.tasks.len();
    format!(
        "{COMMON}
const TASKS: usize = {count};

workflow_runtime::workflow! {{
    workflow Tasks() -> Result<u64, Error> {{
{items}        edge t{last} -> return;
    }}
}}

async fn run() {{
    let start = tokio::time::Instant::now();
    assert_eq!(tokio::spawn(Tasks::run()).await.unwrap().unwrap(), {finish});
    assert_eq!(start.elapsed().as_millis(), {finish}, \"the critical path\");
}}
"
    )
}

/// The same bodies as bare `async fn`s, each boxed and called once.
pub fn bare(graph: &Graph) -> String {
    let (mut functions, mut calls) = (String::new(), String::new());
    for (index, task) in graph.tasks.iter().enumerate() {
        functions += &format!("async fn {}\n", function(index, task));
        let arguments = list(split_parents(task).0, |_| "0".to_owned());
        calls += &format!("    calls.push(Box::pin(t{index}({arguments})));\n");
    }
    let count = graph.tasks.len();
    format!(
        "{COMMON}
const TASKS: usize = {count};

{functions}
type Call = std::pin::Pin<Box<dyn Future<Output = Result<u64, Error>> + Send>>;

fn calls() -> Vec<Call> {{
    let mut calls: Vec<Call> = Vec::new();
{calls}    calls
}}

async fn run() {{
    for call in calls() {{
        tokio::spawn(call).await.unwrap().unwrap();
    }}
}}
"
    )
}

/// What follows `node` or `async fn`.
fn function(index: usize, task: &Task) -> String {
    let (parents, _) = split_parents(task);
    let ports = list(parents, |parent| format!("t{parent}: u64"));
    let body = format!("work({}, &[{}]).await", task.millis, list(parents, name));
    format!("t{index}({ports}) -> Result<u64, Error> {{ {body} }}")
}

fn split_parents(task: &Task) -> (&[usize], &[usize]) {
    task.parents.split_at(task.parents.len().min(MOST_PORTS))
}

fn name(index: usize) -> String {
    format!("t{index}")
}

fn list(tasks: &[usize], item: impl Fn(usize) -> String) -> String {
    tasks.iter().copied().map(item).collect::<Vec<_>>().join(", ")
}
