//! A signal succeeds only by a `send` that gave `Ok`, and the run takes what it was waiting for.

use workflow_runtime::Status;

use super::Audit;
use crate::graph::Policy;
use crate::trace::{Ending, Fault, Seen, Sent, Trace};

impl Audit<'_> {
    pub(super) fn check_signals(&self, traces: &[Trace]) {
        for &signal in self.script.signals.keys() {
            let accepted = |traces: &[Trace]| {
                let sends = traces.iter().flat_map(|trace| &trace.sends);
                sends.copied().filter(|sent| sent.signal == signal && sent.is_accepted).collect()
            };
            let [ever, recent]: [Vec<Sent>; 2] = [traces, &traces[self.earlier..]].map(accepted);
            match self.status(signal.scope(), signal.last_node()) {
                None => {}
                Some(Status::Succeeded) => assert!(!ever.is_empty(), "nobody has sent {signal}"),
                Some(Status::Failed) => assert!(recent.is_empty(), "a timeout beat {recent:?}"),
                Some(status) => {
                    let is_lost = recent.iter().any(|sent| sent.was_awaited) && !self.was_stopped();
                    assert!(!is_lost, "{signal} is {status} after {recent:?}");
                }
            }
        }
    }

    fn was_stopped(&self) -> bool {
        match self.ending {
            Ending::Report { result: Seen::Failure(blame), .. } => {
                matches!(self.graph.policy_of(blame.node), Policy::FailFast | Policy::Drain)
            }
            Ending::Report { result, .. } => {
                matches!(result, Seen::Error(Fault::Cancelled | Fault::RunTimedOut))
            }
            Ending::Output(_) | Ending::Panic(_) => unreachable!("a run with signals has a report"),
        }
    }
}
