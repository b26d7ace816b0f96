//! What `#[durable]` adds to the code of each node and item.
//!
//! Each hook gives back what it was given if the workflow is not durable.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Index;

use crate::expand::tokens::generated;
use crate::expand::{checks, naming};
use crate::syntax::{Body, Marker, Node, Workflow};

/// A statement that gives a run without a journal its keys, if it or a nested run may need any.
pub fn options(workflow: &Workflow) -> Option<TokenStream> {
    let may_need = |node: &Node| has_key(node) || matches!(node.body, Body::Workflow(_));
    (workflow.is_durable() && workflow.nodes.iter().any(may_need))
        .then(|| quote!(let __options = __wf::durable::with_keys(__options);))
}

fn has_key(node: &Node) -> bool {
    node.ports.iter().any(|port| port.is(Marker::IdempotencyKey))
}

/// Statements for the start of a node, on which the hooks below depend.
pub fn prelude(workflow: &Workflow, node: &Node) -> TokenStream {
    if !workflow.is_durable() {
        return quote!();
    }
    let codec = checks::value_codec(workflow, node).expression();
    let had_begun = had_begun(workflow, node);
    quote!(let __codec = #codec; #had_begun)
}

/// The part of [`prelude`] on which [`condition`] depends.
pub fn had_begun(workflow: &Workflow, node: &Node) -> Option<TokenStream> {
    let when = node.attributes.when.as_ref().filter(|_| workflow.is_durable());
    when.map(|_| quote!(let __had_begun = __turn.had_begun();))
}

/// Wraps the whole task of a node.
pub fn node(workflow: &Workflow, node: &Node, task: TokenStream) -> TokenStream {
    recorded(workflow, &form(workflow, node), task)
}

/// The method of a `ValueCodec` that says how the node's value is made of what its attempts gave.
pub fn form(workflow: &Workflow, node: &Node) -> TokenStream {
    match &node.attributes.each {
        Some(each) if each.value.keeps_going => quote!(results),
        _ if naming::has_items(workflow, node) => quote!(values),
        _ => quote!(whole),
    }
}

/// Wraps the items of an `each`.
pub fn items(workflow: &Workflow, items: TokenStream) -> TokenStream {
    if !workflow.is_durable() {
        return items;
    }
    quote!(__wf::durable::Listed::new(#items, |__item| {
        use __wf::durable::ProbeItem as _;
        (&__wf::probe_of(__item)).item_digest(__item)
    }))
}

/// Wraps the task of one item.
pub fn item(workflow: &Workflow, task: TokenStream) -> TokenStream {
    recorded(workflow, &quote!(whole), task)
}

/// Wraps one attempt. A nested run books its own.
pub fn attempt(workflow: &Workflow, node: &Node, task: TokenStream) -> TokenStream {
    if node.body.workflow().is_some() { task } else { booked(workflow, task) }
}

/// Wraps work that no record keeps, so that its run stays in memory: an attempt, or a pipeline with
/// the items that are on their way.
pub fn booked(workflow: &Workflow, task: TokenStream) -> TokenStream {
    if workflow.is_durable() { quote!(__wf::durable::booked(#task)) } else { task }
}

/// Follows a `Retry`, so that the errors of its attempts can be recorded.
pub fn keeping_errors(workflow: &Workflow) -> Option<TokenStream> {
    let (name, (_, arguments, _)) = (generated(&workflow.name), workflow.generics.split_for_impl());
    workflow
        .is_durable()
        .then(|| quote!(.keeping(__wf::durable::error_keeper::<#name #arguments, _>)))
}

/// A statement that adds to the `items` of `step` those that earlier calls have recorded.
pub fn recall_items(workflow: &Workflow, step: &Node, items: &TokenStream) -> Option<TokenStream> {
    workflow.is_durable().then(|| {
        let (codec, errors) =
            (checks::value_codec(workflow, step).expression(), error_codec(workflow));
        quote!(__wf::durable::recall_items(#items, #codec, #errors, __turn);)
    })
}

/// Wraps the task of a pipeline, whose `parts` each have a number, and a value unless they are stages
/// that keep none.
pub fn pipeline(
    workflow: &Workflow,
    parts: &[(usize, Option<&Node>)],
    task: TokenStream,
) -> TokenStream {
    if !workflow.is_durable() {
        return task;
    }
    let visits = parts.iter().enumerate().map(|(position, (number, node))| {
        let (position, codec) = (Index::from(position), kept_codec(workflow, *node));
        quote!(let __codec = #codec; __visitor.visit(#number, &mut __values.#position, __codec);)
    });
    let (none, errors) = (parts.iter().map(|_| quote!(__wf::None)), error_codec(workflow));
    quote!(__wf::durable::recorded_pipeline(#task, || (#(#none,)*), |__values, __visitor| { #(#visits)* }, #errors))
}

/// The codec of the value of a node, or of `()` for a stage that keeps none.
pub fn kept_codec(workflow: &Workflow, part: Option<&Node>) -> TokenStream {
    let unit = || quote!({ __wf::durable::ValueCodec::<()>::serde() });
    part.map_or_else(unit, |part| checks::value_codec(workflow, part).expression())
}

/// How the rounds of a `repeat` are recorded: not at all, if the node `is_stage`.
pub fn rounds(workflow: &Workflow, is_stage: bool) -> TokenStream {
    if !workflow.is_durable() || is_stage {
        return quote!(__wf::Unrecorded);
    }
    let errors = error_codec(workflow);
    quote!(__wf::durable::Rounds::new(__codec, #errors))
}

/// The task of the match with this `number`, whose arm is in `cell`.
pub fn choice(workflow: &Workflow, number: usize, cell: &TokenStream) -> TokenStream {
    if !workflow.is_durable() {
        return quote!(__wf::choose(#cell));
    }
    let errors = error_codec(workflow);
    quote!(__state.choosers[#number].task(__turn, #errors))
}

fn error_codec(workflow: &Workflow) -> TokenStream {
    let (name, (_, arguments, _)) = (generated(&workflow.name), workflow.generics.split_for_impl());
    quote!(<#name #arguments as __wf::durable::Fails<_>>::errors)
}

fn recorded(workflow: &Workflow, form: &TokenStream, task: TokenStream) -> TokenStream {
    if !workflow.is_durable() {
        return task;
    }
    let errors = error_codec(workflow);
    quote!(__wf::durable::recorded(#task, __codec.#form(), #errors))
}

/// A `when` is read once: a node that began before a suspension does not read it again.
pub fn condition(workflow: &Workflow, condition: TokenStream) -> TokenStream {
    if workflow.is_durable() { quote!(__had_begun || #condition) } else { condition }
}
