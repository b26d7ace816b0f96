//! `Report::html`.

use std::io::Error;

use serde_json::json;
use workflow_runtime::{Options, workflow};

use crate::browser::evaluate;
use crate::workflows::{Batch, moderate, nap};

const MARKUP: &str = "</title></svg><script>window.ran = 1</script>\"'><img src=x> &amp;";

#[tokio::test(start_paused = true)]
async fn the_page_escapes_errors_and_refers_to_nothing_outside() {
    let page = moderate(Options::new().timed(), true, Some(MARKUP)).await.html();
    assert!(page.contains("&#60;script&#62;window.ran"));
    assert_eq!(page.matches("<script").count(), 1);
    for outside in ["<img", "<link", "http:", "https:", "@import"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_untimed_or_empty_run_has_a_page_too() {
    workflow! { workflow Empty() {} }
    let page = moderate(Options::new(), true, Some("the model is down")).await.html();
    assert!(page.contains("the model is down") && page.contains("Options::timed()"));
    let page = Empty::run_with(Options::new().timed()).await.html();
    assert!(page.contains("0 nodes") && !page.contains("NaN") && !page.contains("inf "));
}

#[tokio::test(start_paused = true)]
async fn a_vast_each_keeps_its_failures_and_its_slowest_items_and_says_what_is_left_out() {
    workflow! {
        workflow Vast(numbers: std::ops::Range<u32>) -> Result<(), Error> {
            #[each(number, keep_going)]
            #[allow(deprecated, reason = "the test reads the failures, and no node does")]
            node work(number: u32) -> Result<(), Error> {
                if number == 12_345 { nap(50).await }
                if number % 10_000 == 7 { Err(Error::other("bad")) } else { Ok(()) }
            }
            #[each(number, keep_going)]
            #[allow(deprecated, reason = "the test reads the failures, and no node does")]
            node doomed(number: u32) -> Result<(), Error> { Err(Error::other(number.to_string())) }
            edge numbers -> [work, doomed];
        }
    }
    let page = Vast::run_with(Options::new().timed(), 0..20_000).await.html();
    for text in ["work[10007]", "work[12345]", "Showing 100 of 20000", "and 19002 more"] {
        assert!(page.contains(text), "{text}");
    }
    assert!(page.len() < 500_000, "{} bytes", page.len());
}

#[tokio::test(start_paused = true)]
#[ignore = "needs Chromium"]
async fn markup_in_an_error_stays_text_and_nodes_are_coloured_by_status() {
    let page = moderate(Options::new().timed(), true, Some(MARKUP)).await.html();
    let script = r##"
        const fill = (node) => getComputedStyle($(`.node[href="#n${node}"] rect`)).fill;
        return {
            failures: texts("#failures dd"),
            ran: "ran" in window,
            colours: new Set([0, 1, 2].map(fill)).size,
            sameStatusSameColour: fill(1) === fill(3),
        };"##;
    let expected =
        json!({ "failures": [MARKUP], "ran": false, "colours": 3, "sameStatusSameColour": true });
    assert_eq!(evaluate(&page, script), expected);
}

#[tokio::test(start_paused = true)]
#[ignore = "needs Chromium"]
async fn bars_lie_where_the_attempts_and_the_waits_were() {
    let page = moderate(Options::new().timed().max_concurrency(1), false, None).await.html();
    let script = r##"
        const track = $("#n2 .track").getBoundingClientRect();
        const millis = (x) => Math.round((x - track.left) / track.width * 170);
        return [...document.querySelectorAll("#n2 .bar")].map((bar) => {
            const { left, right } = bar.getBoundingClientRect();
            return `${bar.classList[1]} ${millis(left)}..${millis(right)}`;
        });"##;
    let expected = ["queued 0..40", "failed 40..75", "backoff 75..125", "succeeded 125..160"];
    assert_eq!(evaluate(&page, script), json!(expected));
}

#[tokio::test(start_paused = true)]
#[ignore = "needs Chromium"]
async fn rows_can_be_filtered_sorted_and_reached_from_the_graph() {
    let page = moderate(Options::new().timed(), true, None).await.html();
    let script = r##"
        const names = () => texts(".row .name span").join(" ");
        const seen = [names()];
        $("#longest").click();
        seen.push(names());
        $("[value=critical]").click();
        seen.push(names(), texts(".node.dimmed").length);
        $("[type=search]").value = "TEX";
        $("[type=search]").dispatchEvent(new Event("input", { bubbles: true }));
        seen.push(names());
        $('.node[href="#n2"]').dispatchEvent(new MouseEvent("click", { bubbles: true }));
        seen.push(texts("#n2 .facts .message")[0]);
        $("#n2 .locate").click();
        seen.push($(".node.chosen").getAttribute("href"), texts(".edge.near").length);
        const width = () => $("#graph svg").getBoundingClientRect().width;
        const before = width();
        $("#zoom-in").click();
        return [...seen, Math.round(width() / before * 10)];"##;
    let expected = json!([
        "text reputation image decide audit",
        "reputation image text decide audit",
        "image text decide",
        2,
        "text",
        "at 0s, for 35ms: attempt 1 failed: busy",
        "#n2",
        2,
        15,
    ]);
    assert_eq!(evaluate(&page, script), expected);
}

#[tokio::test(start_paused = true)]
#[ignore = "needs Chromium"]
async fn a_row_opens_onto_its_items_and_their_nested_nodes() {
    let page = Batch::run_with(Options::new().timed(), vec![1, 3]).await.html();
    let script = r##"
        $("#n0 > summary").click();
        $("#n0 > .failed > summary").click();
        return [texts(".row .name span"), texts("#failures dt")];"##;
    let expected =
        json!([["check", "check[0]", "check[1]", "test", "count"], ["check[1]", "check[1]/test"]]);
    assert_eq!(evaluate(&page, script), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn the_later_rows_of_a_vast_chart_arrive_by_themselves_or_when_they_are_asked_for() {
    use workflow_runtime::__private::drawing::{Chart, Look, Row, SCRIPT, STYLE};

    let row = |number| Row {
        number: Some(number),
        remark: format!("</noscript>{MARKUP}"),
        ..Row::new(format!("node{number}"), Look::FAILED)
    };
    let chart = Chart {
        noun: "node",
        failures: Vec::new(),
        more_failures: String::new(),
        picture: None,
        axis: Err("no times"),
        overall: None,
        rows: (0..650).map(row).collect(),
        critical_path: Vec::new(),
    };
    // The last script runs before the first picture is drawn.
    let page = |early: &str| {
        format!(
            r##"<!doctype html><head><meta charset=utf-8><style>{STYLE}</style></head>{chart}
            <script>{SCRIPT}</script><script>
            const shown = () => [...document.querySelectorAll("#rows > .row:not([hidden])")].map((row) => row.id);
            const first = shown().length;
            {early}</script>"##
        )
    };
    let script = r##"
        while ($("noscript")) await new Promise((resolve) => setTimeout(resolve, 50));
        return [first, shown().length, shown().at(-1), $("#n649 .message").textContent, "ran" in window];"##;
    let message = format!("</noscript>{MARKUP}");
    assert_eq!(evaluate(&page(""), script), json!([200, 650, "n649", message, false]));

    let search = r##"
        document.querySelector("[type=search]").value = "node640";
        document.querySelector("#filters").dispatchEvent(new Event("input"));
        const found = shown();"##;
    assert_eq!(evaluate(&page(search), "return found;"), json!(["n640"]));
}
