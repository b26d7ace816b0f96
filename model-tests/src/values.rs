//! The values and errors that the programs pass around, each counted while it lives.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::marker::PhantomData;

use workflow_runtime::{Failure, Panicked, RunError, TimedOut};

use crate::graph::{NodeId, Source};
use crate::trace::{Fault, Seen};

thread_local! {
    /// Values and errors made, less those dropped.
    pub static ALIVE: Cell<isize> = const { Cell::new(0) };
    pub static CLONES: RefCell<BTreeMap<Source, usize>> = const { RefCell::new(BTreeMap::new()) };
}

pub enum Unique {}
pub enum Cloneable {}

struct Counted<Kind>(PhantomData<Kind>);

impl<Kind> Counted<Kind> {
    fn new() -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self(PhantomData)
    }
}

impl<Kind> Drop for Counted<Kind> {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
    }
}

pub struct Value<Kind> {
    source: Source,
    _counted: Counted<Kind>,
}

impl<Kind> Value<Kind> {
    pub fn new(source: Source) -> Self {
        Self { source, _counted: Counted::new() }
    }
}

impl Clone for Value<Cloneable> {
    fn clone(&self) -> Self {
        CLONES.with_borrow_mut(|clones| *clones.entry(self.source).or_default() += 1);
        Self::new(self.source)
    }
}

pub struct Error<Kind> {
    pub fault: Fault,
    _counted: Counted<Kind>,
}

impl<Kind> Error<Kind> {
    pub fn new(fault: Fault) -> Self {
        Self { fault, _counted: Counted::new() }
    }
}

impl Clone for Error<Cloneable> {
    fn clone(&self) -> Self {
        Self::new(self.fault)
    }
}

impl<Kind> From<TimedOut> for Error<Kind> {
    fn from(timeout: TimedOut) -> Self {
        Self::new(node_named(timeout.name()).map_or(Fault::RunTimedOut, Fault::TimedOut))
    }
}

impl<Kind> From<Panicked> for Error<Kind> {
    fn from(panic: Panicked) -> Self {
        Self::new(Fault::CaughtPanic(node_named(panic.message()).expect("a scripted panic")))
    }
}

pub fn node_named(name: &str) -> Option<NodeId> {
    name.strip_prefix('n')?.parse().ok()
}

/// The type of a port or an output.
pub trait Visible {
    fn seen(&self) -> Seen;
}

impl Visible for () {
    fn seen(&self) -> Seen {
        Seen::Nothing
    }
}

impl<Kind> Visible for Value<Kind> {
    fn seen(&self) -> Seen {
        Seen::Value(self.source)
    }
}

impl<T: Visible> Visible for &T {
    fn seen(&self) -> Seen {
        T::seen(self)
    }
}

impl<T: Visible> Visible for Option<T> {
    fn seen(&self) -> Seen {
        self.as_ref().map_or(Seen::Nothing, T::seen)
    }
}

impl<T: Visible, E: Faulty> Visible for Result<T, E> {
    fn seen(&self) -> Seen {
        self.as_ref().map_or_else(|error| Seen::Error(error.fault()), T::seen)
    }
}

/// An error, in any of the forms that it arrives in.
pub trait Faulty {
    fn fault(&self) -> Fault;
}

impl Faulty for Infallible {
    fn fault(&self) -> Fault {
        match *self {}
    }
}

impl<Kind> Faulty for Error<Kind> {
    fn fault(&self) -> Fault {
        self.fault
    }
}

impl<E: Faulty> Faulty for &E {
    fn fault(&self) -> Fault {
        E::fault(self)
    }
}

impl<E: Faulty> Faulty for Failure<E> {
    fn fault(&self) -> Fault {
        let fault = self.error().fault();
        assert_eq!(node_named(self.node()), fault.node(), "a failure names the wrong node");
        fault
    }
}

impl<E: Faulty> Faulty for RunError<E> {
    fn fault(&self) -> Fault {
        match self {
            Self::Failed(failure) => failure.fault(),
            Self::TimedOut(_) => Fault::RunTimedOut,
            Self::Cancelled => Fault::Cancelled,
            _ => unreachable!("the model knows no other ending"),
        }
    }
}
