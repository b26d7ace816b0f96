use std::cell::Cell;
use std::ops::{Range, RangeFrom};
use std::sync::Arc;

use tokio::time::Duration;
use workflow_runtime::Status::{Cancelled, Skipped, Succeeded, UpstreamFailed};
use workflow_runtime::{Options, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn sixty_four_items_run_at_once_by_default() {
    workflow! {
        workflow Map(items: Range<u32>) {
            #[each(_item)]
            node wait(_item: u32) { nap(10).await }
            edge items -> wait;
        }
    }
    for (count, ms) in [(64, 10), (65, 20)] {
        let log = Log::new();
        Map::run(0..count).await;
        assert_eq!(log.now(), ms);
    }
}

workflow! {
    workflow Naps(#[context] log: &Log, #[context] limit: usize, times: Vec<u64>) -> Vec<u64> {
        #[each(ms, limit = limit)]
        node rest(log: &Log, ms: u64) -> u64 { log.work("item", ms).await; ms }
        edge times -> rest -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn values_keep_their_order_at_any_limit() {
    let mut random = fastrand::Rng::with_seed(1);
    for limit in [1, 2, 17, 18, 300, usize::MAX] {
        let times: Vec<_> = (0..500).map(|_| random.u64(..50)).collect();
        assert_eq!(Naps::run(&Log::new(), limit, times.clone()).await, times);
    }
}

#[tokio::test]
async fn a_limit_that_turns_out_to_be_zero_panics() {
    let message = panic_of(Naps::run(&Log::new(), 0, vec![1])).await;
    assert_eq!(message, "the `limit` of an `each` must be at least 1");
}

#[tokio::test(start_paused = true)]
async fn a_drain_lets_every_item_run_and_a_cancellation_starts_no_more() {
    let cases = [
        (drain_at(5), Succeeded, "item 0..10, item 0..15, item 10..20"),
        (cancel_at(5), Cancelled, "item 0..5 dropped, item 0..5 dropped"),
    ];
    for (options, status, expected) in cases {
        let log = Log::new();
        let report = Naps::run_with(options, &log, 2, vec![10, 15, 10]).await;
        assert_eq!((report.status("rest"), &*log.text()), (Some(status), expected));
    }
}

#[tokio::test(start_paused = true)]
async fn a_wake_polls_its_own_item_and_not_the_rest() {
    workflow! {
        workflow Map(#[context] polls: &Cell<u64>, times: Range<u64>) {
            #[each(ms, limit = 500)]
            node rest(polls: &Cell<u64>, ms: u64) = counted_nap;
            edge times -> rest;
        }
    }
    let polls = Cell::new(0);
    Map::run(&polls, 1..2001).await;
    assert!(polls.get() <= 3 * 2000, "{} polls", polls.get());
}

#[tokio::test]
async fn items_are_drawn_as_needed_so_a_failure_ends_an_endless_range() {
    workflow! {
        workflow Search(from: RangeFrom<u64>) -> Result<(), Error> {
            #[each(n)]
            node test(n: u64) -> Outcome { if n == 1000 { fail("found") } else { Ok(()) } }
            edge from -> test;
        }
    }
    assert_eq!(Search::run(0..).await, fail("found"));
}

#[tokio::test(start_paused = true)]
async fn retry_timeout_and_catch_panic_apply_to_each_item_and_keep_going_keeps_their_errors() {
    workflow! {
        #[on_failure(fail_fast)]
        workflow Map(#[context] log: &Log, tag: String, times: Vec<u64>) -> Result<Vec<Outcome<String>>, Error> {
            #[catch_panic]
            #[timeout(Duration::from_millis(ms.min(10) + 1))]
            #[retry(1, backoff = 1ms)]
            #[each(ms, keep_going, limit = 1)]
            node work(log: &Log, tag: String, ms: u64) -> Outcome<String> {
                log.work(ms, ms).await;
                assert!(ms != 2, "two");
                if ms == 3 { fail("three") } else { Ok(tag) }
            }
            edge times -> work.ms;
            edge tag -> work -> return;
        }
    }
    let log = Log::new();
    let report = Map::run_with(Options::new(), &log, "ok".into(), vec![2, 3, 50, 1]).await;
    assert!(report.failures().is_empty());
    let texts = report.into_result().unwrap().into_iter();
    let texts: Vec<_> = texts.map(|item| item.unwrap_or_else(|error| error.to_string())).collect();
    assert_eq!(texts, ["panicked: two", "three", "`work` timed out after 11ms", "ok"]);
    assert_eq!(log.text(), "2 0..2, 3 2..5, 3 6..9, 50 9..20 dropped, 50 21..32 dropped, 1 32..33");
}

#[tokio::test]
async fn a_result_on_the_port_is_the_items_type_and_accepts_no_failure() {
    workflow! {
        workflow Map(is_up: bool) -> Result<Vec<bool>, Error> {
            node list(is_up: bool) -> Outcome<Vec<Result<u8, Error>>> {
                if is_up { Ok(vec![Ok(1), fail("item")]) } else { fail("list") }
            }
            #[each(item)]
            node check(item: Result<u8, Error>) -> bool { item.is_ok() }
            edge is_up -> list -> check -> return;
        }
    }
    assert_eq!(Map::run(true).await, Ok(vec![true, false]));
    assert_eq!(Map::run_with(Options::new(), false).await.status("check"), Some(UpstreamFailed));
}

#[tokio::test]
async fn other_ports_may_accept_a_skip_or_a_failure_and_the_policy_covers_the_whole_node() {
    workflow! {
        workflow Map(items: Vec<u8>) -> Result<Option<Vec<u8>>, Error> {
            node broken() -> Outcome<u8> { fail("down") }
            #[when(false)]
            node off() -> u8 { 1 }
            #[each(item)]
            #[on_failure(skip)]
            node add(item: u8, broken: Result<u8, &Error>, off: Option<&u8>) -> Outcome<u8> {
                item.checked_add(broken.unwrap_or(10) + off.unwrap_or(&100)).ok_or(Error::Own("big"))
            }
            edge items -> add.item;
            edge [broken, off] -> add -> return;
        }
    }
    assert_eq!(Map::run(vec![1, 2]).await, Ok(Some(vec![111, 112])));
    assert_eq!(Map::run(vec![1, 200]).await, Ok(None));
}

#[tokio::test]
async fn in_when_and_limit_the_port_is_the_collection_wherever_it_comes_from() {
    struct Batch {
        names: Vec<String>,
    }
    workflow! {
        workflow Sources(slice: &[String], shared: Arc<Vec<String>>, batch: &Batch) {
            node list(slice: &[String]) -> Vec<String> { slice.to_vec() }
            #[when(!name.is_empty())] #[each(name, limit = name.len())] node a(name: &str) {}
            #[when(!name.is_empty())] #[each(name, limit = name.len())] node b(name: &str) {}
            #[when(!name.is_empty())] #[each(name, limit = name.len())] node c(name: &str) {}
            #[when(!name.is_empty())] #[each(name, limit = name.len())] node d(name: &str) {}
            #[when(!name.is_empty())] #[each(name, limit = name.len())] node e(name: String) {}
            #[when(!name.is_empty())] #[each(name, limit = name.len())] node f(name: String) {}
            edge slice -> [list, a];
            edge shared -> b;
            edge batch.names -> [c, e];
            edge list -> [d, f];
        }
    }
    for (names, status) in [(vec![], Skipped), (vec!["x".to_owned()], Succeeded)] {
        let run = async move {
            let (shared, batch) = (Arc::new(names.clone()), Batch { names: names.clone() });
            Sources::run_with(Options::new(), &names, shared, &batch).await
        };
        let report = tokio::spawn(run).await.unwrap();
        assert_eq!(statuses(&report, ["a", "b", "c", "d", "e", "f"]), [status; 6]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_with_every_attribute_on_borrowed_items_is_send() {
    struct Job {
        name: String,
    }
    workflow! {
        workflow Inner(job: &Job, tag: &str) -> Result<String, Error> {
            node join(name: &str, tag: &str) -> String { format!("{name}{tag}") }
            edge [job.name, tag] -> join -> return;
        }
        #[timeout(1s)]
        workflow Outer(#[context] tag: &str, names: &[&str]) -> Result<Option<Vec<Outcome<String>>>, Error> {
            #[each(name)]
            #[retry(1)]
            node jobs(name: &str) -> Job { Job { name: name.to_owned() } }
            #[when(!tag.is_empty())]
            #[each(job, keep_going)]
            #[retry(1, only = |error| error.to_string() != job.name, delay = |_| None)]
            #[timeout(1s)]
            #[catch_panic]
            node inner(job: &Job, tag: &str) -> Result<String, Error> = workflow Inner;
            edge names -> jobs -> inner -> return;
        }
    }
    let run = async { Outer::run(&String::from("!"), &[&String::from("a")]).await };
    assert_eq!(tokio::spawn(run).await.unwrap(), Ok(Some(vec![Ok("a!".to_owned())])));
}

#[tokio::test(start_paused = true)]
async fn a_key_names_an_item_in_events_reports_and_failures() {
    struct Target {
        name: &'static str,
    }
    workflow! {
        workflow Release(#[context] suffix: &str, targets: &[Target], prefix: String) -> Result<(), Error> {
            #[each(target, limit = 1, key = |target| &target.name)]
            node build(target: &Target) -> Outcome {
                if target.name == "win 32" { fail("no linker") } else { Ok(()) }
            }
            #[each(target, key = |target: &Target| format!("{prefix}{}{suffix}", target.name.len()))]
            node list(target: &Target, prefix: String) { let _ = target; }
            edge targets -> [build, list.target];
            edge prefix -> list.prefix;
        }
    }
    let (targets, mut ends) = (["a/b", "a/b", "7", "win 32"].map(|name| Target { name }), vec![]);
    let options = Options::new().timed().on_event(|event| {
        ends.extend(
            event.status().and(event.item()).map(|index| format!("{index} {}", event.path())),
        );
    });
    let report = Release::run_with(options, "!", &targets, "n".to_owned()).await;
    assert_eq!(
        ends.join(", "),
        "0 build[a%2Fb], 1 build[a%2Fb#2], 2 build[7], 3 build[win%2032], \
         0 list[n3%21], 1 list[n3%21#2], 2 list[n1%21], 3 list[n6%21]"
    );
    assert_eq!(report.status("build[win%2032]"), Some(workflow_runtime::Status::Failed));
    assert_eq!(report.timing("build[7]").map(|timing| timing.attempts()), Some(1));
    assert_eq!(report.status("build[0]"), None);
    let failure = &report.failures()[0];
    assert_eq!(failure.item(), Some("win 32"));
    assert_eq!(failure.to_string(), "`build[win%2032]` failed: no linker");
    assert_eq!(*failure, workflow_runtime::Failure::new("build", Error::Own("no linker")));
}

#[tokio::test]
async fn a_failure_gives_the_index_of_an_item_without_a_key_and_does_not_show_it() {
    workflow! {
        workflow Check(numbers: Vec<u8>) -> Result<(), Error> {
            #[each(n)]
            node check(n: u8) -> Outcome { if n == 9 { fail("nine") } else { Ok(()) } }
            edge numbers -> check;
        }
    }
    let report = Check::run_with(Options::new(), vec![1, 1, 9]).await;
    let failure = &report.failures()[0];
    assert_eq!((failure.item(), &*failure.to_string()), (Some("2"), "`check` failed: nine"));
}
