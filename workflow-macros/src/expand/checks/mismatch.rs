//! What to say when an edge's two types differ: both of them, and the likely misunderstanding.

use super::check::{Wording, escaped};
use crate::graph::{Edge, Graph, Source, Target, Wrapping};
use crate::syntax::Marker;
use crate::types;

pub fn mismatch(graph: &Graph<'_>, edge: &Edge<'_>, given: &str, taken: &str) -> Wording {
    let from = match graph.port(edge.target).filter(|_| edge.source == Source::Run) {
        Some(port) if port.is(Marker::Attempt) => "attempt".to_owned(),
        Some(_) => "idempotency_key".to_owned(),
        None => graph.source_text(edge),
    };
    let to = graph.target_text(edge.target);
    let verb = match graph.bound_by(edge) {
        _ if graph.carries_items(edge) || edge.is_stream() => "has items of type",
        Some(_) => "is bound as",
        None => "gives",
    };
    let notes =
        [binding, unread_wrapper, read_wrapper, gathered_items, reference, undeclared_output];
    Wording {
        message: format!("mismatched types: `{from}` {verb} `{given}`, but `{to}` takes `{taken}`"),
        label: format!("expected `{taken}`, found `{given}`"),
        notes: notes.iter().filter_map(|note| note(graph, edge)).collect(),
    }
}

/// Explains why a binding is not lent.
fn binding(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<String> {
    let choice = graph.matches[graph.bound_by(edge)?].syntax;
    types::shared_reference(edge.reading.value?).filter(|_| !choice.is_by_reference)?;
    Some(format!("to lend bindings to ports, write `match &{}`", choice.source.text()))
}

/// Explains why the type that a port takes is only a part of the one that it declares.
fn read_wrapper(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<String> {
    let meaning = match edge.reading.wrapping {
        Wrapping::Bare => return None,
        Wrapping::Option => "the `Option` stands for a skip",
        Wrapping::Result => "the `Result` stands for a failure",
        Wrapping::OptionOfResult | Wrapping::ResultOfOption => {
            "`Option` and `Result` stand for a skip and a failure"
        }
    };
    let declared = graph.port(edge.target).map(|port| &port.ty).or(graph.syntax.success_type())?;
    let (declared, from) = (escaped(declared), graph.source_name(edge.source));
    Some(format!("in `{declared}`, {meaning} of `{from}`; the type of its value goes inside"))
}

/// Explains an `Option` or a `Result` that the user may have meant for a skip or a failure.
fn unread_wrapper(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<String> {
    let (from, to) = (graph.source_name(edge.source), graph.target_text(edge.target));
    let value = edge.reading.value?;
    let is_option = types::in_option(value).is_some();
    let is_named_result =
        types::arguments_of("Result", value).is_some() && edge.target != Target::Return;
    if !is_option && !is_named_result || graph.carries_items(edge) || graph.bound_by(edge).is_some()
    {
        return None;
    }
    let (wrapper, hazard) = if is_option { ("Option", "skip") } else { ("Result", "failure") };
    let wrapping = edge.reading.wrapping;
    let is_read = if is_option { wrapping.accepts_skip() } else { wrapping.accepts_failure() };
    if is_read {
        return None;
    }
    let reason = match edge.source {
        _ if graph.port(edge.target).is_some_and(|port| port.is(Marker::Value)) => {
            "it is marked `#[value]`".to_owned()
        }
        Source::Input(_) | Source::Run => format!("`{from}` is an input, which is always there"),
        _ if is_option && edge.alternatives.len() > 1 => {
            "one of the merged alternatives always has a value".to_owned()
        }
        _ if is_option => format!(
            "that takes `#[when(…)]`, `#[withdraw_on(…)]`, `#[on_failure(skip)]`, `#[on_failure(ignore)]` or an arm of a `match`, at `{from}` or upstream"
        ),
        _ if !graph.syntax.has_error_type() => {
            "that takes a workflow that returns a `Result`, and `#[on_failure(continue)]` upstream"
                .to_owned()
        }
        _ if types::in_result(value).is_none() => {
            let inner = types::arguments_of("Result", value)?.first().map_or("T".into(), escaped);
            return Some(format!(
                "`{}` hides its error type, so `{to}` takes no failures; write `Result<{inner}, E>`, with the workflow's error as `E`",
                escaped(value)
            ));
        }
        _ => format!("that takes `#[on_failure(continue)]` on `{from}` or upstream"),
    };
    Some(format!(
        "`{to}` can never see a {hazard}, so its `{wrapper}` is part of the value's type: {reason}"
    ))
}

/// Explains why a node's value is not the output that it declares.
fn gathered_items(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<String> {
    if graph.carries_undone_item(edge) {
        return Some(
            "the undo of an `each` runs for each item, and takes the output of one".to_owned(),
        );
    }
    let node = graph.nodes[edge.source_node()?].syntax;
    let each = node.attributes.each.as_ref().filter(|_| !graph.carries_items(edge))?;
    let item = if each.value.keeps_going { "`Result`" } else { "value" };
    Some(format!("`{}` has `each`, so it gives a `Vec` with a {item} for every item", node.name))
}

/// Explains the references that an edge neither makes nor follows.
fn reference(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<String> {
    let port = edge.reading.value.filter(|_| edge.target != Target::Return)?;
    let input = match edge.source {
        Source::Input(input) if edge.fields.is_empty() => Some(&graph.inputs[input].syntax.ty),
        _ => None,
    };
    if types::is_unique_reference(port) && !input.is_some_and(types::is_unique_reference) {
        return Some(
            "a run lends only `&`; to change the value, own it in a `mut` port".to_owned(),
        );
    }
    let owns = edge.reading.borrows.is_none() && types::elided_lifetime(port).is_none();
    (owns && input.and_then(types::shared_reference).is_some()).then(|| {
        let from = graph.source_name(edge.source);
        format!("`{from}` is borrowed; take a reference in the port, or make the input owned")
    })
}

fn undeclared_output(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<String> {
    (edge.target == Target::Return && types::is_unit(edge.reading.value?)).then(|| {
        format!("declare the output of `{}` after `->`, or remove the edge", graph.syntax.name)
    })
}
