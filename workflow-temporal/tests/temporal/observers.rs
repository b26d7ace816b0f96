//! Observers and timings of a run on the cluster.

use std::sync::Mutex;
use std::time::Duration;

use workflow_runtime::{Event, EventKind, Options, workflow};

use crate::support::*;

workflow! {
    #[distributed]
    workflow Eventful(#[context] log: &Log, names: Vec<String>) -> Result<(), Problem> {
        #[when(false)]
        node unwanted() {}
        node after_unwanted() {}
        #[when(true)]
        #[each(name, key = |name| name.clone(), keep_going, limit = 1)]
        #[allow(deprecated, reason = "the test reads the failures, and no node does")]
        #[retry(1, backoff = 2ms)]
        node inner(log: &Log, name: String) -> Result<(), Problem> = workflow Moody;
        node broken() -> Result<(), Problem> { fail("beyond repair") }
        node after_broken() {}
        #[finally]
        node tidy() {}

        edge unwanted => after_unwanted;
        edge names -> inner.name;
        edge broken => after_broken;
    }

    #[distributed]
    workflow Moody(#[context] log: &Log, name: String) -> Result<(), Problem> {
        node mood(log: &Log, name: String) -> Result<(), Problem> {
            if log.note(&name) == 1 || name == "never" { fail(&name) } else { Ok(()) }
        }
        edge name -> mood;
    }

    #[distributed]
    workflow Watched(#[context] log: &Log) {
        node inner(log: &Log) = workflow Shy;
        node last() {}
        edge inner => last;
    }

    #[distributed]
    workflow Shy(#[context] log: &Log) {
        node wait(log: &Log) {
            log.until("inner/wait started").await;
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    }
}

/// All that an observer is told but the time, with the path's first node in front.
fn describe(event: &Event<'_>) -> (String, String) {
    let outermost = event.node().split('/').next().unwrap().to_owned();
    let (attempt, item, items) = (event.attempt(), event.item(), event.item_count());
    (outermost, format!("{event}; {attempt} {item:?} {items:?}"))
}

#[tokio::test(flavor = "multi_thread")]
async fn observers_hear_what_they_hear_in_a_local_run() {
    let names = || vec!["late".to_owned(), "never".to_owned()];
    let [here, there, joined] = [(); 3].map(|()| Mutex::new(Vec::new()));
    fn heard_by(events: &Mutex<Vec<(String, String)>>) -> Options<'_> {
        Options::new().on_event(|event| events.lock().unwrap().push(describe(event)))
    }
    let _ = Eventful::run_with(heard_by(&here), &Log::default(), names()).await;
    let (client, id) = (served::<Eventful>((Log::shared(),)).await, unique("run"));
    for events in [&there, &joined] {
        let run = client.start::<Eventful>(&id, heard_by(events), (names(),)).await.unwrap();
        let _ = no_hang(run.report()).await;
    }

    // Only the order between nodes that run side by side may differ.
    let [here, there, joined] = [here, there, joined].map(|events| {
        let mut events = events.into_inner().unwrap();
        events.sort_by(|one, other| one.0.cmp(&other.0));
        Vec::from_iter(events.into_iter().map(|(_, event)| event))
    });
    assert_names(&here.join("\n"), &["inner[late]/mood failed: late", "retrying in", "skipped"]);
    assert_eq!(there, here);
    assert_eq!(joined, here);
}

#[tokio::test(flavor = "multi_thread")]
async fn events_come_while_the_run_goes_on_and_make_its_timings() {
    let log = Log::shared();
    let client = served::<Watched>((log.clone(),)).await;
    let mut inner_ended = None;
    let options = Options::new().timed().on_event(|event| {
        log.note(event.to_string());
        if (event.node(), event.kind()) == ("inner", EventKind::Settled) {
            inner_ended = Some(event.time());
        }
    });
    let run = client.start::<Watched>(&unique("run"), options, ()).await.unwrap();
    let report = no_hang(run.report()).await;

    let [inner, wait, last] = ["inner", "inner/wait", "last"].map(|it| report.timing(it).unwrap());
    assert!(wait.duration() >= Duration::from_millis(300), "{report}");
    assert!(inner.start() <= wait.start() && wait.duration() <= inner.duration(), "{report}");
    assert_eq!([inner_ended.unwrap(), last.start()], [inner.start() + inner.duration(); 2]);
    assert!(report.elapsed().unwrap() >= last.start() + last.duration(), "{report}");
    assert_eq!(report.critical_path().unwrap(), ["inner", "last"]);
    assert_names(&report.chrome_trace().unwrap(), &["inner/wait"]);
    assert_names(&report.html(), &["Watched succeeded in", "<span>wait</span>"]);
}

#[tokio::test(flavor = "multi_thread")]
#[should_panic = "in the observer"]
async fn an_observers_panic_comes_when_the_run_has_ended() {
    let log = Log::shared();
    log.note("inner/wait started");
    let client = served::<Shy>((log,)).await;
    let options = Options::new().on_event(|_| panic!("in the observer"));
    let _ = no_hang(client.start::<Shy>(&unique("run"), options, ()).await.unwrap().report()).await;
}
