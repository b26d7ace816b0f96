//! Questions about a type that the macro cannot answer from its spelling.
//!
//! Method lookup answers them: it prefers an inherent method to a trait's, and a receiver with
//! fewer references to one with more, but passes over an impl whose bounds do not hold.

use std::convert::Infallible;
use std::error::Error;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use super::ports::Home;

/// Stands for `T` in a method call.
pub struct Probe<T>(PhantomData<fn(T) -> T>);

#[inline]
pub fn probe<T>() -> Probe<T> {
    Probe(PhantomData)
}

#[inline]
pub fn probe_of<T>(_: &T) -> Probe<T> {
    probe()
}

/// A node's output is a `Result`.
#[derive(Clone, Copy)]
pub struct Fallible;

/// A node's output is its value.
#[derive(Clone, Copy)]
pub struct Plain;

impl<T, X> Probe<Result<T, X>> {
    pub const IS_FALLIBLE: bool = true;

    #[inline]
    pub fn output_kind(&self) -> Fallible {
        Fallible
    }
}

impl<T: Copy> Probe<T> {
    /// An owned context, as an attribute's expression sees it.
    #[inline]
    pub fn read_context(&self, context: &T) -> T {
        *context
    }
}

impl<E: Display> Probe<E> {
    pub fn error_message(&self) -> fn(&E) -> Option<String> {
        |error| Some(error.to_string())
    }
}

type SourceOf<E> = fn(&E) -> Option<&(dyn Error + 'static)>;

impl<E: Error> Probe<E> {
    pub fn error_source(&self) -> SourceOf<E> {
        E::source
    }
}

/// The second choice for `error_source`.
pub trait ProbeDeref<E> {
    fn error_source(&self) -> SourceOf<E>;
}

impl<E: Deref<Target: Error>> ProbeDeref<E> for Probe<E> {
    fn error_source(&self) -> SourceOf<E> {
        |error| E::Target::source(error)
    }
}

/// The last choice for every question, which is asked as `(&probe::<T>()).question()`.
pub trait ProbeAny<T> {
    #[inline]
    fn output_kind(&self) -> Plain {
        Plain
    }

    #[inline]
    fn read_context<'a>(&self, context: &'a T) -> &'a T {
        context
    }

    fn error_message(&self) -> fn(&T) -> Option<String> {
        |_| None
    }

    fn error_source(&self) -> SourceOf<T> {
        |_| None
    }
}

impl<T> ProbeAny<T> for &Probe<T> {}

/// The last choice for `Probe::<T>::IS_FALLIBLE`.
pub trait ProbeConst {
    const IS_FALLIBLE: bool = false;
}

impl<T> ProbeConst for Probe<T> {}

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

    /// Keeps a value in a home that has the node's declared type, the only name there is for it.
    #[inline]
    pub fn keep<'run, T, X>(self, home: &mut Home<'run, Result<T, X>>, value: T) -> &'run T {
        home.keep(Ok(value)).as_ref().unwrap_or_else(|_| unreachable!())
    }
}

impl Plain {
    #[inline]
    pub fn split<T>(self, output: T) -> Result<T, Infallible> {
        Ok(output)
    }

    #[inline]
    pub fn keep<'run, T>(self, home: &mut Home<'run, T>, value: T) -> &'run T {
        home.keep(value)
    }
}

/// Nothing implements it. A check with a second impl that needs this infers nothing when it
/// fails, so that no more errors follow.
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
