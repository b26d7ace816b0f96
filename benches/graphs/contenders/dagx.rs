//! operese-dagx, with tasks run inline. A task takes 8 inputs at most, so the fan is summed after
//! the run.

use super::SIZE;
use operese_dagx::{DagRunner, Task, TaskInput};
use workflow_benches::step;

struct Source<const YIELDS: bool>(u64);
struct Step<const YIELDS: bool>;
struct Both<const YIELDS: bool>;

impl<const YIELDS: bool> Task<()> for Source<YIELDS> {
    type Output = u64;

    fn run(self, _: TaskInput<()>) -> impl Future<Output = u64> + Send {
        step::<YIELDS>(self.0)
    }
}

impl<const YIELDS: bool> Task<(u64,)> for Step<YIELDS> {
    type Output = u64;

    fn run(self, input: TaskInput<(u64,)>) -> impl Future<Output = u64> + Send {
        step::<YIELDS>(*input.next().0)
    }
}

impl<const YIELDS: bool> Task<(u64, u64)> for Both<YIELDS> {
    type Output = u64;

    fn run(self, input: TaskInput<(u64, u64)>) -> impl Future<Output = u64> + Send {
        let (left, rest) = input.next();
        step::<YIELDS>(left + rest.next().0)
    }
}

pub async fn diamond<const YIELDS: bool>(seed: u64) -> u64 {
    let mut dag = DagRunner::new();
    let top = dag.add_task(Source::<YIELDS>(seed));
    let left = dag.add_task(Step::<YIELDS>).depends_on(&top);
    let right = dag.add_task(Step::<YIELDS>).depends_on(&top);
    let bottom = dag.add_task(Both::<YIELDS>).depends_on((&left, &right));
    dag.run(|task| task).await.unwrap().get(bottom)
}

pub async fn chain<const YIELDS: bool>(seed: u64) -> u64 {
    let mut dag = DagRunner::new();
    let mut last = dag.add_task(Source::<YIELDS>(seed));
    for _ in 1..SIZE {
        last = dag.add_task(Step::<YIELDS>).depends_on(&last);
    }
    dag.run(|task| task).await.unwrap().get(last)
}

pub async fn fan<const YIELDS: bool>(seed: u64) -> u64 {
    let mut dag = DagRunner::new();
    let source = dag.add_task(Source::<YIELDS>(seed));
    let branches: Vec<_> =
        (0..SIZE).map(|_| dag.add_task(Step::<YIELDS>).depends_on(&source)).collect();
    let mut output = dag.run(|task| task).await.unwrap();
    branches.into_iter().map(|branch| output.get(branch)).sum()
}
