//! The values and errors that the programs pass around, each counted while it lives.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use workflow_runtime::{Attempt, Exhausted, Failure, Panicked, RunError, TimedOut};

use crate::path::{Path, node_named};
use crate::trace::{Blame, Fault, Seen};

thread_local! {
    /// A test shares its own with the threads of its runtime.
    pub static TALLY: RefCell<Arc<Mutex<Tally>>> = RefCell::default();
}

#[derive(Default)]
pub struct Tally {
    /// Values and errors made, less those dropped.
    pub alive: isize,
    /// By the place where the value was made.
    pub clones: BTreeMap<Path, usize>,
}

pub fn with_tally<T>(access: impl FnOnce(&mut Tally) -> T) -> T {
    TALLY.with_borrow(|tally| access(&mut tally.lock().expect("counting does not panic")))
}

pub enum Unique {}
pub enum Cloneable {}

struct Counted<Kind>(PhantomData<Kind>);

impl<Kind> Default for Counted<Kind> {
    fn default() -> Self {
        with_tally(|tally| tally.alive += 1);
        Self(PhantomData)
    }
}

impl<Kind> Drop for Counted<Kind> {
    fn drop(&mut self) {
        with_tally(|tally| tally.alive -= 1);
    }
}

/// It doubles as the collection `0..width`, so that any value can feed an `each`.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Value<Kind> {
    origin: Path,
    pub width: usize,
    #[serde(skip)]
    _counted: Counted<Kind>,
}

impl<Kind> Value<Kind> {
    pub fn new(origin: Path, width: usize) -> Self {
        Self { origin, width, _counted: Counted::default() }
    }
}

impl<Kind> IntoIterator for Value<Kind> {
    type Item = usize;
    type IntoIter = Range<usize>;

    fn into_iter(self) -> Range<usize> {
        0..self.width
    }
}

impl Clone for Value<Cloneable> {
    fn clone(&self) -> Self {
        with_tally(|tally| *tally.clones.entry(self.origin).or_default() += 1);
        Self::new(self.origin, self.width)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Error<Kind> {
    pub fault: Fault,
    #[serde(skip)]
    _counted: Counted<Kind>,
}

impl<Kind> Error<Kind> {
    pub fn new(fault: Fault) -> Self {
        Self { fault, _counted: Counted::default() }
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

impl<Kind> From<Exhausted> for Error<Kind> {
    fn from(rounds: Exhausted) -> Self {
        Self::new(Fault::Exhausted(node_named(rounds.name()).expect("a node has rounds")))
    }
}

impl<Kind> From<Panicked> for Error<Kind> {
    fn from(panic: Panicked) -> Self {
        Self::new(Fault::CaughtPanic(Path::parse(panic.message()).expect("a scripted panic")))
    }
}

/// The type of a port or an output, or of an error in one.
pub trait Visible {
    fn seen(&self) -> Seen;
}

impl Visible for () {
    fn seen(&self) -> Seen {
        Seen::Unit
    }
}

impl Visible for usize {
    fn seen(&self) -> Seen {
        Seen::Number(*self)
    }
}

impl Visible for Attempt {
    fn seen(&self) -> Seen {
        Seen::Number(self.number() as usize)
    }
}

impl<Kind> Visible for Value<Kind> {
    fn seen(&self) -> Seen {
        Seen::Value(self.origin)
    }
}

impl<T: Visible> Visible for &T {
    fn seen(&self) -> Seen {
        T::seen(self)
    }
}

impl<T: Visible> Visible for Vec<T> {
    fn seen(&self) -> Seen {
        Seen::Items(self.iter().map(T::seen).collect())
    }
}

impl<T: Visible> Visible for Option<T> {
    fn seen(&self) -> Seen {
        self.as_ref().map_or(Seen::Nothing, T::seen)
    }
}

impl<T: Visible, E: Visible> Visible for Result<T, E> {
    fn seen(&self) -> Seen {
        self.as_ref().map_or_else(E::seen, T::seen)
    }
}

impl Visible for Infallible {
    fn seen(&self) -> Seen {
        match *self {}
    }
}

impl<Kind> Visible for Error<Kind> {
    fn seen(&self) -> Seen {
        Seen::Error(self.fault)
    }
}

impl<E: Visible> Visible for Failure<E> {
    fn seen(&self) -> Seen {
        Seen::Failure(blame(self))
    }
}

impl<E: Visible> Visible for RunError<E> {
    fn seen(&self) -> Seen {
        match self {
            Self::Failed(failure) => failure.seen(),
            Self::TimedOut(_) => Seen::Error(Fault::RunTimedOut),
            Self::Cancelled => Seen::Error(Fault::Cancelled),
            Self::Suspended => Seen::Error(Fault::Suspended),
            Self::Durable(trouble) => panic!("the run has met trouble: {trouble}"),
            _ => unreachable!("the model knows no other ending"),
        }
    }
}

pub(crate) fn blame<E: Visible>(failure: &Failure<E>) -> Blame {
    let Seen::Error(fault) = failure.error().seen() else { unreachable!("it holds an error") };
    Blame { node: node_named(failure.node()).expect("a failure names a node"), fault }
}
