//! Workflows of one macro call that have one name.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse_quote;

use crate::errors::error_on;
use crate::syntax::{Declaration, condition_of};
use crate::text;

/// Gives an error for each workflow that has the name of an earlier one, and removes that workflow.
/// Only rustc knows whether the `cfg`s of both hold, so both measures are under a `cfg` themselves.
pub fn check_namesakes(declarations: &mut [Declaration]) -> TokenStream {
    let mut earlier = HashMap::<String, Vec<TokenStream>>::new();
    let mut errors = TokenStream::new();
    for declaration in declarations {
        let Declaration::Read(workflow, _) = declaration else { continue };
        let (name, scoped) = (text::name(&workflow.name), &mut workflow.attributes.scoped);
        let conditions = scoped.iter().filter_map(|attribute| condition_of(&attribute.meta));
        let exists = quote!(all(#(#conditions),*));
        let namesakes = earlier.entry(name.clone()).or_default();
        if !namesakes.is_empty() {
            let is_taken = quote!(any(#(#namesakes),*));
            let fault = format!("workflow `{name}` is declared twice");
            let error = error_on(&workflow.name, fault, "rename one of them").into_compile_error();
            errors.extend(quote!(#[cfg(all(#exists, #is_taken))] #error));
            scoped.push(parse_quote!(#[cfg(not(#is_taken))]));
        }
        namesakes.push(exists);
    }
    errors
}
