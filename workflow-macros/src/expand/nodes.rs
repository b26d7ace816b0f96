//! The two closures around each body, in groups of a fixed size.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::state::State;
use super::{bodies, durable, outputs, ports, tasks, values};

/// The arity of the runtime's `Leaf` and `Fork`.
const GROUP: usize = 16;

/// Past this, the futures of a run could overflow a stack, so each leaf goes on the heap.
const MOST_INLINE_NODES: usize = 128;

/// Functions that build the groups, with `nodes` as the root.
pub fn expand(state: &State<'_, '_>) -> TokenStream {
    let nodes: Vec<_> = state.graph.order.iter().map(|stride| node(state, stride.node)).collect();
    // Each has a function of its own, so that rustc sees one group's type at a time.
    let mut functions = Vec::new();
    let mut call = |group: TokenStream| {
        let name = format_ident!("group{}", functions.len());
        functions.push(quote!(#[inline] fn #name() -> impl __wf::Group<Self> { #group }));
        quote!(Self::#name())
    };

    let mut level = Vec::new();
    for (index, members) in nodes.chunks(GROUP).map(padded).enumerate() {
        let first = index * GROUP;
        let first = quote!(__wf::At::<#first>);
        let leaf = quote!(__wf::leaf(#first, (#members)));
        level.push(if nodes.len() > MOST_INLINE_NODES { boxed(&first, &call(leaf)) } else { leaf });
    }
    while level.len() > 1 {
        let calls: Vec<_> = level.into_iter().map(&mut call).collect();
        level =
            calls.chunks(GROUP).map(padded).map(|members| quote!(__wf::fork(#members))).collect();
    }
    let root = level.pop().unwrap_or_else(|| quote!(__wf::Vacant));
    state.implement(
        None,
        &quote!(#(#functions)* #[inline] fn nodes() -> impl __wf::Group<Self> { #root }),
    )
}

fn boxed(first: &TokenStream, leaf: &TokenStream) -> TokenStream {
    quote! {
        let mut __leaf = __wf::Box::pin(#leaf);
        __wf::boxed(#first, move |__walk, __state: &mut Self, __turn| {
            __wf::Group::walk(__leaf.as_mut(), __walk, __state, __turn)
        })
    }
}

fn padded(members: &[TokenStream]) -> TokenStream {
    let vacancies = (members.len()..GROUP).map(|_| quote!(__wf::Vacant));
    quote!(#(#members,)* #(#vacancies,)*)
}

fn node(state: &State<'_, '_>, index: usize) -> TokenStream {
    let (workflow, node) = (state.graph.syntax, &state.graph.nodes[index]);
    let parameters = quote!(__state: &mut Self, __turn: &__wf::Turn<'_>);
    let deliveries = values::deliver_output(state, index);
    let wraps_all = workflow.attributes.testable.is_some() || durable::is_durable(workflow);
    if wraps_all || tasks::is_needed(node.syntax) {
        let task = tasks::expand(state, index);
        return quote!(__wf::task_node(|#parameters| { #task }, |__state: &mut Self, __value| { #deliveries }));
    }
    let body = bodies::path(workflow, node.syntax);
    let ports =
        node.incoming[..node.syntax.ports.len()].iter().map(|&link| ports::receive(state, link));
    let (output, split) = (&node.syntax.output, outputs::split(workflow, node.syntax));
    quote! {(
        |#parameters| #body(#(#ports),*),
        |__state: &mut Self, __turn: &mut __wf::Turn<'_>, __output: #output| {
            #split
            #deliveries
            __wf::Step::Succeeded
        },
    )}
}
