//! A report as text.

use std::fmt::{self, Display, Formatter};

use super::{Report, Timing};
use crate::model::Tally;
use crate::model::{Failure, Item, Status, Stop};
use crate::text::{brief, counted, printable};

/// How the run ended, then a line for each node with its status and the reason for it. A
/// [`timed`](crate::Options::timed) run adds times and the critical path. Control characters in
/// errors are written as escapes.
///
/// ```text
/// Moderation failed after 120ms: `text` failed
///
/// node        start  duration  attempts  status
/// text           0s      40ms         1  failed: the model is down
/// image                                  upstream failed: `text` failed
/// reputation     0s     120ms         2  succeeded
///
/// critical path: reputation (120ms)
/// ```
impl<T, E: Display> Display for Report<T, E> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}", self.plan.name, printable(&self.verdict()))?;

        let (timeline, declared) = (self.timeline(), self.plan.declared());
        let mut rows = vec![["node", "start", "duration", "attempts", "status"].map(String::from)];
        for (node, remark) in self.remarks().into_iter().enumerate().skip(declared.start) {
            let timing = timeline.and_then(|timeline| Timing::of(timeline.tracks.get(node)?));
            let [start, duration, attempts] = timing.map_or_else(Default::default, |timing| {
                [brief(timing.start()), brief(timing.duration()), timing.attempts().to_string()]
            });
            let status = match (self.status_at(node), remark) {
                (status, Some(remark)) => format!("{status}: {}", printable(&remark)),
                (status, None) => status.to_string(),
            };
            rows.push([self.plan.nodes[node].name.to_owned(), start, duration, attempts, status]);
        }

        let [names, starts, durations, counts] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        for [name, start, duration, attempts, status] in &rows {
            write!(f, "\n{name:names$}  ")?;
            if timeline.is_some() {
                write!(f, "{start:>starts$}  {duration:>durations$}  {attempts:>counts$}  ")?;
            }
            f.write_str(status)?;
        }

        let path = timeline.map(|timeline| timeline.critical_path(self.plan));
        for (step, node) in path.into_iter().flatten().enumerate() {
            let [name, _, duration, ..] = &rows[node - declared.start + 1];
            let lead = if step == 0 { "\n\ncritical path: " } else { " -> " };
            write!(f, "{lead}{name} ({duration})")?;
        }
        Ok(())
    }
}

impl<T, E: Display> Report<T, E> {
    /// How the run ended, as the rest of a sentence that begins with the workflow's name.
    pub(super) fn verdict(&self) -> String {
        let time =
            |word| self.elapsed().map_or_else(String::new, |t| format!(" {word} {}", brief(t)));
        match &self.result {
            Ok(_) => format!("succeeded{}", time("in")),
            Err(Stop::Failed(node)) => {
                let path = self.fatal_failure().map_or(self.plan.nodes[*node].name, Failure::path);
                format!("failed{}: `{path}` failed", time("after"))
            }
            Err(Stop::TimedOut(limit)) => format!("timed out after {}", brief(*limit)),
            Err(Stop::Cancelled) => format!("was cancelled{}", time("after")),
            Err(Stop::Suspended) => format!("was suspended{}", time("after")),
            #[cfg(feature = "durable")]
            Err(Stop::Durable(error)) => format!("stopped{}: {error}", time("after")),
        }
    }

    /// What there is to say of each node besides its status.
    pub(super) fn remarks(&self) -> Vec<Option<String>> {
        let tracks = self.timeline().map_or(&[][..], |timeline| &timeline.tracks);
        let mut parts = vec![(Tally::default(), 0); self.plan.nodes.len()];
        for track in tracks {
            let Some((items, rounds)) = track.parent.and_then(|it| parts.get_mut(it)) else {
                continue;
            };
            match track.subject.item {
                Some(Item::Round(_, round)) => *rounds = round as usize + 1,
                Some(_) => {
                    items.all += 1;
                    items.failed += usize::from(track.status() == Status::Failed);
                }
                None => {}
            }
        }
        for &(node, items) in self.details.iter().flat_map(|details| &details.tallies) {
            parts[node].0 = items;
        }
        let is_replayed = |node: usize| tracks.get(node).is_some_and(|track| track.start.is_none());
        let remark = |(node, (Tally { all, failed }, rounds))| match self.status_at(node) {
            Status::Succeeded if is_replayed(node) => Some("recorded earlier".to_owned()),
            Status::Succeeded if rounds > 0 => Some(counted(rounds, "round")),
            Status::Succeeded if all == 0 => None,
            Status::Succeeded if failed == 0 => Some(counted(all, "item")),
            Status::Succeeded => Some(format!("{}, {failed} failed", counted(all, "item"))),
            Status::Failed => {
                let recorded = || tracks.get(node)?.error.clone();
                let message = self.failure_of(node).map(located_message).or_else(recorded);
                Some(message.unwrap_or_else(|| "a `Result` port took the error".to_owned()))
            }
            _ => self.cause_at(node).map(|cause| cause.to_string()),
        };
        parts.into_iter().enumerate().map(remark).collect()
    }
}

/// The failure's message, and its path if that tells more than its node.
fn located_message<E: Display>(failure: &Failure<E>) -> String {
    match failure.path() == failure.node() {
        true => failure.message(),
        false => format!("{} (in `{}`)", failure.message(), failure.path()),
    }
}
