//! The struct that the macro declares for a run's inputs, ports and failures.

use super::failures::Failures;
use crate::executor::Turn;
use crate::model::{ErrorVtable, TurnEnd};
use crate::plan::{Links, Plan, Route};

/// Only the macro implements this.
pub trait State {
    type Error;

    /// [`Plan::routes`] as a constant, for the optimiser.
    const ROUTES: &'static [Route];

    const LINKS: &'static Links;

    fn plan() -> &'static Plan;

    fn vtable() -> ErrorVtable<Self::Error>;

    fn failures(&mut self) -> &mut Failures<Self::Error>;
}

/// How an adapter words an error of the workflow `S` for observers.
pub fn describe<S: State>(error: &S::Error) -> Option<String> {
    S::vtable().describe(error)
}

/// Keeps the failure of `node`, or of a part of its pipeline.
#[cold]
pub fn fail<S: State>(state: &mut S, turn: &mut Turn<'_>, node: usize, error: S::Error) -> TurnEnd {
    let vtable = S::vtable();
    turn.describe(|| vtable.describe(&error));
    let own = || (node, S::plan().nodes[node].attributes.each.and_then(|_| turn.failed_item()));
    let (node, item) = turn.failed_part().unwrap_or_else(own);
    let failure = vtable.failure((&S::plan().nodes[node], item), turn.own_errors_of(node), error);
    turn.locate(|| failure.path().to_owned());
    turn.warn_of_failure(node, failure.path());
    state.failures().push(node, failure);
    TurnEnd::Failed
}
