//! Checks of the errors that nodes raise and ports take.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::{Wording, check, escaped};
use crate::expand::{at, interface};
use crate::graph::{Graph, Link};
use crate::syntax::{Node, Workflow};
use crate::types;

/// The node's own `__error`, of `__kind`, as the workflow's.
pub fn raised(workflow: &Workflow, node: &Node) -> TokenStream {
    let (name, span) = (&node.name, at(node.output.span()));
    let wording = if workflow.has_error_type() {
        Wording {
            message: format!(
                "node `{name}` fails with `{{Self}}`, which does not convert to the workflow's error `{{E}}`"
            ),
            label: "`?` could not convert this error either".to_owned(),
            notes: vec![
                "implement `From<{Self}>` for `{E}`, or use `map_err` in the node".to_owned(),
            ],
        }
    } else {
        let [own, declared] =
            [&node.output, &workflow.output].map(|ty| types::last_name(ty).map(|(name, _)| name));
        let is_alias = own.is_some() && own == declared;
        let (workflow, output) = (&workflow.name, escaped(&workflow.output));
        let repair = if is_alias {
            format!(
                "a workflow's output counts as a `Result` only under that name; write `{output}` out as `Result<_, {{Self}}>`"
            )
        } else {
            format!(
                "make `{workflow}` return `Result<{output}, {{Self}}>`, or handle the error in the node"
            )
        };
        Wording {
            message: format!(
                "node `{name}` can fail with `{{Self}}`, but workflow `{workflow}` has no error type"
            ),
            label: "a node that returns a `Result` is fallible".to_owned(),
            notes: vec![repair],
        }
    };
    let error = interface::error_type(workflow);
    check(
        span,
        &wording,
        &quote! { trait __Raises<E, Kind> { fn raise(self, kind: Kind) -> E; } },
        &quote! {
            impl<X: __wf::Raises<E, Kind>, E, Kind> __Raises<E, Kind> for X {
                #[inline]
                fn raise(self, _: Kind) -> E { __wf::Raises::raise(self) }
            }
        },
        &quote_spanned!(span=> __Raises::<#error, _>::raise(__error, __kind)),
    )
}

/// A function from `TimedOut` or `Panicked` to the workflow's error.
pub fn converts_from(workflow: &Workflow, from: &str, subject: &str, span: Span) -> TokenStream {
    let span = at(span);
    let wording = Wording {
        message: format!(
            "{subject} can fail with `{from}`, which does not convert to the workflow's error `{{E}}`"
        ),
        label: format!("this needs `{{E}}: From<{from}>`"),
        notes: vec![format!("implement `From<workflow_runtime::{from}>` for `{{E}}`")],
    };
    let (from, error) = (Ident::new(from, span), interface::error_type(workflow));
    check(
        span,
        &wording,
        &quote! { trait __Converts<E> { fn convert(self) -> E; } },
        &quote! {
            impl<X, E: __wf::From<X>> __Converts<E> for X {
                fn convert(self) -> E {
                    E::from(self)
                }
            }
        },
        &quote_spanned!(span=> |__error: __wf::#from| __Converts::<#error>::convert(__error)),
    )
}

/// The error of a `Result` port, from `__failure`. `port` is the error's type, less any `&`.
pub fn port_error(graph: &Graph<'_>, link: &Link<'_>, port: &Type, is_lent: bool) -> TokenStream {
    let (from, to) = (graph.source_name(link.source), graph.target_text(link.target));
    let (span, reference) = (at(port.span()), if is_lent { "&" } else { "" });
    let wording = Wording {
        message: format!(
            "mismatched types: a failure of `{from}` arrives as `{{E}}`, but `{to}` takes `{reference}{{Port}}`"
        ),
        label: "expected the workflow's error type".to_owned(),
        notes: vec![
            "the error of a `Result` port is `{E}`, `&{E}`, `Failure<{E}>` or `&Failure<{E}>`"
                .to_owned(),
        ],
    };
    let (bound, reference) =
        if is_lent { (quote!(LentError), quote!(&)) } else { (quote!(OwnedError), quote!()) };
    let error = interface::error_type(graph.syntax);
    check(
        span,
        &wording,
        &quote!(trait __Arrives<E, Port> { fn arrive(#reference self) -> #reference Port; }),
        &quote! {
            impl<E, Port: __wf::#bound<E>> __Arrives<E, Port> for __wf::Failure<E> {
                fn arrive(#reference self) -> #reference Port { Port::from_failure(self) }
            }
        },
        &quote_spanned!(span=> __Arrives::<#error, #port>::arrive(__failure)),
    )
}

/// A copy of the `__failure` that is borrowed.
pub fn cloned_failure(graph: &Graph<'_>, link: &Link<'_>, port: &Type) -> TokenStream {
    let (to, span) = (graph.target_text(link.target), at(port.span()));
    let is_finally = link.target.node().is_some_and(|node| graph.nodes[node].is_finally());
    let why = if is_finally {
        "a `finally` node leaves the failure in the report"
    } else {
        "the failure can also travel elsewhere"
    };
    let wording = Wording {
        message: format!(
            "`{to}` needs its own copy of the error, but `{{E}}` does not implement `Clone`"
        ),
        label: why.to_owned(),
        notes: vec![format!("borrow it with `&{}`, or derive `Clone` for `{{E}}`", escaped(port))],
    };
    let error = interface::error_type(graph.syntax);
    check(
        span,
        &wording,
        &quote! { trait __Copies<E> { fn copy(&self) -> Self; } },
        &quote! {
            impl<E: __wf::Clone> __Copies<E> for __wf::Failure<E> {
                fn copy(&self) -> Self {
                    __wf::Clone::clone(self)
                }
            }
        },
        &quote_spanned!(span=> __Copies::<#error>::copy(__failure)),
    )
}
