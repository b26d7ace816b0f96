//! Choices, winners, withdrawals, waits and rounds are recorded, and final.

use std::cell::Cell;

use tokio::time::{Duration, Instant, timeout};
use workflow_runtime::Status::{Pending, Succeeded, Withdrawn};
use workflow_runtime::{
    Attempt, DurableErrorKind, Emitter, Exhausted, Options, RunError, workflow,
};

use crate::serving::{HOUR, both_ways};
use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, assert_trouble, failed, place, script, suspend};

#[tokio::test(start_paused = true)]
async fn a_resume_asks_no_guard_and_binds_what_was_bound() {
    workflow! {
        #[durable]
        workflow Pick(#[context] script: &Script, #[context] least: &Cell<u32>, pair: (u32, u32)) -> Result<u32, Error> {
            node take(script: &Script, n: u32) -> Result<u32, Error> { script.step("take").await?; Ok(n) }
            node leave() -> u32 { 0 }
            edge match pair {
                (n, _) | (_, n) if n >= least.get() => take,
                _ => leave,
            }
            edge take | leave -> return;
        }
    }
    let (place, hangs, passes) = (place(), script([("take", Hang)]), script([]));
    let run = async |script, least| {
        Pick::run_durable(&place.journal, "a", Options::new(), script, &Cell::new(least), (1, 5))
            .await
    };
    suspend(run(&hangs, 3)).await;
    assert_eq!(run(&passes, 9).await.into_result(), Ok(5));
    assert_eq!(run(&passes, 0).await.into_result(), Ok(5));
}

#[tokio::test(start_paused = true)]
async fn a_value_that_no_longer_fits_its_choice_is_a_mismatch() {
    workflow! {
        #[durable]
        workflow Route(#[context] script: &Script, #[context] is_left: bool) -> Result<(), Error> {
            node left(script: &Script) -> Result<u32, Error> { script.step("left").await }
            node right(script: &Script) -> Result<u32, Error> { script.step("right").await }
            edge match is_left { true => left, false => right }
        }
    }
    let (place, script) = (place(), script([("left", Hang)]));
    let run = |is_left| Route::run_durable(&place.journal, "a", Options::new(), &script, is_left);
    suspend(run(true)).await;
    assert_trouble(run(false).await, DurableErrorKind::Mismatch, &["match is_left", "[left]"]);
    assert_eq!(script.calls(), "left");
}

