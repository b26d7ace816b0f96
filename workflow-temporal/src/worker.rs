//! A process's part in running workflows.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, WorkerOptions};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use workflow_runtime::__private::backend::{Distributed, Plan, Trouble};
use workflow_runtime::DurableError;

use crate::activity::{HEARTBEAT_INTERVAL, Registered, Service, Services};
use crate::client::Client;
use crate::explain::explain;
use crate::sdk::{self, with_nested};

/// How long a run waits for the worker that had it last, which may be dead, before any will do.
const STICKY_TIMEOUT: Duration = Duration::from_secs(1);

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
}

impl Worker {
    /// A worker with no workflows yet.
    pub fn new(client: &Client) -> Self {
        let (capacity, grace) = (100, Duration::from_secs(20));
        Self { client: client.clone(), workflows: Vec::new(), capacity, grace }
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
    pub fn grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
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
        let (_alive, alive) = watch::channel(());
        let options = self.options(alive)?;
        let (serving, stop) = oneshot::channel::<()>();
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

    fn options(&self, alive: watch::Receiver<()>) -> Result<WorkerOptions, Trouble> {
        let fixed = |count| FixedSizeSlotSupplier::new(count);
        let tuner = TunerHolder::builder()
            .workflow_task_slot_supplier(fixed(100))
            .activity_task_slot_supplier(fixed(self.capacity))
            .local_activity_task_slot_supplier(fixed(1))
            .nexus_task_slot_supplier(fixed(1))
            .build();
        let mut options = WorkerOptions::new(&self.client.queue)
            .deployment_options(WorkerDeploymentOptions::from_build_id(build_id()))
            .tuner(tuner)
            .sticky_queue_schedule_to_start_timeout(STICKY_TIMEOUT)
            .max_heartbeat_throttle_interval(HEARTBEAT_INTERVAL / 2)
            .graceful_shutdown_period(self.grace)
            .build();

        let mut registered = HashMap::new();
        for (plan, service) in &self.workflows {
            let name = plan.workflow_type();
            if registered.insert((name.clone(), plan.fingerprint()), Arc::clone(service)).is_some()
            {
                return Err(Trouble::mismatch(format!("workflow `{name}` is registered twice")));
            }
        }
        let services = Arc::new(Services { registered, runtime: Handle::current(), alive });
        let mut activities = BTreeSet::new();
        for plan in with_nested(self.workflows.iter().map(|(plan, _)| *plan))? {
            sdk::with_workflow(plan, |make| {
                options.register_workflow_with_factory(make).map(drop).expect("names are distinct");
            });
            activities.extend(plan.activity_types());
        }
        for name in activities {
            sdk::register_activity(&mut options, name, &services);
        }
        if options.workflows().is_empty() {
            return Err(Trouble::not_found("the worker has no workflow; call `register`"));
        }
        Ok(options)
    }
}

/// Has a runtime of its own, as it winds down after the caller's may have gone.
fn serve(
    client: temporalio_client::Client,
    options: WorkerOptions,
    stop: oneshot::Receiver<()>,
) -> Result<(), Trouble> {
    tokio::runtime::Runtime::new().map_err(cannot_work)?.block_on(async {
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(cannot_work)?;
        let mut worker =
            temporalio_sdk::Worker::new(&runtime, client, options).map_err(cannot_work)?;
        let shut_down = worker.shutdown_handle();
        let await_stop = async {
            let _ = stop.await;
            shut_down();
            std::future::pending().await
        };
        tokio::select! {
            ended = worker.run() => ended.map_err(cannot_work),
            never = await_stop => never,
        }
    })
}

/// The SDK refuses a second worker on one client and queue unless their build ids differ.
fn build_id() -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    let worker = NEXT.fetch_add(1, Ordering::Relaxed);
    format!("workflow-temporal-{}-{worker}", env!("CARGO_PKG_VERSION"))
}

fn cannot_work(error: impl std::error::Error) -> Trouble {
    Trouble::backend(format!("the worker cannot go on: {}", explain(&error)))
}

impl Debug for Worker {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let workflows: Vec<_> = self.workflows.iter().map(|(w, _)| w.workflow_type()).collect();
        let mut worker = f.debug_struct("Worker");
        worker.field("queue", &self.client.queue).field("workflows", &workflows);
        worker.finish_non_exhaustive()
    }
}
