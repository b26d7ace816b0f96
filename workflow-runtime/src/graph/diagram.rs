//! Mermaid and DOT: one walk over the graph, and a notation for each.

use super::{Arrow, Role, Vertex, arrows, vertices};
use crate::plan::Plan;
use crate::text::shortened;

/// How many characters of an attribute a node's box shows.
const ATTRIBUTE_WIDTH: usize = 40;
/// How many characters of a pattern and its guard an edge shows.
const PATTERN_WIDTH: usize = 60;

/// How an edge is drawn.
#[derive(Clone, Copy)]
pub(super) enum Stroke {
    Solid,
    Order,
    Stream,
    /// To a node whose `withdraw_on` names the source.
    Withdrawal,
}

/// The syntax of a diagram language. Labels reach it already escaped.
pub(super) trait Notation {
    const LINE_BREAK: &str;
    const END: &str;

    fn escape(text: &str) -> String;

    fn begin(name: &str) -> String;

    fn vertex(id: &str, label: &str, vertex: Vertex) -> String;

    /// The label may be empty.
    fn edge(from: &str, to: &str, label: &str, stroke: Stroke) -> String;
}

pub(super) fn draw<N: Notation>(plan: &Plan, _: N) -> String {
    let boxes = vertices(plan).map(|vertex| {
        let mut lines = vec![N::escape(vertex.name(plan))];
        if let Vertex::Node(node) = vertex {
            let attributes = plan.nodes[node].attributes.texts.iter();
            lines.extend(attributes.map(|text| N::escape(&shortened(text, ATTRIBUTE_WIDTH))));
        }
        N::vertex(&id(vertex), &lines.join(N::LINE_BREAK), vertex)
    });
    let edges = arrows(plan).map(|arrow| {
        let stroke = if arrow.is_stream() {
            Stroke::Stream
        } else if arrow.is_order() {
            Stroke::Order
        } else {
            Stroke::Solid
        };
        N::edge(&id(arrow.from), &id(arrow.to), &N::escape(&label(plan, arrow)), stroke)
    });
    let withdrawals = plan.declared().flat_map(|node| {
        plan.nodes[node].attributes.withdraws.iter().map(move |&other| {
            let [from, to] = [node, other.into()].map(|node| id(Vertex::Node(node)));
            N::edge(&from, &to, "withdraws", Stroke::Withdrawal)
        })
    });
    let statements = boxes.chain(edges).chain(withdrawals);
    let statements: String = statements.map(|line| format!("    {line}\n")).collect();
    format!("{}\n{statements}{}", N::begin(&N::escape(plan.name)), N::END)
}

fn label(plan: &Plan, arrow: Arrow) -> String {
    let Some(edge) = arrow.info(plan) else { return String::new() };
    let mark = match arrow.role {
        Role::Arm(pattern) => return shortened(pattern, PATTERN_WIDTH),
        Role::Plain | Role::Stream => "",
        Role::Merge => "(or) ",
        Role::Race => "(first) ",
    };
    match (edge.fields(), edge.ty()) {
        (_, None) => mark.trim_end().to_owned(),
        ("", Some(ty)) => format!("{mark}{ty}"),
        (fields, Some(ty)) => format!("{mark}{fields}: {ty}"),
    }
}

/// Never the user's name, which may be a keyword such as `end` or `graph`.
fn id(vertex: Vertex) -> String {
    match vertex {
        Vertex::Input(input) => format!("i{input}"),
        Vertex::Node(node) | Vertex::Match(node) => format!("n{node}"),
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

    fn vertex(id: &str, label: &str, vertex: Vertex) -> String {
        match vertex {
            Vertex::Node(_) => format!("{id}[\"{label}\"]"),
            Vertex::Match(_) => format!("{id}{{\"{label}\"}}"),
            Vertex::Input(_) | Vertex::Return => format!("{id}([\"{label}\"])"),
        }
    }

    fn edge(from: &str, to: &str, label: &str, stroke: Stroke) -> String {
        let arrow = match stroke {
            Stroke::Solid => "-->",
            Stroke::Order => "-.->",
            Stroke::Stream => "==>",
            Stroke::Withdrawal => "-.-x",
        };
        match label {
            "" => format!("{from} {arrow} {to}"),
            _ => format!("{from} {arrow}|\"{label}\"| {to}"),
        }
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

    fn vertex(id: &str, label: &str, vertex: Vertex) -> String {
        let shape = match vertex {
            Vertex::Node(_) => "",
            Vertex::Match(_) => ", shape=diamond",
            Vertex::Input(_) | Vertex::Return => ", shape=oval",
        };
        format!("{id} [label=\"{label}\"{shape}];")
    }

    fn edge(from: &str, to: &str, label: &str, stroke: Stroke) -> String {
        let label = (!label.is_empty()).then(|| format!("label=\"{label}\""));
        let style = match stroke {
            Stroke::Solid => None,
            Stroke::Order => Some("style=dashed"),
            Stroke::Stream => Some("penwidth=3"),
            Stroke::Withdrawal => Some("style=dotted, arrowhead=tee, constraint=false"),
        };
        let attributes = Vec::from_iter(label.as_deref().into_iter().chain(style));
        format!("{from} -> {to} [{}];", attributes.join(", "))
    }
}
