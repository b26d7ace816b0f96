//! The SDK's workers behind one [`Worker`](crate::Worker): one for each task queue that it polls.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, WorkerOptions};
use tokio::sync::watch;
use workflow_runtime::__private::backend::{Plan, Trouble};

use crate::activity::Services;
use crate::driver::Settings;
use crate::explain::explain;
use crate::sdk::{self, with_nested};
use crate::{codec, names};

/// How long a run waits for the worker that had it last, which may be dead, before any will do.
const STICKY_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) const SHORTEST_HEARTBEAT: Duration = Duration::from_millis(100);

/// What the task queues of a worker have in common.
pub(crate) struct Polling {
    pub(crate) services: Arc<Services>,
    pub(crate) settings: Settings,
    pub(crate) capacity: usize,
    pub(crate) grace: Duration,
}

impl Polling {
    /// `queue` itself, where runs of format 1 are, and then the queue of each graph.
    pub(crate) fn task_queues(
        &self,
        queue: &str,
        plans: &[&'static Plan],
    ) -> Result<Vec<WorkerOptions>, Trouble> {
        let graphs =
            plans.iter().map(|plan| self.task_queue(&names::graph_queue(queue, plan), &[plan]));
        [self.task_queue(queue, plans)].into_iter().chain(graphs).collect()
    }

    fn task_queue(&self, name: &str, plans: &[&'static Plan]) -> Result<WorkerOptions, Trouble> {
        static WORKERS: AtomicUsize = AtomicUsize::new(1);
        let build_id =
            names::build_id(WORKERS.fetch_add(1, Ordering::Relaxed), plans.iter().copied());
        let fixed = FixedSizeSlotSupplier::new;
        let tuner = TunerHolder::builder()
            .workflow_task_slot_supplier(fixed(100))
            .activity_task_slot_supplier(fixed(self.capacity))
            .local_activity_task_slot_supplier(fixed(1))
            .nexus_task_slot_supplier(fixed(1))
            .build();
        let mut options = WorkerOptions::new(name)
            .deployment_options(WorkerDeploymentOptions::from_build_id(build_id))
            .tuner(tuner)
            .sticky_queue_schedule_to_start_timeout(STICKY_TIMEOUT)
            // Each activity sets its own pace, so the SDK must hold no heartbeat back.
            .max_heartbeat_throttle_interval(SHORTEST_HEARTBEAT / 2)
            .graceful_shutdown_period(self.grace)
            .build();

        let mut activities = BTreeSet::new();
        for plan in with_nested(plans.iter().copied())? {
            let settings = Settings { registered: plans.to_vec(), ..self.settings.clone() };
            sdk::with_workflow(plan, settings, |make| {
                options.register_workflow_with_factory(make).map(drop).expect("names are distinct");
            });
            activities.extend(plan.activity_types());
        }
        for name in activities {
            sdk::register_activity(&mut options, name, &self.services);
        }
        Ok(options)
    }
}

/// Polls every task queue until `serving` closes or one of them fails.
///
/// It has a runtime of its own, as it winds down after the caller's may have gone.
pub(crate) fn serve(
    mut client: temporalio_client::Client,
    task_queues: Vec<WorkerOptions>,
    mut serving: watch::Receiver<()>,
) -> Result<(), Trouble> {
    let converter = &mut client.options_mut().data_converter;
    *converter = codec::sparing_heartbeats(converter);
    tokio::runtime::Runtime::new().map_err(cannot_work)?.block_on(async {
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(cannot_work)?;
        let worker = |options| temporalio_sdk::Worker::new(&runtime, client.clone(), options);
        let workers: Result<Vec<_>, _> = task_queues.into_iter().map(worker).collect();
        let mut workers = workers.map_err(cannot_work)?;

        let handles = Vec::from_iter(workers.iter().map(|worker| worker.shutdown_handle()));
        let shut_down = || handles.iter().for_each(|shut_down| shut_down());
        let polling = workers.iter_mut().map(async |worker| worker.run().await.inspect_err(|_| shut_down()));
        let await_stop = async {
            let _ = serving.changed().await;
            shut_down();
            std::future::pending().await
        };
        tokio::select! {
            ended = join_all(polling) => ended.into_iter().try_for_each(|end| end.map_err(cannot_work)),
            never = await_stop => never,
        }
    })
}

pub(crate) fn cannot_work(error: impl std::error::Error) -> Trouble {
    Trouble::backend(format!("the worker cannot go on: {}", explain(&error)))
}
