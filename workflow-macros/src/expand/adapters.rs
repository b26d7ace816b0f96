//! A node with attributes: the runtime's adapters, nested around its body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::state::State;
use super::tokens::at;
use super::{bodies, checks, durable, local, naming, outputs, ports, settings, testing};
use crate::graph::{Edge, Graph, Node};
use crate::syntax::Retry;
use crate::{text, types};

/// Statements that take the node's ports, and then give its task.
pub fn expand(state: &State<'_, '_>, index: usize) -> TokenStream {
    let (graph, node) = (state.graph, &state.graph.nodes[index]);
    let adapters = Adapters::new(graph, index);
    let contexts = node.contexts.iter().map(|&input| bind_context(state, input));
    let (names, values) = (&adapters.ports, local::receive_all(state, index));
    let stand_in = graph.syntax.attributes.testable.as_ref().map(|_| testing::bind_stand_in(index));
    let prelude = durable::prelude(graph.syntax, node.syntax);
    let task = durable::node(graph.syntax, node.syntax, adapters.when());
    quote! {
        #prelude
        #stand_in
        #(#contexts)*
        #(#[allow(clippy::let_unit_value)] let #names = #values;)*
        #task
    }
}

/// A statement that binds a context under its own name, for the attributes that read it.
fn bind_context(state: &State<'_, '_>, input: usize) -> TokenStream {
    let (syntax, reference) = (state.graph.inputs[input].syntax, state.lent_input(input));
    let name = &syntax.ident;
    let value = if state.graph.is_lent_as_is(input) {
        reference
    } else {
        quote!((&__wf::probe_of(#reference)).read_context(#reference))
    };
    quote!(#[allow(unused_variables)] let #name = #value;)
}

/// The adapters of one node. Most methods give an expression for one adapter and those within it.
pub struct Adapters<'g, 'a> {
    graph: &'g Graph<'a>,
    node: &'g Node<'a>,
    /// The variables that hold the ports.
    pub ports: Vec<Ident>,
    pub takes_stand_ins: bool,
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
        Self { graph, node, ports: names.collect(), takes_stand_ins }
    }

    fn when(&self) -> TokenStream {
        let task = self.each();
        let Some(condition) = settings::condition(self.node.syntax) else { return task };
        let condition = durable::condition(self.graph.syntax, condition);
        quote!(__wf::When::new(move || if #condition { __wf::Some(#task) } else { __wf::None }))
    }

    fn each(&self) -> TokenStream {
        let (attributes, mut task) = (&self.node.syntax.attributes, self.read_timeout());
        let (Some(each), Some(port)) = (&attributes.each, self.node.each_port()) else {
            return task;
        };
        task = durable::item(self.graph.syntax, self.node.syntax, &self.ports, task);
        if each.value.keeps_going {
            task = quote!(__wf::KeepGoing::new(#task, __wf::describe::<Self>));
        }
        let (limit, name) = (settings::limit(self.node.syntax), &self.ports[port]);
        let (items, item) = self.keyed_items(port);
        let items = durable::items(self.graph.syntax, items);
        let others = (0..self.ports.len()).filter(|&other| other != port);
        let (cloners, copies) = (self.cloners(others.clone()), self.copies(others));
        quote!({
            let __limit = #limit;
            #cloners
            __wf::Each::new(#items, __limit, __wf::describe::<Self>, move |__item, __turn: &__wf::Turn<'_>| {
                let #name = #item;
                #copies
                #task
            })
        })
    }

    /// [`ports::items`], with their keys if the `each` has `key`.
    fn keyed_items(&self, port: usize) -> (TokenStream, TokenStream) {
        let name = &self.ports[port];
        let (items, item) = ports::items(self.graph, self.edge(port), &quote!(#name));
        let Some(key) = self.key(port) else { return (items, item) };
        let read = self.node.syntax.ports_read_by(&key).into_iter();
        let copies = self.copies(read.filter(|&other| other != port));
        let items = quote!(__wf::Iterator::map(#items, |__item| #item));
        (quote!(__wf::Keyed::new(#items, { #copies move |__item| #key })), quote!(__item))
    }

    /// The key of `__item`, which is a reference to what `port` takes.
    pub fn key(&self, port: usize) -> Option<TokenStream> {
        let key = self.node.syntax.attributes.each.as_ref()?.value.key.as_ref()?;
        // The closure gets one reference, whether the port owns its item or borrows it.
        let star = self.edge(port).reading.borrows.map(|_| quote!(*));
        Some(quote_spanned!(at(key.span())=> __wf::key_of(#star __item, #key)))
    }

    /// Reads the `timeout` before the ports are moved into the body.
    fn read_timeout(&self) -> TokenStream {
        let limit = settings::timeout(self.node.syntax).into_iter();
        let task = self.retry();
        quote!({ #(let __timeout = #limit;)* #task })
    }

    fn retry(&self) -> TokenStream {
        let task = self.attempt();
        if self.node.syntax.attributes.retry.is_none() {
            return task;
        }
        let backoff = settings::backoff(self.node.syntax);
        // `each` has made the cloners for all ports but its own.
        let each_port = self.node.each_port();
        let rest = (0..self.ports.len()).filter(|&port| each_port.is_none_or(|each| each == port));
        let cloners = self.cloners(rest);
        let copies = self.copies(0..self.ports.len());
        quote!({
            let __backoff = #backoff;
            #cloners
            __wf::Retry::new(move || __backoff, __wf::TokioClock, __wf::describe::<Self>, move || {
                #copies
                #task
            })
        })
    }

    /// One call of the body, with its `timeout` and `catch_panic`.
    pub fn attempt(&self) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let (work, judge) = (durable::noting(workflow, syntax, self.work()), self.judge());
        let mut task = quote!(__wf::Judged::new(#work, __judge));
        if let Some(convert) = checks::timed_out(workflow, syntax) {
            let convert = convert.expression();
            task = quote!(__wf::Timeout::new(#task, __wf::TokioClock, __timeout, #convert));
        }
        if let Some(convert) = checks::panicked(workflow, syntax) {
            let convert = convert.expression();
            task = quote!(__wf::CatchPanic::new(#task, #convert));
        }
        quote!({ let __judge = #judge; #task })
    }

    /// The body, on the thread where it runs.
    fn work(&self) -> TokenStream {
        let (syntax, ports) = (self.node.syntax, &self.ports);
        let body = bodies::path(self.graph.syntax, syntax);
        let is_nested = syntax.body.workflow().is_some();
        let link = is_nested.then(|| quote!(__link,));
        let span = at(syntax.ident.span());
        let call = quote_spanned!(span=> #body(#link #(#ports),*));
        let is_spawned = syntax.attributes.spawn.is_some();
        let work = match syntax.attributes.blocking {
            Some(_) => quote_spanned!(span=> __wf::blocking(move || #call)),
            None if is_spawned => quote_spanned!(span=> __wf::spawned(#call)),
            None => quote!(__wf::Inline::new(#call)),
        };
        let work = if is_nested {
            quote!(__wf::Nested::new(#is_spawned, move |__link| #work))
        } else {
            work
        };
        if self.takes_stand_ins { testing::replaceable(&work, ports) } else { work }
    }

    /// A closure that turns the body's output into the attempt's exit.
    pub fn judge(&self) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let retry = syntax.attributes.retry.as_ref().map(|retry| &retry.value);
        let (copies, advice) = retry
            .map_or_else(|| (quote!(), quote!(__wf::Advice::GiveUp)), |retry| self.advice(retry));
        let (output, error) = (&syntax.output, naming::error_type(workflow));
        let (kind, raised) =
            (outputs::bind_kind(syntax), checks::raised(workflow, syntax).expression());
        quote!({
            #copies
            move |__output: #output| -> __wf::Exit<_, #error> {
                #kind
                match __kind.split(__output) {
                    __wf::Ok(__value) => __wf::Exit::Done(__value),
                    #[allow(unreachable_code)] // If the node is infallible, on older compilers.
                    __wf::Err(__error) => {
                        let __advice = #advice;
                        __wf::Exit::Failed(#raised, __advice)
                    }
                }
            }
        })
    }

    /// Copies of the ports that a retry's closures read, and what they say of `__error`.
    fn advice(&self, retry: &Retry) -> (TokenStream, TokenStream) {
        let (only, delay) = (&retry.only, &retry.delay);
        let read = self.node.syntax.ports_read_by(&quote!(#only; #delay));
        let copies = self.copies(read.into_iter());
        let span = at(only.as_ref().or(delay.as_ref()).map_or_else(Span::call_site, Spanned::span));
        let only = only.clone().unwrap_or_else(|| quote!(|_| true));
        let delay = delay.clone().unwrap_or_else(|| quote!(|_| __wf::None));
        (copies, quote_spanned!(span=> __wf::advise(&__error, #only, #delay)))
    }

    /// Statements that make a cloner for each of `ports` that needs one.
    pub fn cloners(&self, ports: impl Iterator<Item = usize>) -> TokenStream {
        let cloners = self.cloned(ports).filter_map(|(index, cloner)| {
            let name = &self.ports[index];
            let check = checks::port_cloner(self.graph, self.edge(index))?.of(&quote!(&#name));
            Some(quote!(let #cloner = #check;))
        });
        cloners.collect()
    }

    /// Statements that shadow each of `ports` by a copy from its cloner.
    fn copies(&self, ports: impl Iterator<Item = usize>) -> TokenStream {
        let copies = self.cloned(ports).map(|(index, cloner)| {
            let name = &self.ports[index];
            quote!(#[allow(unused_variables)] let #name = #cloner(&#name);)
        });
        copies.collect()
    }

    /// Those of `ports` that may not be `Copy`, each with the name of its cloner.
    fn cloned(&self, ports: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, Ident)> {
        ports
            .filter(|&index| !types::is_surely_copy(&self.node.syntax.ports[index].ty))
            .map(|index| (index, format_ident!("__clone{index}")))
    }

    fn edge(&self, port: usize) -> &Edge<'_> {
        &self.graph.edges[self.node.incoming[port]]
    }
}
