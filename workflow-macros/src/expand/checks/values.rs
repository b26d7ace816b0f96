//! Checks of the values that edges carry.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;

use super::{Wording, check, escaped};
use crate::expand::at;
use crate::graph::{Graph, Link, Source, Target, Wrapping};
use crate::syntax::Marker;
use crate::types;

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
    crate::expand::durable::ordered(graph, link, items)
}
