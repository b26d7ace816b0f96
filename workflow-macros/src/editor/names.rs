//! Completion of the names in edges and attributes.
//!
//! In a struct expression the server offers the fields and nothing else. So the names that a place
//! can take are the fields of a struct, and the place is a field of an expression. That field is under
//! a false `cfg`: it means nothing, and an unknown name is left for the macro to report.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::outline::{Node, Parameter, detached};
use super::scope::{Kind, Scope, Use};

/// More than a field's text takes, apart from its name.
const FIELD_LENGTH: usize = 24;

pub fn expand(scope: &Scope<'_>) -> TokenStream {
    // The places for ports come last, since they depend on the names of their nodes.
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for place in &scope.uses {
        places.entry(place.kind).or_default().push(place);
    }
    let lists = places.iter().enumerate().map(|(number, (&kind, places))| {
        let (name, generics) = (format_ident!("__Names{number}"), &scope.workflow.generics);
        let (parameters, where_clause) = (&generics.parameters, &generics.where_clause);
        let (offers, fields) = (offers(scope, kind), fields(scope, places));
        quote! {
            struct #name<#parameters> #where_clause { #offers }
            #name { #fields ..__workflow::any() };
        }
    });
    quote!(#[allow(non_snake_case)] fn __names() { #(#lists)* })
}

/// Only unknown names get a field, as the one that the server makes up to complete does. Here it would
/// paint a known name as unresolved.
fn fields(scope: &Scope<'_>, places: &[&Use<'_>]) -> TokenStream {
    let unknown =
        places.iter().filter(|place| !scope.is_known(place)).filter_map(|place| place.name);
    // The expression may not be shorter than it is with the made-up name, less that name. So spaces
    // stand in for the other places.
    let others = places.iter().filter(|place| place.name.is_none() || scope.is_known(place));
    let lengths =
        others.map(|place| FIELD_LENGTH + place.name.map_or(0, |it| it.to_string().len()));
    let spaces = " ".repeat(lengths.sum());
    quote!(#(#[cfg(any())] #unknown: 0,)* #[cfg(any())] __others: #spaces,)
}

fn offers(scope: &Scope<'_>, kind: Kind) -> TokenStream {
    let workflow = scope.workflow;
    let offer = |name: &Ident, ty: &TokenStream| {
        let name = detached(name);
        quote!(#name: #ty,)
    };
    let parameter = |it: &Parameter| Some(offer(it.name.as_ref()?, &it.ty));
    let nodes = workflow.nodes.iter().map(|Node { name, output, .. }| offer(name, output));
    match kind {
        Kind::Source => workflow.inputs.iter().filter_map(parameter).chain(nodes).collect(),
        Kind::Node => nodes.collect(),
        Kind::Port(node) => {
            let ports = workflow.nodes[node].ports.iter();
            ports.filter(|port| !port.is_fed_by_run()).filter_map(parameter).collect()
        }
        Kind::Stream(node) => {
            let node = &workflow.nodes[node];
            let failed = node.attribute("each").map(|_| quote!(failed: (),));
            let ports = node.ports.iter().filter(|port| port.has("emit"));
            ports.filter_map(parameter).chain(failed).collect()
        }
    }
}
