use workflow_runtime::Status::Cancelled;
use workflow_runtime::{Attempt, Options, workflow};

use crate::support::*;

#[tokio::test]
async fn each_round_feeds_the_next_until_the_test_holds_or_the_rounds_run_out() {
    /// Not `Clone`, since a round hands its value on.
    struct Size(u64);
    workflow! {
        workflow Strict(size: Size, #[context] max: u32) -> Result<u64, Error> {
            #[repeat(size, until = |size| size.0 >= 100, max = max)]
            node double(size: Size) -> Size { Size(size.0 * 2) }
            edge size -> double;
            edge double.0 -> return;
        }
        workflow Lenient(n: u64) -> u64 {
            #[repeat(n, until = |n| *n >= 100, max = 3, or_last)]
            node double(n: u64) -> u64 { n * 2 }
            #[repeat(n, max = 2)]
            node add(n: u64) -> u64 { n + 1 }
            edge n -> double -> add -> return;
        }
    }
    assert_eq!(Strict::run(Size(100), 0).await, Ok(200));
    assert_eq!(Strict::run(Size(13), 3).await, Ok(104));
    let error = Strict::run(Size(12), 3).await.unwrap_err();
    assert_eq!(error.to_string(), "`double` did not meet its `until` in 3 rounds");
    assert_eq!((Lenient::run(30).await, Lenient::run(12).await), (122, 98));
}

workflow! {
    workflow Polls(#[context] log: &Log) {
        #[repeat(max = 3, every = 100ms)]
        node ask(log: &Log) { log.work("ask", 10).await }
        node other(log: &Log) { log.work("other", 150).await }
    }
}

#[tokio::test(start_paused = true)]
async fn every_gives_up_the_slot_between_rounds() {
    let log = Log::new();
    Polls::run_with(Options::new().max_concurrency(1), &log).await.into_result().unwrap();
    assert_eq!(log.text(), "ask 0..10, other 10..160, ask 160..170, ask 270..280");
}

#[tokio::test(start_paused = true)]
async fn a_drain_lets_the_running_round_end_and_starts_no_other() {
    for at in [115, 130] {
        let log = Log::new();
        let report = Polls::run_with(drain_at(at), &log).await;
        assert_eq!((&*log.text(), log.now()), ("ask 0..10, ask 110..120, other 0..150", 150));
        assert_eq!(report.status("ask"), Some(Cancelled));
    }
}

#[tokio::test(start_paused = true)]
async fn every_round_of_every_item_has_its_own_path_and_attempts() {
    workflow! {
        workflow Outer(#[context] log: &Log, words: Vec<String>) -> Result<Vec<String>, Error> {
            #[each(word, limit = 1, key = |word| word.clone())]
            #[repeat(word, max = 2)]
            node grow(log: &Log, word: String) -> Outcome<String> = workflow Inner;
            edge words -> grow -> return;
        }
        workflow Inner(#[context] log: &Log, word: String) -> Result<String, Error> {
            #[retry(1, backoff = 1ms)]
            node add(log: &Log, word: String, #[attempt] at: Attempt) -> Outcome<String> {
                assert_eq!((at.run(), format!("{}/add", at.scope())), (None, at.path().to_owned()));
                log.note(format!("{} #{}", at.path(), at.number()));
                if at.number() == 1 { fail("busy") } else { Ok(format!("{word}{}", at.round().unwrap())) }
            }
            edge word -> add -> return;
        }
    }
    let (log, mut settled) = (Log::new(), Vec::new());
    let options = Options::new().on_event(|it| {
        settled.extend(it.status().map(|_| (it.path(), it.item(), it.round())));
    });
    let report = Outer::run_with(options, &log, vec!["a".to_owned()]).await;
    assert_eq!(report.into_result().unwrap(), ["a01"]);
    assert_eq!(
        log.text(),
        "grow[a]@0/add #1 0, grow[a]@0/add #2 1, grow[a]@1/add #1 1, grow[a]@1/add #2 2"
    );
    let expected = [
        ("grow[a]@0/add", None, Some(0)),
        ("grow[a]@0", Some(0), Some(0)),
        ("grow[a]@1/add", None, Some(1)),
        ("grow[a]@1", Some(0), Some(1)),
        ("grow[a]", Some(0), None),
        ("grow", None, None),
    ];
    assert_eq!(settled, expected.map(|(path, item, round)| (path.to_owned(), item, round)));
}

#[tokio::test]
async fn rounds_that_never_wait_let_a_sibling_and_other_tasks_run() {
    workflow! {
        workflow Spin() {
            #[withdraw_on(other)]
            #[repeat]
            node spin() {}
            node other() { tokio::spawn(async {}).await.unwrap() }
        }
    }
    let report = Spin::run_with(Options::new()).await;
    assert_eq!(report.status("spin"), Some(workflow_runtime::Status::Withdrawn));
}

#[tokio::test(start_paused = true)]
async fn a_node_does_not_see_the_attempt_or_the_round_of_the_one_before() {
    workflow! {
        workflow Chain() -> Result<(u32, Option<u32>), Error> {
            #[repeat(max = 2)]
            #[retry(1, backoff = 1ms)]
            node flaky(#[attempt] at: Attempt) -> Outcome {
                if at.number() == 1 { fail("busy") } else { Ok(()) }
            }
            node next(#[attempt] at: Attempt) -> (u32, Option<u32>) { (at.number(), at.round()) }
            edge flaky => next;
            edge next -> return;
        }
    }
    assert_eq!(Chain::run().await.unwrap(), (1, None));
}
