//! Moves and borrows that cannot work.

use std::collections::BTreeMap;

use super::{Edge, Graph, Source};
use crate::errors::Errors;
use crate::{text, types};

pub fn check(graph: &Graph<'_>, errors: &mut Errors) {
    let inputs = (0..graph.inputs.len()).map(Source::Input);
    for source in inputs.chain((0..graph.nodes.len()).map(Source::Node)) {
        check_moves(graph, source, errors);
    }
    graph.edges.iter().for_each(|edge| _ = check_owned_pointee(graph, edge, errors));
    for node in graph.nodes.iter().map(|node| node.syntax) {
        let Some((attribute, _)) = node.attributes.thread() else { continue };
        for port in node.ports.iter().filter(|port| types::elided_lifetime(&port.ty).is_some()) {
            let fault = format!(
                "`{}.{}` borrows, but a `{attribute}` node must own its ports",
                node.name, port.name
            );
            errors.on(
                &port.ty,
                fault,
                "its thread may outlive a dropped run; take an owned value or an `Arc`",
            );
        }
    }
}

/// A port `Path`, or `S` for an `S: ?Sized`, may have a size after all, but it never fits an input
/// that refers to one. rustc would say so once, and six times that the type has no size.
fn check_owned_pointee(graph: &Graph<'_>, edge: &Edge<'_>, errors: &mut Errors) -> Option<()> {
    let Source::Input(input) = edge.source else { return None };
    let port =
        edge.reading.value.filter(|port| types::may_be_unsized(port, &graph.syntax.generics))?;
    let given = types::shared_reference(&graph.inputs[input].syntax.ty)?;
    let ty = text::compact(port);
    if edge.fields.is_empty() && !graph.carries_items(edge) && text::compact(&given.elem) == ty {
        let (from, to) = (graph.source_text(edge), graph.target_text(edge.target));
        let fault = format!("`{from}` is a `&{ty}`, so `{to}` cannot own a `{ty}`");
        errors.on(port, fault, format!("borrow it as `&{ty}`"));
    }
    Some(())
}

fn check_moves(graph: &Graph<'_>, source: Source, errors: &mut Errors) {
    let edges = graph.outgoing(source);
    if !edges.clone().any(|edge| edge.is_move) {
        return;
    }
    let name = graph.source_name(source);
    // With a final dot, a field's path is a prefix only of the fields within that field.
    let mut moved: BTreeMap<String, &Edge<'_>> = BTreeMap::new();
    for edge in edges.filter(|edge| edge.is_move || edge.carries_value()) {
        let (from, to) = (graph.source_text(edge), graph.target_text(edge.target));
        let (fault, repair) = if !edge.is_move {
            let fault = format!("a field is moved out of `{name}`, so `{to}` cannot have `{from}`");
            (
                fault,
                format!(
                    "every edge that carries a value from `{name}` must `move` a field of its own"
                ),
            )
        } else if edge.fields.is_empty() {
            let fault = format!("`move` needs a field of `{name}`");
            (fault, "remove `move`: a whole value is moved to its only owner anyway".to_owned())
        } else if edge.reading.borrows.is_some() {
            (
                format!("`{from}` is moved, but `{to}` borrows"),
                "remove `move`, or make the port own".to_owned(),
            )
        } else if is_behind_a_reference(graph, source) {
            (
                format!("cannot move `{from}`: `{name}` is borrowed"),
                "remove `move` to clone the field".to_owned(),
            )
        } else if let Some(earlier) = moved.insert(format!("{from}."), edge) {
            let fault = format!(
                "`{from}` is moved twice, to `{}` and to `{to}`",
                graph.target_text(earlier.target)
            );
            (fault, "remove `move` to clone the field".to_owned())
        } else {
            continue;
        };
        return errors.on(&edge.tokens, fault, repair);
    }
    let mut neighbours = moved.iter().zip(moved.iter().skip(1));
    if let Some(((_, whole), (_, part))) =
        neighbours.find(|((whole, _), (part, _))| part.starts_with(*whole))
    {
        let fault = format!(
            "`{}` is moved, and so is `{}`",
            graph.source_text(part),
            graph.source_text(whole)
        );
        errors.on(&part.tokens, fault, "moved fields must not overlap");
    }
}

fn is_behind_a_reference(graph: &Graph<'_>, source: Source) -> bool {
    let Source::Input(input) = source else { return false };
    graph.inputs[input].is_read || graph.is_reference(input)
}
