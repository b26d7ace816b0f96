//! How matches, merges, races, waits and rounds show in the graph, the report and the timeline.

use std::io::Error;

use serde_json::json;
use workflow_runtime::{Options, Status, Throttle, workflow};

use crate::browser::evaluate;
use crate::trace::outline;
use crate::workflows::{Answer, Check, ms, nap};

#[test]
fn edges_lead_from_the_source_of_a_match_and_tell_merges_from_races() {
    let edges: Vec<_> = Answer::GRAPH.edges().map(|edge| edge.to_string()).collect();
    let expected = [
        "question -> intent.question",
        r#"match intent { Some(topic) if topic != "<b>|" => vector }"#,
        r#"match intent { Some(topic) if topic != "<b>|" => keyword }"#,
        "first [vector, ..] -> manual.found",
        "first [keyword, ..] -> manual.found",
        "match intent { Some(_) => chat }",
        "match intent { None => chat }",
        "manual | .. -> refine.draft",
        "chat | .. -> refine.draft",
        "refine -> return",
    ];
    assert_eq!(edges, expected);
    let edges: Vec<_> = Answer::GRAPH.edges().collect();
    let arm = edges[6];
    assert_eq!((arm.source(), arm.arm(), arm.target()), ("intent", Some("None"), "chat"));
    let kinds = [0, 3, 6, 7].map(|edge| (edges[edge].is_merge(), edges[edge].is_race()));
    assert_eq!(kinds, [(false, false), (false, true), (false, false), (true, false)]);
}

#[tokio::test]
async fn a_match_on_a_context_has_its_edges() {
    workflow! {
        workflow Switch(#[context] is_on: bool) {
            node work() {}
            edge match is_on { true => work, false => [] }
        }
    }
    Switch::run(true).await;
    let edges: Vec<_> = Switch::GRAPH.edges().map(|edge| edge.to_string()).collect();
    assert_eq!(edges, ["match is_on { true => work }"]);
    assert!(Switch::GRAPH.mermaid().contains("i0 --> n0\n"));
}

