//! What keeps a call's right to its run for as long as any of its bodies runs.
//!
//! Dropping a run drops its inline bodies, but not those on other threads. Each of those keeps the
//! hold of the call that launched it. So does a body of any workflow that a node runs by itself.

use std::cell::Cell;
use std::sync::Arc;

use super::Agenda;

thread_local! {
    static CURRENT: Cell<Option<Hold>> = const { Cell::new(None) };
}

/// The call ends when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Hold {
    _call: Arc<dyn Send + Sync>,
    #[cfg_attr(not(feature = "tokio"), expect(dead_code, reason = "only a spawned task asks"))]
    pub(super) agenda: Arc<Agenda>,
}

impl Hold {
    #[cfg(feature = "journal")]
    pub fn new(call: Arc<impl Send + Sync + 'static>, agenda: &Arc<Agenda>) -> Self {
        Self { _call: call, agenda: Arc::clone(agenda) }
    }

    /// The hold of the call whose code this thread is running.
    #[cfg(feature = "tokio")]
    pub fn current() -> Option<Self> {
        let peek = |current: &Cell<Option<Self>>| {
            let hold = current.take();
            current.set(hold.clone());
            hold
        };
        CURRENT.try_with(peek).ok().flatten()
    }

    /// Runs some of the call's code.
    pub fn during<T>(&self, code: impl FnOnce() -> T) -> T {
        struct Restore(Option<Hold>);

        impl Drop for Restore {
            fn drop(&mut self) {
                drop(CURRENT.replace(self.0.take()));
            }
        }

        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        code()
    }
}
