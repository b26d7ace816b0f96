//! What a run says of a value for one of its signals.

use std::time::SystemTime;

use super::{Mailbox, Phase};
use crate::model::{Item, Outcome, Path, Segment, Status, StoredGraph};
use crate::plan::SignalType;
use crate::remote::delivery::{Delivery, Denial, Receipt};
use crate::remote::trouble::Trouble;
use crate::rules::signals::{self, NotAwaited};

impl Mailbox {
    /// Changes nothing. The values that wait for one nested run may take `most_early_bytes`.
    pub fn judge(&self, delivery: &Delivery, most_early_bytes: usize) -> Receipt {
        self.try_judge(delivery, most_early_bytes).unwrap_or_else(Receipt::Denied)
    }

    fn try_judge(&self, delivery: &Delivery, most_early_bytes: usize) -> Result<Receipt, Denial> {
        let ((scope, path), value) = (delivery.split_path(), &delivery.value);
        let signal_type = self.find(delivery, &path).map_err(Denial::OfRun)?;
        if !scope.is_empty() && !self.has_begun {
            return Ok(Receipt::NotYet);
        }
        if let Some(known) = self.values.get(&path) {
            let is_same = (signal_type.are_equal)(&known.value.value, &value.value);
            let another = Denial::refused(NotAwaited::HasAnotherValue);
            return is_same.then_some(Receipt::Same).ok_or(another);
        }
        let first = &path[0];
        if let Some(attempt) = self.attempts.get(first) {
            return Ok(Receipt::Nested(attempt.id.clone()));
        }
        // A sender whose clock is ahead has still sent the value by now.
        let now = SystemTime::now();
        let sent_at = delivery.sent_at.map_or(now, |sent_at| sent_at.min(now));
        if let Some(why) = self.why_not_awaited(&scope, first, sent_at) {
            return Err(Denial::refused(why));
        }
        (signal_type.accept)(&value.value).map_err(|why| {
            Denial::OfSignal(Trouble::codec(format!("is of another type on the worker: {why}")))
        })?;
        let early = self.inside(first).map(|(_, sent)| sent.value.size()).sum::<usize>();
        if path.len() > 1 && early + value.size() > most_early_bytes {
            return Err(Denial::OfSignal(Trouble::too_large(format!(
                "would bring the values that wait for `{}` past the limit of {most_early_bytes} \
                 bytes; send it once that has started",
                scope.join(first.clone())
            ))));
        }
        Ok(Receipt::Open)
    }

    /// The type of the signal at `path`. The trouble has the rest of a sentence about the run.
    fn find(&self, delivery: &Delivery, path: &Path) -> Result<SignalType, Trouble> {
        let (graph, scope) = (StoredGraph::of(self.plan), &path[..path.len() - 1]);
        if let Some((name, version)) = &delivery.workflow
            && let Some(why) =
                signals::mismatch(&graph, &scope.iter().cloned().collect(), name, *version)
        {
            return Err(Trouble::mismatch(why));
        }
        let address = signals::address(&graph, path, None);
        let address = address.map_err(|(_, why)| Trouble::not_found(why))?;
        let signal_type = || {
            let plan = scope.iter().try_fold(self.plan, |plan, outer| {
                Some(plan.nodes[plan.node_named(&outer.node)?].attributes.inner?())
            })?;
            Some(plan.nodes[plan.node_named(address.node)?].attributes.signal?())
        };
        Ok(signal_type().expect("the stored graph is that of the plan"))
    }

    /// For a signal that is `first`, or is nested in it. This run is in `scope`.
    fn why_not_awaited(
        &self,
        scope: &Path,
        first: &Segment,
        sent_at: SystemTime,
    ) -> Option<NotAwaited> {
        let node = self.plan.node_named(&first.node)?;
        let status = |node: usize| self.statuses.get(node).copied().unwrap_or(Status::Pending);
        if !self.plan.nodes[node].is_signal() {
            let item = Item::split_round(first.item.as_ref()).0.cloned();
            let has_ended = status(node) != Status::Pending
                || self.ended.contains(first)
                || self.ended.contains(&Segment::new(first.node.clone(), item));
            return has_ended.then(|| NotAwaited::NestedRunHasEnded(scope.join(first.clone())));
        }
        let has_won = |&rival: &usize| self.is_taken(rival) || status(rival) == Status::Succeeded;
        if let Some(winner) = self.rivals(node).find(has_won) {
            return Some(NotAwaited::HasLostTo(self.plan.nodes[winner].name.to_owned()));
        }
        let outcome = match (status(node), self.phases.get(&node)) {
            (Status::Pending, Some(Phase::Closed)) => return Some(NotAwaited::IsClosed),
            (Status::Pending, Some(&Phase::Awaited { until: Some(until) })) if until <= sent_at => {
                Outcome::Failed
            }
            (Status::Pending, _) => return None,
            (Status::Succeeded, _) => Outcome::Succeeded,
            (Status::Failed, _) => Outcome::Failed,
            (Status::UpstreamFailed, _) => Outcome::UpstreamFailed,
            (Status::Skipped, _) => Outcome::Skipped,
            (Status::Cancelled, _) => Outcome::Cancelled,
            (Status::Withdrawn, _) => Outcome::Withdrawn,
        };
        Some(NotAwaited::HasSettled(outcome))
    }
}
