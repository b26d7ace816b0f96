//! Where errors stay while the ledger passes their nodes' numbers around.

use std::sync::OnceLock;

use crate::model::Failure;

/// Each node's own failure, in the order they happened; `None` once it is moved or lent.
pub struct Failures<E>(Vec<(usize, Option<Failure<E>>)>);

/// Where failures stay once a port has borrowed them. Only workflows with such a port have one.
pub struct LentFailures<E> {
    nodes: usize,
    cells: OnceLock<Box<[OnceLock<Failure<E>>]>>,
}

impl<E> LentFailures<E> {
    #[inline]
    pub fn new(nodes: usize) -> Self {
        Self { nodes, cells: OnceLock::new() }
    }

    fn cell(&self, node: usize) -> &OnceLock<Failure<E>> {
        &self.cells.get_or_init(|| (0..self.nodes).map(|_| OnceLock::new()).collect())[node]
    }

    /// Puts the lent failures back, now that nothing borrows them.
    #[inline]
    pub fn restore(self, mut failures: Failures<E>) -> Failures<E> {
        if let Some(mut cells) = self.cells.into_inner() {
            for (node, failure) in &mut failures.0 {
                *failure = failure.take().or_else(|| cells[*node].take());
            }
        }
        failures
    }
}

const ONE_OWNER: &str = "a failure is moved only where no other port can see it";

impl<E> Default for Failures<E> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<E> Failures<E> {
    #[inline]
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn push(&mut self, node: usize, failure: Failure<E>) {
        self.0.push((node, Some(failure)));
    }

    fn entry(&mut self, origin: usize) -> &mut Option<Failure<E>> {
        let entry = self.0.iter_mut().find(|(node, _)| *node == origin);
        &mut entry.expect("the ledger names only nodes that failed").1
    }

    /// Moves a failure out, for the only port that it can reach.
    pub fn take(&mut self, origin: usize) -> Failure<E> {
        self.entry(origin).take().expect(ONE_OWNER)
    }

    /// Shows a failure, for a port that will clone it.
    pub fn get<'a>(
        &'a mut self,
        origin: usize,
        lent: Option<&'a LentFailures<E>>,
    ) -> &'a Failure<E> {
        self.entry(origin).as_ref().or_else(|| lent?.cell(origin).get()).expect(ONE_OWNER)
    }

    /// Lends a failure for the rest of the run.
    pub fn lend<'run>(&mut self, origin: usize, lent: &'run LentFailures<E>) -> &'run Failure<E> {
        lent.cell(origin).get_or_init(|| self.take(origin))
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn into_vec(self) -> Vec<Failure<E>> {
        self.0.into_iter().filter_map(|(_, failure)| failure).collect()
    }
}

/// The error type of a `Result` port that owns: `E` or `Failure<E>`.
pub trait OwnedError<E> {
    fn from_failure(failure: Failure<E>) -> Self;
}

impl<E> OwnedError<E> for E {
    fn from_failure(failure: Failure<E>) -> Self {
        failure.into_error()
    }
}

impl<E> OwnedError<E> for Failure<E> {
    fn from_failure(failure: Self) -> Self {
        failure
    }
}

/// What the error of a `Result` port that borrows refers to: `E` or `Failure<E>`.
pub trait LentError<E> {
    fn from_failure(failure: &Failure<E>) -> &Self;
}

impl<E> LentError<E> for E {
    fn from_failure(failure: &Failure<E>) -> &Self {
        failure.error()
    }
}

impl<E> LentError<E> for Failure<E> {
    fn from_failure(failure: &Self) -> &Self {
        failure
    }
}
