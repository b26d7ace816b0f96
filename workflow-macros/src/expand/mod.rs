//! From a checked graph to code: types and wiring only.
//!
//! A workflow becomes a type, and an anonymous constant that holds the rest: a function for each
//! body, the static plan, a state with a slot for each port, and two closures for each node.

mod bodies;
mod checks;
mod distributed;
mod docs;
mod durable;
mod fallback;
mod interface;
mod nodes;
mod outputs;
mod plan;
mod ports;
mod state;
mod tasks;
mod testing;
mod values;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::graph::Graph;
pub use fallback::{broken, fallback};
use state::State;

pub fn workflow(runtime: &TokenStream, graph: &Graph<'_>) -> TokenStream {
    let items = if graph.syntax.is_distributed() {
        distributed::with_shared_checks(runtime, || items(graph))
    } else {
        items(graph)
    };
    let mut all = interface::declare_type(runtime, graph.syntax, &docs::attribute(graph));
    all.extend(interface::hide(runtime, graph.syntax, &items));
    all
}

fn items(graph: &Graph<'_>) -> TokenStream {
    let state = State::new(graph);
    let bodies = bodies::expand(graph.syntax, graph.syntax.nodes.iter());
    let plan = plan::expand(graph);
    let (declaration, groups) = (state.declaration(), nodes::expand(&state));
    let methods = interface::methods(graph.syntax, &state.execute());
    let testing = graph.syntax.attributes.testable.as_ref().map(|_| testing::expand(graph.syntax));
    let durable = durable::expand(graph.syntax);
    let distributed = distributed::expand(&state);
    quote!(#bodies #plan #declaration #groups #methods #testing #durable #distributed)
}

/// For generated tokens that errors should place at the user's. Lints still know them as ours.
fn at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// The user's name, as a generated one: no lint fires on it, and the user's code cannot see it.
fn generated(ident: &Ident) -> Ident {
    let mut ident = ident.clone();
    ident.set_span(at(ident.span()));
    ident
}
