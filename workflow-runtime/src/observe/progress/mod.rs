//! Feature `progress`: what to say about a run, and when.

mod bars;

use std::collections::HashMap;
use std::io::{Write, stderr};
use std::time::Duration;

use bars::Bars;

use super::{Event, EventKind};
use crate::model::Status;
use crate::plan::Plan;
use crate::text::{brief, counted};

/// How often an `each` or a `repeat` reports at most, where there are no bars.
const LINE_INTERVAL: Duration = Duration::from_secs(5);

/// Shows one run on standard error.
pub(crate) struct Progress {
    plan: &'static Plan,
    settled: usize,
    running: HashMap<String, Running>,
    /// `None` if standard error is no terminal.
    bars: Option<Bars>,
}

/// A node that has started, and what its items or rounds have done so far.
#[derive(Default)]
struct Running {
    start: Duration,
    last_line: Duration,
    items: Option<usize>,
    done: usize,
    /// Those that a journal gave, which say nothing of how long the rest will take.
    replayed: usize,
    failed: usize,
    retries: usize,
    /// The items that wait for a throttle.
    throttled: usize,
    /// How many rounds of the node itself have started, in this call or before.
    rounds: usize,
}

impl Progress {
    /// Takes the run's first event.
    pub fn new(event: &Event<'_>) -> Self {
        let plan = event.outermost_plan();
        let bars = Bars::new(plan.name, plan.declared().len());
        Self { plan, settled: 0, running: HashMap::new(), bars }
    }

    pub fn show(&mut self, event: &Event<'_>) {
        // The nodes of a workflow that runs for each item or round would drown the rest.
        if event.scope.iter().any(|outer| outer.item.is_some()) {
            return;
        }
        match event.kind {
            _ if event.item().is_some() => self.count_item(event),
            _ if event.own_round().is_some() => self.follow_round(event),
            EventKind::Waiting | EventKind::Admitted => self.wait(event),
            EventKind::Started => self.start(event),
            EventKind::Retried => self.say(event, &event.to_string()),
            EventKind::Settled => self.settle(event),
        }
    }

    fn start(&mut self, event: &Event<'_>) {
        let start = event.time();
        let running = Running { start, last_line: start, ..Running::default() };
        self.running.insert(event.node().to_owned(), running);
        match &mut self.bars {
            Some(bars) => {
                if event.subject.node.get().attributes.has_after {
                    // The line of the wait makes way, so that the time counts from the start.
                    bars.settle(event.node(), self.settled);
                }
                bars.start(event.node());
            }
            None => self.say(event, &event.to_string()),
        }
    }

    fn wait(&mut self, event: &Event<'_>) {
        let Some(bars) = &mut self.bars else { return self.say(event, &event.to_string()) };
        if !self.running.contains_key(event.node()) {
            bars.start(event.node());
        }
        bars.note(event.node(), wait_note(event));
    }

    fn follow_round(&mut self, event: &Event<'_>) {
        let Some((running, round)) = self.running.get_mut(event.node()).zip(event.own_round())
        else {
            return;
        };
        match event.kind {
            EventKind::Started => running.rounds = round as usize + 1,
            EventKind::Retried => running.retries += 1,
            EventKind::Settled => return,
            EventKind::Waiting | EventKind::Admitted => {}
        }
        // A loop may never end, so its lines grow rarer.
        let interval = LINE_INTERVAL.max(running.last_line.saturating_sub(running.start) / 4);
        if let Some(bars) = &mut self.bars {
            let note = format!(", round {round}{}{}", running.setbacks(), wait_note(event));
            bars.note(event.node(), note);
        } else if event.time() >= running.last_line + interval {
            running.last_line = event.time();
            self.say(event, &event.to_string());
        }
    }

