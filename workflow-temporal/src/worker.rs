//! A process's part in running workflows.

use std::collections::HashMap;
use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot, watch};
use workflow_runtime::__private::backend::{Distributed, Plan, Trouble};
use workflow_runtime::DurableError;

use crate::activity::{Registered, Service, Services};
use crate::client::Client;
use crate::driver::Settings;
use crate::polling::{Polling, SHORTEST_HEARTBEAT, cannot_work, serve};

/// More threads than a process can have, and fewer than make the SDK's semaphore panic.
const MAX_CAPACITY: usize = 1 << 24;

/// Serves a [`Client`]'s queue: it takes decisions for runs, and runs their nodes.
///
/// Start any number, on any machines. Each running node has a thread of its own within the tokio
/// runtime that [`run`](Self::run) is called in.
#[must_use = "a worker does nothing until `run` is awaited"]
pub struct Worker {
    client: Client,
    workflows: Vec<(&'static Plan, Arc<dyn Service>)>,
    capacity: usize,
    grace: Duration,
    heartbeat_interval: Duration,
    settings: Settings,
}

impl Worker {
    /// A worker with no workflows yet.
    pub fn new(client: &Client) -> Self {
        Self {
            client: client.clone(),
            workflows: Vec::new(),
            capacity: 100,
            grace: Duration::from_secs(20),
            heartbeat_interval: Duration::from_secs(1),
            settings: Settings::DEFAULT,
        }
    }

    /// Adds the workflow `W`, and those nested in it.
    ///
    /// `contexts` is a tuple of its `#[context]` inputs, in order, with `Arc<T>` for `&T`.
    pub fn register<W>(mut self, contexts: W::Contexts) -> Self
    where
        W: Distributed<Contexts: Send + Sync>,
    {
        self.workflows.push((W::plan(), Arc::new(Registered::<W>(contexts))));
        self
    }

    /// Runs at most `nodes` nodes and items at once, over all runs. The default is 100.
    ///
    /// # Panics
    ///
    /// If `nodes` is 0.
    #[track_caller]
    pub fn capacity(mut self, nodes: usize) -> Self {
        assert!(nodes > 0, "a worker's `capacity` must be at least 1");
        self.capacity = nodes.min(MAX_CAPACITY);
        self
    }

    /// How long running nodes may go on after `shutdown`. Then they are dropped, and start again on
    /// another worker. The default is 20 seconds.
    ///
    /// A pipeline drops its source at once, and has this long to finish the items that were sent.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Sends a heartbeat for each running node every `interval`, and takes a worker for dead when it
    /// has sent none for `timeout`. The defaults are one second and five.
    ///
    /// A stop reaches a node with its next heartbeat, and a dead worker's nodes start again after
    /// the timeout. That applies to the nodes that this worker schedules, wherever they run, so give
    /// all workers of a queue the same.
    ///
    /// # Panics
    ///
    /// If `interval` is less than 100 milliseconds, or `timeout` less than twice `interval`.
    #[track_caller]
    pub fn heartbeat(mut self, interval: Duration, timeout: Duration) -> Self {
        assert!(interval >= SHORTEST_HEARTBEAT, "a heartbeat's `interval` must be at least 100ms");
        assert!(
            timeout / 2 >= interval,
            "a heartbeat's `timeout` must be at least twice its `interval`"
        );
        (self.heartbeat_interval, self.settings.heartbeat_timeout) = (interval, timeout);
        self
    }

    /// Works until `shutdown` completes and the running nodes have ended or been handed on.
    ///
    /// It outlasts the server's absence. Dropping the future hands running nodes on at once.
    ///
    /// # Errors
    ///
    /// `NotFound` if nothing was registered, `Mismatch` if two workflows have one name and version,
    /// and `Backend` if the server refuses the worker.
    pub async fn run(self, shutdown: impl Future) -> Result<(), DurableError> {
        if self.client.queue.is_empty() {
            Err(Trouble::backend("the worker's queue has no name"))?;
        }
        let (_alive, alive) = watch::channel(());
        let (serving, stop) = watch::channel(());
        let services = self.services(stop.clone(), alive)?;
        let polling = Polling {
            services,
            settings: self.settings,
            capacity: self.capacity,
            grace: self.grace,
        };
        let plans = Vec::from_iter(self.workflows.iter().map(|(plan, _)| *plan));
        let options = polling.task_queues(&self.client.queue, &plans)?;
        let (send, mut ended) = oneshot::channel();

        // The SDK's worker is not `Send`, and replays histories without yielding.
        let client = self.client.sdk;
        let serve = move || drop(send.send(serve(client, options, stop)));
        let thread = std::thread::Builder::new().name("temporal-worker".to_owned());
        thread.spawn(serve).map_err(cannot_work)?;

        let ended = tokio::select! {
            ended = &mut ended => ended,
            () = async { drop(shutdown.await) } => {
                drop(serving);
                ended.await
            }
        };
        Ok(ended.map_err(|_| Trouble::backend("the worker's thread panicked"))??)
    }

    fn services(
        &self,
        serving: watch::Receiver<()>,
        alive: watch::Receiver<()>,
    ) -> Result<Arc<Services>, Trouble> {
        let mut registered = HashMap::new();
        for (plan, service) in &self.workflows {
            let name = plan.workflow_type();
            if registered.insert((name.clone(), plan.fingerprint()), Arc::clone(service)).is_some()
            {
                return Err(Trouble::mismatch(format!("workflow `{name}` is registered twice")));
            }
        }
        if registered.is_empty() {
            return Err(Trouble::not_found("the worker has no workflow; call `register`"));
        }
        Ok(Arc::new(Services {
            registered,
            runtime: Handle::current(),
            serving,
            alive,
            capacity: Semaphore::new(self.capacity),
            heartbeat_interval: self.heartbeat_interval,
            grace: self.grace,
        }))
    }
}

impl Debug for Worker {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let workflows: Vec<_> = self.workflows.iter().map(|(w, _)| w.workflow_type()).collect();
        let mut worker = f.debug_struct("Worker");
        worker.field("queue", &self.client.queue).field("workflows", &workflows);
        worker.finish_non_exhaustive()
    }
}
