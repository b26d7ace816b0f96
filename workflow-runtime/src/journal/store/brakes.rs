//! Keeps tokio's paused clock from jumping while a task waits for a thread of the journal.
//!
//! That clock jumps to the next timer whenever its runtime is idle, unless a task of the runtime's
//! blocking pool is unfinished. A *brake* is such a task. It does no work and nothing waits for it,
//! so it serves just as well from the queue of a full pool.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::ThreadId;

/// One brake for each runtime that waits for a [`Lane`](super::lane::Lane).
#[derive(Default)]
pub(super) struct Brakes(Vec<Held>);

struct Held {
    /// A runtime that can be paused runs on one thread.
    runtime: ThreadId,
    /// The runtime has submitted a job since the latest round began.
    has_new_job: bool,
    /// A runtime that shuts down drops the task, if that has yet to begin.
    task: Weak<()>,
    /// Dropping this ends the task.
    _release: Sender<()>,
}

/// A brake whose task has yet to be spawned, if one is needed.
#[must_use]
pub(super) struct Brake(Option<(Receiver<()>, Arc<()>)>);

impl Brakes {
    /// Holds the caller's clock until the job that it submits is done.
    pub fn add(&mut self) -> Brake {
        if !can_be_paused() {
            return Brake(None);
        }
        let runtime = std::thread::current().id();
        // The thread may have gone on to another runtime, which needs a brake of its own.
        self.0.retain(|held| held.task.strong_count() > 0);
        if let Some(held) = self.0.iter_mut().find(|held| held.runtime == runtime) {
            held.has_new_job = true;
            return Brake(None);
        }
        let ((release, released), life) = (channel(), Arc::new(()));
        let task = Arc::downgrade(&life);
        self.0.push(Held { runtime, has_new_job: true, task, _release: release });
        Brake(Some((released, life)))
    }

    /// The jobs of the last round are done, so only runtimes with newer ones need their brakes.
    pub fn begin_round(&mut self) {
        self.0.retain_mut(|held| std::mem::take(&mut held.has_new_job));
    }
}

impl Brake {
    pub fn apply(self) {
        let Some(_task) = self.0 else { return };
        #[cfg(feature = "tokio")]
        tokio::task::spawn_blocking(move || {
            let (released, _life) = _task;
            released.recv()
        });
    }
}

fn can_be_paused() -> bool {
    #[cfg(feature = "tokio")]
    return tokio::runtime::Handle::try_current().is_ok_and(|runtime| {
        runtime.runtime_flavor() == tokio::runtime::RuntimeFlavor::CurrentThread
    });
    #[cfg(not(feature = "tokio"))]
    false
}

#[cfg(all(test, feature = "tokio"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_thread_has_one_brake_until_its_runtime_drops_the_task() {
        let mut brakes = Brakes::default();
        let first = brakes.add();
        assert!(first.0.is_some() && brakes.add().0.is_none());
        drop(first);
        assert!(brakes.add().0.is_some());
    }
}
