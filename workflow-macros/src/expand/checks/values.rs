//! Checks of the values that edges carry.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;

use super::mismatch::mismatch;
use super::{Wording, check};
use crate::expand::at;
use crate::graph::{Graph, Link};
use crate::types;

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
    // Without the `&`, the parentheses of `&(dyn A + B)` would be warned about.
    let (span, pointee) = (at(link.span), types::peel(pointee));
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