workflow! {
    #[durable]
    workflow Race(#[context] script: &Script) -> Result<u32, Error> {
        node one(script: &Script) -> Result<u32, Error> { script.step("one").await }
        node two(script: &Script) -> Result<u32, Error> { Ok(script.step("two").await? + 1) }
        node next(script: &Script, n: u32) -> Result<u32, Error> { script.step("next").await?; Ok(n) }
        #[withdraw_on(next)]
        #[after(1h)]
        node remind(script: &Script) { script.note("remind") }
        edge first [one, two] -> next -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_winner_is_final_until_a_racer_is_rerun() {
    let (place, second) = (place(), script([("two", Pass(1))]));
    let run = |script| Race::run_durable(&place.journal, "a", Options::new(), script);
    let first = script([("one", Pass(2)), ("two", Pass(1)), ("next", Hang)]);
    suspend(run(&first)).await;
    for _ in 0..2 {
        let report = run(&second).await;
        assert_eq!(
            ["one", "two", "remind"].map(|it| report.status(it)),
            [Withdrawn, Succeeded, Withdrawn].map(Some)
        );
        assert_eq!((report.into_result(), &*second.calls()), (Ok(2), "next"));
    }

    let third = script([("two", Pass(1)), ("next", Pass(4000))]);
    place.journal.rerun_from("a", "one").unwrap();
    assert_eq!(run(&third).await.into_result(), Ok(1));
    assert_eq!(third.calls(), "one next remind");
}

#[tokio::test(start_paused = true)]
async fn of_two_successes_in_one_instant_only_the_winner_is_recorded() {
    let (place, script) = (place(), script([("one", Pass(1)), ("two", Pass(1))]));
    for _ in 0..2 {
        let report = Race::run_durable(&place.journal, "a", Options::new(), &script).await;
        assert_eq!((report.status("two"), report.into_result()), (Some(Withdrawn), Ok(1)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_loser_whose_finally_node_was_cut_off_winds_down_in_the_next_call() {
    workflow! {
        #[durable]
        workflow Outer(#[context] script: &Script) -> Result<u32, Error> {
            node slow(script: &Script) -> Result<u32, Error> = workflow Inner;
            node quick() -> u32 { after(1).await; 7 }
            edge first [slow, quick] -> return;
        }
        #[durable]
        workflow Inner(#[context] script: &Script) -> Result<u32, Error> {
            node work(script: &Script) -> Result<u32, Error> { script.step("work").await }
            #[finally]
            node tidy(script: &Script) -> Result<u32, Error> { script.step("tidy").await }
            edge work -> return;
        }
    }
    let (place, first, second) = (place(), script([("work", Hang), ("tidy", Hang)]), script([]));
    suspend(Outer::run_durable(&place.journal, "a", Options::new(), &first)).await;
    let report = Outer::run_durable(&place.journal, "a", Options::new(), &second).await;
    assert_eq!((report.status("slow"), report.into_result()), (Some(Withdrawn), Ok(7)));
    assert_eq!(second.calls(), "tidy");
}

#[tokio::test(start_paused = true)]
async fn waits_run_on_between_calls() {
    workflow! {
        #[durable]
        workflow Remind(#[context] script: &Script, #[context] start: Instant) {
            #[after(100s)]
            #[repeat(max = 3, every = 200s)]
            node remind(script: &Script, start: Instant) { script.note(start.elapsed().as_secs()) }
        }
    }
    let (place, script, start) = (place(), script([]), Instant::now());
    let run = |options| Remind::run_durable(&place.journal, "a", options, &script, start);
    timeout(Duration::from_secs(10), run(Options::new())).await.unwrap_err();
    after(20).await;
    let report = run(Options::new().suspend_on(after(100))).await;
    assert_eq!((report.status("remind"), start.elapsed().as_secs()), (Some(Pending), 130));
    after(50).await;
    run(Options::new()).await.into_result().unwrap();
    assert_eq!(script.calls(), "100 300 500");
}

workflow! {
    #[durable]
    workflow Refine(#[context] script: &Script, items: Vec<u32>) -> Result<Vec<u32>, Error> {
        #[each(n, limit = 1)]
        #[repeat(n, until = |n| n % 10 == 3)]
        node refine(script: &Script, n: u32) -> Result<u32, Error> = workflow Round;
        edge items -> refine -> return;
    }

    #[durable]
    workflow Round(#[context] script: &Script, n: u32) -> Result<u32, Error> {
        node draft(script: &Script, n: u32, #[attempt] at: Attempt, #[idempotency_key] key: String) -> Result<u32, Error> {
            assert!(at.run() == Some("a") && key.ends_with(at.path()), "{at:?} {key}");
            Ok(n + script.step(at.scope()).await?)
        }
        edge n -> draft -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_resume_goes_on_with_the_round_that_was_cut_off_and_keeps_only_the_one_before() {
    let (place, first) = (place(), script([("refine[1]@2", Hang)]));
    let run =
        |script| Refine::run_durable(&place.journal, "a", Options::new(), script, vec![2, 10]);
    suspend(run(&first)).await;
    let second = script([]);
    let report = run(&second).await;
    let known = ["refine[1]@0", "refine[1]@1", "refine[1]@2/draft"].map(|it| report.status(it));
    assert_eq!(known, [None, Some(Succeeded), Some(Succeeded)]);
    assert_eq!((report.into_result(), &*second.calls()), (Ok(vec![3, 13]), "refine[1]@2"));

    let third = script([]);
    place.journal.rerun_from("a", "refine[1]").unwrap();
    assert_eq!(run(&third).await.into_result(), Ok(vec![3, 13]));
    assert_eq!(third.calls(), "refine[1]@0 refine[1]@1 refine[1]@2");
}

#[tokio::test(start_paused = true)]
async fn rerun_failed_goes_on_with_the_round_that_failed() {
    let (place, first, second) = (place(), script([("refine[0]@1", Fail(0))]), script([]));
    let run = |script| Refine::run_durable(&place.journal, "a", Options::new(), script, vec![0]);
    let failed = run(&first).await.into_result();
    assert!(matches!(failed, Err(RunError::Failed(failure)) if failure.item() == Some("0")));
    place.journal.rerun_failed("a").unwrap();
    assert_eq!(run(&second).await.into_result(), Ok(vec![3]));
    assert_eq!(second.calls(), "refine[0]@1 refine[0]@2");
}

workflow! {
    #[durable]
    workflow Look(#[context] script: &Script) -> Result<u32, Error> {
        node look(script: &Script) -> Result<u32, Error> { script.step("look").await }
        edge look -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn rerun_failed_keeps_a_winner_whose_rivals_failed_or_were_withdrawn() {
    workflow! {
        #[durable]
        workflow Search(#[context] script: &Script) -> Result<u32, Error> {
            node nested(script: &Script) -> Result<u32, Error> = workflow Look;
            node plain(script: &Script) -> Result<u32, Error> { script.step("plain").await }
            node winner() -> u32 { after(2).await; 7 }
            node paid(script: &Script, n: u32) -> u32 { script.note("paid"); n }
            node last(script: &Script, n: u32) -> Result<u32, Error> { script.step("last").await?; Ok(n) }
            edge first [nested, plain, winner] -> paid -> last -> return;
        }
    }
    for (look, plain) in [(Hang, Hang), (Hang, Fail(1)), (Fail(1), Hang)] {
        let (place, second) = (place(), script([]));
        let first = script([("look", look), ("plain", plain), ("last", Fail(1))]);
        let run = |script| Search::run_durable(&place.journal, "a", Options::new(), script);
        run(&first).await.into_result().unwrap_err();
        place.journal.rerun_failed("a").unwrap();
        assert_eq!((run(&second).await.into_result(), &*second.calls()), (Ok(7), "last"));
    }
}

#[tokio::test(start_paused = true)]
async fn rerun_failed_runs_the_last_round_of_an_exhausted_nested_workflow_again() {
    workflow! {
        #[durable]
        workflow Watch(#[context] script: &Script) -> std::io::Result<()> {
            #[repeat(until = |_| false, max = 2)]
            node watch(script: &Script) = workflow Glance;
        }
        #[durable]
        workflow Glance(#[context] script: &Script) {
            node glance(script: &Script, #[attempt] at: Attempt) { script.note(at.scope()) }
        }
    }
    let (place, script) = (place(), script([]));
    for _ in 0..2 {
        let report = Watch::run_durable(&place.journal, "a", Options::new(), &script).await;
        report.into_result().unwrap_err();
        place.journal.rerun_failed("a").unwrap();
    }
    assert_eq!(script.calls(), "watch@0 watch@1 watch@1");
}

#[tokio::test(start_paused = true)]
async fn a_resume_in_a_drain_ends_the_running_round_and_starts_no_other() {
    workflow! {
        #[durable]
        workflow Poll(#[context] script: &Script, items: Vec<u32>) -> Result<(), Error> {
            #[each(_item)]
            #[repeat(max = 3)]
            node poll(script: &Script, _item: u32, #[attempt] at: Attempt) -> Result<u32, Error> {
                script.step(at.path()).await
            }
            edge items -> poll;
        }
    }
    let (place, first) = (place(), script([("poll[0]@1", Hang), ("poll[1]@0", Pass(20))]));
    let run = |options, script| Poll::run_durable(&place.journal, "a", options, script, vec![0, 1]);
    suspend(run(Options::new().drain_on(after(10)), &first)).await;
    let (second, third) = (script([]), script([]));
    assert_eq!(run(Options::new(), &second).await.into_result(), Err(RunError::Cancelled));
    assert_eq!(second.calls(), "poll[0]@1");

    place.journal.rerun_failed("a").unwrap();
    assert_eq!(run(Options::new(), &third).await.into_result(), Ok(()));
    let mut calls = Vec::from_iter(third.calls().split(' ').map(str::to_owned));
    calls.sort();
    assert_eq!(calls, ["poll[0]@2", "poll[1]@1", "poll[1]@2"]);
}

#[tokio::test(start_paused = true)]
async fn a_loop_that_has_lost_its_repeat_is_a_mismatch() {
    workflow! {
        #[durable(name = "poll")]
        workflow Loops() { #[repeat(max = 2, every = 1h)] node ask() {} }
        #[durable(name = "poll")]
        workflow Once() { node ask() {} }
    }
    let place = place();
    suspend(Loops::run_durable(&place.journal, "a", Options::new())).await;
    let report = Once::run_durable(&place.journal, "a", Options::new()).await;
    assert_trouble(report, DurableErrorKind::Mismatch, &["ask", "with `repeat`"]);
}

#[tokio::test]
async fn exhausted_comes_back_as_itself() {
    workflow! {
        #[durable]
        workflow Never() -> Result<(), std::io::Error> {
            #[repeat(until = |_| false, max = 2)]
            node poll() {}
        }
    }
    let place = place();
    for _ in 0..2 {
        let report = Never::run_durable(&place.journal, "a", Options::new()).await;
        let error = report.failures()[0].error().get_ref().unwrap();
        assert_eq!(error.downcast_ref::<Exhausted>().map(Exhausted::rounds), Some(2));
    }
}

#[tokio::test(start_paused = true)]
async fn finish_all_blames_the_same_batch_on_a_resume_and_another_size_is_a_mismatch() {
    workflow! {
        #[durable]
        workflow Check(#[context] script: &Script, #[context] size: usize, rows: Vec<u8>) -> Result<(), Error> {
            #[each(rows, batch = size, finish_all)]
            node check(script: &Script, rows: Vec<u8>) -> Result<u32, Error> { script.step(rows[0]).await }
            edge rows -> check;
        }
    }
    let (place, second) = (place(), script([]));
    let first = script([("0", Hang), ("2", Fail(2)), ("4", Fail(1))]);
    let run = |script, size| {
        Check::run_durable(&place.journal, "a", Options::new(), script, size, vec![0, 1, 2, 3, 4])
    };
    suspend(run(&first, 2)).await;
    assert_trouble(run(&second, 3).await, DurableErrorKind::Mismatch, &["check"]);
    for _ in 0..2 {
        let report = run(&second, 2).await;
        let failure = &report.failures()[0];
        assert_eq!((failure.item(), failure.error()), (Some("1"), &Error::Step("2".to_owned())));
    }
    assert_eq!(second.calls(), "0");
}

workflow! {
    #[durable]
    workflow Mend(#[context] script: &Script) -> Result<(), Error> {
        node fetch(script: &Script) -> Result<u32, Error> { script.step("fetch").await }
        #[withdraw_on(deadline)]
        node mend(script: &Script, _fetched: Result<u32, Error>) { _ = script.step("mend").await }
        node deadline(script: &Script) { _ = script.step("deadline").await }
        node last(script: &Script) { _ = script.step("last").await }
        edge fetch -> mend;
        edge deadline => last;
    }
}

#[tokio::test(start_paused = true)]
async fn a_withdrawn_node_has_handled_a_failure_only_if_it_had_begun() {
    for (fails_after, expected) in [(1, Ok(())), (3, failed("fetch", "fetch"))] {
        let acts = [("fetch", Fail(fails_after)), ("mend", Hang), ("deadline", Pass(2))];
        assert_eq!(Mend::run_with(Options::new(), &script(acts)).await.into_result(), expected);

        let (place, second) = (place(), script([]));
        let first = script(acts.into_iter().chain([("last", Hang)]));
        let run = |script| Mend::run_durable(&place.journal, "a", Options::new(), script);
        suspend(run(&first)).await;
        // The second time, the run has ended and only repeats its report.
        for _ in 0..2 {
            assert_eq!((&run(&second).await.into_result(), &*second.calls()), (&expected, "last"));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_stays_handled_if_a_crash_comes_just_before_the_withdrawal() {
    let (place, second) = (place(), script([]));
    let first = script([("fetch", Fail(1)), ("mend", Hang), ("deadline", Pass(2))]);
    let run = |script| Mend::run_durable(&place.journal, "a", Options::new(), script);
    let mut call = Box::pin(run(&first));
    timeout(Duration::from_millis(1500), &mut call).await.unwrap_err();
    after(1).await;
    // This poll records `deadline`, and only the next would withdraw `mend`.
    assert!(futures::poll!(&mut call).is_pending());
    drop(call);
    assert_eq!(first.calls(), "fetch deadline mend");
    assert_eq!((run(&second).await.into_result(), &*second.calls()), (Ok(()), "last"));
}

#[tokio::test(start_paused = true)]
async fn a_failure_stays_handled_if_a_later_call_withdraws_the_node_before_its_turn() {
    workflow! {
        #[distributed]
        workflow Expire(#[context] script: &Script) -> Result<(), Error> {
            node fetch(script: &Script) -> Result<u32, Error> { script.step("fetch").await }
            // A failure takes effect at once, so `mend` gets no turn once this wait is over.
            #[after(1h)] #[on_failure(ignore)]
            node deadline(script: &Script) -> Result<u32, Error> { script.step("deadline").await }
            #[after(2h)] #[withdraw_on(deadline)]
            node mend(_fetched: Result<u32, &Error>) {}
            edge fetch -> mend;
        }
    }
    let acts = [("fetch", Fail(1)), ("deadline", Fail(0))];
    let (place, script) = (place(), script(acts));
    let run = || Expire::run_durable(&place.journal, "a", Options::new(), &script);
    suspend(run()).await;
    after(HOUR).await;
    for _ in 0..2 {
        assert_eq!(run().await.into_result(), Ok(()));
    }
    assert_eq!(both_ways!(Expire, acts, async |_journal| ()).result, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_rerun_lets_no_node_handle_a_failure_without_beginning() {
    let (place, script) = (place(), script([("fetch", Fail(2)), ("deadline", Pass(3))]));
    let run = |options| Mend::run_durable(&place.journal, "a", options, &script);
    // The suspension keeps `mend` from beginning, though it is ready before its withdrawal.
    assert_eq!(
        run(Options::new().suspend_on(after(1))).await.into_result(),
        Err(RunError::Suspended)
    );
    assert_eq!(run(Options::new()).await.into_result(), failed("fetch", "fetch"));
    place.journal.rerun_from("a", "mend").unwrap();
    assert_eq!(run(Options::new()).await.into_result(), failed("fetch", "fetch"));
    assert_eq!(script.calls(), "fetch deadline last");
}

#[tokio::test(start_paused = true)]
async fn a_withdrawn_pipeline_has_handled_the_failure_at_any_of_its_parts() {
    workflow! {
        #[durable]
        workflow Pump(#[context] script: &Script) -> Result<(), Error> {
            #[on_failure(skip)]
            node fetch(script: &Script) -> Result<u32, Error> { script.step("fetch").await }
            node deadline(script: &Script) { _ = script.step("deadline").await }
            #[withdraw_on(deadline)]
            node read(#[emit] rows: Emitter<u32>) { rows.send(1).await }
            #[each(row)]
            node write(script: &Script, row: u32, _fetched: Option<&u32>) { _ = script.step(row).await }
            node last(script: &Script) { _ = script.step("last").await }
            edge read ~> write;
            edge fetch -> write;
            edge deadline => last;
        }
    }
    let (place, second) = (place(), script([]));
    let first = script([("fetch", Fail(1)), ("1", Hang), ("deadline", Pass(2)), ("last", Hang)]);
    let run = |script| Pump::run_durable(&place.journal, "a", Options::new(), script);
    suspend(run(&first)).await;
    for _ in 0..2 {
        assert_eq!(run(&second).await.into_result(), Ok(()));
    }
}
