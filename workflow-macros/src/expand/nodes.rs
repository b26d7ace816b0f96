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
    let count = state.graph.nodes.len();
    let nodes: Vec<_> = state.graph.order.iter().map(|stride| node(state, stride.node)).collect();
    let leaves = nodes.chunks(GROUP).map(|nodes| {
        let members = padded(nodes);
        let leaf = quote!(__wf::Leaf::new::<Self>((#members)));
        if count > MOST_INLINE_NODES { quote!(__wf::Box::pin(#leaf)) } else { leaf }
    });

    let (mut level, mut functions) = (leaves.collect::<Vec<_>>(), Vec::new());
    while level.len() > 1 {
        let mut call = |group| {
            let name = format_ident!("group{}", functions.len());
            functions.push(quote!(#[inline] fn #name() -> impl __wf::Group<Self> { #group }));
            quote!(Self::#name())
        };
        let calls: Vec<_> = level.into_iter().map(&mut call).collect();
        level = calls
            .chunks(GROUP)
            .map(padded)
            .map(|members| quote!(__wf::Fork::new(#members)))
            .collect();
    }
    let root = level.pop().unwrap_or_else(|| quote!(__wf::Vacant));
    state.implement(
        None,
        &quote!(#(#functions)* #[inline] fn nodes() -> impl __wf::Group<Self> { #root }),
    )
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
