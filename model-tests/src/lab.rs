//! The context of every program: it plays a script and records what the nodes see.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::mem;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Poll;

use futures::executor::block_on;
use tokio::time::{Duration, Instant, sleep};
use workflow_runtime::Throttle;

use crate::graph::{Millis, TICK};
use crate::path::Path;
use crate::script::{End, Pace, Script, Settings, Take};
use crate::trace::{Event, Fault, Keys, Seen, Trace};
use crate::values::{Error, Value};

/// The lab of one call. Its clones share their notes.
#[derive(Clone)]
pub struct Lab(Arc<Shared>);

struct Shared {
    script: Arc<Script>,
    origin: Instant,
    /// The time since the first call began.
    offset: Millis,
    /// How many calls came before.
    call: usize,
    throttle: Throttle,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    events: Vec<(Millis, Event)>,
    keys: Vec<Keys>,
    /// How often each body has begun.
    takes: BTreeMap<Path, usize>,
}

/// A body that has begun. It records how the body left: by its end, or by being dropped.
struct Body<'a> {
    lab: &'a Lab,
    path: Path,
    number: usize,
    take: Take,
    exit: fn(Path) -> Event,
}

impl Body<'_> {
    fn end<V, E>(mut self) -> Result<Value<V>, Error<E>> {
        self.exit = Event::Ended;
        match self.take.end {
            End::Value => Ok(Value::new(self.path, self.lab.script().width)),
            End::Error { .. } => {
                Err(Error::new(Fault::Error { path: self.path, take: self.number }))
            }
            End::Panic => panic_in(self.path),
        }
    }
}

impl Drop for Body<'_> {
    fn drop(&mut self) {
        self.lab.record((self.exit)(self.path));
    }
}

impl Lab {
    /// A lab that goes on in the script from where the `earlier` calls left it.
    pub fn new(script: &Arc<Script>, earlier: &[Trace]) -> Self {
        let mut notes = Notes::default();
        for (_, event) in earlier.iter().flat_map(|trace| &trace.events) {
            if let Event::Began(path, _) = event {
                *notes.takes.entry(*path).or_default() += 1;
            }
        }
        let mut throttle = Throttle::new();
        if let Some(most) = script.limits.concurrency {
            throttle = throttle.concurrency(most);
        }
        if let Some((most, period)) = script.limits.rate {
            throttle = throttle.rate(most, Duration::from_millis(period));
        }
        Self(Arc::new(Shared {
            call: earlier.len(),
            throttle,
            script: Arc::clone(script),
            origin: Instant::now(),
            offset: earlier.last().map_or(0, |trace| trace.finished_at + script.pause),
            notes: Mutex::new(notes),
        }))
    }

    pub fn script(&self) -> &Script {
        &self.0.script
    }

    pub fn settings(&self) -> Settings {
        self.script().settings(self.0.call)
    }

    pub fn now(&self) -> Millis {
        self.0.offset + self.0.origin.elapsed().as_millis() as Millis
    }

    /// The events since this was last called.
    pub fn take_events(&self) -> Vec<(Millis, Event)> {
        mem::take(&mut self.notes().events)
    }

    pub fn note_keys(&self, own: String, of_step: Option<String>) {
        self.notes().keys.push(Keys { own, of_step });
    }

    pub fn take_keys(&self) -> Vec<Keys> {
        mem::take(&mut self.notes().keys)
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.notes.lock().expect("taking notes does not panic")
    }

    fn record(&self, event: Event) {
        self.notes().events.push((self.now(), event));
    }

    pub fn input<V>(&self) -> Value<V> {
        Value::new(Path::ROOT, self.script().width)
    }

    pub fn test(&self, path: Path, ports: Vec<Seen>) -> bool {
        self.record(Event::Tested(path, ports));
        self.script().conditions[&path].unwrap_or_else(|| panic_in(path))
    }

    /// The answer of a guard or an `until`.
    pub fn approves(&self, value: &Seen) -> bool {
        self.script().approves(value, self.0.call)
    }

    pub fn throttle(&self) -> &Throttle {
        &self.0.throttle
    }

    fn begin(&self, path: Path, ports: Vec<Seen>) -> Body<'_> {
        self.record(Event::Began(path, ports));
        let number =
            *self.notes().takes.entry(path).and_modify(|takes| *takes += 1).or_insert(1) - 1;
        let take = self.script().take(path, number);
        Body { lab: self, path, number, take, exit: Event::Dropped }
    }

    pub async fn work<V, E>(&self, path: Path, ports: Vec<Seen>) -> Result<Value<V>, Error<E>> {
        let body = self.begin(path, ports);
        match body.take.pace {
            Pace::Ready => {}
            Pace::Yields(times) => yield_times(times.into()).await,
            Pace::Sleeps(time) => sleep(Duration::from_millis(time)).await,
        }
        body.end()
    }

    /// A paused clock stands still while a `blocking` body runs, so this one cannot sleep. It lets
    /// the runtime take some turns instead, in which the run can go on or be stopped.
    pub fn block<V, E>(&self, path: Path, ports: Vec<Seen>) -> Result<Value<V>, Error<E>> {
        let body = self.begin(path, ports);
        let turns = match body.take.pace {
            Pace::Ready => return body.end(),
            Pace::Yields(times) => times.into(),
            Pace::Sleeps(time) => 10 * time / TICK,
        };
        // This fails only if a failed test is shutting the runtime down.
        let _ = block_on(tokio::spawn(yield_times(turns)));
        body.end()
    }

    pub fn is_transient(&self, fault: Fault) -> bool {
        self.advice(fault).0
    }

    pub fn retry_after(&self, fault: Fault) -> Option<Duration> {
        self.advice(fault).1.map(Duration::from_millis)
    }

    fn advice(&self, fault: Fault) -> (bool, Option<Millis>) {
        if let Fault::Error { path, take } = fault
            && let End::Error { transient, retry_after } = self.script().take(path, take).end
        {
            return (transient, retry_after);
        }
        panic!("a closure of `retry` was shown {fault:?}, which no body returned")
    }
}

/// The value of a body whose node cannot fail.
pub fn infallible<V>(result: Result<Value<V>, Error<()>>) -> Value<V> {
    result.unwrap_or_else(|_| unreachable!("only fallible nodes are told to fail"))
}

/// Unwinds without the panic hook, which would flood the output.
fn panic_in(path: Path) -> ! {
    resume_unwind(Box::new(path.to_string()))
}

async fn yield_times(mut times: u64) {
    poll_fn(|context| {
        let Some(fewer) = times.checked_sub(1) else { return Poll::Ready(()) };
        times = fewer;
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
