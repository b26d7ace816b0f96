use std::sync::Arc;

use workflow_runtime::Status::{Skipped, Succeeded, UpstreamFailed};
use workflow_runtime::{Cause, Options, workflow};

use crate::support::*;

/// Not `Clone`, so that a needless copy does not compile.
enum Intent {
    Billing(u64),
    Tech { product: String },
    Chat,
}

workflow! {
    #[testable]
    workflow Answer(question: &str) -> Result<String, Error> {
        node intent(question: &str) -> Outcome<Intent> {
            match question {
                "why?" => Ok(Intent::Billing(17)),
                "how?" => Ok(Intent::Tech { product: "kettle".to_owned() }),
                "hi" => Ok(Intent::Chat),
                _ => fail("unclear"),
            }
        }
        node billing(invoice: u64) -> String { format!("invoice {invoice}") }
        node tech(product: String) -> String { format!("restart the {product}") }
        node chat() -> String { "hello".to_owned() }
        edge question -> intent;
        edge match intent {
            Intent::Billing(invoice) => billing,
            Intent::Tech { product } => tech,
            Intent::Chat => chat,
        }
        edge billing | tech | chat -> return;
    }
}

const ARMS: [&str; 3] = ["billing", "tech", "chat"];

#[tokio::test]
async fn the_chosen_arm_runs_and_the_others_are_skipped() {
    assert_eq!(Answer::run("why?").await.unwrap(), "invoice 17");
    assert_eq!(Answer::run("hi").await.unwrap(), "hello");
    let mut nodes = Vec::new();
    let options = Options::new().on_event(|it| nodes.extend(it.status().map(|_| it.path())));
    let report = Answer::run_with(options, "how?").await;
    assert_eq!(nodes, ["intent", "billing", "tech", "chat"]);
    assert_eq!(statuses(&report, ARMS), [Skipped, Succeeded, Skipped]);
    assert_eq!(report.cause("chat"), Some(Cause::Match("intent")));
    assert_eq!(report.into_result().unwrap(), "restart the kettle");
    assert_eq!(Answer::GRAPH.nodes().len(), 4);
}

#[tokio::test]
async fn a_failure_of_the_source_reaches_every_arm() {
    let report = Answer::run_with(Options::new(), "?").await;
    assert_eq!(statuses(&report, ARMS), [UpstreamFailed; 3]);
    assert_eq!(verdict(report), "`intent` failed: unclear");
}

#[tokio::test]
async fn a_stand_in_steers_the_match() {
    let stand_ins = Answer::stand_ins().intent(|_| Ok(Intent::Billing(1))).chat(|| unreachable!());
    let report = Answer::run_with_stand_ins(stand_ins, Options::new(), "hi").await;
    assert_eq!(report.into_result().unwrap(), "invoice 1");
}

#[tokio::test(start_paused = true)]
async fn a_guard_sees_contexts_and_a_field_leaves_its_value_to_be_moved() {
    struct Order {
        cents: u32,
    }
    workflow! {
        workflow Pay(#[context] log: &Log, #[context] limit: u32, order: Order) -> Order {
            node review(log: &Log, cents: u32) { log.note(format!("review {cents}")) }
            node charge(log: &Log, cents: u32) { log.note(format!("charge {cents}")) }
            edge match order.cents {
                0 | 1 => [],
                cents if cents > limit => [review, charge],
                cents => charge,
            };
            edge order -> return;
        }
    }
    let log = Log::new();
    for cents in [1, 100, 101] {
        assert_eq!(Pay::run(&log, 100, Order { cents }).await.cents, cents);
    }
    assert_eq!(log.text(), "charge 100 0, review 101 0, charge 101 0");
}

