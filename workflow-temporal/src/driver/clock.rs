//! The runtime's `Clock`, on a run's history.

use std::pin::Pin;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::Clock;

use super::context::RunContext;

/// Time and chance as the history records them.
pub(super) struct HistoryClock(pub(super) Rc<RunContext>);

impl Clock for HistoryClock {
    type Instant = SystemTime;
    type Sleep = Pin<Box<dyn Future<Output = ()>>>;

    fn now(&self) -> SystemTime {
        self.0.sdk.workflow_time().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    fn elapsed(&self, since: SystemTime) -> Duration {
        self.now().duration_since(since).unwrap_or_default()
    }

    fn sleep(&self, delay: Duration) -> Self::Sleep {
        // Not the run's token: a `finally` node's backoff outlives a cancellation.
        self.0.timer(delay, WorkflowCancellationToken::new())
    }

    fn random(&self) -> u32 {
        self.0.sdk.random()
    }
}
