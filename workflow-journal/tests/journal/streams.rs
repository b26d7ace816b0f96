//! Pipelines in a durable run: outputs that are recorded together, and the cursor.

use workflow_runtime::DurableErrorKind::Mismatch;
use workflow_runtime::Status::{Failed, Pending, Succeeded, UpstreamFailed, Withdrawn};
use workflow_runtime::{Emitter, Items, Options, RunError, workflow};

use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, assert_trouble, place, script, suspend};

/// No item has to be serde.
struct Row(u32);

workflow! {
    #[distributed]
    workflow Import(#[context] s: &Script) -> Result<u32, Error> {
        node open(s: &Script) -> u32 { s.note("open"); 6 }
        node read(s: &Script, open: u32, #[emit] rows: Emitter<u32, u32>) -> Result<u32, Error> {
            for row in rows.resume_from().unwrap_or(0)..open {
                rows.send(row).await;
                rows.checkpoint(row + 1);
            }
            s.step("read").await
        }
        #[each(row)]
        node parse(row: u32) -> Row { Row(row) }
        #[each(row, limit = 2, key = |row| row.0)]
        node write(s: &Script, row: Row, #[idempotency_key] key: String) -> Result<u32, Error> {
            assert!(key.ends_with(&format!(":write[{}]", row.0)));
            s.step(row.0).await
        }
        node publish(s: &Script) { s.note("publish") }
        edge open -> read ~> parse ~> write => publish;
        edge read -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_resume_begins_after_the_last_item_before_which_all_have_finished() {
    let (place, first, second) = (place(), script([("3", Hang)]), script([]));
    suspend(Import::run_durable(&place.journal, "i", Options::new(), &first)).await;
    assert_eq!(first.calls(), "open read 0 1 2 3 4");
    for _ in 0..2 {
        let report = Import::run_durable(&place.journal, "i", Options::new(), &second).await;
        assert_eq!((report.status("parse"), report.into_result()), (Some(Succeeded), Ok(1)));
    }
    assert_eq!(second.calls(), "read 3 4 5 publish");
}

#[tokio::test(start_paused = true)]
async fn a_suspension_finishes_what_was_sent_and_stores_the_cursor() {
    let (place, first, second) = (place(), script([("5", Pass(2)), ("read", Hang)]), script([]));
    let report =
        Import::run_durable(&place.journal, "i", Options::new().suspend_on(after(1)), &first).await;
    assert_eq!(["read", "write"].map(|part| report.status(part)), [Some(Pending); 2]);
    assert_eq!(report.into_result(), Err(RunError::Suspended));
    Import::run_durable(&place.journal, "i", Options::new(), &second).await.into_result().unwrap();
    assert_eq!(second.calls(), "read publish");
}

#[tokio::test(start_paused = true)]
async fn a_rerun_keeps_the_cursor_unless_it_names_a_part_or_a_node_upstream() {
    let all = "read 0 1 2 3 4 5 publish";
    for (from, calls) in
        [(None, "read 3 4 5 publish"), (Some("parse"), all), (Some("open"), &format!("open {all}"))]
    {
        let (place, broken, mended) = (place(), script([("3", Fail(0))]), script([]));
        for _ in 0..2 {
            let report = Import::run_durable(&place.journal, "i", Options::new(), &broken).await;
            assert_eq!(
                ["read", "write"].map(|it| report.status(it).unwrap()),
                [UpstreamFailed, Failed]
            );
            assert_eq!(report.failures()[0].item(), Some("3"));
        }
        assert_eq!(broken.calls().matches('3').count(), 1);
        from.map_or_else(
            || place.journal.rerun_failed("i"),
            |node| place.journal.rerun_from("i", node),
        )
        .unwrap();
        Import::run_durable(&place.journal, "i", Options::new(), &mended)
            .await
            .into_result()
            .unwrap();
        assert_eq!(mended.calls(), calls);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stored_cursor_does_not_fit_a_pipeline_with_another_part() {
    workflow! {
        #[durable(name = "Import")]
        workflow Shorter() -> Result<u32, Error> {
            node open() -> u32 { 6 }
            node read(open: u32, #[emit] _rows: Emitter<u32, u32>) -> u32 { open }
            #[each(_row)]
            node parse(_row: u32) {}
            edge open -> read ~> parse;
            edge read -> return;
        }
    }
    let place = place();
    suspend(Import::run_durable(&place.journal, "i", Options::new(), &script([("3", Hang)]))).await;
    assert_trouble(
        Shorter::run_durable(&place.journal, "i", Options::new()).await,
        Mismatch,
        &["another pipeline"],
    );
}

#[tokio::test(start_paused = true)]
async fn without_a_cursor_a_pipeline_starts_again_until_its_outputs_are_recorded_together() {
    workflow! {
        #[durable]
        workflow Sample(#[context] s: &Script) -> Result<Vec<u32>, Error> {
            node read(#[emit] rows: Emitter<u32>) {
                for row in 0.. {
                    rows.send(row).await;
                }
            }
            #[each(row)]
            node pass(row: u32) -> u32 { row }
            node two(s: &Script, mut rows: Items<u32>, #[emit] out: Emitter<u32>) -> Result<(), Error> {
                for _ in 0..2 {
                    let row = rows.next().await.unwrap();
                    s.step(row).await?;
                    out.send(row).await;
                }
                Ok(())
            }
            #[each(row)]
            node keep(row: u32) -> u32 { row + 10 }
            node last(s: &Script, keep: Vec<u32>) -> Result<Vec<u32>, Error> { s.step("last").await.map(|_| keep) }
            edge read ~> pass ~> two ~> keep -> last -> return;
        }
    }
    let place = place();
    for (hangs, calls) in [("1", "0 1"), ("last", "0 1 last")] {
        let s = script([(hangs, Hang)]);
        suspend(Sample::run_durable(&place.journal, "s", Options::new(), &s)).await;
        assert_eq!(s.calls(), calls);
    }
    let s = script([]);
    let report = Sample::run_durable(&place.journal, "s", Options::new(), &s).await;
    assert_eq!(["read", "pass"].map(|part| report.status(part)), [Some(Withdrawn); 2]);
    assert_eq!(s.calls(), "last");
    assert_eq!(report.into_result(), Ok(vec![10, 11]));
    assert_eq!(place.journal.value("s", "keep"), Ok(Some(vec![10, 11])));
}

workflow! {
    #[durable]
    workflow Pay(#[context] s: &Script, _order: u32) {
        node charge(s: &Script, #[idempotency_key] key: String) { s.note(key.split_once(':').unwrap().1) }
    }
    #[durable]
    workflow Ask(_order: u32) {
        signal approval: ();
    }
}

#[tokio::test(start_paused = true)]
async fn a_workflow_in_a_stage_has_the_key_of_its_item_in_its_idempotency_keys() {
    workflow! {
        #[durable]
        workflow PayAll(#[context] s: &Script) {
            node read(#[emit] orders: Emitter<u32, u32>) { orders.send(7).await }
            #[each(order, key = |order| *order)]
            node pay(s: &Script, order: u32) = workflow Pay;
            edge read ~> pay;
        }
    }
    let (place, s) = (place(), script([]));
    PayAll::run_durable(&place.journal, "p", Options::new(), &s).await.into_result().unwrap();
    assert_eq!(s.calls(), "pay[7]/charge");
}

#[tokio::test(start_paused = true)]
#[should_panic = "`pay[0]/charge` takes an idempotency key, so the `each` of the stage `pay` needs"]
async fn a_workflow_in_a_stage_gets_no_idempotency_key_from_an_index() {
    workflow! {
        #[durable]
        workflow PayAll(#[context] s: &Script) {
            node read(#[emit] orders: Emitter<u32, u32>) { orders.send(7).await }
            #[each(order)]
            node pay(s: &Script, order: u32) = workflow Pay;
            edge read ~> pay;
        }
    }
    let place = place();
    _ = PayAll::run_durable(&place.journal, "p", Options::new(), &script([])).await;
}

#[tokio::test(start_paused = true)]
#[should_panic = "`Ask` waits for a `signal`, which no part of a pipeline can"]
async fn a_workflow_in_a_stage_cannot_wait_for_a_signal() {
    workflow! {
        #[durable]
        workflow AskAll() {
            node read(#[emit] orders: Emitter<u32>) { orders.send(7).await }
            #[each(order)]
            node ask(order: u32) = workflow Ask;
            edge read ~> ask;
        }
    }
    let place = place();
    _ = AskAll::run_durable(&place.journal, "a", Options::new()).await;
}
