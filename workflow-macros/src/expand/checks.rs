//! Letting rustc judge types, in our words.
//!
//! Each check is a small local trait, whose `on_unimplemented` text names the nodes and ports.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::{at, interface};
use crate::graph::{Graph, Link, Source, Target, Wrapping};
use crate::syntax::{Marker, Node, Workflow};
use crate::{text, types};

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

fn mismatch(graph: &Graph<'_>, link: &Link<'_>, given: &str, taken: &str) -> Wording {
    let (from, to) = (graph.source_text(link), graph.target_text(link.target));
    let verb = if graph.carries_items(link) { "has items of type" } else { "gives" };
    Wording {
        message: format!("mismatched types: `{from}` {verb} `{given}`, but `{to}` takes `{taken}`"),
        label: format!("expected `{taken}`, found `{given}`"),
        notes: unread_wrapper(graph, link).into_iter().chain(read_wrapper(graph, link)).collect(),
    }
}

/// Explains why the type that a port takes is only a part of the one that it declares.
fn read_wrapper(graph: &Graph<'_>, link: &Link<'_>) -> Option<String> {
    let meaning = match link.reading.wrapping {
        Wrapping::Bare => return None,
        Wrapping::Option => "the `Option` stands for a skip",
        Wrapping::Result => "the `Result` stands for a failure",
        Wrapping::OptionOfResult | Wrapping::ResultOfOption => {
            "`Option` and `Result` stand for a skip and a failure"
        }
    };
    let declared = graph.port(link.target).map(|port| &port.ty).or(graph.syntax.success_type())?;
    let (declared, from) = (escaped(declared), graph.source_name(link.source));
    Some(format!("in `{declared}`, {meaning} of `{from}`; the type of its value goes inside"))
}

/// Explains an `Option` or a `Result` that the user may have meant for a skip or a failure.
fn unread_wrapper(graph: &Graph<'_>, link: &Link<'_>) -> Option<String> {
    let (from, to) = (graph.source_name(link.source), graph.target_text(link.target));
    let value = link.reading.value?;
    let is_option = types::in_option(value).is_some();
    let is_named_result =
        types::arguments_of("Result", value).is_some() && link.target != Target::Return;
    if !is_option && !is_named_result || graph.carries_items(link) {
        return None;
    }
    let (wrapper, hazard) = if is_option { ("Option", "skip") } else { ("Result", "failure") };
    let wrapping = link.reading.wrapping;
    if if is_option { wrapping.accepts_skip() } else { wrapping.accepts_failure() } {
        return None;
    }
    let reason = match link.source {
        _ if graph.port(link.target).is_some_and(|port| port.is(Marker::Value)) => {
            "it is marked `#[value]`".to_owned()
        }
        Source::Input(_) | Source::Key => format!("`{from}` is an input, which is always there"),
        _ if is_option => format!(
            "that takes `#[when(…)]`, `#[on_failure(skip)]` or `#[on_failure(ignore)]` on `{from}` or upstream"
        ),
        _ if !graph.syntax.has_error_type() => {
            "that takes a workflow that returns a `Result`, and `#[on_failure(continue)]` upstream"
                .to_owned()
        }
        _ if types::in_result(value).is_none() => {
            "that takes the error type written out, as in `Result<T, E>`".to_owned()
        }
        _ => format!("that takes `#[on_failure(continue)]` on `{from}` or upstream"),
    };
    Some(format!(
        "`{to}` can never see a {hazard}, so its `{wrapper}` is part of the value's type: {reason}"
    ))
}

/// `value`, which must have the type `port`.
pub fn fits(graph: &Graph<'_>, link: &Link<'_>, port: &Type, value: &TokenStream) -> TokenStream {
    let span = at(link.span);
    check(
        span,
        &mismatch(graph, link, "{Self}", "{Port}"),
        &quote! { trait __Fits<Port> { fn fit(self) -> Port; } },
        &quote! { impl<T> __Fits<T> for T { #[inline] fn fit(self) -> T { self } } },
        &quote_spanned!(span=> let __given = #value; __Fits::<#port>::fit(__given)),
    )
}

/// A `&pointee` from `reference`, in any number of steps.
pub fn lends(
    graph: &Graph<'_>,
    link: &Link<'_>,
    pointee: &Type,
    reference: &TokenStream,
    given: &str,
) -> TokenStream {
    let span = at(link.span);
    check(
        span,
        &mismatch(graph, link, given, "&{U}"),
        &quote! { trait __Lends<U: ?__wf::Sized, Path> { fn lend(&self) -> &U; } },
        &quote! {
            impl<T: ?__wf::Sized + __wf::Lends<U, Path>, U: ?__wf::Sized, Path> __Lends<U, Path> for T {
                #[inline]
                fn lend(&self) -> &U { __wf::Lends::lend(self) }
            }
        },
        &quote_spanned!(span=> let __given = #reference; __Lends::<#pointee, _>::lend(__given)),
    )
}

/// A function that clones what `reference` refers to. One serves many copies, for one error.
pub fn cloner(span: Span, why: &str, repair: &str, reference: &TokenStream) -> TokenStream {
    let span = at(span);
    let wording = Wording {
        message: format!("{why}, but `{{Self}}` does not implement `Clone`"),
        label: "this needs a copy".to_owned(),
        notes: vec![repair.to_owned()],
    };
    check(
        span,
        &wording,
        &quote! { trait __Copies: __wf::Sized { fn cloner(&self) -> fn(&Self) -> Self; } },
        &quote! {
            impl<T: __wf::Clone> __Copies for T {
                #[inline]
                fn cloner(&self) -> fn(&T) -> T {
                    T::clone
                }
            }
        },
        &quote_spanned!(span=> let __given = #reference; __Copies::cloner(__given)),
    )
}

/// An iterator over `collection`.
pub fn iterates(graph: &Graph<'_>, link: &Link<'_>, collection: &TokenStream) -> TokenStream {
    let (from, to, span) = (graph.source_text(link), graph.target_text(link.target), at(link.span));
    let wording = Wording {
        message: format!("`{to}` takes the items of a collection, but `{from}` gives `{{Self}}`"),
        label: "expected a collection".to_owned(),
        notes: vec!["`each` needs a `Vec`, or anything else that a `for` loop takes".to_owned()],
    };
    let items = check(
        span,
        &wording,
        &quote! { trait __Collection<Items, Impl> { fn items(self) -> Items; } },
        &quote! {
            impl<T: __wf::IntoIterator> __Collection<T::IntoIter, ()> for T {
                #[inline]
                fn items(self) -> T::IntoIter { self.into_iter() }
            }
            #[diagnostic::do_not_recommend]
            impl<T: __wf::Decoy> __Collection<T, __wf::bool> for T {
                fn items(self) -> T { self }
            }
        },
        &quote_spanned!(span=> let __given = #collection; __Collection::items(__given)),
    );
    super::durable::ordered(graph, link, items)
}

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
        let (workflow, output) = (&workflow.name, escaped(&workflow.output));
        Wording {
            message: format!(
                "node `{name}` can fail with `{{Self}}`, but workflow `{workflow}` has no error type"
            ),
            label: "a node that returns a `Result` is fallible".to_owned(),
            notes: vec![format!(
                "make `{workflow}` return `Result<{output}, {{Self}}>`, or handle the error in the node"
            )],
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

/// The output of `call`, which must be a future.
pub fn awaited(node: &Node, function: &syn::ExprPath, call: &TokenStream) -> TokenStream {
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
    quote_spanned!(span=> let __given = #call; let __future = #future; __future.await)
}
