//! A timed run in the Trace Event Format, which Perfetto and `chrome://tracing` open.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};
use std::time::Duration;

use serde_json::{Value, json};

use super::Report;
use crate::observe::{Phase, Track};

impl<T, E> Report<T, E> {
    /// The run as Chrome trace JSON for [Perfetto](https://ui.perfetto.dev), if it was
    /// [`timed`](crate::Options::timed).
    ///
    /// Every node, item, round and nested node is a slice. It has a slice for each wait, and for each
    /// attempt if it was retried. Those on the critical path have the category `critical`.
    #[must_use]
    pub fn chrome_trace(&self) -> Option<String> {
        let timeline = self.timeline()?;
        let tracks = &timeline.tracks;
        let critical: BTreeSet<_> = timeline.critical_path(self.plan).into_iter().collect();
        let mut by_start: Vec<_> = (self.plan.declared().start..tracks.len()).collect();
        by_start.sort_by_key(|&index| tracks[index].begins());

        let mut events = Vec::new();
        let mut groups = HashMap::new();
        for index in by_start {
            let track = &tracks[index];
            // The run's own nodes are one group, and what runs inside each of them is another.
            let outermost = timeline.ancestors(index).last();
            let pid = outermost.map_or(1, |node| node + 2);
            let lanes: &mut Lanes = groups.entry(pid).or_insert_with(|| {
                let name =
                    outermost.map_or(self.plan.name, |node| tracks[node].subject.node.get().name);
                let args = json!({ "name": name });
                let label = json!({ "ph": "M", "name": "process_name", "pid": pid, "args": args });
                events.push(label.to_string());
                Lanes::default()
            });
            let tid = lanes.take(track.begins(), track.end);
            let category = if critical.contains(&index) { "critical" } else { "node" };
            for mut event in slices(track, timeline.path(index), category) {
                (event["pid"], event["tid"]) = (pid.into(), tid.into());
                events.push(event.to_string());
            }
        }
        Some(format!("{{\"traceEvents\":[\n{}\n]}}\n", events.join(",\n")))
    }
}

fn slices(track: &Track, path: String, category: &str) -> Vec<Value> {
    let slice = |name: String, category: &str, start: Duration, end: Duration, args: Value| {
        let (ts, dur) = (micros(start), micros(end).saturating_sub(micros(start)));
        json!({ "ph": "X", "name": name, "cat": category, "ts": ts, "dur": dur, "args": args })
    };
    let args = json!({
        "status": track.status().to_string(),
        "attempts": track.attempts,
        "cause": track.cause.map(|cause| cause.to_string()),
        "error": track.error,
    });
    let start = track.start.unwrap_or(track.end);
    let mut slices = vec![slice(path, category, start, track.end, args)];
    slices.extend(track.phases().into_iter().filter_map(|(during, phase)| {
        let (name, category, args) = match phase {
            Phase::Attempt { number, error, .. } if !track.retries.is_empty() => {
                (format!("attempt {number}"), "attempt", json!({ "error": error }))
            }
            Phase::Wait(kind) => (format!("wait for {}", kind.object()), "wait", json!({})),
            Phase::Attempt { .. } | Phase::Backoff => return None,
        };
        Some(slice(name, category, during.start, during.end, args))
    }));
    slices
}

/// Whole ones: with fractions, rounding could push a slice past the end of the one around it.
fn micros(time: Duration) -> u64 {
    time.as_micros().try_into().unwrap_or(u64::MAX)
}

/// Slices on one thread of a trace must not overlap, so each goes to a lane that is free.
#[derive(Default)]
struct Lanes(BinaryHeap<Reverse<(Duration, usize)>>);

impl Lanes {
    /// Call in the order of `start`.
    fn take(&mut self, start: Duration, end: Duration) -> usize {
        let lane = match self.0.peek() {
            Some(&Reverse((free_from, lane))) if free_from <= start => {
                self.0.pop();
                lane
            }
            _ => self.0.len() + 1,
        };
        self.0.push(Reverse((end, lane)));
        lane
    }
}
