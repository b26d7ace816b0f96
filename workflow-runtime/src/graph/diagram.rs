//! Mermaid and DOT: one walk over the graph, and a notation for each.

use super::{Vertex, arrows, vertices};
use crate::plan::Plan;
use crate::text::shortened;

/// How many characters of an attribute a node's box shows.
const ATTRIBUTE_WIDTH: usize = 40;

/// The syntax of a diagram language. Labels reach it already escaped.
pub(super) trait Notation {
    const LINE_BREAK: &str;
    const END: &str;

    fn escape(text: &str) -> String;

    fn begin(name: &str) -> String;

    fn vertex(id: &str, label: &str, is_node: bool) -> String;

    fn data_edge(from: &str, to: &str, label: &str) -> String;

    fn order_edge(from: &str, to: &str) -> String;
}

pub(super) fn draw<N: Notation>(plan: &Plan, _: N) -> String {
    let boxes = vertices(plan).map(|vertex| {
        let mut lines = vec![N::escape(vertex.name(plan))];
        if let Vertex::Node(node) = vertex {
            let attributes = plan.nodes[node].attributes.texts.iter();
            lines.extend(attributes.map(|text| N::escape(&shortened(text, ATTRIBUTE_WIDTH))));
        }
        N::vertex(&id(vertex), &lines.join(N::LINE_BREAK), matches!(vertex, Vertex::Node(_)))
    });
    let edges = arrows(plan).map(|arrow| {
        let (from, to) = (id(arrow.from), id(arrow.to));
        let Some(port) = arrow.feed.port else { return N::order_edge(&from, &to) };
        match arrow.feed.edge.fields {
            "" => N::data_edge(&from, &to, &N::escape(port.ty)),
            fields => N::data_edge(&from, &to, &N::escape(&format!("{fields}: {}", port.ty))),
        }
    });
    let statements: String = boxes.chain(edges).map(|line| format!("    {line}\n")).collect();
    format!("{}\n{statements}{}", N::begin(&N::escape(plan.name)), N::END)
}

/// Never the user's name, which may be a keyword such as `end` or `graph`.
fn id(vertex: Vertex) -> String {
    match vertex {
        Vertex::Input(input) => format!("i{input}"),
        Vertex::Node(node) => format!("n{node}"),
        Vertex::Return => "result".to_owned(),
    }
}

pub(super) struct Mermaid;

impl Notation for Mermaid {
    const LINE_BREAK: &str = "<br>";
    const END: &str = "";

    /// A label is read as HTML, Markdown and more, so only what is harmless in all of them stays.
    fn escape(text: &str) -> String {
        let mut escaped = String::with_capacity(text.len());
        let mut is_in_word = false;
        for character in text.chars() {
            // Markdown reads `_` as emphasis only where a word begins.
            is_in_word = character.is_alphanumeric() || is_in_word && character == '_';
            // Mermaid finds `direction TB` even between quotes.
            let is_keyword = character == ' ' && escaped.ends_with("direction");
            if is_in_word || " .,()='!?/".contains(character) && !is_keyword {
                escaped.push(character);
            } else {
                escaped.push_str(&format!("#{};", u32::from(character)));
            }
            // It looks for `$$` and `\n` after it has decoded the label, so those are split.
            if matches!(character, '$' | '\\') {
                escaped.push_str("<wbr>");
            }
        }
        escaped
    }

    fn begin(_: &str) -> String {
        "flowchart TD".to_owned()
    }

    fn vertex(id: &str, label: &str, is_node: bool) -> String {
        if is_node { format!("{id}[\"{label}\"]") } else { format!("{id}([\"{label}\"])") }
    }

    fn data_edge(from: &str, to: &str, label: &str) -> String {
        format!("{from} -->|\"{label}\"| {to}")
    }

    fn order_edge(from: &str, to: &str) -> String {
        format!("{from} -.-> {to}")
    }
}

pub(super) struct Dot;

impl Notation for Dot {
    const LINE_BREAK: &str = "\\n";
    const END: &str = "}\n";

    /// Graphviz reads HTML entities in plain labels too.
    fn escape(text: &str) -> String {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    }

    fn begin(name: &str) -> String {
        format!(
            "digraph \"{name}\" {{\n    \
             node [shape=box, fontname=Helvetica, fontsize=12];\n    \
             edge [fontname=Helvetica, fontsize=10];"
        )
    }

    fn vertex(id: &str, label: &str, is_node: bool) -> String {
        format!("{id} [label=\"{label}\"{}];", if is_node { "" } else { ", shape=oval" })
    }

    fn data_edge(from: &str, to: &str, label: &str) -> String {
        format!("{from} -> {to} [label=\"{label}\"];")
    }

    fn order_edge(from: &str, to: &str) -> String {
        format!("{from} -> {to} [style=dashed];")
    }
}
