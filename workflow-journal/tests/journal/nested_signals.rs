//! Signals within nested runs, items and rounds.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use workflow_runtime::DurableErrorKind::{Mismatch, NotFound, Refused};
use workflow_runtime::{Attempt, RunError, workflow};

use crate::serving::{HOUR, assert_error, both_ways, info};
use crate::support::Act::Fail;
use crate::support::{Error, Script, after, script};

workflow! {
    #[distributed]
    workflow Review(#[context] s: &Script, draft: u32) -> Result<u32, Error> {
        node ask(s: &Script, #[attempt] attempt: Attempt) { s.note(attempt.scope()) }
        signal score: u32;
        node add(s: &Script, draft: u32, score: u32) -> Result<u32, Error> {
            if score == 0 { s.step("zero").await } else { Ok(draft + score) }
        }
        edge ask => score -> add -> return;
        edge draft -> add;
    }

    #[distributed]
    workflow Edition(#[context] s: &Script) -> Result<Vec<u32>, Error> {
        node drafts() -> Vec<u32> { vec![0, 5] }
        #[each(draft)] #[repeat(draft, until = |total| *total >= 10)]
        node review(s: &Script, draft: u32) -> Result<u32, Error> = workflow Review;
        edge drafts -> review -> return;
    }

    #[distributed]
    workflow Insistent(#[context] s: &Script) -> Result<u32, Error> {
        node draft() -> u32 { 0 }
        #[retry(1, backoff = 1s)] #[timeout(1h)]
        node review(s: &Script, draft: u32) -> Result<u32, Error> = workflow Review;
        edge draft -> review -> return;
    }

    #[durable]
    workflow Around(#[context] s: &Script) -> Result<u32, Error> {
        node first(s: &Script) { s.note("first") }
        node inner(s: &Script) -> Result<u32, Error> = workflow Insistent;
        edge inner -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn at_addresses_one_item_and_one_round() {
    let ending = both_ways!(Edition, [], async |journal| {
        let send = async |scope: &str, score| {
            journal.send("r", Review::SIGNALS.score.at(scope), score).await
        };
        assert_eq!(info(journal, "r").waiting_for(), ["review[0]@0/score", "review[1]@0/score"]);
        assert_error(send("", 1).await, Mismatch, "say with `at`");
        assert_error(send("review", 1).await, NotFound, "name an item");
        assert_error(send("review[0]", 1).await, NotFound, "name a round");
        assert_error(send("drafts", 1).await, NotFound, "no signal");

        send("review[0]@1", 7).await.unwrap();
        send("review[0]@0", 3).await.unwrap();
        after(1).await;
        assert_eq!(info(journal, "r").waiting_for(), ["review[1]@0/score"]);
        send("review[0]@0", 3).await.unwrap();
        assert_error(send("review[0]@0", 4).await, Refused, "another value");
        assert_error(send("review[0]@2", 4).await, Refused, "has ended");
        send("review[1]@0", 6).await.unwrap();
    });
    assert_eq!(
        (ending.result, &*ending.calls),
        (Ok(vec![10, 11]), "review[0]@0 review[1]@0 review[0]@1")
    );
}

#[tokio::test(start_paused = true)]
async fn another_attempt_of_a_nested_run_asks_again() {
    let ending = both_ways!(Insistent, [("zero", Fail(0))], async |journal| {
        journal.send("r", Review::SIGNALS.score.at("review"), 0).await.unwrap();
        after(10).await;
        assert_eq!(info(journal, "r").waiting_for(), ["review/score"]);
        journal.send("r", Review::SIGNALS.score.at("review"), 4).await.unwrap();
    });
    assert_eq!((ending.result, &*ending.calls), (Ok(4), "review zero review"));
}

#[tokio::test(start_paused = true)]
async fn the_timeout_of_a_node_limits_a_nested_run_that_waits() {
    let ending = both_ways!(Insistent, [], async |journal| {
        after(HOUR + 10).await;
        assert_eq!(info(journal, "r").waiting_for(), ["review/score"]);
    });
    let Err(RunError::Failed(failure)) = ending.result else { panic!("{ending:?}") };
    assert!(matches!(failure.error(), Error::TimedOut(_)));
    assert_eq!((&*ending.calls, ending.seconds), ("review review", 2 * HOUR + 1));
}

#[tokio::test]
async fn without_a_journal_a_workflow_that_nests_a_signal_panics_before_any_node() {
    let s = script([]);
    let panic = AssertUnwindSafe(Around::run(&s)).catch_unwind().await.unwrap_err();
    assert!(
        panic
            .downcast_ref::<String>()
            .unwrap()
            .contains("`Around` nests a workflow with a `signal`")
    );
    assert_eq!(s.calls(), "");
}
