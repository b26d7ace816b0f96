//! Letting rustc judge types, in our words.
//!
//! Each check is a small local trait, whose `on_unimplemented` text names the nodes and ports.

mod errors;
mod mismatch;
mod values;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::at;
use crate::syntax::Node;
use crate::text;
pub use errors::{cloned_failure, converts_from, port_error, raised};
pub use values::{cloner, fits, iterates, lends};

/// The text of an error. `{Self}` and the trait's parameters stand for types.
pub struct Wording {
    pub message: String,
    pub label: String,
    pub notes: Vec<String>,
}

/// A block that declares a trait and its one impl, and then gives `value`.
pub fn check(
    span: Span,
    wording: &Wording,
    declaration: &TokenStream,
    blanket: &TokenStream,
    value: &TokenStream,
) -> TokenStream {
    let Wording { message, label, notes } = wording;
    let items = |visibility| {
        quote_spanned! {span=>
            #[diagnostic::on_unimplemented(message = #message, label = #label, #(note = #notes),*)]
            #visibility #declaration
            #[diagnostic::do_not_recommend]
            #blanket
        }
    };
    let name = declaration.clone().into_iter().nth(1).into_token_stream();
    let items = super::distributed::declare(&name, items);
    quote_spanned!(span=> { #items #value })
}

/// Keeps the braces of a const argument from being read as a placeholder.
pub fn escaped(tokens: impl ToTokens) -> String {
    text::compact(tokens).replace('{', "{{").replace('}', "}}")
}

/// Statements that bind `__future` to the output of `call`, which must be one.
pub fn future(node: &Node, function: &syn::ExprPath, call: &TokenStream) -> TokenStream {
    let (name, span) = (&node.name, at(function.span()));
    let function = escaped(function);
    let ports: Vec<_> = node.ports.iter().map(|port| &*port.name).collect();
    let wording = Wording {
        message: format!(
            "node `{name}` needs an async function, but `{function}` returns `{{Self}}`"
        ),
        label: "this function is not async".to_owned(),
        notes: vec![format!(
            "call it in a body, `{{{{ {function}({}) }}}}`, or mark the node `#[blocking]` if it is slow",
            ports.join(", ")
        )],
    };
    let future = check(
        span,
        &wording,
        &quote! { trait __Async<Future, Impl> { fn future(self) -> Future; } },
        &quote! {
            impl<T: __wf::IntoFuture> __Async<T::IntoFuture, ()> for T {
                #[inline]
                fn future(self) -> T::IntoFuture { self.into_future() }
            }
            #[diagnostic::do_not_recommend]
            impl<T: __wf::Decoy> __Async<T, __wf::bool> for T {
                fn future(self) -> T { self }
            }
        },
        &quote_spanned!(span=> __Async::future(__given)),
    );
    quote_spanned!(span=> let __given = #call; let __future = #future;)
}
