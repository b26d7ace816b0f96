//! The body of the function that runs a workflow in this process.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::state::State;
use super::tokens::at;
use super::{durable, local, naming, nodes, settings};
use crate::text;

/// Sets the state up, runs the nodes, and gives a `Conclusion`. The inputs and `__options` are in
/// scope.
pub fn body(state: &State<'_, '_>) -> TokenStream {
    let (graph, count) = (state.graph, state.graph.nodes.len());
    let may_have_signals = graph.syntax.nests() || graph.syntax.signals().next().is_some();
    let (name, has_signals) =
        (text::name(&graph.syntax.name), quote!(<Self as __wf::Signalled>::has_signals()));
    let check_journal = may_have_signals
        .then(|| quote!(if #has_signals { __wf::assert_recorded(&__options, #name); }));
    let from_start = match graph.syntax.attributes.from_start {
        false if may_have_signals => has_signals,
        from_start => quote!(#from_start),
    };
    let timeout = settings::workflow_timeout(graph.syntax)
        .map(|limit| quote!(let __options = __wf::with_timeout(__options, #limit, #from_start);));
    let step_items = state.empty_step_items();
    let keys = durable::options(graph.syntax);
    let [lent_failures, restore_failures] = [
        quote!(let __lent_failures = __wf::LentFailures::new(#count);),
        quote!(let __failures = __lent_failures.restore(__failures);),
    ]
    .map(|statement| state.lends_failures.then_some(statement));
    let (lent_values, initial) = (state.empty_lent_values(), state.initial());
    let deliveries = (0..graph.inputs.len()).map(|input| local::deliver_input(state, input));
    let (leaves, output) = (nodes::leaves(graph), local::output(state));
    let plan = naming::plan(graph.syntax);
    quote_spanned! {at(graph.syntax.name.span())=>
        #check_journal
        #timeout
        #keys
        #lent_failures
        #step_items
        let mut __lent_values = #lent_values;
        let (__ending, __output, __failures) = {
            let mut __state = #initial;
            #(#deliveries)*
            let __ending = {
                let __nodes = __wf::pin!(__State::nodes());
                let mut __run = __wf::Run::<#leaves, _, _>::new(__options, &mut __state, __nodes);
                if __run.go_straight().await {
                    __run.arrive()
                } else {
                    __run.detour::<#count, { __wf::words_for(#count) }>().await
                }
            };
            (__ending, #output, __state.failures)
        };
        #restore_failures
        __wf::Conclusion::new(#plan, __ending, __failures, __output)
    }
}
