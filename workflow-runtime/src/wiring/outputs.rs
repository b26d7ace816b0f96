//! Taking apart the output of a node or a workflow, which may or may not be a `Result`.

use std::convert::Infallible;

use super::ports::LentValue;

/// A node's output is a `Result`.
#[derive(Clone, Copy)]
pub struct Fallible;

/// A node's output is its value.
#[derive(Clone, Copy)]
pub struct Plain;

/// Names the value in a node's output. A constant cannot mention generics, so nor can `Self`.
pub trait Gives<const IS_FALLIBLE: bool> {
    type Value;
}

impl<T> Gives<false> for T {
    type Value = T;
}

impl<T, X> Gives<true> for Result<T, X> {
    type Value = T;
}

impl Fallible {
    #[inline]
    pub fn split<T, X>(self, output: Result<T, X>) -> Result<T, X> {
        output
    }

    /// Keeps a value in a cell of the node's declared `Result` type: the macro cannot name `T` alone.
    #[inline]
    pub fn keep<'run, T, X>(self, cell: &mut LentValue<'run, Result<T, X>>, value: T) -> &'run T {
        cell.keep(Ok(value)).as_ref().unwrap_or_else(|_| unreachable!())
    }
}

impl Plain {
    #[inline]
    pub fn split<T>(self, output: T) -> Result<T, Infallible> {
        Ok(output)
    }

    #[inline]
    pub fn keep<'run, T>(self, cell: &mut LentValue<'run, T>, value: T) -> &'run T {
        cell.keep(value)
    }
}

/// A bound that no type meets. A generated check has a second impl with this bound, so rustc infers
/// no type from a check that fails, and reports no further errors.
pub trait Decoy {}

/// The error of a node of this `Kind` becomes `E`, as `?` would convert it.
pub trait Raises<E, Kind> {
    fn raise(self) -> E;
}

impl<X, E: From<X>> Raises<E, Fallible> for X {
    #[inline]
    fn raise(self) -> E {
        self.into()
    }
}

impl<E> Raises<E, Plain> for Infallible {
    fn raise(self) -> E {
        match self {}
    }
}

/// Takes apart a workflow's output that is spelt as an alias, such as `anyhow::Result<T>`.
#[diagnostic::on_unimplemented(
    message = "this workflow's output is named `Result`, but `{Self}` is not the standard one",
    note = "give the type another name with an alias"
)]
pub trait Declared {
    type Value;
    type Error;
}

impl<T, E> Declared for Result<T, E> {
    type Value = T;
    type Error = E;
}
