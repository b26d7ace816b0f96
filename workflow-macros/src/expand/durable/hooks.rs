//! What `#[durable]` adds to the code of each node and item.
//!
//! Each hook gives back what it was given if the workflow is not durable.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::expand::checks;
use crate::expand::tokens::generated;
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
    let had_begun =
        node.attributes.when.as_ref().map(|_| quote!(let __had_begun = __turn.had_begun();));
    let keys = has_key(node).then(|| quote!(let __key = __wf::durable::idempotency_key(__turn);));
    quote!(let __codec = #codec; #had_begun #keys)
}

/// Wraps the whole task of a node.
pub fn node(workflow: &Workflow, node: &Node, task: TokenStream) -> TokenStream {
    recorded(workflow, &form(node), task)
}

/// The method of a `ValueCodec` that says how the node's value is made of what its attempts gave.
pub fn form(node: &Node) -> TokenStream {
    match &node.attributes.each {
        Some(each) if each.value.keeps_going => quote!(results),
        Some(_) => quote!(values),
        None => quote!(whole),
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

/// Wraps the task of one item, and gives its `ports` the item's key.
pub fn item(workflow: &Workflow, node: &Node, ports: &[Ident], task: TokenStream) -> TokenStream {
    let task = recorded(workflow, &quote!(whole), task);
    if !has_key(node) {
        return task;
    }
    let keys = node.ports.iter().zip(ports).filter(|(port, _)| port.is(Marker::IdempotencyKey));
    let (types, names): (Vec<_>, Vec<_>) = keys.map(|(port, name)| (&port.ty, name)).unzip();
    quote!({
        let __key = __wf::durable::idempotency_key(__turn);
        #(let #names: #types = __wf::Clone::clone(&__key);)*
        #task
    })
}

fn recorded(workflow: &Workflow, form: &TokenStream, task: TokenStream) -> TokenStream {
    if !workflow.is_durable() {
        return task;
    }
    let (name, (_, arguments, _)) = (generated(&workflow.name), workflow.generics.split_for_impl());
    quote!(__wf::durable::recorded(#task, __codec.#form(), <#name #arguments as __wf::durable::Fails<_>>::errors))
}

/// A `when` is read once: a node that began before a suspension does not read it again.
pub fn condition(workflow: &Workflow, condition: TokenStream) -> TokenStream {
    if workflow.is_durable() { quote!(__had_begun || #condition) } else { condition }
}
