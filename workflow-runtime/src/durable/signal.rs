//! How a sender names a signal, and how its value is written.

use std::fmt::{self, Debug, Formatter};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{Refusal, Writing, decode, write};
use super::inputs::are_equal;
use crate::model::{Path, Segment, StoredValue};
use crate::plan::{Plan, SignalType};

/// A `signal` of a workflow, whose value is a `T`. It is a field of the workflow's `SIGNALS`.
pub struct Signal<T> {
    plan: fn() -> &'static Plan,
    node: usize,
    value: PhantomData<fn(T)>,
}

/// A [`Signal`], and where in a run it is. A `Signal` alone is in the outermost workflow.
pub struct SignalPath<T> {
    signal: Signal<T>,
    scope: String,
}

pub const fn signal<T>(plan: fn() -> &'static Plan, node: usize) -> Signal<T> {
    Signal { plan, node, value: PhantomData }
}

impl<T> Signal<T> {
    /// The name in its declaration.
    #[must_use]
    pub fn name(self) -> &'static str {
        (self.plan)().nodes[self.node].name
    }

    /// The same signal in the nested run at `scope`, such as `review[3]@0`.
    ///
    /// A body in that run learns its scope from [`Attempt::scope`](crate::Attempt::scope).
    #[must_use]
    pub fn at(self, scope: impl Into<String>) -> SignalPath<T> {
        SignalPath { signal: self, scope: scope.into() }
    }
}

impl<T> From<Signal<T>> for SignalPath<T> {
    fn from(signal: Signal<T>) -> Self {
        signal.at("")
    }
}

impl<T> Clone for Signal<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Signal<T> {}

impl<T> Clone for SignalPath<T> {
    fn clone(&self) -> Self {
        self.signal.at(self.scope.clone())
    }
}

impl<T> Debug for Signal<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Signal").field(&self.name()).finish()
    }
}

impl<T> Debug for SignalPath<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SignalPath").field(&self.path()).finish()
    }
}

impl<T> SignalPath<T> {
    fn path(&self) -> Path {
        Path::parse_scope(&self.scope).join(Segment::new(self.signal.name(), None))
    }
}

/// A value on its way to a signal, without its type.
#[derive(Clone)]
pub struct Sending {
    /// That of the workflow that declares the signal.
    pub plan: &'static Plan,
    pub path: Path,
    pub value: StoredValue,
    pub signal_type: SignalType,
}

impl Sending {
    /// For a back end that takes `most_bytes` in one value. The refusal is a whole sentence.
    pub fn new<T: Serialize + DeserializeOwned>(
        to: &SignalPath<T>,
        value: &T,
        most_bytes: usize,
    ) -> Result<Self, Refusal> {
        let path = to.path();
        let value = written(value, most_bytes)
            .map_err(|refusal| refusal.of(format_args!("the value for the signal `{path}`")))?;
        Ok(Self { plan: (to.signal.plan)(), path, value, signal_type: signal_type::<T>() })
    }
}

pub fn signal_type<T: Serialize + DeserializeOwned>() -> SignalType {
    SignalType {
        accept: |text| written(&decode::<T>(text)?, usize::MAX).map_err(|refusal| refusal.why),
        are_equal: are_equal::<T>,
    }
}

/// A value is written as an input is, since both are compared. It has to decode, for a run is bound
/// to take it.
fn written<T: Serialize + DeserializeOwned>(
    value: &T,
    most_bytes: usize,
) -> Result<StoredValue, Refusal> {
    let written = write::<T, T>(value, Writing::at_most(most_bytes).of_input())?;
    written.copy.map(|_| written.stored).map_err(|why| Refusal::does_not("decode", why))
}
