//! `rerun_failed` and `rerun_from` forget no more and no less than they say.

use workflow_runtime::{DurableErrorKind, Options, RunError, RunState, workflow};

use crate::nested::Many;
use crate::runs::Batch;
use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, place, script};

#[tokio::test(start_paused = true)]
async fn rerun_failed_keeps_the_items_that_succeeded() {
    let place = place();
    let run =
        async |s: &Script| Batch::run_durable(&place.journal, "id", Options::new(), s, 4).await;
    run(&script([("work1", Fail(1)), ("work3", Hang)])).await.into_result().unwrap_err();
    place.journal.rerun_failed("id").unwrap();
    assert_eq!(place.state(), RunState::Unfinished);
    assert_eq!(place.journal.runs().unwrap()[0].status("total"), None);

    let s = script([("tidy", Fail(0))]);
    run(&s).await.into_result().unwrap_err();
    assert_eq!(s.calls(), "work1 work3 total tidy");

    place.journal.rerun_failed("id").unwrap();
    let s = script([]);
    assert_eq!((run(&s).await.into_result(), &*s.calls()), (Ok(60), "tidy"));
    place.journal.rerun_failed("id").unwrap();
    assert_eq!(place.state(), RunState::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn rerun_failed_forgets_what_was_made_of_a_handled_failure() {
    workflow! {
        #[durable]
        workflow Lenient(#[context] s: &Script, items: [u32; 3]) -> Result<usize, Error> {
            #[each(n, keep_going)]
            node work(s: &Script, n: u32) -> Result<u32, Error> { s.step(n).await }
            node apart(s: &Script) { s.note("apart") }
            node count(s: &Script, work: Vec<Result<u32, Error>>) -> usize {
                s.note("count");
                work.iter().flatten().count()
            }
            edge items -> work -> count -> return;
        }
    }
    let place = place();
    let run = async |s: &Script| {
        Lenient::run_durable(&place.journal, "id", Options::new(), s, [0, 1, 2]).await
    };
    assert_eq!(run(&script([("1", Fail(1))])).await.into_result(), Ok(2));
    let recorded = vec![Ok(1), Err(Error::Step("1".into())), Ok(1)];
    assert_eq!(place.journal.value("id", "work"), Ok(Some(recorded)));
    assert_eq!(run(&script([])).await.into_result(), Ok(2));

    place.journal.rerun_failed("id").unwrap();
    let s = script([]);
    assert_eq!((run(&s).await.into_result(), &*s.calls()), (Ok(3), "1 count"));
}

#[tokio::test(start_paused = true)]
async fn both_lift_a_stop_from_nested_runs_too() {
    for (from, calls) in
        [(None, "work1 close1 tidy"), (Some("inner[0]/work"), "work0 work1 close0 close1 tidy")]
    {
        let place = place();
        let run = |options, s: &Script| {
            Many::run_durable(&place.journal, "id", options, s.clone(), vec![0, 1])
        };
        let report = run(Options::new().cancel_on(after(5)), &script([("work1", Pass(9))])).await;
        assert_eq!(report.into_result(), Err(RunError::Cancelled));
        from.map_or_else(
            || place.journal.rerun_failed("id"),
            |node| place.journal.rerun_from("id", node),
        )
        .unwrap();

        let s = script([]);
        assert_eq!(
            (run(Options::new(), &s).await.into_result(), &*s.calls()),
            (Ok(vec![0, 1]), calls)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn rerun_from_forgets_a_node_and_all_downstream() {
    let place = place();
    let run = async || {
        let s = script([]);
        let report = Batch::run_durable(&place.journal, "id", Options::new(), &s, 2).await;
        assert_eq!(report.into_result(), Ok(10));
        s.calls()
    };
    let all = run().await;
    for (node, calls) in [
        ("list", &*all),
        ("extra", "test tidy"),
        ("work", "work0 work1 total tidy"),
        ("work[1]", "work1 total tidy"),
        ("tidy", "tidy"),
    ] {
        place.journal.rerun_from("id", node).unwrap();
        assert_eq!(run().await, calls);
    }
    for (id, node) in [("id", "lost"), ("id", "count"), ("id", "work[2]"), ("other", "list")] {
        assert_eq!(
            place.journal.rerun_from(id, node).unwrap_err().kind(),
            DurableErrorKind::NotFound
        );
    }
    assert_eq!(place.state(), RunState::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn rerun_from_reaches_into_every_item() {
    let place = place();
    let run =
        |s: &Script| Many::run_durable(&place.journal, "id", Options::new(), s.clone(), vec![0, 1]);
    run(&script([])).await.into_result().unwrap();
    for (node, calls) in [
        ("inner/close", "close0 close1 tidy"),
        ("inner[0]/close", "close0 tidy"),
        ("inner[1]", "open1 work1 close1 tidy"),
        ("inner", "open0 work0 open1 close0 work1 close1 tidy"),
    ] {
        place.journal.rerun_from("id", node).unwrap();
        let s = script([]);
        assert_eq!((run(&s).await.into_result(), &*s.calls()), (Ok(vec![0, 1]), calls));
    }
    let missing = place.journal.rerun_from("id", "inner[2]/close").unwrap_err();
    assert_eq!((missing.kind(), place.state()), (DurableErrorKind::NotFound, RunState::Succeeded));
}

#[tokio::test(start_paused = true)]
async fn rerun_from_forgets_a_failure_that_would_stop_the_run_again_and_keeps_the_others() {
    workflow! {
        #[durable]
        workflow Three(#[context] s: &Script) -> Result<(), Error> {
            node good(s: &Script) -> Result<u32, Error> { s.step("good").await }
            node mild(s: &Script) -> Result<u32, Error> { s.step("mild").await }
            #[on_failure(fail_fast)]
            node fatal(s: &Script) -> Result<u32, Error> { s.step("fatal").await }
        }
    }
    let (place, s) = (place(), script([("mild", Fail(0)), ("fatal", Fail(1))]));
    let run = || Three::run_durable(&place.journal, "a", Options::new(), &s);
    run().await.into_result().unwrap_err();
    place.journal.rerun_from("a", "good").unwrap();
    run().await.into_result().unwrap_err();
    assert_eq!(s.calls(), "good mild fatal good fatal");
    assert_eq!(place.journal.value("a", "good"), Ok(Some(1)));
}
