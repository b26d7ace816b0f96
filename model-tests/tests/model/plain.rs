//! Runs without a journal.

use std::{mem, slice};

use model_tests::audit;
use model_tests::graph::{Source, Thread};
use model_tests::interpreter::{Interpreter, Race};
use model_tests::lab::Lab;
use model_tests::path::Path;
use model_tests::trace::{Event, Trace};
use model_tests::values::with_tally;
use tokio::time::sleep;

use crate::cases::{
    Case, assert_all_is_waited_for, assert_nothing_is_alive, cases, for_each_case, with_steps,
    without_steps,
};
use crate::driver::{AGES, Cut, call, drive, let_threads_end};

async fn trace(case: &Case<'_>, polls: Option<usize>) -> (Lab, Trace) {
    let lab = Lab::new(&case.script, &[]);
    let trace = drive(call(case.program, &lab), &lab, polls.map(Cut::AfterPolls)).await;
    (lab, trace)
}

#[test]
fn runs_follow_the_rules() {
    for_each_case(&without_steps(), cases(), false, async |case| {
        check(case, &trace(case, None).await.1)
    });
}

#[test]
fn sagas_follow_the_rules() {
    for_each_case(&with_steps(), cases(), false, async |case| {
        let (_, trace) = trace(case, None).await;
        case.note(&trace);
        audit::check(case.graph, &case.script, slice::from_ref(&trace), 0);
        check(case, &trace)
    });
}

fn check(case: &Case<'_>, trace: &Trace) -> Result<(), Race> {
    assert_all_is_waited_for(case.graph, trace);
    for (origin, clones) in with_tally(|tally| mem::take(&mut tally.clones)) {
        let source =
            if origin == Path::ROOT { Source::Input } else { Source::Node(origin.node_at(0)) };
        let allowed = case.graph.clone_allowance(source);
        assert!(allowed.is_none_or(|most| clones <= most), "{clones} clones of {source:?}");
    }
    Interpreter::new(case.graph, &case.script).check(trace)
}

#[test]
fn a_run_dropped_after_any_poll_leaves_nothing_behind() {
    let family = Vec::from_iter(without_steps().into_iter().chain(with_steps()));
    for_each_case(&family, cases() / 10, false, async |case| {
        let (_, whole) = trace(case, None).await;
        // A run of many items takes many polls, and each drop repeats those before it.
        let stride = 1 + case.script.takes.len()
            * usize::from(case.graph.has(|node| node.each.is_some()))
            / 4;
        for polls in (case.seed as usize % stride..).step_by(stride) {
            if drop_after(case, polls, &whole).await {
                break;
            }
        }
        Ok(())
    });
}

/// Says whether the run had ended by then.
async fn drop_after(case: &Case<'_>, polls: usize, whole: &Trace) -> bool {
    let (lab, mut trace) = trace(case, Some(polls)).await;
    let shared = if case.graph.has_threads() {
        let_threads_end().await;
        trace.events.len()
    } else {
        trace.events.iter().zip(&whole.events).take_while(|(a, b)| a == b).count()
    };
    trace.events.extend(lab.take_events());
    let events = &trace.events;
    assert_nothing_is_alive();

    let runs_on =
        |path: Path| path.nodes(case.graph).any(|node| node.thread == Some(Thread::Blocking));
    let is_due =
        |(_, event): &(_, Event)| matches!(event, Event::Dropped(_)) || runs_on(event.path());
    assert!(
        events[shared..].iter().all(is_due),
        "a drop after {polls} polls ran something: {events:?}"
    );

    let count = |kind: fn(&Event) -> bool| events.iter().filter(|(_, e)| kind(e)).count();
    assert_eq!(
        count(|event| matches!(event, Event::Began(..))),
        count(|event| matches!(event, Event::Ended(_) | Event::Dropped(_))),
        "a body outlives a run dropped after {polls} polls: {events:?}"
    );

    sleep(AGES).await;
    assert_eq!(lab.take_events(), [], "a run dropped after {polls} polls went on");
    trace.ending.is_some()
}
