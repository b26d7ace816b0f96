//! What rustdoc shows of a workflow after its own doc comment: a picture, and a table of nodes.

mod layout;
mod picture;

use proc_macro2::TokenStream;
use quote::quote;

use crate::graph::{Edge, Graph, Source};
use crate::syntax::{Join, doc_text};
use crate::text;

/// An attribute for the workflow's type, to follow the user's docs. Only rustdoc sees it, so it
/// reaches neither clippy, nor an editor's tooltips, nor the compiled crate.
pub fn attribute(graph: &Graph<'_>) -> TokenStream {
    if graph.nodes.is_empty() {
        return TokenStream::new();
    }
    // The first paragraph is the summary in the module's list.
    let summary = if graph.syntax.attributes.docs.is_empty() { "A workflow." } else { "" };
    let rows: String = graph.declared().map(|node| row(graph, node)).collect();
    let markdown = format!(
        "{summary}\n\n# Graph\n\n{}\n\n# Nodes\n\n\
         | Node | Takes | Gives | Notes |\n|---|---|---|---|\n{rows}",
        picture::html(graph),
    );
    // Rustdoc strips only the indent that all lines share, and `/// ` has one of a space.
    let indented = format!(" {}", markdown.replace('\n', "\n "));
    quote!(#[cfg_attr(doc, doc = #indented)])
}

fn row(graph: &Graph<'_>, node: usize) -> String {
    let syntax = graph.nodes[node].syntax;
    let takes: Vec<_> = graph
        .incoming(node)
        .filter(|edge| edge.is_first())
        .map(|edge| intake(graph, edge))
        .collect();
    let attributes = syntax.attributes.texts.iter().map(|text| code(&format!("#[{text}]")));
    let summary = Some(summary(&doc_text(&syntax.attributes.docs))).filter(|text| !text.is_empty());
    let notes: Vec<_> = summary.into_iter().chain(attributes).collect();
    let gives = code(&text::compact(&syntax.output));
    let cells = [code(&syntax.name), takes.join("<br>"), gives, notes.join("<br>")];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

/// A port, and its source unless that has the same name; the source of a `=>`; or the node's arms.
fn intake(graph: &Graph<'_>, edge: &Edge<'_>) -> String {
    if let Some((choice, arms)) = arms_to(graph, edge) {
        let choice = graph.matches[choice].syntax;
        let patterns: Vec<_> = arms.iter().map(|&arm| code(&choice.arms[arm].text())).collect();
        return format!("if {} matches {}", code(&choice.source.text()), patterns.join(" or "));
    }
    let sources: Vec<_> = graph.alternatives(edge).iter().map(|it| graph.source_text(it)).collect();
    let source = match edge.join {
        Join::List | Join::Merge => sources.join(" | "),
        Join::Race => format!("first [{}]", sources.join(", ")),
    };
    let Some(port) = graph.port(edge.target) else { return format!("after {}", code(&source)) };
    let declared = code(&format!("{}: {}", port.name, text::compact(&port.ty)));
    if source == port.name || edge.source == Source::Run {
        declared
    } else {
        format!("{declared} from {}", code(&source))
    }
}

/// If `edge` leads from a match to a node of its arms: the numbers of the match and of those arms.
fn arms_to(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<(usize, Vec<usize>)> {
    let choice = edge.source_node().filter(|_| !edge.carries_value())?;
    let (arms, node) = (&graph.matches.get(choice)?.arms, edge.target.node()?);
    Some((choice, (0..arms.len()).filter(|&arm| arms[arm].contains(&node)).collect()))
}

/// The first paragraph of a doc comment, on one line.
fn summary(docs: &str) -> String {
    let is_prose = |line: &&str| !line.is_empty() && !line.starts_with("```");
    docs.trim().lines().map(str::trim).take_while(is_prose).collect::<Vec<_>>().join(" ")
}

/// A Markdown code span on one line, fenced by more backticks than it holds.
fn code(text: &str) -> String {
    let fence = "`".repeat(text.matches('`').count() + 1);
    format!("{fence} {} {fence}", text.split_whitespace().collect::<Vec<_>>().join(" "))
}
