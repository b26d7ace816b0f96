//! What may change between a suspension and its resume, and what is a `Mismatch`.

use std::collections::{HashMap, HashSet};

use workflow_runtime::DurableErrorKind::{Codec, Mismatch};
use workflow_runtime::{Options, Report, Status, workflow};

use crate::support::Act::{Fail, Hang};
use crate::support::{Error, Place, Script, assert_trouble, failed, place, script, suspend};

/// Declares a version of one workflow, and runs it under the one id.
macro_rules! run {
    ($place:expr, $script:expr, $version:literal, { $($graph:tt)* }) => {{
        workflow! {
            #[durable(name = "job", version = $version)]
            #[allow(unused_variables)]
            workflow Job(#[context] s: &Script, seed: u32) -> Result<u32, Error> { $($graph)* }
        }
        Job::run_durable(&$place.journal, "id", Options::new(), $script, 5)
    }};
}

async fn original(place: &Place, s: &Script) -> Report<u32, Error> {
    run!(place, s, 1, {
        node a(s: &Script, seed: u32) -> Result<u32, Error> { s.step("a").await.map(|_| seed) }
        node b(s: &Script) -> Result<u32, Error> { s.step("b").await }
        node c(s: &Script, a: u32) -> Result<u32, Error> { s.step("c").await.map(|_| a + 1) }
        edge seed -> a -> c -> return;
    })
    .await
}

async fn suspended() -> Place {
    let place = place();
    suspend(original(&place, &script([("c", Hang)]))).await;
    place
}

#[tokio::test(start_paused = true)]
async fn bodies_order_contexts_and_unrecorded_nodes_may_change() {
    let (place, s) = (suspended().await, &script([]));
    let report = run!(place, s, 1, {
        node c(a: u32, b: u32, added: u32) -> u32 { a + b + added }
        node added() -> u32 { 100 }
        node b() -> u32 { unreachable!() }
        #[retry(1)]
        node a(seed: u32) -> Result<u32, Error> { unreachable!("{seed}") }
        edge [b, added] -> c -> return;
        edge seed -> a -> c;
    });
    assert_eq!(report.await.into_result(), Ok(106));
    place.journal.rerun_from("id", "added").expect("the journal has taken up the new graph");
}

#[tokio::test(start_paused = true)]
async fn a_mismatch_says_what_changed_and_changes_nothing() {
    let (place, s) = (suspended().await, &script([]));
    let report = run!(place, s, 2, { edge seed -> return; });
    assert_trouble(report.await, Mismatch, &["version 1", "version 2"]);
    let report = crate::runs::Batch::run_durable(&place.journal, "id", Options::new(), s, 5);
    assert_trouble(report.await, Mismatch, &["`job`", "`Batch`"]);
    let report = run!(place, s, 1, {
        node a(seed: u32) -> u32 { seed }
        node b() {}
        edge b => a;
        edge seed -> a -> return;
    });
    assert_trouble(report.await, Mismatch, &["node `a`", "`b => a` is new"]);
    let report = run!(place, s, 1, {
        node renamed(seed: u32) -> u32 { seed }
        node b() {}
        edge seed -> renamed -> return;
    });
    assert_trouble(report.await, Mismatch, &["node `a`", "no longer"]);
    let report = run!(place, s, 1, {
        node a(seed: u32) -> String { seed.to_string() }
        node b() -> u32 { 1 }
        node c(s: &Script, a: String) -> Result<u32, Error> { s.step(a).await }
        edge seed -> a -> c -> return;
    });
    assert_trouble(report.await, Codec, &["`a`", "does not decode"]);

    assert_eq!((original(&place, s).await.into_result(), &*s.calls()), (Ok(6), "c"));
}

#[tokio::test(start_paused = true)]
async fn an_ended_run_keeps_its_result_under_a_changed_graph() {
    let (failing, s) = (place(), &script([]));
    let first = original(&failing, &script([("b", Fail(0)), ("c", Fail(1))])).await;
    assert_eq!(first.into_result(), failed("c", "c"));
    let succeeding = place();
    assert_eq!(original(&succeeding, s).await.into_result(), Ok(6));

    for (place, result) in [(&failing, failed("c", "c")), (&succeeding, Ok(6))] {
        let report = run!(place, s, 1, {
            node added() { unreachable!() }
            node c(a: u32) -> u32 { a }
            node b() -> u32 { 0 }
            node a(seed: u32) -> u32 { seed }
            edge seed -> a -> c -> return;
        })
        .await;
        assert_eq!(
            (report.status("added"), report.into_result()),
            (Some(Status::Cancelled), result)
        );
    }
    let report = run!(succeeding, s, 1, {
        node a(seed: u32) -> u32 { seed }
        node b() -> u32 { 0 }
        node c(a: u32) -> u32 { a }
        edge seed -> a -> c;
        edge b -> return;
    });
    assert_trouble(report.await, Mismatch, &["`return`"]);
}

#[tokio::test(start_paused = true)]
async fn an_ended_run_minds_every_source_of_a_merge_at_return() {
    let (place, s) = (place(), &script([]));
    let report = run!(place, s, 1, {
        #[when(false)]
        node a() -> u32 { 1 }
        node b() -> u32 { 2 }
        node c() -> u32 { 3 }
        edge a | b -> return;
    });
    assert_eq!(report.await.into_result(), Ok(2));
    let report = run!(place, s, 1, {
        #[when(false)]
        node a() -> u32 { 1 }
        node b() -> u32 { 2 }
        node c() -> u32 { 3 }
        edge a | c -> return;
    });
    assert_trouble(report.await, Mismatch, &["`return`"]);
}

#[tokio::test(start_paused = true)]
async fn a_nested_workflow_has_a_version_of_its_own() {
    workflow! {
        #[durable(name = "part")]
        workflow Old() -> u32 {
            node hangs() -> u32 { std::future::pending().await }
            edge hangs -> return;
        }
        #[durable(name = "part", version = 2)]
        workflow New() -> u32 {
            node works() -> u32 { 1 }
            edge works -> return;
        }
    }
    let (place, s) = (place(), &script([]));
    suspend(run!(place, s, 1, { node part() -> u32 = workflow Old; edge part -> return; })).await;
    let new = || run!(place, s, 1, { node part() -> u32 = workflow New; edge part -> return; });
    assert_trouble(new().await, Mismatch, &["in `part`", "version 2"]);
    place.journal.rerun_from("id", "part").unwrap();
    assert_eq!(new().await.into_result(), Ok(1));
}

#[tokio::test]
async fn inputs_are_compared_as_values() {
    type Index = HashMap<u32, HashSet<u32>>;
    workflow! {
        #[durable]
        workflow Count(index: &Index, label: Option<&str>) -> usize {
            node count(index: &Index, label: Option<&str>) -> usize { index.len() + label.map_or(0, str::len) }
            edge [index, label] -> count -> return;
        }
    }
    let place = place();
    let run = async |size, label| {
        let index = Index::from_iter((0..size).map(|n| (n, HashSet::from_iter(0..n))));
        Count::run_durable(&place.journal, "id", Options::new(), &index, label).await
    };
    assert_eq!(
        (run(50, None).await.into_result(), run(50, None).await.into_result()),
        (Ok(50), Ok(50))
    );
    assert_trouble(run(49, None).await, Mismatch, &["input `index`"]);
    assert_trouble(run(50, Some("")).await, Mismatch, &["input `label`"]);
}

#[tokio::test(start_paused = true)]
async fn a_false_when_stays_false_unless_the_output_now_needs_its_node() {
    workflow! {
        #[durable(name = "part")]
        workflow Old() -> Option<u32> {
            #[when(false)]
            node gift() -> u32 { 1 }
            #[when(false)]
            node card() {}
            node wrap(gift: u32) -> u32 { gift }
            node hangs() { std::future::pending().await }
            edge gift -> wrap -> return;
        }
        #[durable(name = "part")]
        workflow New() -> u32 {
            node gift() -> u32 { 1 }
            node card() { unreachable!() }
            node wrap(gift: u32) -> u32 { gift }
            edge gift -> wrap -> return;
        }
    }
    let (place, s) = (place(), &script([]));
    suspend(run!(place, s, 1, {
        node part() -> Option<u32> = workflow Old;
        edge seed -> return;
    }))
    .await;
    let new = || run!(place, s, 1, { node part() -> u32 = workflow New; edge part -> return; });
    assert_trouble(new().await, Mismatch, &["false `when`", "`part/gift`"]);
    place.journal.rerun_from("id", "part/gift").unwrap();
    assert_eq!(new().await.into_result(), Ok(1));
}