    fn count_item(&mut self, event: &Event<'_>) {
        let Some(running) = self.running.get_mut(event.node()) else { return };
        running.items = running.items.or(event.item_count());
        running.replayed += usize::from(is_replayed(event));
        match (event.kind, event.status) {
            (EventKind::Retried, _) => running.retries += 1,
            (EventKind::Waiting, _) if event.delay.is_none() => running.throttled += 1,
            (EventKind::Admitted, _) => running.throttled = running.throttled.saturating_sub(1),
            _ if event.own_round().is_some() => return,
            (_, Some(Status::Succeeded)) => running.done += 1,
            (_, Some(Status::Failed)) => {
                running.done += 1;
                running.failed += 1;
            }
            _ => {}
        }
        if let Some(bars) = &mut self.bars {
            let note = running.time_left(event.time()) + &running.setbacks();
            bars.count(event.node(), running.done, running.items, note);
        } else if running.done > 0 && event.time() >= running.last_line + LINE_INTERVAL {
            running.last_line = event.time();
            let left = running.time_left(event.time());
            let line = format!("{}: {}{left}", event.node(), running.tally());
            self.say(event, &line);
        }
    }

    fn settle(&mut self, event: &Event<'_>) {
        self.settled += usize::from(event.scope.is_empty());
        if let Some(bars) = &mut self.bars {
            bars.settle(event.node(), self.settled);
        }
        let line = match self.running.remove(event.node()) {
            None if is_replayed(event) => format!("{event} (recorded earlier)"),
            None => event.to_string(),
            Some(running) => {
                // The items that were still waiting have been dropped.
                let running = Running { throttled: 0, ..running };
                let took = brief(event.time().saturating_sub(running.start));
                match (running.done, running.rounds) {
                    (0, 0) => format!("{event} ({took})"),
                    (0, rounds) => {
                        let rounds = counted(rounds, "round");
                        format!("{event} ({took}, {rounds}{})", running.setbacks())
                    }
                    _ => format!("{event} ({took}, {})", running.tally()),
                }
            }
        };
        self.say(event, &line);
    }

    fn say(&self, event: &Event<'_>, line: &str) {
        if let Some(bars) = &self.bars {
            return bars.say(event.status, line);
        }
        let (name, nodes) = (self.plan.name, self.plan.declared().len());
        let line = format!("[{name} {}/{nodes}] {line}\n", self.settled);
        // A closed pipe is no reason to disturb the run.
        let _ = stderr().write_all(line.as_bytes());
    }
}

/// What a node's line says of the wait that `event` begins, if it begins one.
fn wait_note(event: &Event<'_>) -> String {
    match (event.kind, event.delay) {
        (EventKind::Waiting, Some(delay)) => format!(", waits {}", brief(delay)),
        (EventKind::Waiting, None) => ", waits for a throttle".to_owned(),
        _ => String::new(),
    }
}

/// Only a journal gives an outcome without an attempt.
fn is_replayed(event: &Event<'_>) -> bool {
    event.attempt() == 0 && matches!(event.status, Some(Status::Succeeded | Status::Failed))
}

impl Running {
    fn tally(&self) -> String {
        match self.items {
            Some(items) => format!("{}/{items} items{}", self.done, self.setbacks()),
            None => format!("{}{}", counted(self.done, "item"), self.setbacks()),
        }
    }

    fn setbacks(&self) -> String {
        let counts =
            [(self.failed, "failed"), (self.retries, "retried"), (self.throttled, "throttled")]
                .into_iter();
        counts
            .filter(|&(count, _)| count > 0)
            .map(|(count, what)| format!(", {count} {what}"))
            .collect()
    }

    /// In whole seconds, or nothing until an item has run.
    fn time_left(&self, now: Duration) -> String {
        let (Some(items), ran @ 1..) = (self.items, self.done - self.replayed) else {
            return String::new();
        };
        let to_do = items.saturating_sub(self.done) as f64 / ran as f64;
        let seconds = (now.saturating_sub(self.start).as_secs_f64() * to_do).ceil();
        format!(", {} left", brief(Duration::from_secs(seconds as u64)))
    }
}
