//! The workflow's generic parameters, on the items that workers and clients use.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Generics, parse_quote};

use crate::syntax::Workflow;

/// The generics with the bound `'static` on each type, since a worker keeps what it registers.
pub fn lasting(workflow: &Workflow) -> Generics {
    let mut generics = workflow.generics.clone();
    for parameter in workflow.generics.type_params().map(|parameter| &parameter.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: 'static));
    }
    generics
}

/// `fn name<'lifetime, …> signature where …`, for a function that has the [`lasting`] generics.
pub fn header(
    workflow: &Workflow,
    name: &Ident,
    lifetime: Option<TokenStream>,
    signature: &TokenStream,
) -> TokenStream {
    let mut generics = lasting(workflow);
    lifetime.into_iter().for_each(|lifetime| generics.params.insert(0, parse_quote!(#lifetime)));
    let (parameters, _, where_clause) = generics.split_for_impl();
    quote!(fn #name #parameters #signature #where_clause)
}

/// The path of the function with this `name`, which has a [`header`].
pub fn instance(workflow: &Workflow, name: &Ident) -> TokenStream {
    let (_, arguments, _) = workflow.generics.split_for_impl();
    let arguments = arguments.as_turbofish();
    quote!(#name #arguments)
}
