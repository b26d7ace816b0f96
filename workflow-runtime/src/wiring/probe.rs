//! Questions about a type that the macro cannot answer from its spelling.
//!
//! Method lookup answers them: it prefers an inherent method to a trait's, and a receiver with
//! fewer references to one with more, but passes over an impl whose bounds do not hold.

use std::error::Error;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use super::outputs::{Fallible, Plain};
use crate::model::SourceOf;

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
