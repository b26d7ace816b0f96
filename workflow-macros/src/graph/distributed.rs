//! What `#[distributed]` forbids beyond `#[durable]`: references that cannot reach another process.

use syn::{GenericParam, Type};

use super::{Graph, Source};
use crate::errors::Errors;
use crate::{text, types};

pub fn check(graph: &Graph<'_>, errors: &mut Errors) {
    let workflow = graph.syntax;
    if !workflow.is_distributed() {
        return;
    }
    let name = &workflow.name;
    let mut parameters = workflow.generics.params.iter();
    if let Some(lifetime) = parameters.find(|each| matches!(each, GenericParam::Lifetime(_))) {
        let fault = format!("workflow `{name}` is `distributed`, so it cannot have a lifetime");
        return errors.on(lifetime, fault, "write its inputs as `&T`, and return an owned value");
    }
    for index in 0..graph.inputs.len() {
        check_input(graph, index, errors);
    }
    // The items of a pipeline never leave its worker.
    let sent = graph.edges.iter().filter(|edge| edge.is_first() && !edge.is_stream());
    for edge in sent.filter(|edge| graph.carries_items(edge)) {
        let is_batch = edge.target.node().is_some_and(|node| graph.nodes[node].batch().is_some());
        if let Some(item) = edge.reading.value.filter(|item| is_batch && has_lifetime(item)) {
            let (to, ty) = (graph.target_text(edge.target), text::compact(item));
            let fault = format!("`{to}` cannot take a batch of `{ty}` on a worker");
            errors.on(item, fault, "a batch is decoded there, so take owned items");
        } else if let Some(port) = edge.reading.value.filter(|port| !can_be_lent(port)) {
            let to = graph.target_text(edge.target);
            let fault = format!("`{to}` cannot take `{}` on a worker", text::compact(port));
            errors.on(
                port,
                fault,
                "an item is decoded there, so take an owned type, or `&` and one",
            );
        }
    }
    let returned = graph.output.map_or(&[][..], |edge| graph.alternatives(&graph.edges[edge]));
    let is_context = |source| matches!(source, Source::Input(input) if graph.is_context(input));
    if let Some(edge) = returned.iter().find(|edge| is_context(edge.source)) {
        let fault = format!("workflow `{name}` cannot return a context, which only workers have");
        errors.on(&edge.tokens, fault, "return an owned value from a node");
    }
}

fn check_input(graph: &Graph<'_>, index: usize, errors: &mut Errors) {
    let input = graph.inputs[index].syntax;
    let (name, ty) = (&input.name, &input.ty);
    if graph.is_context(index) {
        if types::elided_lifetime(types::pointee(ty)).is_some() {
            let fault = format!("a worker cannot keep `{name}` as `{}`", text::compact(ty));
            errors.on(
                ty,
                fault,
                "a context of a `distributed` workflow is an owned type, or `&` and one",
            );
        }
    } else if !can_be_lent(ty) {
        let fault =
            format!("the input `{name}` cannot be sent to a worker as `{}`", text::compact(ty));
        errors.on(ty, fault, "it is decoded there, so take an owned type, or `&` and one");
    }
}

/// Whether a worker can make a `ty` from a value that it has decoded.
fn can_be_lent(ty: &Type) -> bool {
    match types::shared_reference(ty) {
        Some(reference) => {
            types::named_lifetime(reference).is_none() && !has_lifetime(&reference.elem)
        }
        None => !has_lifetime(ty),
    }
}

/// A `'static` within a type is fine, as in `Cow<'static, str>`.
fn has_lifetime(ty: &Type) -> bool {
    matches!(types::peel(ty), Type::Reference(_)) || types::elided_lifetime(ty).is_some()
}
