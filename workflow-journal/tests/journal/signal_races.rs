//! Signals that race each other, and ordinary nodes.

use std::time::Duration;

use workflow_runtime::DurableErrorKind::Refused;
use workflow_runtime::worker::Worker;
use workflow_runtime::{Journal, Options, workflow};

use crate::serving::{assert_error, both_ways, info, until};
use crate::support::Act::{Hang, Pass};
use crate::support::{Error, Script, after, place, script, suspend};

workflow! {
    #[distributed]
    workflow Vote(#[context] s: &Script) -> Result<u32, Error> {
        node open(s: &Script) -> Result<u32, Error> { s.step("open").await }
        signal yes: u32;
        signal no: u32;
        node default(s: &Script) -> Result<u32, Error> { s.step("default").await }
        node count(s: &Script, vote: u32) -> Result<u32, Error> { s.step("count").await.map(|_| vote) }
        edge open => [yes, no, default];
        edge first [yes, no, default] -> count.vote;
        edge count -> return;
    }

    #[distributed]
    workflow Sprint(micros: u64) -> u32 {
        signal early: u32;
        signal rival: u32;
        node timer(micros: u64) -> u32 { tokio::time::sleep(Duration::from_micros(micros)).await; 0 }
        edge micros -> timer;
        edge first [early, rival, timer] -> return;
    }

    #[distributed]
    workflow Tiered(#[context] s: &Script) -> Result<u32, Error> {
        node size(s: &Script) -> Result<u32, Error> { s.step("size").await }
        signal clerk: u32;
        signal manager: u32;
        edge match size { 1 => clerk, _ => manager }
        edge manager | clerk -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_signal_wins_in_the_commit_that_sends_it() {
    let ending = both_ways!(Vote, [("default", Hang), ("count", Pass(5))], async |journal| {
        let (no, yes) = tokio::join!(biased; journal.send("r", Vote::SIGNALS.no, 20), journal.send("r", Vote::SIGNALS.yes, 10));
        no.unwrap();
        assert_error(yes, Refused, "lost its race to `no`");
    });
    assert_eq!((ending.result, ending.seconds), (Ok(20), 6));
}

#[tokio::test(start_paused = true)]
async fn it_wins_also_while_nobody_executes_the_run() {
    let journal = &place().journal;
    suspend(Vote::run_durable(journal, "r", Options::new(), &script([("default", Hang)]))).await;
    journal.send("r", Vote::SIGNALS.no, 20).await.unwrap();
    assert_error(journal.send("r", Vote::SIGNALS.yes, 10).await, Refused, "`no`");
    let report = Vote::run_durable(journal, "r", Options::new(), &script([])).await;
    assert_eq!(report.into_result(), Ok(20));
}

#[tokio::test(start_paused = true)]
async fn it_beats_the_timeout_of_a_rival_that_no_call_has_noticed() {
    workflow! {
        #[durable]
        workflow Answer() -> Result<u32, Error> {
            #[timeout(1h)]
            signal clerk: u32;
            signal manager: u32;
            edge first [clerk, manager] -> return;
        }
    }
    for pause_before_sending in [0, 7200] {
        let journal = &place().journal;
        suspend(Answer::run_durable(journal, "r", Options::new())).await;
        after(pause_before_sending).await;
        journal.send("r", Answer::SIGNALS.manager, 2).await.unwrap();
        after(7200).await;
        assert_eq!(Answer::run_durable(journal, "r", Options::new()).await.into_result(), Ok(2));
    }
}

#[tokio::test(start_paused = true)]
async fn of_the_values_that_came_before_the_race_the_first_wins() {
    for (first, second) in
        [(Vote::SIGNALS.yes, Vote::SIGNALS.no), (Vote::SIGNALS.no, Vote::SIGNALS.yes)]
    {
        let ending = both_ways!(Vote, [("open", Pass(10))], async |journal| {
            journal.send("r", first, 10).await.unwrap();
            after(1).await;
            journal.send("r", second, 20).await.unwrap();
        });
        assert_eq!(ending.result, Ok(10));
    }
}

#[tokio::test(start_paused = true)]
async fn a_node_that_wins_closes_its_rivals() {
    let ending = both_ways!(Vote, [("default", Pass(5)), ("count", Pass(10))], async |journal| {
        after(5).await;
        assert_error(journal.send("r", Vote::SIGNALS.yes, 10).await, Refused, "no longer awaited");
    });
    assert_eq!((ending.result, ending.seconds), (Ok(1), 15));
}

#[tokio::test(start_paused = true)]
async fn a_signal_in_an_arm_that_is_not_chosen_is_refused() {
    let ending = both_ways!(Tiered, [], async |journal| {
        assert_error(journal.send("r", Tiered::SIGNALS.manager, 2).await, Refused, "skipped");
        journal.send("r", Tiered::SIGNALS.clerk, 3).await.unwrap();
    });
    assert_eq!(ending.result, Ok(3));
}

/// The senders and the timer are about level, on real threads and two connections.
#[tokio::test(flavor = "multi_thread")]
async fn whatever_send_accepts_the_run_takes() {
    let (place, mut random) = (place(), fastrand::Rng::with_seed(16));
    let (journal, other) = (&place.journal, &Journal::open(&place.path).unwrap());
    let worker = Worker::new(journal).register::<Sprint>(());
    let worker = tokio::spawn(worker.run(std::future::pending::<()>()));
    for id in (0..40).map(|number| number.to_string()) {
        let run =
            journal.start::<Sprint>(&id, Options::new(), (random.u64(..20_000),)).await.unwrap();
        let has_begun = || {
            let run = info(journal, &id);
            !run.waiting_for().is_empty() || run.ended_at().is_some()
        };
        until("it has begun", has_begun).await;
        let sent = tokio::join!(
            other.send(&id, Sprint::SIGNALS.early, 1),
            journal.send(&id, Sprint::SIGNALS.rival, 2)
        );
        let winner = match sent {
            (Ok(()), Ok(())) => panic!("two have won"),
            (Ok(()), _) => 1,
            (_, Ok(())) => 2,
            _ => 0,
        };
        assert_eq!(run.report().await.into_result(), Ok(winner));
    }
    worker.abort();
}
