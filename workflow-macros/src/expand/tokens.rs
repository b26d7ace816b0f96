//! Small pieces of generated code, and the spans that they get.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// A span for generated tokens: errors point at `span`, and lints still know the code as a macro's.
pub fn at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// The user's name, as a generated one: no lint fires on it, and the user's code cannot see it.
pub fn generated(ident: &Ident) -> Ident {
    let mut ident = ident.clone();
    ident.set_span(at(ident.span()));
    ident
}

/// The expression `Some(value)` or `None`.
pub fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(__wf::None), |value| quote!(__wf::Some(#value)))
}
