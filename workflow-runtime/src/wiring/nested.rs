//! The future of `= workflow Inner`, kept from growing with the depth of nesting.
//!
//! A box keeps the inner run out of the outer run's size, and so out of its stack frames. But rustc
//! proves `Send` through every box, and gives up after a few levels. So a deep run is erased to a
//! `dyn Future`, with or without `Send`, and the proof for the outer run ends there.
//!
//! A run is deep if one of its nested workflows nests another. A shallow run keeps its type: to ask
//! whether a run is `Send` is a cycle for rustc if one of its bodies runs the outer workflow.

use std::future::{Ready, ready};
use std::marker::{PhantomData, PhantomPinned};
use std::pin::Pin;

use super::probe::{Probe, probe};
use crate::executor::ParentLink;

/// The run of a workflow `W` that `NESTS` others or not. It gives `None` if it is cut short.
///
/// `Inner` is a tuple with a `Nests` for each nested workflow. The macro cannot name that type,
/// since a nested workflow's generics may be inferred. So `Inner` is an `impl Sized`, which shows
/// only its auto traits: it is `Unpin` if the run is shallow.
pub struct InnerRun<W, F, const NESTS: bool, Inner>(Pin<Box<F>>, PhantomData<(Of<W>, Inner)>);

/// Whether the workflow that `begin` would run has a signal, or nests one. It is never called, and
/// lets rustc infer the workflow's generics.
#[inline]
pub fn has_signals<Ports, W: Signalled>(_begin: impl FnOnce(ParentLink, Ports) -> Of<W>) -> bool {
    W::has_signals()
}

/// Every workflow implements this.
pub trait Signalled {
    fn has_signals() -> bool;
}

impl Signalled for () {
    fn has_signals() -> bool {
        false
    }
}

/// Names the workflow `W`.
pub type Of<W> = PhantomData<fn() -> W>;

/// Whether a workflow nests others. It is `Unpin` if the workflow does not.
pub struct Nests<const NESTS: bool>(PhantomPinned);

impl Unpin for Nests<false> {}

/// What `begin` would give, without a call.
pub fn nests<Ports, const NESTS: bool>(
    _begin: impl FnOnce(ParentLink, Ports) -> Nests<NESTS>,
) -> Nests<NESTS> {
    Nests(PhantomPinned)
}

impl<W, F: Future<Output = Option<T>>, T, const NESTS: bool, Inner> InnerRun<W, F, NESTS, Inner> {
    pub fn new(run: F, _: Inner) -> Self {
        Self(Box::pin(run), PhantomData)
    }

    /// Gives `convert` back. The bound lets rustc infer the workflow's generics from its output,
    /// before it is asked whether the run is `Send`.
    pub fn with_output<U, Convert: FnOnce(T) -> U>(&self, convert: Convert) -> Convert {
        convert
    }

    pub fn workflow(&self) -> Of<W> {
        PhantomData
    }

    pub fn nests(&self) -> Nests<NESTS> {
        Nests(PhantomPinned)
    }
}

impl<W, F, const NESTS: bool, Inner: Unpin> InnerRun<W, F, NESTS, Inner> {
    pub fn by_depth(self) -> NestedRun<F, false> {
        NestedRun(self.0)
    }
}

/// The later choice for `by_depth`.
pub trait ProbeDepth<F> {
    fn by_depth(self) -> NestedRun<F, true>;
}

impl<W, F, const NESTS: bool, Inner> ProbeDepth<F> for InnerRun<W, F, NESTS, Inner> {
    fn by_depth(self) -> NestedRun<F, true> {
        NestedRun(self.0)
    }
}

/// A nested run, which `IS_ERASABLE` if it is deep.
pub struct NestedRun<F, const IS_ERASABLE: bool>(Pin<Box<F>>);

impl<F, const IS_ERASABLE: bool> NestedRun<F, IS_ERASABLE> {
    /// What to ask for its `erasure`, in an outer workflow that `IS_GENERIC` or not.
    pub fn probe<const IS_GENERIC: bool>(&self) -> Probe<Site<F, IS_ERASABLE, IS_GENERIC>> {
        probe()
    }
}

/// A nested run, and the workflow that it is nested in.
pub struct Site<F, const IS_ERASABLE: bool, const IS_GENERIC: bool>(PhantomData<F>);

/// The nested run is `Send`, and is erased.
pub struct EraseSend;

/// The nested run is not `Send`, and is erased.
pub struct EraseLocal;

/// The nested run keeps its type, so that the outer run is `Send` wherever the nested run is.
pub struct Keep;

// The question costs a proof of `Send` that the program may never need, so it is put only where
// depth calls for it.
impl<F: Send, const IS_GENERIC: bool> Probe<Site<F, true, IS_GENERIC>> {
    pub fn erasure(&self) -> EraseSend {
        EraseSend
    }
}

/// The later choices for `erasure`.
pub trait ProbeErasure {
    type Erasure;

    fn erasure(&self) -> Self::Erasure;
}

// In a generic workflow, a run that is not known to be `Send` may still be for some arguments.
impl<F> ProbeErasure for Probe<Site<F, true, false>> {
    type Erasure = EraseLocal;

    fn erasure(&self) -> EraseLocal {
        EraseLocal
    }
}

impl<T> ProbeErasure for &Probe<T> {
    type Erasure = Keep;

    fn erasure(&self) -> Keep {
        Keep
    }
}

impl EraseSend {
    pub fn future<'a, F: Future + Send + 'a>(
        self,
        run: NestedRun<F, true>,
    ) -> Pin<Box<dyn Future<Output = F::Output> + Send + 'a>> {
        run.0
    }
}

impl EraseLocal {
    pub fn future<'a, F: Future + 'a>(
        self,
        run: NestedRun<F, true>,
    ) -> Pin<Box<dyn NestedRunThatIsNotSend<Output = F::Output> + 'a>> {
        run.0
    }
}

impl Keep {
    pub fn future<F, const IS_ERASABLE: bool>(self, run: NestedRun<F, IS_ERASABLE>) -> Pin<Box<F>> {
        run.0
    }
}

/// Any future. The name explains rustc's error to someone who spawns the outer run.
pub trait NestedRunThatIsNotSend: Future {}

impl<F: Future> NestedRunThatIsNotSend for F {}

/// What `= workflow T` finds if `T` has no such function of its own, for a clear error.
pub trait NoWorkflow {
    #[expect(non_upper_case_globals, reason = "it stands in for a function")]
    const __run_nested: NoStart<Self> = NoStart(PhantomData);
}

impl<T: ?Sized> NoWorkflow for T {}

/// Stands for the function that `T` lacks.
pub struct NoStart<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> NoStart<T> {
    /// Never compiles. The function that it gives fits any node, so no second error follows.
    pub fn or_refuse<Ports, Output>(self) -> fn(ParentLink, Ports) -> NoRun<Output>
    where
        T: Workflow,
    {
        |_, _| InnerRun::new(ready(None), ())
    }
}

type NoRun<Output> = InnerRun<(), Ready<Option<Output>>, false, ()>;

/// The later choice for `or_refuse`, which leaves a workflow's own function as it is.
pub trait ProbeStart: Sized {
    #[inline]
    fn or_refuse(self) -> Self {
        self
    }
}

impl<F> ProbeStart for F {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a workflow",
    label = "`= workflow` takes a type that `workflow!` declared",
    note = "to call an async function, write `= function;`"
)]
pub trait Workflow {}
