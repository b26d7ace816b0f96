//! What an `#[attempt]` port is given.

use crate::executor::Turn;
use crate::model::Path;

/// Tells a body where it is. A port takes it as `#[attempt] at: Attempt`, without an edge.
///
/// ```
/// # use workflow_runtime::{Attempt, workflow};
/// workflow! {
///     workflow Hello() -> String {
///         node greet(#[attempt] at: Attempt) -> String {
///             format!("{}, attempt {}", at.path(), at.number())
///         }
///         edge greet -> return;
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// assert_eq!(Hello::run().await, "greet, attempt 1");
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    run: Option<String>,
    path: String,
    round: Option<u32>,
    number: u32,
}

impl Attempt {
    /// Makes an attempt by hand, such as for a test: attempt `number` at `path`, in no durable run.
    #[must_use]
    pub fn new(path: &str, number: u32) -> Self {
        Self::at(None, &Path::parse(path), number)
    }

    pub(crate) fn at<N: AsRef<str> + Clone>(
        run: Option<&str>,
        path: &Path<N>,
        number: u32,
    ) -> Self {
        Self { run: run.map(str::to_owned), path: path.to_string(), round: path.round(), number }
    }

    /// The id of the run, if the run is recorded. A plain run has none.
    #[must_use]
    pub fn run(&self) -> Option<&str> {
        self.run.as_deref()
    }

    /// The path of the node, item or round, such as `outer[3]/refine@0`.
    #[must_use]
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The path of the nested run that the node is in, such as `outer[3]`, or else `""`.
    #[must_use]
    pub fn scope(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(scope, _)| scope)
    }

    /// The number of the innermost round on the path, from 0.
    #[must_use]
    pub fn round(&self) -> Option<u32> {
        self.round
    }

    /// Counts the attempts of this node, item or round, from 1.
    #[must_use]
    pub fn number(&self) -> u32 {
        self.number
    }
}

/// The attempt whose turn it is.
pub fn attempt(turn: &Turn<'_>) -> Attempt {
    Attempt::at(turn.run_id(), &turn.path(), turn.attempt)
}
