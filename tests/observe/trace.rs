//! `Report::chrome_trace`.

use serde_json::Value;
use workflow_runtime::{Options, Report};

use crate::workflows::{Batch, moderate, nap};

fn slices<T, E>(report: &Report<T, E>) -> Vec<Value> {
    let trace: Value = serde_json::from_str(&report.chrome_trace().unwrap()).unwrap();
    trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["ph"] == "X").cloned().collect()
}

/// Each slice's process and thread, name, category, start and length in milliseconds.
pub fn outline<T, E>(report: &Report<T, E>) -> Vec<String> {
    let line = |slice: Value| {
        let [start, length] = ["ts", "dur"].map(|key| slice[key].as_f64().unwrap() / 1e3);
        let [name, category] = ["name", "cat"].map(|key| slice[key].as_str().unwrap());
        format!("{}.{} {name} {category} {start}+{length}", slice["pid"], slice["tid"])
    };
    slices(report).into_iter().map(line).collect()
}

#[tokio::test(start_paused = true)]
async fn nodes_that_overlap_get_lanes_and_attempts_lie_inside_their_node() {
    let expected = [
        "1.1 text critical 0+40",
        "1.2 reputation node 0+120",
        "1.2 attempt 1 attempt 0+35",
        "1.2 attempt 2 attempt 85+35",
        "1.1 image critical 40+100",
        "1.2 decide critical 140+10",
        "1.1 audit node 140+5",
    ];
    assert_eq!(outline(&moderate(Options::new().timed(), true, None).await), expected);
}

#[tokio::test(start_paused = true)]
async fn a_stop_during_a_backoff_invents_no_attempt() {
    let outline = outline(&moderate(Options::new().timed().cancel_on(nap(60)), true, None).await);
    let attempts: Vec<_> = outline.iter().filter(|line| line.contains("attempt")).collect();
    assert_eq!(attempts, ["1.2 attempt 1 attempt 0+35"]);
}

#[tokio::test(start_paused = true)]
async fn items_and_nested_nodes_are_grouped_under_their_node() {
    let expected = [
        "1.1 check critical 0+20",
        "2.1 check[0] node 0+10",
        "2.2 check[0]/test node 0+10",
        "2.3 check[1] node 0+20",
        "2.4 check[1]/test node 0+20",
        "1.1 count critical 20+0",
    ];
    assert_eq!(outline(&Batch::run_with(Options::new().timed(), vec![1, 2]).await), expected);
}

#[tokio::test(start_paused = true)]
async fn an_error_arrives_as_it_was_written_and_only_a_timed_run_has_a_trace() {
    let error = "\"}]\n\\ \x1b é";
    let report = moderate(Options::new().timed(), true, Some(error)).await;
    assert_eq!(slices(&report)[0]["args"]["error"], error);
    assert_eq!(moderate(Options::new(), true, None).await.chrome_trace(), None);
}
