//! `= workflow Inner`.

use std::mem;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use pin_project_lite::pin_project;

use super::Work;
use crate::executor::{Signal, Turn};
use crate::observe::{Event, Place};
use crate::options::{Options, unreported};

/// What a nested run shares with its node: stops go in, events come out.
#[derive(Clone)]
pub struct Link(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    signal: Signal,
    /// `None` if nobody is watching.
    events: Option<Vec<Event<'static>>>,
    /// Set only if the inner run is a task of its own; otherwise each side polls the other in time.
    wakers: Option<Box<Ends>>,
    /// On its way to the inner run.
    #[cfg(feature = "durable")]
    scope: Option<Box<crate::durable::Scope>>,
}

struct Ends {
    outer: Waker,
    inner: Waker,
}

impl Link {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The options of the inner run.
    pub fn options(self) -> Options<'static> {
        let mut options = unreported();
        if self.lock().events.is_some() {
            let link = self.clone();
            options = options.on_event(move |event| link.send(event.detach()));
        }
        #[cfg(feature = "durable")]
        {
            options.controls().scope = self.lock().scope.take();
        }
        options.controls().parent = Some(self);
        options
    }

    /// Reads the signal from the inside.
    pub(crate) fn signal(&self, waker: &Waker) -> Signal {
        let mut shared = self.lock();
        if let Some(ends) = &mut shared.wakers {
            ends.inner.clone_from(waker);
        }
        shared.signal
    }

    fn send(&self, event: Event<'static>) {
        let mut shared = self.lock();
        shared.events.get_or_insert_default().push(event);
        let outer = shared.wakers.as_ref().map(|ends| ends.outer.clone());
        drop(shared);
        outer.into_iter().for_each(Waker::wake);
    }

    fn set_signal(&self, signal: Signal, waker: &Waker) {
        let mut shared = self.lock();
        let has_risen = signal > shared.signal;
        shared.signal = shared.signal.max(signal);
        let Some(ends) = &mut shared.wakers else { return };
        ends.outer.clone_from(waker);
        let inner = has_risen.then(|| ends.inner.clone());
        drop(shared);
        inner.into_iter().for_each(Waker::wake);
    }

    fn forward_events(&self, turn: &mut Turn<'_>) {
        let Some(watch) = &mut turn.watch else { return };
        let events = self.lock().events.as_mut().map(mem::take);
        let outer = Place { plan: turn.plan, node: turn.node, item: turn.item };
        events.into_iter().flatten().for_each(|event| watch.emit(event.nested_in(outer)));
    }
}

pin_project! {
    /// Runs a workflow as a node's body. A stop is passed to it, where a body would be dropped.
    pub struct Nested<Make, W> {
        make: Option<Make>,
        #[pin]
        run: Option<W>,
        // Taken during a poll, so it is gone after a panic.
        link: Option<Link>,
        is_spawned: bool,
    }
}

impl<Make: FnOnce(Link) -> W, W: Work> Nested<Make, W> {
    pub fn new(is_spawned: bool, make: Make) -> Self {
        Self { make: Some(make), run: None, link: None, is_spawned }
    }
}

impl<Make: FnOnce(Link) -> W, W: Work<Output = Option<T>>, T> Work for Nested<Make, W> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<T>> {
        let mut this = self.project();
        // Begun in a drain, it would run nothing but its `finally` nodes.
        if let Some(make) = this.make.take().filter(|_| turn.signal == Signal::Go || turn.is_owed())
        {
            let ends =
                || Box::new(Ends { outer: turn.waker.clone(), inner: Waker::noop().clone() });
            let link = Link(Arc::new(Mutex::new(Shared {
                signal: turn.signal,
                events: turn.watch.is_some().then(Vec::new),
                wakers: this.is_spawned.then(ends),
                #[cfg(feature = "durable")]
                scope: crate::durable::Scope::nested(turn),
            })));
            this.run.set(Some(make(link.clone())));
            *this.link = Some(link);
        }
        let (Some(link), Some(run)) = (this.link.take(), this.run.as_pin_mut()) else {
            return Poll::Ready(None);
        };
        link.set_signal(turn.signal, turn.waker);
        let polled = run.poll(&mut Turn::new(turn.plan, turn.node, turn.waker));
        link.forward_events(turn);
        *this.link = Some(link);
        polled.map(Option::flatten)
    }
}

/// What `= workflow T` calls if `T` has no such function of its own, for a clear error.
pub trait NoWorkflow {
    fn __run_nested<Ports, Output>(_: Link, _: Ports) -> std::future::Ready<Option<Output>>
    where
        Self: Workflow,
    {
        std::future::ready(None)
    }
}

impl<T: ?Sized> NoWorkflow for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a workflow",
    label = "`= workflow` takes a type that `workflow!` declared",
    note = "to call an async function, write `= function;`"
)]
pub trait Workflow {}
