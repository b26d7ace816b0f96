//! `Failure::path`, and what shows it.

mod workflows;

use workflow_runtime::{Failure, Options, workflow};

use self::workflows::{Library, Origins, PATHS, paths};
use crate::support::{Error, Outcome, cancel_at, fail};

#[tokio::test(start_paused = true)]
async fn a_failure_tells_the_node_item_or_round_where_it_began() {
    let report = Origins::run_with(Options::new()).await;
    assert_eq!(paths(report.failures()), PATHS);
    assert_eq!(report.output().unwrap(), "library/read_key");
}

#[tokio::test]
async fn the_path_shows_wherever_more_than_the_node_is_asked_for() {
    workflow! {
        workflow App() -> std::io::Result<()> { node library() -> std::io::Result<()> = workflow Library; }
    }
    let report = App::run_with(Options::new()).await;
    let table = "App failed: `library/read_key` failed\n\n\
                 node     status\n\
                 library  failed: no key (in `library/read_key`)";
    assert_eq!(report.to_string(), table);
    let failure = &report.failures()[0];
    assert_eq!((failure.node(), failure.path()), ("library", "library/read_key"));
    assert!(format!("{failure:?}").starts_with(r#"Failure { node: "library/read_key", "#));

    let error = report.into_result().unwrap_err();
    assert_eq!(format!("{error}"), "`library` failed: no key");
    assert_eq!(format!("{error:#}"), "`library/read_key` failed: no key");
}

#[tokio::test(start_paused = true)]
async fn a_step_that_is_denied_its_retry_keeps_the_path_which_equality_ignores() {
    workflow! {
        workflow Inner() -> Result<(), Error> { node deep() -> Outcome { fail("down") } }
        workflow Outer() -> Result<(), Error> {
            #[retry(1, backoff = 1s)]
            node step() -> Outcome = workflow Inner;
            #[undo(step)]
            node unstep() {}
        }
    }
    let report = Outer::run_with(cancel_at(5)).await;
    assert_eq!(report.failures()[0].path(), "step/deep");
    assert_eq!(report.failures(), [Failure::new("step", Error::Own("down"))]);
}

#[tokio::test(start_paused = true)]
async fn a_race_without_a_winner_has_the_path_of_its_first_racer() {
    workflow! {
        workflow Inner() -> Result<u8, Error> {
            node deep() -> Result<u8, Error> { Err(Error::Own("down")) }
            edge deep -> return;
        }
        workflow Race() -> Result<u8, Error> {
            #[after(5ms)]
            node slow() -> Result<u8, Error> = workflow Inner;
            node fast() -> Result<u8, Error> = workflow Inner;
            edge first [slow, fast] -> return;
        }
        workflow App() -> Result<(), Error> { node race() -> Result<u8, Error> = workflow Race; }
    }
    assert_eq!(App::run_with(Options::new()).await.failures()[0].path(), "race/slow/deep");
}
