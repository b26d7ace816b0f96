//! Nodes whose body is a function, which may do work before it returns a future.

use std::future::{Ready, ready};

use workflow_runtime::workflow;

use crate::support::*;

fn eager(log: &Log) -> Ready<()> {
    log.note("called");
    ready(())
}

#[tokio::test(start_paused = true)]
async fn a_function_is_called_when_its_node_starts_and_not_otherwise() {
    workflow! {
        workflow Later(#[context] log: &Log, outcome: Outcome) -> Result<(), Error> {
            node first(outcome: Outcome) -> Outcome { nap(5).await; outcome }
            node second(log: &Log) = eager;
            edge outcome -> first;
            edge first => second;
        }
    }
    let log = Log::new();
    drop(Later::run(&log, Ok(())));
    assert_eq!(Later::run(&log, fail("no")).await, fail("no"));
    assert!(Later::run_with(cancel_at(1), &log, Ok(())).await.into_result().is_err());
    assert_eq!(Later::run(&log, Ok(())).await, Ok(()));
    assert_eq!(log.text(), "called 11");
}

#[tokio::test]
async fn a_panic_before_the_future_is_made_is_the_nodes_own() {
    fn explode() -> Ready<()> {
        panic!("early")
    }
    workflow! {
        workflow Caught() -> Result<(), Error> {
            #[catch_panic]
            node risky() = explode;
        }
        workflow Uncaught(#[context] log: &Log) {
            node risky() = explode;
            #[finally]
            node last(log: &Log) = eager;
        }
    }
    assert!(matches!(Caught::run().await, Err(Error::Panicked(_))));
    let log = Log::new();
    assert_eq!(panic_of(Uncaught::run(&log)).await, "early");
    assert_eq!(log.count(), 1);
}

#[tokio::test]
async fn a_function_may_borrow_coerce_and_return_what_only_becomes_a_future() {
    struct Request<'a>(&'a str);
    impl<'a> IntoFuture for Request<'a> {
        type Output = &'a str;
        type IntoFuture = Ready<&'a str>;
        fn into_future(self) -> Self::IntoFuture {
            ready(self.0.trim())
        }
    }
    async fn boxed(word: &str) -> Box<usize> {
        Box::new(word.len())
    }
    workflow! {
        workflow Measure<'t>(text: &'t str) -> String {
            node word(text: &'t str) -> &'t str = Request;
            node length(word: &str) -> Box<dyn std::fmt::Display + Send> = boxed;
            node show(length: Box<dyn std::fmt::Display + Send>) -> String { length.to_string() }
            edge text -> word -> length -> show -> return;
        }
    }
    let task = tokio::spawn(async { Measure::run(&String::from(" four ")).await });
    assert_eq!(task.await.unwrap(), "4");
}
