//! Judges a test by what the processes have reported, and by how the journal says that runs ended.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use workflow_runtime::RunState;

use super::events::{Event, Fact, Request};
use super::shop::{Order, Quirk};

/// Once one of these has begun, those before it are recorded, and never run again.
const STAGES: [&str; 6] = ["reserve", "ask", "charge", "ship", "refund", "release"];

#[derive(Clone)]
pub struct Evidence {
    pub events: Vec<Event>,
    /// By order.
    pub endings: BTreeMap<String, Ending>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub state: RunState,
    pub approval: Option<bool>,
}

impl Evidence {
    #[track_caller]
    pub fn assert_sound(&self) {
        if let Some((id, fault)) = self.faults().first() {
            let story = self.events.iter().filter(|it| it.order == *id || it.fact == Fact::Doomed);
            let story = String::from_iter(story.map(|event| format!("{event:?}\n")));
            panic!("{id} {fault}: {:?}\n{story}", self.endings.get(id));
        }
    }

    /// The orders that break a rule, each with the first that it breaks.
    pub fn faults(&self) -> Vec<(String, &'static str)> {
        let mut cases: BTreeMap<&str, Case<'_>> =
            self.endings.keys().map(|id| (&**id, Case::default())).collect();
        for event in self.events.iter().filter(|event| !event.order.is_empty()) {
            cases.entry(&event.order).or_default().facts.push(&event.fact);
        }
        for body in bodies(&self.events) {
            cases.entry(body.order).or_default().bodies.push(body);
        }
        let fault = |(id, case): (&str, Case<'_>)| {
            Some((id.to_owned(), case.check(self.endings.get(id)).err()?))
        };
        cases.into_iter().filter_map(fault).collect()
    }

    pub fn summary(&self) -> String {
        let hits = interrupted(&self.events);
        let answers = self.events.iter().filter_map(|event| match &event.fact {
            Fact::Answered(Request::Decide(..), answer) => Some(format!("send {answer:?}")),
            Fact::Answered(Request::Cancel(_), answer) => Some(format!("cancel {answer:?}")),
            _ => None,
        });
        let states = self.endings.values().map(|ending| ending.state.to_string());
        let nodes = hits.values().flatten().map(|node| (*node).to_owned());
        let (nodes, states, answers) = (tally(nodes), tally(states), tally(answers));
        format!(
            "{} hit nodes in flight: {nodes}; orders: {states}; requests: {answers}",
            hits.len()
        )
    }
}

fn tally(words: impl Iterator<Item = String>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    Vec::from_iter(counts.iter().map(|(word, count)| format!("{count} {word}"))).join(", ")
}

/// One execution of a node.
struct Body<'a> {
    order: &'a str,
    node: &'a str,
    process: u32,
    /// The positions of events. Without an end of its own, it lasts while its process is heard of.
    span: RangeInclusive<usize>,
    has_ended: bool,
}

fn bodies(events: &[Event]) -> Vec<Body<'_>> {
    let last_heard =
        BTreeMap::from_iter(events.iter().enumerate().map(|(at, it)| (it.process, at)));
    let mut bodies = Vec::new();
    for (at, &Event { process, ref order, ref fact }) in events.iter().enumerate() {
        let Fact::Began(node) = fact else { continue };
        let end = Event { process, order: order.clone(), fact: Fact::Ended(node.clone()) };
        let last = last_heard[&process];
        let ended = (at..=last).find(|&later| events[later] == end);
        let (span, has_ended) = (at..=ended.unwrap_or(last), ended.is_some());
        bodies.push(Body { order, node, process, span, has_ended });
    }
    bodies
}

/// The nodes that were in flight in each process that was killed amid any.
pub fn interrupted(events: &[Event]) -> BTreeMap<u32, Vec<&str>> {
    let doomed = events.iter().filter(|event| event.fact == Fact::Doomed);
    let doomed = BTreeSet::from_iter(doomed.map(|event| event.process));
    let mut hits = BTreeMap::<_, Vec<_>>::new();
    for body in bodies(events).iter().filter(|it| !it.has_ended && doomed.contains(&it.process)) {
        hits.entry(body.process).or_default().push(body.node);
    }
    hits
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

/// All that concerns one order, in the order in which it happened.
#[derive(Default)]
struct Case<'a> {
    facts: Vec<&'a Fact>,
    bodies: Vec<Body<'a>>,
}

