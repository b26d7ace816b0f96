//! The checks without a compiler. How their errors look on the page is left to `ui-tests`.

mod mistakes;
mod readings;

use super::{Graph, check};
use crate::syntax::{self, Declaration};

/// What `read` makes of a workflow's graph, or else its errors.
fn checked<T>(workflow: &str, read: impl FnOnce(&Graph<'_>) -> T) -> Result<T, Vec<String>> {
    checked_with("tokio durable", workflow, read)
}

/// The same, for a runtime with only these `features`.
fn checked_with<T>(
    features: &str,
    workflow: &str,
    read: impl FnOnce(&Graph<'_>) -> T,
) -> Result<T, Vec<String>> {
    let (runtime, mut declarations) =
        syntax::parse(format!("runtime [{features}]; {workflow}").parse().unwrap()).unwrap();
    let Some(Declaration::Read(syntax, mut errors)) = declarations.pop() else {
        panic!("{workflow} does not parse");
    };
    check(&runtime, &syntax, &mut errors).map(|graph| read(&graph)).ok_or_else(|| {
        errors.into_result().unwrap_err().into_iter().map(|error| error.to_string()).collect()
    })
}
