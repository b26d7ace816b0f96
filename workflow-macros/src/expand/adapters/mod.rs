//! A node with attributes: the runtime's adapters, nested around its body.

mod attempts;
mod copies;
mod items;
mod rounds;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::state::State;
use super::{checks, durable, local, naming, settings, testing};
use crate::graph::{Edge, Graph, Node};
use crate::text;

/// Statements that take the node's ports, and then give its task.
pub fn expand(state: &State<'_, '_>, index: usize) -> TokenStream {
    let (graph, node) = (state.graph, &state.graph.nodes[index]);
    let adapters = Adapters::new(graph, index);
    let ports = adapters.bind_ports(state);
    let prelude = durable::prelude(graph.syntax, node.syntax);
    let step_items = graph.keeps_items(index).then(|| state.step_items(index)).into_iter();
    let undone = graph.undone_each(index).map(|step| local::bind_undone(state, index, step));
    let task = durable::node(graph.syntax, node.syntax, adapters.around(adapters.each()));
    quote! {
        #prelude
        #(let __step_items = #step_items;)*
        #undone
        #ports
        #task
    }
}

/// The adapters of one node. Most methods give an expression for one adapter and those within it.
pub struct Adapters<'g, 'a> {
    graph: &'g Graph<'a>,
    pub index: usize,
    node: &'g Node<'a>,
    /// The variables that hold the ports.
    pub ports: Vec<Ident>,
    takes_stand_ins: bool,
    /// The function that words an error for observers.
    pub describe: TokenStream,
}

impl<'g, 'a> Adapters<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>, index: usize) -> Self {
        let node = &graph.nodes[index];
        let expressions = node.syntax.attributes.expressions();
        // Only the ports that attributes read need the user's names.
        let names = node.syntax.ports.iter().enumerate().map(|(index, port)| {
            if text::mentions(&expressions, &port.name) {
                port.ident.clone()
            } else {
                format_ident!("__port{index}")
            }
        });
        let takes_stand_ins = graph.syntax.attributes.testable.is_some();
        let describe = quote!(__wf::describe::<Self>);
        Self { graph, index, node, ports: names.collect(), takes_stand_ins, describe }
    }

    /// For a worker of a cluster, which has no state of the run, and no stand-ins.
    pub fn on_worker(graph: &'g Graph<'a>, index: usize) -> Self {
        let workflow = naming::own_type(graph.syntax);
        let describe = quote!(__wf::remote::describe::<#workflow>);
        Self { takes_stand_ins: false, describe, ..Self::new(graph, index) }
    }

    /// Statements that take from the state the node's ports, its stand-in, and the contexts that its
    /// attributes read.
    pub fn bind_ports(&self, state: &State<'_, '_>) -> TokenStream {
        let contexts = self.node.contexts.iter().map(|&input| state.bind_context(input));
        let (names, values) = (&self.ports, local::receive_all(state, self.index));
        let number = self.index - self.graph.declared().start;
        let stand_in = self.takes_stand_ins.then(|| testing::bind_stand_in(number));
        quote! {
            #stand_in
            #(#contexts)*
            #(#[allow(clippy::let_unit_value, unused_variables)] let #names = #values;)*
        }
    }

    /// The adapters that go around all items, or around a whole pipeline.
    pub fn around(&self, task: TokenStream) -> TokenStream {
        let mut task = self.when(self.after(task));
        let mut racers = self.node.race.iter().flat_map(|&race| &self.graph.races[race]);
        if racers.any(|&racer| racer != self.index && self.graph.nodes[racer].syntax.is_signal()) {
            task = quote!(__wf::durable::contender(#task));
        }
        if self.node.is_withdrawable() { quote!(__wf::Withdrawable::new(#task)) } else { task }
    }

    fn when(&self, task: TokenStream) -> TokenStream {
        let own = settings::condition(self.node.syntax);
        let own = own.map(|condition| durable::condition(self.graph.syntax, condition));
        let condition = match (self.undoes_items(), own) {
            (false, None) => return task,
            (false, Some(own)) => own,
            (true, None) => quote!(!__undone.is_empty()),
            (true, Some(own)) => quote!(!__undone.is_empty() && (#own)),
        };
        quote!(__wf::When::new(move || if #condition { __wf::Some(#task) } else { __wf::None }))
    }

    fn after(&self, mut task: TokenStream) -> TokenStream {
        let attributes = &self.node.syntax.attributes;
        let waits = attributes.after.is_some() || attributes.repeat.is_some();
        if attributes.when.is_some() || waits || self.undoes_items() {
            task = quote!(__wf::Slotted::new(#task));
        }
        let Some(delay) = settings::after(self.node.syntax) else { return task };
        quote!(__wf::After::new(#delay, __wf::TokioClock, #task))
    }

    fn undoes_items(&self) -> bool {
        self.graph.undone_each(self.index).is_some()
    }

    /// The wait for a signal, with its `timeout`.
    fn signal(&self) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let timeout = settings::timeout(syntax).zip(checks::timed_out(workflow, syntax));
        let timeout = timeout.map(|(limit, convert)| {
            let convert = convert.expression();
            quote!(.timeout(#limit, #convert))
        });
        let task = quote!(__wf::durable::Awaited::new(__codec) #timeout);
        if self.takes_stand_ins { testing::replaceable(&task, &[]) } else { task }
    }

    fn edge(&self, port: usize) -> &Edge<'_> {
        &self.graph.edges[self.node.ports[port]]
    }
}

/// The variable that holds the `Queue` behind the `#[emit]` port with this number.
pub fn queue(port: usize) -> Ident {
    format_ident!("__queue{port}")
}
