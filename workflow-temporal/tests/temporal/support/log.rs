//! The context through which nodes tell a test what they do, and wait for each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use temporalio_common::protos::temporal::api::enums::v1::EventType;
use tokio::sync::watch;
use tokio::time::sleep;

use super::{history, nested_id};

#[derive(Default)]
pub struct Log {
    lines: watch::Sender<Vec<String>>,
    hanging: AtomicUsize,
    /// The run's id, if it is on Temporal.
    run: Option<String>,
}

impl Log {
    pub fn shared() -> Arc<Self> {
        Arc::default()
    }

    pub fn of_run(id: &str) -> Arc<Self> {
        Arc::new(Self { run: Some(id.to_owned()), ..Self::default() })
    }

    /// Adds `line`, and says how often it has now been added.
    pub fn note(&self, line: impl Into<String>) -> usize {
        let line = line.into();
        let mut count = 0;
        self.lines.send_modify(|lines| {
            lines.push(line.clone());
            count = lines.iter().filter(|known| **known == line).count();
        });
        count
    }

    pub fn lines(&self) -> Vec<String> {
        self.lines.borrow().clone()
    }

    pub async fn until(&self, line: &str) {
        let has_line = |lines: &Vec<String>| lines.iter().any(|known| known == line);
        self.lines.subscribe().wait_for(has_line).await.map(drop).unwrap();
    }

    pub async fn until_times(&self, line: &str, times: usize) {
        let count = |lines: &Vec<String>| lines.iter().filter(|known| *known == line).count();
        self.lines.subscribe().wait_for(|lines| count(lines) >= times).await.map(drop).unwrap();
    }

    /// Notes `name`, never ends, and notes when it is dropped.
    pub async fn hang<T>(&self, name: &str) -> T {
        self.note(name);
        let _guard = OnDrop(|| _ = self.note(format!("{name} dropped")));
        std::future::pending().await
    }

    /// Only counts as [`hanging`](Self::hanging), for a node that a timeout may stop before it starts.
    pub async fn hang_quietly<T>(&self) -> T {
        self.hanging.fetch_add(1, Ordering::SeqCst);
        let _guard = OnDrop(|| _ = self.hanging.fetch_sub(1, Ordering::SeqCst));
        std::future::pending().await
    }

    pub fn hanging(&self) -> usize {
        self.hanging.load(Ordering::SeqCst)
    }

    /// Waits until a drain, or a node's failure, has reached the run or that in its node `inner`.
    pub async fn until_drained(&self) {
        self.until_any(&[EventType::WorkflowExecutionSignaled, EventType::ActivityTaskFailed])
            .await;
    }

    /// The same for a cancellation.
    pub async fn until_cancelled(&self) {
        self.until_any(&[EventType::WorkflowExecutionCancelRequested]).await;
    }

    async fn until_any(&self, stops: &[EventType]) {
        let Some(id) = &self.run else { return sleep(Duration::from_secs(1)).await };
        loop {
            let innermost = nested_id(id).await.unwrap_or_else(|| id.clone());
            let innermost = history(&innermost).await.unwrap_or_default();
            if innermost.events.iter().any(|event| stops.contains(&event.event_type())) {
                return;
            }
            sleep(Duration::from_millis(100)).await;
        }
    }
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
