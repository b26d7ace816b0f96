use workflow_runtime::Status::{Skipped, Succeeded};
use workflow_runtime::{Failure, Options, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_merge_waits_for_all_and_passes_over_skips_but_never_over_failures() {
    workflow! {
        workflow Setting(flag: Option<u64>) -> Result<u64, Error> {
            #[when(flag.is_some())]
            node given(flag: Option<u64>) -> Outcome<u64> { flag.filter(|n| *n > 0).ok_or(Error::Own("zero")) }
            node usual() -> u64 { 5 }
            node slow() -> u64 { nap(30).await; 9 }
            edge flag -> given;
            edge given | usual | slow -> return;
        }
    }
    let log = Log::new();
    assert_eq!((Setting::run(Some(7)).await, log.now()), (Ok(7), 30));
    assert_eq!(Setting::run(None).await, Ok(5));
    assert_eq!(Setting::run(Some(0)).await, fail("zero"));
}

#[tokio::test]
async fn a_result_port_gets_the_first_failure_even_beside_a_value() {
    /// Not `Clone`, so the port has to have it by move.
    #[derive(Debug, PartialEq)]
    struct Lost;
    workflow! {
        workflow Blame() -> Result<String, Lost> {
            node good() -> u8 { 1 }
            node bad() -> Result<u8, Lost> { Err(Lost) }
            node worse() -> Result<u8, Lost> { Err(Lost) }
            node name(n: Result<u8, Failure<Lost>>) -> String { n.unwrap_err().node().to_owned() }
            edge good | bad | worse -> name -> return;
        }
    }
    assert_eq!(Blame::run().await.as_deref(), Ok("bad"));
}

#[tokio::test]
async fn a_merge_takes_fields_and_inputs_and_can_lend_order_or_feed_items() {
    struct Page {
        text: String,
    }
    workflow! {
        workflow Mix(on: bool, default: &str) -> (usize, Vec<u8>) {
            #[when(on)]
            node page(on: bool) -> Page { Page { text: "page".to_owned() } }
            #[when(on)]
            node list(on: bool) -> Vec<u8> { vec![1] }
            node array() -> [u8; 2] { [2, 3] }
            node length(text: &str) -> usize { text.len() }
            #[each(n)]
            node double(n: u8) -> u8 { 2 * n }
            node pair(length: usize, double: Vec<u8>) -> (usize, Vec<u8>) { (length, double) }
            node either() {}
            edge on -> [page, list];
            edge page.text | default -> length;
            edge list | array -> double;
            edge page | list => either;
            edge [length, double] -> pair -> return;
        }
    }
    for (on, either, output) in [(true, Succeeded, (4, vec![2])), (false, Skipped, (1, vec![4, 6]))]
    {
        let report = Mix::run_with(Options::new(), on, "-").await;
        assert_eq!(report.status("either"), Some(either));
        assert_eq!(report.into_result(), Ok(output));
    }
}

#[tokio::test]
async fn a_failure_that_skips_is_handled_by_another_alternative_or_else_fails_the_run() {
    workflow! {
        workflow Fallback(on: bool) -> Result<u8, Error> {
            #[when(on)]
            node spare(on: bool) -> u8 { 2 }
            #[on_failure(skip)]
            node usual() -> Outcome<u8> { fail("down") }
            node pass(n: u8) -> u8 { n }
            edge on -> spare;
            edge usual | spare -> pass -> return;
        }
    }
    assert_eq!(Fallback::run(true).await, Ok(2));
    assert_eq!(Fallback::run(false).await, fail("down"));
}
