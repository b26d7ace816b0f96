//! Holds calls back while Temporal would refuse them.
//!
//! The server fails a workflow task, for ever, if it leaves more than 2,000 activities or children
//! pending, and terminates the run if the task's transaction passes 4 MiB.

use std::cell::Cell;
use std::time::Duration;

use temporalio_sdk::{
    TimerOptions, WaitConditionOptions, WorkflowCancellationToken, WorkflowContext,
};
use workflow_runtime::__private::backend::Format;

use super::workflow::Workflow;

pub(super) const MAX_PENDING: usize = 1_000;
/// What a command takes, apart from its message.
const ENVELOPE_BYTES: usize = 1_500;

pub(super) struct Gate {
    context: WorkflowContext<Workflow>,
    most_bytes_per_task: usize,
    pending: Cell<usize>,
    waiting: Cell<usize>,
    /// The workflow task in which `sent` was counted, known by the length of the history before it.
    task: Cell<u32>,
    sent: Cell<usize>,
    /// Whether a timer is running that will bring on another workflow task.
    ticking: Cell<bool>,
}

impl Gate {
    pub(super) fn new(context: WorkflowContext<Workflow>, format: Format) -> Self {
        let most_bytes_per_task = match format {
            Format::One => 3_500_000,
            // Up to 2 MiB of replies that arrive during the task join its transaction.
            Format::Two => 2_010_000,
        };
        let zero = || Cell::new(0);
        let (task, ticking) = (Cell::new(0), Cell::new(false));
        Self {
            context,
            most_bytes_per_task,
            pending: zero(),
            waiting: zero(),
            task,
            sent: zero(),
            ticking,
        }
    }

    /// Waits until a call of `bytes` may be sent, and counts it as pending until [`Self::leave`].
    /// Returns `false`, having counted nothing, once `abort` is cancelled.
    pub(super) async fn enter(&self, bytes: usize, abort: &WorkflowCancellationToken) -> bool {
        let bytes = bytes + ENVELOPE_BYTES;
        while !abort.is_cancelled() {
            if self.task.replace(self.context.history_length()) != self.task.get() {
                self.sent.set(0);
            }
            if self.pending.get() >= MAX_PENDING {
                self.wait(abort, || self.pending.get() < MAX_PENDING).await;
            } else if self.sent.get() + bytes <= self.most_bytes_per_task {
                self.sent.set(self.sent.get() + bytes);
                self.pending.set(self.pending.get() + 1);
                return true;
            } else if self.ticking.get() {
                self.wait(abort, || !self.ticking.get()).await;
            } else {
                self.tick(abort).await;
            }
        }
        false
    }

    pub(super) fn leave(&self) {
        self.pending.set(self.pending.get() - 1);
        self.notify();
    }

    async fn tick(&self, abort: &WorkflowCancellationToken) {
        self.ticking.set(true);
        let timer = TimerOptions::builder(Duration::from_millis(1));
        self.context.timer(timer.cancellation_token(abort.clone()).build()).await;
        self.ticking.set(false);
        self.notify();
    }

    async fn wait(&self, abort: &WorkflowCancellationToken, until: impl Fn() -> bool) {
        self.waiting.set(self.waiting.get() + 1);
        let options = WaitConditionOptions::builder().cancellation_token(abort.clone()).build();
        // The caller sees an abort in the token.
        let _ = self.context.wait_condition_with_options(|_| until(), options).await;
        self.waiting.set(self.waiting.get() - 1);
    }

    /// Has the SDK wake the waiters: it takes a wake from anywhere else for nondeterminism.
    fn notify(&self) {
        if self.waiting.get() > 0 {
            self.context.state_mut(|_| ());
        }
    }
}
