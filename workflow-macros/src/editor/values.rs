//! The values that edges take fields of, or match on.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::outline::{Arrow, End, Node, Parameter};
use super::scope::Scope;

/// An expression of the type `ty`.
pub fn any(ty: &TokenStream) -> TokenStream {
    quote!(__workflow::any::<#ty>())
}

/// What one call of the node's body gives: a `Result`, whether or not the body returns one.
pub fn outcome(node: &Node) -> TokenStream {
    let output = &node.output;
    quote!((&__workflow::probe::<#output>()).output_kind().split(__workflow::any::<#output>()))
}

/// A variable for each of the `contexts`, as attributes and guards see them.
pub fn declare_contexts<'a>(contexts: impl Iterator<Item = &'a Parameter>) -> TokenStream {
    let declare = |context: &Parameter| {
        let (name, ty, value) = (context.name.as_ref()?, &context.ty, any(&context.ty));
        Some(match context.is_reference() {
            true => quote!(let #name = #value;),
            false => quote!(let #name = (&__workflow::probe::<#ty>()).read_context(&#value);),
        })
    };
    contexts.filter_map(declare).collect()
}

/// The value that leaves `end`, with its fields taken. Its type is unknown if the name is.
pub fn of(scope: &Scope<'_>, end: &End) -> TokenStream {
    let whole = end.name.as_ref().and_then(|name| whole(scope, name, !end.members.is_empty()));
    let (whole, fields) = (whole.unwrap_or_else(|| quote!(__workflow::any())), end.fields());
    quote!(__workflow::owned(&#whole #fields))
}

/// A list has no fields. So an edge that `takes_fields` of an `each` takes those of an item, for its undo.
fn whole(scope: &Scope<'_>, name: &Ident, takes_fields: bool) -> Option<TokenStream> {
    let Some(node) = scope.node(name) else { return Some(any(&scope.input(name)?.ty)) };
    if node.is_signal() {
        return Some(any(&node.output));
    }
    let step = node.attribute("undo").and_then(|undo| scope.node(undo.subject()?));
    let outcome = outcome(node);
    Some(
        match node.attribute("each").or_else(|| step?.attribute("each")).filter(|_| !takes_fields) {
            None => quote!(#outcome.unwrap()),
            Some(each) if each.has("keep_going") && step.is_none() => {
                let output = &scope.workflow.output;
                let error = quote!(<#output as __workflow::Declared>::Error);
                quote!([#outcome.map_err(|_| __workflow::any::<#error>())].to_vec())
            }
            Some(_) => quote!([#outcome.unwrap()].to_vec()),
        },
    )
}

/// The collection that the `each` of `node` takes its items from, or a `Vec` if no edge tells.
pub fn collection(scope: &Scope<'_>, node: &Node, port: &Parameter) -> TokenStream {
    let feeds = |from: &End, to: &End| {
        let names = [to.member(), from.last_member(), from.name.as_ref()];
        let picked = names.into_iter().flatten().find_map(|name| node.port(name));
        to.name.as_ref() == Some(&node.name) && picked.is_none_or(|it| std::ptr::eq(it, port))
    };
    for stages in scope.workflow.chains() {
        for (index, (from, to)) in stages.iter().zip(&stages[1..]).enumerate() {
            let source = from.ends.iter().find(|from| to.ends.iter().any(|to| feeds(from, to)));
            match source.filter(|_| from.arrow == Some(Arrow::Value)) {
                Some(source) if index == 0 => return of(scope, source),
                // Past the start of a chain, what follows a dot is a port.
                Some(source) => {
                    return of(scope, &End { name: source.name.clone(), members: Vec::new() });
                }
                None => {}
            }
        }
    }
    let item = &port.ty;
    any(&quote!(__workflow::Vec<#item>))
}
