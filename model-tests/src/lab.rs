//! The context of every program: it plays a script and records what the nodes see.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::panic::resume_unwind;
use std::task::Poll;

use tokio::time::{Duration, Instant, sleep};

use crate::graph::{Millis, NodeId, Source};
use crate::script::{End, Pace, Script};
use crate::trace::{Event, Fault, Seen};
use crate::values::{Error, Value};

pub struct Lab {
    pub script: Script,
    pub origin: Instant,
    pub events: RefCell<Vec<(Millis, Event)>>,
    attempts: Vec<Cell<usize>>,
}

/// Records how an attempt left: by its end, or by being dropped.
struct Exit<'a>(&'a Lab, Event);

impl Drop for Exit<'_> {
    fn drop(&mut self) {
        self.0.record(self.1.clone());
    }
}

impl Lab {
    pub fn new(script: &Script) -> Self {
        Self {
            script: script.clone(),
            origin: Instant::now(),
            events: RefCell::default(),
            attempts: vec![Cell::new(0); script.nodes.len()],
        }
    }

    pub fn now(&self) -> Millis {
        self.origin.elapsed().as_millis() as Millis
    }

    fn record(&self, event: Event) {
        self.events.borrow_mut().push((self.now(), event));
    }

    pub fn test(&self, node: NodeId, ports: &[Seen]) -> bool {
        self.record(Event::Tested(node, ports.to_vec()));
        self.script.nodes[node].condition.unwrap_or_else(|| panic_in(node))
    }

    pub async fn work<V>(&self, node: NodeId, ports: &[Seen]) -> Value<V> {
        let result = self.try_work::<V, ()>(node, ports).await;
        result.unwrap_or_else(|_| unreachable!("only fallible nodes are told to fail"))
    }

    pub async fn try_work<V, E>(&self, node: NodeId, ports: &[Seen]) -> Result<Value<V>, Error<E>> {
        let attempt = self.attempts[node].replace(self.attempts[node].get() + 1);
        let plan = self.script.nodes[node].attempts[attempt];
        self.record(Event::Began(node, ports.to_vec()));
        let mut exit = Exit(self, Event::Dropped(node));
        match plan.pace {
            Pace::Ready => {}
            Pace::Yields(times) => yield_times(times).await,
            Pace::Sleeps(time) => sleep(Duration::from_millis(time)).await,
        }
        exit.1 = Event::Ended(node);
        match plan.end {
            End::Value => Ok(Value::new(Source::Node(node))),
            End::Error { .. } => Err(Error::new(Fault::Error { node, attempt })),
            End::Panic => panic_in(node),
        }
    }

    pub fn is_transient(&self, fault: Fault) -> bool {
        self.advice(fault).0
    }

    pub fn retry_after(&self, fault: Fault) -> Option<Duration> {
        self.advice(fault).1.map(Duration::from_millis)
    }

    fn advice(&self, fault: Fault) -> (bool, Option<Millis>) {
        if let Fault::Error { node, attempt } = fault
            && let End::Error { transient, retry_after } =
                self.script.nodes[node].attempts[attempt].end
        {
            return (transient, retry_after);
        }
        panic!("a closure of `retry` was shown {fault:?}, which no body returned")
    }
}

/// Unwinds without the panic hook, which would flood the output.
fn panic_in(node: NodeId) -> ! {
    resume_unwind(Box::new(format!("n{node}")))
}

async fn yield_times(mut times: u8) {
    poll_fn(|context| {
        let Some(fewer) = times.checked_sub(1) else { return Poll::Ready(()) };
        times = fewer;
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
