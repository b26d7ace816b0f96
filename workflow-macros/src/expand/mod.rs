//! From a checked graph to code: types and wiring only.
//!
//! A workflow becomes a type, and an anonymous constant that holds the rest: a function for each
//! body, the static plan, a state with a cell for each port, and two closures for each node.
//! `src/tests/expansions` shows three examples.

// From the lowest layer to the highest: each module imports only those above it in this list.
mod tokens;

mod naming;

mod settings;

mod checks;

mod outputs;

mod ports;

mod bodies;

mod testing;

mod durable;

mod state;

mod arms;

mod local;

mod adapters;

mod pipeline;

mod nodes;

mod straight;

mod plan;

mod run;

mod interface;

mod distributed;

mod docs;

mod warnings;

mod fallback;

use proc_macro2::TokenStream;

use crate::graph::Graph;
use crate::syntax::Runtime;
pub use fallback::{broken, fallback};
use state::State;

pub fn workflow(runtime: &Runtime, graph: &Graph<'_>) -> TokenStream {
    let (workflow, state) = (graph.syntax, State::new(graph));
    let tables = straight::tables(graph);
    let items = [
        bodies::expand(workflow, workflow.nodes.iter()),
        plan::expand(graph, &tables.routes),
        state.declaration(&tables.links),
        nodes::expand(&state),
        interface::methods(workflow, &workflow.nodes, &run::body(&state)),
        testing::expand(workflow),
        durable::expand(runtime, workflow),
        distributed::expand(graph),
        checks::declare_shared(runtime, graph),
        warnings::expand(graph),
    ];
    let mut all = interface::declare_type(runtime, workflow, &docs::attribute(graph));
    all.extend(interface::hide(runtime, workflow, &TokenStream::from_iter(items)));
    all
}
