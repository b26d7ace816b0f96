//! What to say when an edge's two types differ: both of them, and the likely misunderstanding.

use super::{Wording, escaped};
use crate::graph::{Graph, Link, Source, Target, Wrapping};
use crate::syntax::Marker;
use crate::types;

pub fn mismatch(graph: &Graph<'_>, link: &Link<'_>, given: &str, taken: &str) -> Wording {
    let (from, to) = (graph.source_text(link), graph.target_text(link.target));
    let verb = if graph.carries_items(link) { "has items of type" } else { "gives" };
    let notes = [unread_wrapper, read_wrapper, gathered_items, reference, undeclared_output];
    Wording {
        message: format!("mismatched types: `{from}` {verb} `{given}`, but `{to}` takes `{taken}`"),
        label: format!("expected `{taken}`, found `{given}`"),
        notes: notes.iter().filter_map(|note| note(graph, link)).collect(),
    }
}

/// Explains why the type that a port takes is only a part of the one that it declares.
fn read_wrapper(graph: &Graph<'_>, link: &Link<'_>) -> Option<String> {
    let meaning = match link.reading.wrapping {
        Wrapping::Bare => return None,
        Wrapping::Option => "the `Option` stands for a skip",
        Wrapping::Result => "the `Result` stands for a failure",
        Wrapping::OptionOfResult | Wrapping::ResultOfOption => {
            "`Option` and `Result` stand for a skip and a failure"
        }
    };
    let declared = graph.port(link.target).map(|port| &port.ty).or(graph.syntax.success_type())?;
    let (declared, from) = (escaped(declared), graph.source_name(link.source));
    Some(format!("in `{declared}`, {meaning} of `{from}`; the type of its value goes inside"))
}

/// Explains an `Option` or a `Result` that the user may have meant for a skip or a failure.
fn unread_wrapper(graph: &Graph<'_>, link: &Link<'_>) -> Option<String> {
    let (from, to) = (graph.source_name(link.source), graph.target_text(link.target));
    let value = link.reading.value?;
    let is_option = types::in_option(value).is_some();
    let is_named_result =
        types::arguments_of("Result", value).is_some() && link.target != Target::Return;
    if !is_option && !is_named_result || graph.carries_items(link) {
        return None;
    }
    let (wrapper, hazard) = if is_option { ("Option", "skip") } else { ("Result", "failure") };
    let wrapping = link.reading.wrapping;
    let is_read = if is_option { wrapping.accepts_skip() } else { wrapping.accepts_failure() };
    if is_read {
        return None;
    }
    let reason = match link.source {
        _ if graph.port(link.target).is_some_and(|port| port.is(Marker::Value)) => {
            "it is marked `#[value]`".to_owned()
        }
        Source::Input(_) | Source::Key => format!("`{from}` is an input, which is always there"),
        _ if is_option => format!(
            "that takes `#[when(…)]`, `#[on_failure(skip)]` or `#[on_failure(ignore)]` on `{from}` or upstream"
        ),
        _ if !graph.syntax.has_error_type() => {
            "that takes a workflow that returns a `Result`, and `#[on_failure(continue)]` upstream"
                .to_owned()
        }
        _ if types::in_result(value).is_none() => {
            "that takes the error type written out, as in `Result<T, E>`".to_owned()
        }
        _ => format!("that takes `#[on_failure(continue)]` on `{from}` or upstream"),
    };
    Some(format!(
        "`{to}` can never see a {hazard}, so its `{wrapper}` is part of the value's type: {reason}"
    ))
}

/// Explains why a node's value is not the output that it declares.
fn gathered_items(graph: &Graph<'_>, link: &Link<'_>) -> Option<String> {
    let node = graph.nodes[link.source_node()?].syntax;
    let each = node.attributes.each.as_ref().filter(|_| !graph.carries_items(link))?;
    let item = if each.value.keeps_going { "`Result`" } else { "value" };
    Some(format!("`{}` has `each`, so it gives a `Vec` with a {item} for every item", node.name))
}

/// Explains the references that an edge neither makes nor follows.
fn reference(graph: &Graph<'_>, link: &Link<'_>) -> Option<String> {
    let port = link.reading.value.filter(|_| link.target != Target::Return)?;
    let input = match link.source {
        Source::Input(input) if link.fields.is_empty() => Some(&graph.inputs[input].syntax.ty),
        _ => None,
    };
    if types::is_unique_reference(port) && !input.is_some_and(types::is_unique_reference) {
        return Some(
            "a run lends only `&`; to change the value, own it in a `mut` port".to_owned(),
        );
    }
    let owns = link.reading.borrows.is_none() && types::elided_lifetime(port).is_none();
    (owns && input.and_then(types::shared_reference).is_some()).then(|| {
        let from = graph.source_name(link.source);
        format!("`{from}` is borrowed; take a reference in the port, or make the input owned")
    })
}

fn undeclared_output(graph: &Graph<'_>, link: &Link<'_>) -> Option<String> {
    (link.target == Target::Return && types::is_unit(link.reading.value?)).then(|| {
        format!("declare the output of `{}` after `->`, or remove the edge", graph.syntax.name)
    })
}
