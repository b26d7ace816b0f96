//! The audit has to notice each fault that it looks for.

use std::time::Duration;

use workflow_runtime::RunState;

use super::audit::{Ending, Evidence};
use super::cluster::Cluster;
use super::events::{Event, Fact, Request};
use super::shop::Quirk;
use super::traffic::place;

impl Evidence {
    fn position(&self, order: &str, is_it: impl Fn(&Fact) -> bool) -> usize {
        self.events.iter().position(|event| event.order == order && is_it(&event.fact)).unwrap()
    }

    fn landing(&self, order: &str, node: &str) -> usize {
        self.position(order, |fact| matches!(fact, Fact::Landed(it, _) if it == node))
    }

    /// Adds a fact from a process that has no other.
    fn forge(&mut self, at: usize, order: &str, fact: Fact) {
        self.events.insert(at, Event { process: 0, order: order.into(), fact });
    }

    fn ending(&mut self, order: &str) -> &mut Ending {
        self.endings.get_mut(order).unwrap()
    }
}

#[test]
fn the_audit_finds_each_fault_that_is_planted_in_a_sound_story() {
    let (sold, undone) = ("sold", "undone");
    let mut cluster = Cluster::start(Duration::from_secs(3600));
    cluster.ask(place(sold, true, None)).unwrap();
    cluster.ask(Request::Decide(sold.into(), true)).unwrap();
    cluster.ask(place(undone, false, Some(Quirk::NoAddress))).unwrap();
    let sound = cluster.finish();
    sound.assert_sound();

    let finds = |fault: &str, plant: &dyn Fn(&mut Evidence)| {
        let mut evidence = sound.clone();
        plant(&mut evidence);
        assert_eq!(Vec::from_iter(evidence.faults().iter().map(|it| it.1)), [fault]);
    };
    let (charge, end) = (sound.landing(sold, "charge"), sound.events.len());
    let began = || Fact::Began("charge".into());
    let granted = |request| Fact::Answered(request, Ok(()));

    finds("ran in two places at once", &|it| it.forge(charge, sold, began()));
    finds("ran in two places at once", &|it| {
        // The first process never ends the body, and is alive until after the second has begun it.
        let ended = it.position(sold, |fact| *fact == Fact::Ended("charge".into()));
        it.events[ended] = Event { order: String::new(), fact: Fact::Doomed, ..it.events[ended] };
        it.forge(ended, sold, began());
    });
    finds("went back to an earlier node", &|it| it.forge(end, sold, began()));

    let twice = Fact::Landed("charge".into(), "another key".into());
    finds("was not shipped and charged once", &|it| it.forge(charge, sold, twice.clone()));
    for node in ["charge", "ship"] {
        finds("was not shipped and charged once", &|it| {
            _ = it.events.remove(sound.landing(sold, node))
        });
    }
    for node in ["refund", "release"] {
        finds("was not fully undone", &|it| _ = it.events.remove(sound.landing(undone, node)));
    }
    let late = &sound.events[sound.landing(undone, "charge")];
    finds("was not fully undone", &|it| it.events.push(late.clone()));

    let rejection = granted(Request::Decide(sold.into(), false));
    finds("accepted two decisions", &|it| it.forge(end, sold, rejection.clone()));
    finds("lost its decision", &|it| it.ending(sold).approval = None);
    finds("took a decision that was not accepted", &|it| it.ending(sold).approval = Some(false));

    finds("lost its cancellation", &|it| it.forge(0, sold, granted(Request::Cancel(sold.into()))));
    finds("was cancelled by nobody", &|it| it.ending(undone).state = RunState::Cancelled);
    finds("did not end", &|it| it.ending(undone).state = RunState::Unfinished);
    let declined = granted(place(sold, true, Some(Quirk::Declined)));
    finds("should not have been shipped", &|it| it.forge(0, sold, declined.clone()));
    finds("failed for no reason", &|it| it.forge(0, undone, granted(place(undone, false, None))));
    finds("was lost", &|it| _ = it.endings.remove(sold));
    finds("ran though it was never placed", &|it| it.forge(end, "stray", began()));
}
