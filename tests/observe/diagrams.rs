//! `Name::GRAPH`, and its diagrams as Graphviz and Mermaid read them.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use workflow_runtime::workflow;

use crate::browser::evaluate;
use crate::workflows::Moderation;

#[test]
fn the_graph_lists_what_was_declared() {
    let graph = Moderation::GRAPH;
    assert_eq!(
        (graph.name(), graph.docs()),
        ("Moderation", "Decides whether a post may be published.")
    );
    let inputs: Vec<_> = graph.inputs().map(|it| (it.name(), it.ty(), it.is_context())).collect();
    assert_eq!(inputs, [("calls", "&AtomicU32", true), ("post", "&Post", false)]);
    let names: Vec<_> = graph.nodes().map(|node| node.name()).collect();
    assert_eq!(names, ["text", "image", "reputation", "decide", "audit"]);

    let node = graph.node("reputation").unwrap();
    assert_eq!(
        node.to_string(),
        "reputation(calls: &AtomicU32, author: u32) -> Result<u32, Error>"
    );
    assert_eq!(node.attributes().collect::<Vec<_>>(), ["retry(3, backoff = 50ms)"]);
    assert_eq!(graph.node("audit").unwrap().to_string(), "audit()");
    assert_eq!(graph.node("text").unwrap().docs(), "Reads the words.");
    assert!(graph.node("post").is_none());

    let edges: Vec<_> = graph.edges().map(|edge| (edge.to_string(), edge.ty())).collect();
    let expected = [
        ("post -> text.post", Some("&Post")),
        ("post -> image.post", Some("&Post")),
        ("text -> image.text", Some("&bool")),
        ("post.author -> reputation.author", Some("u32")),
        ("text -> decide.text", Some("&bool")),
        ("image -> decide.image", Some("Option<bool>")),
        ("reputation -> decide.reputation", Some("u32")),
        ("image => audit", None),
        ("decide -> return", Some("bool")),
    ];
    assert_eq!(edges, expected.map(|(edge, ty)| (edge.to_owned(), ty)));
}

mod style {
    pub type Of<T> = T;
}

workflow! {
    /// Names and types that mean something to one of the diagram languages.
    workflow Awkward<'a>(subgraph: Vec<(u8, &'a str)>) -> [u8; 2] {
        node graph(pairs: Vec<(u8, &'a str)>) -> style::Of<u8> { pairs[0].0 }

        #[when("\"&lt;\\n `a` *b* #1; $$c$$".is_ascii())]
        node end(o: style::Of<u8>) -> u8 { o }

        #[when("<b>%% direction LR".is_ascii())]
        node _größe_() {}

        node r#type(end: Option<u8>) -> [u8; 2] { [end.unwrap_or(0); 2] }

        edge subgraph -> graph -> end -> r#type -> return;
        edge end => _größe_;
    }
}

/// The lines of each box, and each edge's label.
fn expected_labels() -> Value {
    json!({
        "boxes": [
            ["subgraph"],
            ["graph"],
            ["end", r#"when("\"&lt;\\n `a` *b* #1; $$c$$".is_a…"#],
            ["_größe_", r#"when("<b>%% direction LR".is_ascii())"#],
            ["type"],
            ["return"],
        ],
        "edges": ["Vec<(u8, &'a str)>", "style::Of<u8>", "", "Option<u8>", "[u8; 2]"],
        "dashed": 1,
    })
}

#[tokio::test]
async fn both_notations_have_types_on_data_edges_and_dashes_on_order_edges() {
    assert_eq!(Awkward::run(vec![(4, "")]).await, [4, 4]);
    let (mermaid, dot) = (Moderation::GRAPH.mermaid(), Moderation::GRAPH.dot());
    for line in [r#"i1(["post"])"#, r#"i1 -->|".author#58; u32"| n2"#, "n1 -.-> n4"] {
        assert!(mermaid.contains(line), "{mermaid}");
    }
    for line in [r#"n0 -> n3 [label="&amp;bool"];"#, "n1 -> n4 [style=dashed];"] {
        assert!(dot.contains(line), "{dot}");
    }
    assert!(!mermaid.contains("calls") && !dot.contains("calls"));
}

#[test]
#[ignore = "needs Graphviz and Chromium"]
fn graphviz_draws_every_label_as_it_was_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, Awkward::GRAPH.dot()).unwrap();
    let output = Command::new("dot").arg("-Tsvg").arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let svg = String::from_utf8(output.stdout).unwrap();
    let page = format!(
        "<!doctype html><head><meta charset=utf-8></head>{}",
        &svg[svg.find("<svg").unwrap()..]
    );
    let script = r#"
        const lines = (kind, count) => Array.from({ length: count }, (_, index) => texts(`#${kind}${index + 1} text`));
        return {
            boxes: lines("node", texts(".node").length),
            edges: lines("edge", texts(".edge").length).map((lines) => lines.join()),
            dashed: texts(".edge [stroke-dasharray]").length,
        };"#;
    assert_eq!(evaluate(&page, script), expected_labels());
}

#[test]
#[ignore = "needs Mermaid and Chromium"]
fn mermaid_draws_every_label_as_it_was_written() {
    let library = env::var("MERMAID_JS").expect("MERMAID_JS is the path of mermaid.min.js");
    let page = format!(
        "<!doctype html><head><meta charset=utf-8><script src='file://{library}'></script></head><body>"
    );
    let script = format!(
        r#"
        document.body.innerHTML = (await mermaid.render("diagram", {})).svg;
        const labels = (selector) => [...document.querySelectorAll(selector)].map((label) => label.innerText.trim());
        return {{
            boxes: labels("span.nodeLabel").map((label) => label.split("\n")),
            edges: labels("span.edgeLabel"),
            dashed: texts("path.edge-pattern-dotted").length,
        }};"#,
        json!(Awkward::GRAPH.mermaid()),
    );
    assert_eq!(evaluate(&page, &script), expected_labels());
}
