//! The two closures around each body, in groups of a fixed size.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::state::State;
use super::{adapters, bodies, durable, local, outputs, pipeline};
use crate::graph::Graph;

/// The arity of the runtime's `Leaf` and `Fork`.
pub const GROUP: usize = 16;

/// Past this, the futures of a run could overflow a stack, so each leaf goes on the heap.
const MOST_INLINE_NODES: usize = 128;

/// The number of leaves. Even a workflow without nodes has one.
pub fn leaves(graph: &Graph<'_>) -> usize {
    graph.nodes.len().div_ceil(GROUP).max(1)
}

/// Functions that build the groups, with `nodes` as the root.
pub fn expand(state: &State<'_, '_>) -> TokenStream {
    let nodes: Vec<_> = state.graph.order.iter().map(|place| node(state, place.node)).collect();
    // Each group has a function of its own, so that rustc sees one group's type at a time.
    let mut functions = Vec::new();
    let mut call = |group: TokenStream| {
        let name = format_ident!("group{}", functions.len());
        functions.push(quote!(#[inline] fn #name() -> impl __wf::Group<Self> { #group }));
        quote!(Self::#name())
    };

    let mut groups = Vec::new();
    for leaf in nodes.chunks(GROUP).map(leaf) {
        groups.push(if nodes.len() > MOST_INLINE_NODES { boxed(&call(leaf)) } else { leaf });
    }
    while groups.len() > 1 {
        let calls: Vec<_> = groups.into_iter().map(&mut call).collect();
        groups =
            calls.chunks(GROUP).map(padded).map(|members| quote!(__wf::fork(#members))).collect();
    }
    let root = groups.pop().unwrap_or_else(|| leaf(&[]));
    let functions = quote!(#(#functions)* #[inline] fn nodes() -> impl __wf::Group<Self> { #root });
    // Older compilers see that an infallible node never gets to its `Err` arm.
    let mut implementation = quote!(#[allow(unreachable_code)]);
    implementation.extend(state.implement(None, &functions));
    implementation
}

fn leaf(nodes: &[TokenStream]) -> TokenStream {
    let members = padded(nodes);
    quote!(__wf::leaf((#members)))
}

fn boxed(leaf: &TokenStream) -> TokenStream {
    quote! {
        let mut __leaf = __wf::OnHeap::NEW;
        __wf::opaque(move |__place, __request, __state: &mut Self, __turn| {
            __leaf.follow(|| #leaf, __place, __request, __state, __turn)
        })
    }
}

fn padded(members: &[TokenStream]) -> TokenStream {
    let vacancies = (members.len()..GROUP).map(|_| quote!(__wf::Vacant));
    quote!(#(#members,)* #(#vacancies,)*)
}

/// The closure that starts a node, and the closure that hands on its output.
fn node(state: &State<'_, '_>, index: usize) -> TokenStream {
    let (workflow, node) = (state.graph.syntax, &state.graph.nodes[index]);
    let parameters = quote!(__state: &mut Self, __turn: &__wf::Turn<'_>);
    if !state.graph.declared().contains(&index) {
        let arm = local::receive_all(state, index).collect();
        let task = durable::choice(workflow, index, &arm);
        return quote!(__wf::task_node::<#index, _, _, _, _>(|#parameters| #task, |_, _| {}));
    }
    match node.source {
        Some(source) if source == index => {
            let closures = pipeline::closures(state, index);
            return quote!(__wf::task_node::<#index, _, _, _, _>(#closures));
        }
        // The source has the turns of all parts.
        Some(_) => return quote!(__wf::Vacant),
        None => {}
    }
    let deliveries = local::deliver_output(state, index);
    if workflow.needs_adapters(node.syntax) || node.is_withdrawable() || node.is_step {
        let task = adapters::expand(state, index);
        return quote!(__wf::task_node::<#index, _, _, _, _>(|#parameters| { #task }, |__state: &mut Self, __value| { #deliveries }));
    }
    let body = bodies::path(workflow, node.syntax);
    let ports = local::receive_all(state, index);
    let success = quote!(#deliveries __wf::TurnEnd::Succeeded);
    let (output, split) =
        (&node.syntax.output, outputs::split(workflow, node.syntax, index, &success));
    quote! {(
        |#parameters| #body(#(#ports),*),
        |__state: &mut Self, __turn: &mut __wf::Turn<'_>, __output: #output| { #split },
    )}
}