impl Case<'_> {
    fn check(&self, ending: Option<&Ending>) -> Verdict {
        let order = self.granted().find_map(|request| match request {
            Request::Place(order) => Some(order),
            _ => None,
        });
        match (order, ending) {
            (None, None) => require(self.bodies.is_empty(), "ran though it was never placed"),
            (None, Some(_)) => Err("ran though it was never placed"),
            (Some(_), None) => Err("was lost"),
            (Some(order), Some(ending)) => {
                self.check_bodies()?;
                self.check_effects(ending)?;
                self.check_signal(ending)?;
                self.check_state(order, ending)
            }
        }
    }

    /// The requests that gave `Ok`.
    fn granted(&self) -> impl Iterator<Item = &Request> {
        self.facts.iter().filter_map(|fact| match fact {
            Fact::Answered(request, Ok(())) => Some(request),
            _ => None,
        })
    }

    fn check_bodies(&self) -> Verdict {
        for (at, later) in self.bodies.iter().enumerate() {
            let mut running =
                self.bodies[..at].iter().filter(|it| it.span.contains(later.span.start()));
            let is_alone = running.all(|it| it.process == later.process && it.node != later.node);
            require(is_alone, "ran in two places at once")?;
        }
        let stages =
            self.bodies.iter().filter_map(|body| STAGES.iter().position(|it| *it == body.node));
        require(stages.is_sorted(), "went back to an earlier node")
    }

    /// Keeps the books of services that act once for each key.
    fn check_effects(&self, ending: &Ending) -> Verdict {
        let mut books = BTreeSet::new();
        for fact in &self.facts {
            let Fact::Landed(node, key) = fact else { continue };
            match &**node {
                "reserve" | "charge" | "ship" => books.insert((&**node, key)),
                "release" => books.remove(&("reserve", key)),
                "refund" => books.remove(&("charge", key)),
                _ => false,
            };
        }
        let standing = Vec::from_iter(books.iter().map(|(node, _)| *node));
        match ending.state {
            RunState::Succeeded => require(
                standing == ["charge", "reserve", "ship"],
                "was not shipped and charged once",
            ),
            _ => require(standing.is_empty(), "was not fully undone"),
        }
    }

    fn check_signal(&self, &Ending { state, approval }: &Ending) -> Verdict {
        let sent = BTreeSet::from_iter(self.granted().filter_map(|request| match request {
            Request::Decide(_, yes) => Some(*yes),
            _ => None,
        }));
        require(sent.len() <= 1, "accepted two decisions")?;
        match approval {
            Some(taken) => require(sent.contains(&taken), "took a decision that was not accepted"),
            // A stop may come before the run has taken it.
            None => require(sent.is_empty() || state == RunState::Cancelled, "lost its decision"),
        }
    }

    fn check_state(&self, order: &Order, ending: &Ending) -> Verdict {
        let is_doomed = matches!(
            order.quirk,
            Some(Quirk::Declined | Quirk::AnswerAlwaysLost | Quirk::NoAddress)
        );
        let can_ship = !is_doomed && (!order.is_large || ending.approval == Some(true));
        let is_cancellation = |it: &&Fact| matches!(it, Fact::Answered(Request::Cancel(_), Ok(())));
        let cancelled = self.facts.iter().position(is_cancellation);
        let charged =
            self.facts.iter().position(|it| matches!(it, Fact::Began(node) if node == "charge"));
        match ending.state {
            RunState::Succeeded => {
                require(can_ship, "should not have been shipped")?;
                require(cancelled.is_none() || cancelled > charged, "lost its cancellation")
            }
            RunState::Failed => require(!can_ship, "failed for no reason"),
            RunState::Cancelled => require(cancelled.is_some(), "was cancelled by nobody"),
            _ => Err("did not end"),
        }
    }
}