#[test]
fn diagrams_have_a_diamond_with_patterns_and_mark_merges_races_and_withdrawals() {
    let (mermaid, dot) = (Answer::GRAPH.mermaid(), Answer::GRAPH.dot());
    for line in [
        r#"n0{"match intent"}"#,
        "n1 --> n0\n",
        r#"n0 -->|"Some(topic) if topic != #34;#60;b#62;#124;#34;"| n2"#,
        r#"n2 -->|"(first) usize"| n4"#,
        r#"n5 -->|"(or) usize"| n6"#,
        r#"n6 -.-x|"withdraws"| n7"#,
    ] {
        assert!(mermaid.contains(line), "{line} in {mermaid}");
    }
    for line in [
        r#"n0 [label="match intent", shape=diamond];"#,
        r#"n0 -> n2 [label="Some(topic) if topic != \"<b>|\""];"#,
        r#"n6 -> n7 [label="withdraws", style=dotted"#,
    ] {
        assert!(dot.contains(line), "{line} in {dot}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_critical_path_passes_a_match_and_the_winner_and_no_withdrawn_node() {
    let report = Answer::run_with(Options::new().timed(), "why").await;
    let expected = "\
Answer succeeded in 130ms

node     start  duration  attempts  status
intent      0s      10ms         1  succeeded
vector    10ms      70ms         1  withdrawn
keyword   60ms      20ms         1  succeeded
manual    80ms        0s         1  succeeded
chat                                skipped: the `match` on `intent` chose another arm
refine    80ms      50ms         1  succeeded: 3 rounds
ticker      0s     130ms         1  withdrawn

critical path: intent (10ms) -> keyword (20ms) -> manual (0s) -> refine (50ms)";
    assert_eq!(report.to_string(), expected);
    let hidden = "match intent";
    assert_eq!(
        (report.status(hidden), report.cause(hidden), report.timing(hidden)),
        (None, None, None)
    );
}

#[tokio::test(start_paused = true)]
async fn the_trace_has_rounds_and_waits_and_no_match() {
    let report = Answer::run_with(Options::new().timed(), "why").await;
    let slices = outline(&report);
    let slices: Vec<_> = slices.iter().map(|slice| slice.split_once(' ').unwrap().1).collect();
    for slice in [
        "wait for its `after` wait 10+50",
        "keyword critical 60+20",
        "refine@1 node 100+10",
        "wait for the next round wait 110+10",
    ] {
        assert!(slices.contains(&slice), "{slice} in {slices:#?}");
    }
    assert!(!slices.iter().any(|slice| slice.contains("match")), "{slices:#?}");
}

#[tokio::test(start_paused = true)]
async fn the_wait_for_a_throttle_is_no_part_of_an_attempt() {
    workflow! {
        workflow Limited(#[context] limit: &Throttle) -> Result<(), Error> {
            #[throttle(limit)]
            #[retry(1, backoff = 5ms)]
            node call() -> Result<(), Error> { nap(10).await; Err(Error::other("busy")) }
        }
    }
    let limit = Throttle::new().rate(1, ms(100));
    let mut expected = vec![
        "1.1 call critical 0+110",
        "1.1 attempt 1 attempt 0+10",
        "1.1 wait for a throttle wait 15+85",
        "1.1 attempt 2 attempt 100+10",
    ];
    assert_eq!(outline(&Limited::run_with(Options::new().timed(), &limit).await), expected);

    let (limit, options) = (Throttle::new().rate(1, ms(100)), Options::new().cancel_on(nap(40)));
    expected = vec![
        "1.1 call critical 0+40",
        "1.1 attempt 1 attempt 0+10",
        "1.1 wait for a throttle wait 15+25",
    ];
    assert_eq!(outline(&Limited::run_with(options.timed(), &limit).await), expected);
}

#[tokio::test(start_paused = true)]
async fn rounds_lie_under_their_item_and_are_not_counted_as_items() {
    workflow! {
        workflow Twice(numbers: Vec<u64>) -> Result<Vec<Result<u64, Error>>, Error> {
            #[each(number, keep_going)]
            #[repeat(number, max = 2)]
            node check(number: u64) -> Result<u64, Error> = workflow Check;
            edge numbers -> check -> return;
        }
    }
    let report = Twice::run_with(Options::new().timed(), vec![2, 3]).await;
    let timing = report.timing("check[0]@1/test").unwrap();
    assert_eq!((timing.start(), timing.duration()), (ms(20), ms(20)));
    let statuses = ["check[0]@1", "check[1]@0/test", "check[1]@1"].map(|path| report.status(path));
    assert_eq!(statuses, [Some(Status::Succeeded), Some(Status::Failed), None]);
    assert!(report.to_string().contains("succeeded: 2 items, 1 failed\n"), "{report}");
}

#[tokio::test]
async fn an_untimed_report_counts_failed_items() {
    workflow! {
        workflow Parse(texts: Vec<&'static str>) -> Result<usize, Error> {
            #[each(text, keep_going)]
            node parse(text: &'static str) -> Result<u8, Error> { text.parse().map_err(Error::other) }
            node count(parse: Vec<Result<u8, Error>>) -> usize { parse.len() }
            edge texts -> parse -> count -> return;
        }
    }
    let report = Parse::run_with(Options::new(), vec!["1", "x", "y"]).await;
    assert!(report.to_string().contains("parse  succeeded: 3 items, 2 failed\n"), "{report}");
}

#[tokio::test(start_paused = true)]
async fn the_page_has_no_row_for_a_match_and_keeps_patterns_as_text() {
    let page = Answer::run_with(Options::new().timed(), "why").await.html();
    assert_eq!(page.matches(" data-nanos=").count(), Answer::GRAPH.nodes().len());
    for text in ["7 nodes", "2 withdrawn", "refine@2", "at 10ms, for 50ms: waited for its `after`"]
    {
        assert!(page.contains(text), "{text}");
    }
    assert!(page.contains("&#60;b&#62;|") && !page.contains("<b>"));
    assert!(!page.contains("waited for its turn"));
}

#[tokio::test(start_paused = true)]
async fn the_page_of_a_long_loop_is_bounded() {
    workflow! {
        workflow Poll() {
            #[repeat(max = 20_000, every = 1ms)]
            node poll() {}
        }
    }
    let page = Poll::run_with(Options::new().timed()).await.html();
    assert!(page.contains("Showing 100 of 20000") && page.contains("20000 rounds"));
    assert!(!page.contains("more attempt"));
    assert!(page.len() < 200_000, "{} bytes", page.len());
}

#[tokio::test(start_paused = true)]
#[ignore = "needs Chromium"]
async fn waits_are_drawn_between_rounds_and_withdrawn_nodes_have_a_colour() {
    let page = Answer::run_with(Options::new().timed(), "why").await.html();
    let script = r##"
        const fill = (node) => getComputedStyle($(`.node[href="#n${node}"] rect`)).fill;
        return {
            bars: [...document.querySelectorAll("#n5 > summary .bar")].map((bar) => bar.classList[1]),
            colours: new Set([0, 1, 4].map(fill)).size,
            path: texts("#path a").map((text) => text.split(/\s/)[0]),
            criticalEdges: document.querySelectorAll(".edge.critical").length,
        };"##;
    let expected = json!({
        "bars": ["succeeded", "wait", "succeeded", "wait", "succeeded"],
        "colours": 3,
        "path": ["intent", "keyword", "manual", "refine"],
        "criticalEdges": 4,
    });
    assert_eq!(evaluate(&page, script), expected);
}
