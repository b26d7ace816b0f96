//! Small pieces of generated code, and the spans that they get.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// A span for generated tokens: errors point at `span`, and lints still know the code as a macro's.
pub fn at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// The user's name, as a generated one: no lint fires on it, and as a variable it meets neither
/// the user's variables nor ours.
pub fn generated(ident: &Ident) -> Ident {
    let mut ident = ident.clone();
    ident.set_span(Span::mixed_site().located_at(ident.span()));
    ident
}

/// Lets `items` have `parameters` whose names a constant of the user's has, which would make each a
/// pattern. A function of that name hides the constant, and is hidden by the parameter in turn.
pub fn with_parameters(parameters: &[&Ident], items: &TokenStream) -> TokenStream {
    quote! {
        const _: () = {
            #(#[allow(dead_code)] fn #parameters() {})*
            #items
        };
    }
}

/// The expression `Some(value)` or `None`.
pub fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(__wf::None), |value| quote!(__wf::Some(#value)))
}
