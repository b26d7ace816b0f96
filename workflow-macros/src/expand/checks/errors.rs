//! Checks of the errors that nodes raise and ports take.

use proc_macro2::{Ident, Span};
use quote::{quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::check::{Check, Wording, escaped};
use crate::expand::naming;
use crate::expand::tokens::at;
use crate::graph::{Edge, Graph};
use crate::syntax::{Node, Workflow};
use crate::types;

/// The node's own `__error`, of `__kind`, as the workflow's.
pub fn raised(workflow: &Workflow, node: &Node) -> Check {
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
    let error = naming::error_type(workflow);
    Check::new(
        span,
        wording,
        quote! { trait __Raises<E, Kind> { fn raise(self, _: Kind) -> E; } },
        quote! {
            impl<X: __wf::Raises<E, Kind>, E, Kind> __Raises<E, Kind> for X {
                #[inline]
                fn raise(self, _: Kind) -> E { __wf::Raises::raise(self) }
            }
        },
        quote_spanned!(span=> __Raises::<#error, _>::raise(__error, __kind)),
    )
    .of_bound(workflow, "{E}: From<{Self}>")
    .shared(workflow, "raised", name)
}

/// A function from `TimedOut` to the workflow's error, if the workflow has a `timeout`.
pub fn workflow_timed_out(workflow: &Workflow) -> Option<Check> {
    let span = workflow.attributes.timeout.as_ref()?.span;
    Some(converts_from(workflow, "TimedOut", &format!("workflow `{}`", workflow.name), span))
}

/// A function from `TimedOut` to the workflow's error, if the node has a `timeout`.
pub fn timed_out(workflow: &Workflow, node: &Node) -> Option<Check> {
    let span = node.attributes.timeout.as_ref()?.span;
    let check = converts_from(workflow, "TimedOut", &format!("node `{}`", node.name), span);
    Some(check.shared(workflow, "timed_out", &node.name))
}

/// A function from `Panicked` to the workflow's error, if the node has `catch_panic`.
pub fn panicked(workflow: &Workflow, node: &Node) -> Option<Check> {
    let span = node.attributes.catch_panic.as_ref()?.span;
    let check = converts_from(workflow, "Panicked", &format!("node `{}`", node.name), span);
    Some(check.shared(workflow, "panicked", &node.name))
}

/// A function from `Exhausted` to the workflow's error, if the node can run out of rounds.
pub fn exhausted(workflow: &Workflow, node: &Node) -> Option<Check> {
    let span = node.attributes.repeat.as_ref().filter(|it| it.value.may_be_exhausted())?.span;
    let mut check = converts_from(workflow, "Exhausted", &format!("node `{}`", node.name), span);
    check.note("or add `or_last`, so that the last round's value is the node's");
    Some(check.shared(workflow, "exhausted", &node.name))
}

fn converts_from(workflow: &Workflow, from: &str, subject: &str, span: Span) -> Check {
    let span = at(span);
    let wording = Wording {
        message: format!(
            "{subject} can fail with `{from}`, which does not convert to the workflow's error `{{E}}`"
        ),
        label: format!("this needs `{{E}}: From<{from}>`"),
        notes: vec![format!("implement `From<workflow_runtime::{from}>` for `{{E}}`")],
    };
    let (from, error) = (Ident::new(from, span), naming::error_type(workflow));
    Check::new(
        span,
        wording,
        quote! { trait __Converts<E> { fn convert(self) -> E; } },
        quote! {
            impl<X, E: __wf::From<X>> __Converts<E> for X {
                fn convert(self) -> E {
                    E::from(self)
                }
            }
        },
        quote_spanned!(span=> |__error: __wf::#from| __Converts::<#error>::convert(__error)),
    )
    .of_bound(workflow, "{E}: From<{Self}>")
}

/// The error of a `Result` port, from `__failure`. `None` if the port takes no failure.
pub fn port_error(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<Check> {
    if graph.carries_undone_item(edge) {
        return item_error(graph, edge);
    }
    let lent = graph.lent_error(edge);
    let (port, is_lent) = (lent.or(edge.reading.error)?, lent.is_some());
    let (from, to) = (graph.source_name(edge.source), graph.target_text(edge.target));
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
    let error = naming::error_type(graph.syntax);
    let check = Check::new(
        span,
        wording,
        quote!(trait __Arrives<E, Port> { fn arrive(#reference self) -> #reference Port; }),
        quote! {
            impl<E, Port: __wf::#bound<E>> __Arrives<E, Port> for __wf::Failure<E> {
                fn arrive(#reference self) -> #reference Port { Port::from_failure(self) }
            }
        },
        quote_spanned!(span=> __Arrives::<#error, #port>::arrive(__failure)),
    );
    Some(check.shared(graph.syntax, "port_error", edge.number))
}

/// [`port_error`] for the undo of an `each`, where `__failure` refers to the error of one item.
fn item_error(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<Check> {
    let lent = graph.lent_error(edge);
    let port = lent.or(edge.reading.error)?;
    let (from, to) = (graph.source_name(edge.source), graph.target_text(edge.target));
    let span = at(port.span());
    let (reference, bound, copy) = match lent {
        Some(_) => (quote!(&), quote!(), quote!(self)),
        None => (quote!(), quote!(__wf::Clone), quote!(__wf::Clone::clone(self))),
    };
    let wording = Wording {
        message: format!("`{to}` cannot take the error of an item of `{from}` as `{reference}{{Port}}`"),
        label: "expected `&{Self}`".to_owned(),
        notes: vec!["the undo of an `each` takes an item's error as `&{Self}`, or as `{Self}` if that is `Clone`".to_owned()],
    };
    let check = Check::new(
        span,
        wording,
        quote!(trait __Arrives<Port> { fn arrive(&self) -> #reference Port; }),
        quote!(impl<E: #bound> __Arrives<E> for E { fn arrive(&self) -> #reference E { #copy } }),
        quote_spanned!(span=> __Arrives::<#port>::arrive(__failure)),
    );
    Some(check.shared(graph.syntax, "port_error", edge.number))
}

/// A copy of the `__failure` that is borrowed.
pub fn cloned_failure(graph: &Graph<'_>, edge: &Edge<'_>, port: &Type) -> Check {
    let (to, span) = (graph.target_text(edge.target), at(port.span()));
    let why = match edge.target.node().map(|node| &graph.nodes[node]).filter(|it| it.is_finally) {
        Some(node) => format!("{} leaves the failure in the report", node.closing_role()),
        None => "the failure can also travel elsewhere".to_owned(),
    };
    let wording = Wording {
        message: format!(
            "`{to}` needs its own copy of the error, but `{{E}}` does not implement `Clone`"
        ),
        label: why,
        notes: vec![format!("borrow it with `&{}`, or derive `Clone` for `{{E}}`", escaped(port))],
    };
    let error = naming::error_type(graph.syntax);
    Check::new(
        span,
        wording,
        quote! { trait __Copies<E> { fn copy(&self) -> Self; } },
        quote! {
            impl<E: __wf::Clone> __Copies<E> for __wf::Failure<E> {
                fn copy(&self) -> Self {
                    __wf::Clone::clone(self)
                }
            }
        },
        quote_spanned!(span=> __Copies::<#error>::copy(__failure)),
    )
    .of_bound(graph.syntax, "{E}: Clone")
}
