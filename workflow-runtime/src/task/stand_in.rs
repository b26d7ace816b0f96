//! A closure in place of a node's body, for `#[testable]`.

use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use super::{Exit, Task, Work};
use crate::executor::Turn;

/// The type of `W::stand_ins()` for a `#[testable]` workflow `W`, so that a fixture can return one.
///
/// Its closures may borrow for `'a`.
///
/// ```
/// use workflow_runtime::{Options, StandIns, workflow};
///
/// workflow! {
///     #[testable]
///     workflow Roll() -> u32 {
///         node die() -> u32 { 1 }
///         edge die -> return;
///     }
/// }
///
/// fn loaded() -> StandIns<'static, Roll> {
///     Roll::stand_ins().die(|| 6)
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// assert_eq!(Roll::run_with_stand_ins(loaded(), Options::new()).await.output(), Some(&6));
/// # }
/// ```
pub type StandIns<'a, W> = <W as Testable>::StandIns<'a>;

/// A workflow that is declared `#[testable]`. Only the macro implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `#[testable]` workflow, so it has no stand-ins",
    label = "add `#[testable]` to its declaration"
)]
pub trait Testable {
    type StandIns<'a>;
}

/// What a stand-in gives. A plain value is not boxed, so it need not be `Send`.
pub enum StandInOutput<T> {
    Now(T),
    Later(Pin<Box<dyn Future<Output = T> + Send>>),
}

impl<T> StandInOutput<T> {
    pub async fn wait(self) -> T {
        match self {
            Self::Now(output) => output,
            Self::Later(future) => future.await,
        }
    }
}

pin_project! {
    /// A node's body, or its stand-in.
    #[project = Projection]
    pub enum Replaceable<Body, StandIn> {
        Body { #[pin] work: Body },
        StandIn { #[pin] work: StandIn },
    }
}

impl<Body: Work, StandIn: Work<Output = Body::Output>> Work for Replaceable<Body, StandIn> {
    type Output = Body::Output;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<Body::Output>> {
        match self.project() {
            Projection::Body { work } => work.poll(turn),
            Projection::StandIn { work } => work.poll(turn),
        }
    }
}

/// For a signal, whose wait is more than the work of an attempt.
impl<Body, StandIn> Task for Replaceable<Body, StandIn>
where
    Body: Task,
    StandIn: Work<Output = Body::Value>,
{
    type Value = Body::Value;
    type Error = Body::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Body::Value, Body::Error>> {
        match self.project() {
            Projection::Body { work } => work.poll(turn),
            Projection::StandIn { work } => {
                work.poll(turn).map(|value| value.map_or(Exit::Cancelled, Exit::Done))
            }
        }
    }
}