#[tokio::test]
async fn a_match_by_reference_lends_or_clones_its_bindings() {
    workflow! {
        workflow Lend(lent: &Intent, owned: Intent) -> (Option<usize>, Option<String>, Option<Vec<u8>>) {
            node copy(owned: Intent) -> Intent { owned }
            node measure(product: &str) -> usize { product.len() }
            node keep(product: String) -> String { product }
            node bytes(product: &str) -> Vec<u8> { product.into() }
            node all(measure: Option<usize>, keep: Option<String>, bytes: Option<Vec<u8>>)
                -> (Option<usize>, Option<String>, Option<Vec<u8>>) { (measure, keep, bytes) }
            edge owned -> copy;
            edge match &copy { Intent::Tech { product } => [measure, keep], _ => [] }
            edge match &lent { Intent::Tech { product } => bytes, _ => [] }
            edge [measure, keep, bytes] -> all -> return;
        }
    }
    let tech = || Intent::Tech { product: "tv".to_owned() };
    assert_eq!(Lend::run(&Intent::Chat, tech()).await, (Some(2), Some("tv".to_owned()), None));
    assert_eq!(Lend::run(&tech(), Intent::Chat).await, (None, None, Some(b"tv".to_vec())));
}

#[tokio::test]
async fn a_binding_is_cloned_only_for_all_but_its_last_port_and_can_feed_an_each() {
    workflow! {
        workflow Share(given: Option<(Arc<()>, Vec<u8>)>) -> Option<Vec<usize>> {
            node one(count: Arc<()>) { drop(count) }
            #[each(items)]
            node two(count: Arc<()>, items: u8) -> usize { usize::from(items) * Arc::strong_count(&count) }
            edge match given { Some((count, items)) => [one, two], None => [] }
            edge two -> return;
        }
    }
    assert_eq!(Share::run(Some((Arc::new(()), vec![1, 2]))).await, Some(vec![2, 4]));
    assert_eq!(Share::run(None).await, None);
}

#[tokio::test]
async fn every_match_of_a_node_has_to_choose_it_and_covered_arms_skip_nothing() {
    workflow! {
        workflow Nest(a: bool, b: bool) -> Option<u8> {
            node inner(b: bool) -> bool { b }
            node both() -> Option<u8> { Some(2) }
            node only_a() -> Option<u8> { Some(1) }
            node neither() -> Option<u8> { None }
            node always() {}
            node twice() {}
            edge b -> inner;
            edge match a { true => [inner, always, twice], false => [neither, always] }
            edge match inner { true => [both, twice], false => only_a }
            edge both | only_a | neither -> return;
        }
    }
    for (a, b, output, twice) in [
        (true, true, Some(2), Succeeded),
        (true, false, Some(1), Skipped),
        (false, true, None, Skipped),
    ] {
        let report = Nest::run_with(Options::new().max_concurrency(1), a, b).await;
        assert_eq!(statuses(&report, ["always", "twice"]), [Succeeded, twice]);
        assert_eq!(report.into_result(), Ok(output));
    }
}

#[tokio::test]
async fn a_finally_node_runs_only_in_the_chosen_arm() {
    workflow! {
        workflow Tidy(keep: bool) {
            #[finally]
            node remove() {}
            edge match keep { true => [], false => remove }
        }
    }
    for (keep, status) in [(true, Skipped), (false, Succeeded)] {
        assert_eq!(Tidy::run_with(Options::new(), keep).await.status("remove"), Some(status));
    }
}

#[tokio::test(start_paused = true)]
async fn a_node_that_is_not_chosen_still_waits_for_its_sources_when_another_fails() {
    workflow! {
        workflow Late(#[context] log: &Log, is_chosen: bool) -> Result<(), Error> {
            node slow() { nap(300).await }
            node unchosen() -> Outcome<u8> { Ok(1) }
            node early() -> Outcome<u8> { nap(200).await; fail("early") }
            node last(log: &Log, value: Result<u8, &Error>) { log.note(value.is_ok()) }
            edge match is_chosen {
                true => [slow, unchosen],
                false => slow,
            }
            edge slow => unchosen;
            edge early | unchosen -> last.value;
        }
    }
    let log = Log::new();
    Late::run(&log, false).await.unwrap();
    assert_eq!(log.text(), "false 300");
}
