//! `find`, and a journal in memory.

use std::time::SystemTime;

use workflow_runtime::{Journal, Options, RunCursor, RunFilter, RunState};

use crate::signals::Purchase;
use crate::support::Act::{Fail, Pass};
use crate::support::{fixture, script};
use crate::workers::{Job, start};

/// The ids on each page.
fn pages(journal: &Journal, mut filter: RunFilter) -> Vec<String> {
    let mut pages = Vec::new();
    loop {
        let page = journal.find(&filter).unwrap();
        pages.push(Vec::from_iter(page.runs().iter().map(|run| run.id())).join(" "));
        let Some(next) = page.next() else { return pages };
        filter = filter.after(next.to_string().parse().unwrap());
    }
}

#[tokio::test]
async fn it_filters_by_workflow_state_and_time_a_page_at_a_time() {
    let (journal, all) = (&Journal::in_memory().unwrap(), RunFilter::new);
    assert_eq!(pages(journal, all()), [""]);
    for (id, act) in [("a", Pass(0)), ("b", Fail(0)), ("c", Pass(0))] {
        let _ = Job::run_durable(journal, id, Options::new(), &script([(id, act)]), id).await;
    }
    let middle = SystemTime::now();
    journal.start::<Purchase>("d", Options::new(), ()).await.unwrap();
    start(journal, "e").await;

    assert_eq!(pages(journal, all().limit(2)), ["e d", "c b", "a"]);
    assert_eq!(pages(journal, all().workflow("job").limit(2)), ["e c", "b a"]);
    assert_eq!(pages(journal, all().state(RunState::Succeeded).limit(1)), ["c", "a"]);
    assert_eq!(pages(journal, all().workflow("job").state(RunState::Unfinished)), ["e"]);
    assert_eq!(pages(journal, all().started_since(middle).limit(usize::MAX)), ["e d"]);
    assert_eq!(pages(journal, all().started_before(middle).limit(2)), ["c b", "a"]);
    assert!("17".parse::<RunCursor>().is_err());

    let next = journal.find(&all().limit(2)).unwrap().next().unwrap();
    journal.remove("d").unwrap();
    start(journal, "f").await;
    assert_eq!(pages(journal, all().after(next)), ["c b a"]);
    assert_eq!(Journal::in_memory().unwrap().runs().unwrap().len(), 0);
}

#[test]
fn it_reads_format_1() {
    let (_directory, path) = fixture("format-1.db");
    let unfinished = RunFilter::new().workflow("order").state(RunState::Unfinished);
    assert_eq!(pages(&Journal::open(path).unwrap(), unfinished), ["draining unfinished"]);
}
