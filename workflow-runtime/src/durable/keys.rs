//! Idempotency keys.

use crate::executor::{Scope, Turn};
use crate::model::Generations;
use crate::options::Options;

/// 32 random hex digits, which tell one run from every other.
pub(crate) fn new_nonce() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system has a source of randomness");
    format!("{:032x}", u128::from_ne_bytes(bytes))
}

/// Gives a run that is not recorded idempotency keys of its own.
pub fn with_keys(mut options: Options<'_>) -> Options<'_> {
    options
        .controls()
        .scope
        .get_or_insert_with(|| Scope::outermost(&new_nonce(), Generations::new(), None));
    options
}

/// The idempotency key of the node or item whose turn it is.
pub fn idempotency_key(turn: &Turn<'_>) -> String {
    turn.idempotency_key().expect("a workflow with such a port runs `with_keys`")
}

/// The idempotency key of the step that the node or item whose turn it is undoes or tears down.
pub fn step_key(turn: &Turn<'_>) -> String {
    turn.step_key().expect("only an undo or a teardown has such a port, and it runs `with_keys`")
}
