//! Attributes ask no more of a workflow's types than they need.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::future::pending;
use std::num::ParseIntError;
use std::rc::Rc;
use std::sync::Arc;

use futures::channel::oneshot;
use tokio::time::Duration;
use workflow_runtime::Status::{Cancelled, Failed, Succeeded};
use workflow_runtime::{Options, Panicked, TimedOut, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn only_what_goes_to_another_thread_has_to_be_send() {
    const PATIENCE: Duration = Duration::from_millis(5);
    workflow! {
        workflow Local(#[context] local: Rc<u8>, text: String) -> Result<u8, Box<dyn std::error::Error>> {
            #[blocking]
            #[retry(1, only = |_| **local > 0,)]
            node parse(text: String) -> Result<u8, ParseIntError> { text.parse() }
            #[retry(1, backoff = PATIENCE)] #[timeout(2 * PATIENCE)] #[catch_panic]
            node add(local: Rc<u8>, parse: u8) -> u8 { nap(parse.into()).await; local.checked_add(parse).unwrap() }
            edge text -> parse -> add -> return;
        }
    }
    let run = |text: &str| Local::run(Rc::new(250), text.to_owned());
    assert_eq!(run("1").await.unwrap(), 251);
    assert!(run("x").await.unwrap_err().is::<ParseIntError>());
    assert!(run("20").await.unwrap_err().is::<TimedOut>());
    assert!(run("9").await.unwrap_err().is::<Panicked>());
}

#[test]
fn maps_nesting_clean_up_and_cancellation_need_no_tokio_runtime() {
    workflow! {
        workflow Inner(cancel: oneshot::Sender<()>) {
            node wait(cancel: oneshot::Sender<()>) { cancel.send(()).unwrap(); pending().await }
            edge cancel -> wait;
        }
        workflow Outer(cancels: [oneshot::Sender<()>; 1]) -> Result<(), Error> {
            #[catch_panic]
            node risky() { panic!("caught") }
            #[each(cancel)]
            node inner(cancel: oneshot::Sender<()>) = workflow Inner;
            #[finally]
            node tidy() {}
            edge cancels -> inner;
        }
    }
    let (cancel, cancelled) = oneshot::channel();
    let run = Outer::run_with(Options::new().cancel_on(cancelled), [cancel]);
    let report = futures::executor::block_on(run);
    assert_eq!(statuses(&report, ["risky", "inner", "tidy"]), [Failed, Cancelled, Succeeded]);
}

#[tokio::test]
async fn items_may_be_generic_pairs_unique_references_or_a_contexts() {
    workflow! {
        workflow Shapes<T>(#[context] step: Vec<u8>, table: BTreeMap<u8, T>, counters: &mut [u8]) -> Vec<Result<T, Infallible>>
        where
            T: Send + 'static,
        {
            #[each(entry, keep_going)]
            #[spawn]
            node values(entry: (u8, T)) -> T { entry.1 }
            #[each(step)]
            node doubled(step: &u8) -> u8 { 2 * step }
            #[each(counter)]
            node bump(counter: &mut u8, doubled: &[u8]) { *counter += doubled.iter().sum::<u8>() }
            edge table -> values -> return;
            edge counters -> bump.counter;
            edge doubled -> bump;
        }
    }
    let mut counters = [0, 1];
    let values = Shapes::run(vec![1, 2], [(2, 'b'), (1, 'a')].into(), &mut counters).await;
    assert_eq!((values, counters), (vec![Ok('a'), Ok('b')], [6, 7]));
}

#[tokio::test(start_paused = true)]
async fn ports_that_accept_a_skip_or_a_failure_go_to_threads_retries_and_nested_runs() {
    workflow! {
        workflow Describe(failed: Result<u8, Error>, off: Option<&str>) -> Option<String> {
            #[when(off.is_none())]
            node text(failed: Result<u8, Error>, off: Option<&str>) -> String { failed.unwrap_err().to_string() }
            edge [failed, off] -> text -> return;
        }
        workflow Handlers() -> Result<String, Error> {
            node failed() -> Outcome<u8> { fail("down") }
            #[when(false)]
            node off() -> Arc<str> { "on".into() }
            #[spawn] #[retry(1)]
            node task(failed: Result<u8, Error>, off: Option<Arc<str>>) -> bool { failed.is_err() && off.is_none() }
            #[retry(1)]
            node nested(failed: Result<u8, Error>, off: Option<&str>) -> Option<String> = workflow Describe;
            node both(task: bool, nested: Option<String>) -> String { format!("{task} {nested:?}") }
            edge [failed, off] -> [task, nested] -> both -> return;
        }
    }
    assert_eq!(tokio::spawn(Handlers::run()).await.unwrap().unwrap(), r#"true Some("down")"#);
}
