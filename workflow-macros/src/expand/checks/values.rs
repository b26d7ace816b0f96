//! Checks of the values that edges carry. Each takes `__given`.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::Type;

use super::check::{Check, Wording};
use super::mismatch::mismatch;
use crate::expand::tokens::at;
use crate::graph::{Edge, Graph, Outlet, Source, Target};
use crate::types;

/// The value, which must have the type that the port takes. `None` if that type is not spelt out.
pub fn fits(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<Check> {
    let (span, port) = (at(edge.span), edge.reading.value?);
    let check = Check::new(
        span,
        mismatch(graph, edge, "{Self}", "{Port}"),
        quote! { trait __Fits<Port> { fn fit(self) -> Port; } },
        quote! { impl<T> __Fits<T> for T { #[inline] fn fit(self) -> T { self } } },
        quote_spanned!(span=> __Fits::<#port>::fit(__given)),
    );
    let check = check.with_decoy(graph.syntax);
    Some(match edge.source {
        // The run feeds the port anew for each item, round and attempt.
        Source::Run => check.repeated("fits", edge.number),
        _ => check.shared(graph.syntax, "fits", edge.number),
    })
}

/// The port's reference, from one that dereferences to it. `None` if the port does not borrow.
pub fn lends(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<Check> {
    // Without the `&`, the parentheses of `&(dyn A + B)` would be warned about.
    let (span, pointee) = (at(edge.span), types::peel(edge.reading.borrows?));
    // The message shows the type as the input declares it, with the `&` that is looked through.
    let is_through_input = edge.fields.is_empty()
        && !graph.carries_items(edge)
        && matches!(edge.source, Source::Input(input) if graph.is_lent_as_is(input));
    let given = if is_through_input { "&{Self}" } else { "{Self}" };
    let check = Check::new(
        span,
        mismatch(graph, edge, given, "&{U}"),
        quote! { trait __Lends<U: ?__wf::Sized, Path> { fn lend(&self) -> &U; } },
        quote! {
            impl<T: ?__wf::Sized + __wf::Lends<U, Path>, U: ?__wf::Sized, Path> __Lends<U, Path> for T {
                #[inline]
                fn lend(&self) -> &U { __wf::Lends::lend(self) }
            }
        },
        quote_spanned!(span=> __Lends::<#pointee, _>::lend(__given)),
    );
    Some(check.shared(graph.syntax, "lends", edge.number))
}

/// The value of a round, for the port that `edge` feeds, if that port takes such values.
pub fn loops(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<Check> {
    let Target::Port { node, port } = edge.target else { return None };
    let node = Some(&graph.nodes[node]).filter(|node| node.repeat_port() == Some(port))?.syntax;
    let (to, ty) = (graph.target_text(edge.target), &node.ports[port].ty);
    let span = at(node.attributes.repeat.as_ref()?.value.port.as_ref()?.span());
    let wording = Wording {
        message: format!(
            "mismatched types: a round of `{}` gives `{{Self}}`, but `{to}` takes `{{Port}}`",
            node.name
        ),
        label: "this port takes the value of the round before".to_owned(),
        notes: vec![
            "give the port and the value one type, or name no port in `repeat` to poll".to_owned(),
        ],
    };
    let check = Check::new(
        span,
        wording,
        quote! { trait __Loops<Port> { fn carry(self) -> Port; } },
        quote! { impl<T> __Loops<T> for T { #[inline] fn carry(self) -> T { self } } },
        quote_spanned!(span=> __Loops::<#ty>::carry(__given)),
    );
    Some(check.with_decoy(graph.syntax).shared(graph.syntax, "loops", edge.number))
}

const BORROW_OR_CLONE: &str = "borrow it with a port of type `&{Self}`, or derive `Clone`";

/// A cloner for what `edge` carries, which its source cannot give away. `ty` is the source's type.
pub fn source_cloner(graph: &Graph<'_>, edge: &Edge<'_>, ty: Option<&Type>) -> Check {
    let (from, to) = (graph.source_text(edge), graph.target_text(edge.target));
    let by_reference =
        graph.matched_by(edge).map(|_| format!("write `match &{from}`, or derive `Clone`"));
    if let Some(choice) = graph.bound_by(edge) {
        let (syntax, why) =
            (graph.matches[choice].syntax, format!("`{to}` needs a copy of `{from}`"));
        let repair = match syntax.is_by_reference {
            true => BORROW_OR_CLONE.to_owned(),
            false => format!(
                "several ports take it; write `match &{}`, and {BORROW_OR_CLONE}",
                syntax.source.text()
            ),
        };
        return cloner(graph, edge.span, &why, &repair).shared(
            graph.syntax,
            "field_cloner",
            edge.number,
        );
    }
    if graph.carries_undone_item(edge) {
        let why = format!("`{to}` needs a copy of an item of `{from}`");
        return cloner(graph, edge.span, &why, BORROW_OR_CLONE).shared(
            graph.syntax,
            "field_cloner",
            edge.number,
        );
    }
    if !edge.fields.is_empty() {
        let why = format!("`{to}` needs a copy of `{from}`");
        let repair = by_reference
            .unwrap_or_else(|| format!("write `edge move {from} -> …`, {BORROW_OR_CLONE}"));
        return cloner(graph, edge.span, &why, &repair).shared(
            graph.syntax,
            "field_cloner",
            edge.number,
        );
    }
    let why = if graph.is_lent(edge.source) {
        format!("`{to}` needs its own copy of `{from}`, which is also borrowed")
    } else {
        let owners = graph
            .outgoing(edge.source)
            .filter(|other| other.carries_value() && other.fields.is_empty());
        let last = owners.last().map(|last| graph.target_text(last.target)).unwrap_or_default();
        format!("`{to}` and `{last}` both own the value of `{from}`")
    };
    let repair = if ty.is_some_and(types::is_unique_reference) {
        "a `&mut` can go to one port only; to share it, lend a `&Mutex` or a `&RefCell`"
    } else {
        by_reference.as_deref().unwrap_or(BORROW_OR_CLONE)
    };
    cloner(graph, edge.span, &why, repair)
}

/// A cloner for a context that a local run would move, and that a worker has to keep.
pub fn context_cloner(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<Check> {
    if !graph.is_owned_context(edge.source) || !edge.is_move && !edge.fields.is_empty() {
        return None;
    }
    let (from, to) = (graph.source_text(edge), graph.target_text(edge.target));
    let why = format!("a worker keeps `{from}` for every run, so `{to}` needs a copy");
    let check = cloner(graph, edge.span, &why, BORROW_OR_CLONE);
    Some(check.shared(graph.syntax, "context_cloner", edge.number))
}

/// A cloner for the port that `edge` feeds, if the node's body is called more than once.
pub fn port_cloner(graph: &Graph<'_>, edge: &Edge<'_>) -> Option<Check> {
    let Target::Port { node, port } = edge.target else { return None };
    let is_undoing_items = graph.undone_each(node).is_some();
    let node = &graph.nodes[node];
    let occasion = if node.each_port().is_some_and(|each| each != port) {
        "item of `each`"
    } else if is_undoing_items && !graph.carries_undone_item(edge) {
        "item that it undoes"
    } else if node.syntax.attributes.repeat.is_some() && node.repeat_port() != Some(port) {
        "round of `repeat`"
    } else {
        node.syntax.attributes.retry.as_ref().map(|_| "attempt of `retry`")?
    };
    let why = format!("`{}` is cloned for every {occasion}", graph.target_text(edge.target));
    let repair = "borrow it with a reference, put it in an `Arc`, or derive `Clone`";
    let check = cloner(graph, node.syntax.ports[port].ident.span(), &why, repair);
    Some(check.shared(graph.syntax, "port_cloner", edge.number))
}

/// A cloner for the items of the stream `edge`, which something else needs too.
pub fn item_cloner(graph: &Graph<'_>, edge: &Edge<'_>) -> Check {
    let (from, to) = (graph.source_text(edge), graph.target_text(edge.target));
    let (why, repair) = match edge.source {
        Source::Stream(stage, Outlet::Failed)
            if graph.streams(stage, Outlet::Failed).count() == 1 =>
        {
            (
                format!(
                    "`{}` keeps a copy of each item for `{from}`",
                    graph.source_name(edge.source)
                ),
                "let the stage borrow its item, or derive `Clone`",
            )
        }
        _ => (
            format!("`{to}` needs its own copy of each item of `{from}`"),
            "put the items in an `Arc`, or derive `Clone`",
        ),
    };
    cloner(graph, edge.span, &why, repair)
}

/// A cloner: a function that clones what `__given` refers to. Many copies share one, so that a
/// missing `Clone` is one error.
fn cloner(graph: &Graph<'_>, span: Span, why: &str, repair: &str) -> Check {
    let span = at(span);
    let wording = Wording {
        message: format!("{why}, but `{{Self}}` does not implement `Clone`"),
        label: "this needs a copy".to_owned(),
        notes: vec![repair.to_owned()],
    };
    Check::new(
        span,
        wording,
        quote! { trait __Copies: __wf::Sized { fn cloner(&self) -> fn(&Self) -> Self; } },
        quote! {
            impl<T: __wf::Clone> __Copies for T {
                #[inline]
                fn cloner(&self) -> fn(&T) -> T {
                    T::clone
                }
            }
        },
        quote_spanned!(span=> __Copies::cloner(__given)),
    )
    .of_bound(graph.syntax, "{Self}: Clone")
}

/// An iterator over the collection.
pub fn iterates(graph: &Graph<'_>, edge: &Edge<'_>) -> Check {
    let (from, to, span) = (graph.source_text(edge), graph.target_text(edge.target), at(edge.span));
    let wording = Wording {
        message: format!("`{to}` takes the items of a collection, but `{from}` gives `{{Self}}`"),
        label: "expected a collection".to_owned(),
        notes: vec!["`each` needs a `Vec`, or anything else that a `for` loop takes".to_owned()],
    };
    Check::new(
        span,
        wording,
        quote! { trait __Collection<Items, Impl> { fn items(self) -> Items; } },
        quote! {
            impl<T: __wf::IntoIterator> __Collection<T::IntoIter, ()> for T {
                #[inline]
                fn items(self) -> T::IntoIter { self.into_iter() }
            }
            #[diagnostic::do_not_recommend]
            impl<T: __wf::Decoy> __Collection<T, __wf::bool> for T {
                fn items(self) -> T { self }
            }
        },
        quote_spanned!(span=> __Collection::items(__given)),
    )
    .shared(graph.syntax, "iterates", edge.number)
}

/// The iterator, whose order has to be the same in every process of a durable workflow.
///
/// Hash tables are the collections that cannot be walked from the back, having no order to reverse.
pub fn ordered(graph: &Graph<'_>, edge: &Edge<'_>) -> Check {
    let (from, to, span) = (graph.source_text(edge), graph.target_text(edge.target), at(edge.span));
    let wording = Wording {
        message: format!(
            "`{to}` takes the items of `{from}`, but a durable `each` needs an ordered collection"
        ),
        label: "items are recorded by their index".to_owned(),
        notes: vec![
            "use a `Vec`, a `BTreeMap`, a `BTreeSet`, or any other whose iterator is double-ended"
                .to_owned(),
        ],
    };
    Check::new(
        span,
        wording,
        quote!(
            trait __Ordered: __wf::Sized {
                #[inline]
                fn ordered(self) -> Self {
                    self
                }
            }
        ),
        quote!(
            impl<I: __wf::durable::DoubleEndedIterator> __Ordered for I {}
        ),
        quote_spanned!(span=> __Ordered::ordered(__given)),
    )
    .shared(graph.syntax, "ordered", edge.number)
}
