//! A node with attributes: the runtime's adapters, nested around its body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::state::State;
use super::{at, bodies, checks, durable, interface, outputs, ports, testing, values};
use crate::graph::{Graph, Link, Node, Source};
use crate::syntax::{self, Body, Duration, Retry, Setting};
use crate::{text, types};

/// Whether a node is more than a future.
pub fn is_needed(workflow: &syntax::Workflow, node: &syntax::Node) -> bool {
    let attributes = &node.attributes;
    workflow.attributes.testable.is_some()
        || durable::is_durable(workflow)
        || attributes.when.is_some()
        || attributes.each.is_some()
        || attributes.retry.is_some()
        || attributes.timeout.is_some()
        || attributes.catch_panic.is_some()
        || attributes.thread().is_some()
        || matches!(node.body, Body::Workflow(_))
}

/// Statements that take the node's ports, and then give its task.
pub fn expand(state: &State<'_, '_>, index: usize) -> TokenStream {
    let (graph, node) = (state.graph, &state.graph.nodes[index]);
    let layers = Layers::new(graph, index);
    let contexts = node.contexts.iter().map(|&input| bind_context(state, input));
    let (names, values) = (
        &layers.ports,
        node.incoming.iter().take(layers.ports.len()).map(|&link| ports::receive(state, link)),
    );
    let stand_in = graph.syntax.attributes.testable.as_ref().map(|_| testing::bind_stand_in(index));
    let prelude = durable::prelude(graph.syntax, node.syntax);
    let task = durable::node(graph.syntax, node.syntax, layers.when());
    quote! {
        #prelude
        #stand_in
        #(#contexts)*
        #(#[allow(clippy::let_unit_value)] let #names = #values;)*
        #task
    }
}

fn bind_context(state: &State<'_, '_>, input: usize) -> TokenStream {
    let (syntax, reference) = (state.graph.inputs[input].syntax, state.lent_input(input));
    let name = &syntax.ident;
    let value = if state.is_lent_as_is(input) {
        reference
    } else {
        quote!((&__wf::probe_of(#reference)).read_context(#reference))
    };
    quote!(#[allow(unused_variables)] let #name = #value;)
}

pub fn duration(duration: &Duration) -> TokenStream {
    match duration {
        Duration::Literal(duration, span) => {
            let (seconds, nanos) = (duration.as_secs(), duration.subsec_nanos());
            quote_spanned!(at(*span)=> __wf::Duration::new(#seconds, #nanos))
        }
        Duration::Expression(expression) => typed("Duration", expression),
    }
}

/// The user's expression, with any mismatch reported on it alone.
pub fn typed(ty: &str, expression: &TokenStream) -> TokenStream {
    let span = at(expression.span());
    let ty = Ident::new(ty, span);
    quote_spanned!(span=> { let __setting: __wf::#ty = #expression; __setting })
}

/// Each method gives an expression for one adapter and those within it.
pub struct Layers<'g, 'a> {
    graph: &'g Graph<'a>,
    node: &'g Node<'a>,
    pub ports: Vec<Ident>,
    pub takes_stand_ins: bool,
}

impl<'g, 'a> Layers<'g, 'a> {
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
        let Some(when) = &self.node.syntax.attributes.when else { return task };
        let condition = durable::condition(self.graph.syntax, typed("bool", &when.value));
        quote!(__wf::When::new(move || if #condition { __wf::Some(#task) } else { __wf::None }))
    }

    fn each(&self) -> TokenStream {
        let (attributes, mut task) = (&self.node.syntax.attributes, self.settings());
        let (Some(each), Some(port)) = (&attributes.each, self.node.each_port()) else {
            return task;
        };
        task = durable::item(self.graph.syntax, self.node.syntax, &self.ports, task);
        if each.value.keeps_going {
            task = quote!(__wf::KeepGoing::new(#task, __wf::describe::<Self>));
        }
        let (limit, name, (items, item)) =
            (self.limit(), &self.ports[port], self.keyed_items(port));
        let items = durable::items(self.graph.syntax, items);
        let others = (0..self.ports.len()).filter(|&other| other != port);
        let (cloners, copies) =
            (self.cloners(others.clone(), "item of `each`"), self.copies(others));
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

    /// How many items run at once.
    pub fn limit(&self) -> TokenStream {
        let attributes = &self.node.syntax.attributes;
        match (
            attributes.each.as_ref().and_then(|each| each.value.limit.as_ref()),
            &attributes.blocking,
        ) {
            (Some(limit), _) => typed("usize", limit),
            (None, Some(_)) => quote!(__wf::cores()),
            (None, None) => quote!(__wf::DEFAULT_LIMIT),
        }
    }

    /// An iterator over the collection in `port`, and its `__item` as the port takes it.
    pub fn items(&self, port: usize) -> (TokenStream, TokenStream) {
        let (link, name) = (self.link(port), &self.ports[port]);
        let is_borrowed = link.reading.borrows.is_some();
        let is_lent_input = is_borrowed && matches!(link.source, Source::Input(_));
        if !link.fields.is_empty() && !is_lent_input {
            // Such a field came through a slot, as a `Vec` of what the port takes.
            return (quote!(__wf::IntoIterator::into_iter(#name)), quote!(__item));
        }
        let items = if is_borrowed { values::lent_items } else { checks::iterates };
        (items(self.graph, link, &quote!(#name)), values::item(self.graph, link))
    }

    /// [`Self::items`], with their keys if the `each` has `key`.
    fn keyed_items(&self, port: usize) -> (TokenStream, TokenStream) {
        let (items, item) = self.items(port);
        let Some(key) = self.key(port) else { return (items, item) };
        let ports = self.node.syntax.ports.iter().enumerate();
        let read = ports.filter(|(other, it)| *other != port && text::mentions(&key, &it.name));
        let copies = self.copies(read.map(|(index, _)| index));
        let items = quote!(__wf::Iterator::map(#items, |__item| #item));
        (quote!(__wf::Keyed::new(#items, { #copies move |__item| #key })), quote!(__item))
    }

    /// The key of `__item`, which is a reference to what `port` takes.
    pub fn key(&self, port: usize) -> Option<TokenStream> {
        let key = self.node.syntax.attributes.each.as_ref()?.value.key.as_ref()?;
        // The closure gets one reference, whether the port owns its item or borrows it.
        let star = self.link(port).reading.borrows.map(|_| quote!(*));
        Some(quote_spanned!(at(key.span())=> __wf::key_of(#star __item, #key)))
    }

    /// Reads the settings while the ports are still at hand.
    fn settings(&self) -> TokenStream {
        let limit =
            self.node.syntax.attributes.timeout.iter().map(|timeout| duration(&timeout.value));
        let task = self.retry();
        quote!({ #(let __timeout = #limit;)* #task })
    }

    fn retry(&self) -> TokenStream {
        let task = self.attempt();
        if self.node.syntax.attributes.retry.is_none() {
            return task;
        }
        let backoff = self.backoff();
        // `each` has made the cloners for all ports but its own.
        let each_port = self.node.each_port();
        let rest = (0..self.ports.len()).filter(|&port| each_port.is_none_or(|each| each == port));
        let cloners = self.cloners(rest, "attempt of `retry`");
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

    /// The settings of the `retry`, apart from its closures.
    pub fn backoff(&self) -> TokenStream {
        let Some(Setting { value: retry, .. }) = &self.node.syntax.attributes.retry else {
            return quote!(__wf::Backoff::DEFAULT);
        };
        let retries = typed("u32", &retry.retries);
        let jitter = retry.jitter.iter().map(|jitter| typed("bool", jitter));
        let [backoff, max_backoff, within] = [&retry.backoff, &retry.max_backoff, &retry.within]
            .map(|setting| setting.iter().map(duration));
        quote!(__wf::Backoff {
            retries: #retries,
            #(jitter: #jitter,)* #(backoff: #backoff,)* #(max_backoff: #max_backoff,)* #(within: #within,)*
            ..__wf::Backoff::DEFAULT
        })
    }

    pub fn attempt(&self) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let (work, judge) = (self.work(), self.judge());
        let convert = |from, span| {
            checks::converts_from(workflow, from, &format!("node `{}`", syntax.name), span)
        };
        let mut task = quote!(__wf::Judged::new(#work, __judge));
        if let Some(timeout) = &syntax.attributes.timeout {
            let convert = convert("TimedOut", timeout.span);
            task = quote!(__wf::Timeout::new(#task, __wf::TokioClock, __timeout, #convert));
        }
        if let Some(catch_panic) = &syntax.attributes.catch_panic {
            let convert = convert("Panicked", catch_panic.span);
            task = quote!(__wf::CatchPanic::new(#task, #convert));
        }
        quote!({ let __judge = #judge; #task })
    }

    fn work(&self) -> TokenStream {
        let (syntax, ports) = (self.node.syntax, &self.ports);
        let body = bodies::path(self.graph.syntax, syntax);
        let is_nested = matches!(syntax.body, Body::Workflow(_));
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
        let (output, error) = (&syntax.output, interface::error_type(workflow));
        let (kind, raised) = (outputs::bind_kind(syntax), checks::raised(workflow, syntax));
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
        let closures = quote!(#only; #delay);
        let ports = self.node.syntax.ports.iter().enumerate();
        let read =
            ports.filter(|(_, port)| text::mentions(&closures, &port.name)).map(|(index, _)| index);
        let copies = self.copies(read);
        let span = at(only.as_ref().or(delay.as_ref()).map_or_else(Span::call_site, Spanned::span));
        let only = only.clone().unwrap_or_else(|| quote!(|_| true));
        let delay = delay.clone().unwrap_or_else(|| quote!(|_| __wf::None));
        (copies, quote_spanned!(span=> __wf::advise(&__error, #only, #delay)))
    }

    /// Statements that make a cloner for each of `ports` that needs one.
    pub fn cloners(&self, ports: impl Iterator<Item = usize>, occasion: &str) -> TokenStream {
        let syntax = self.node.syntax;
        let cloners = self.cloned(ports).map(|(index, cloner)| {
            let (port, name) = (&syntax.ports[index], &self.ports[index]);
            let why = format!("`{}.{}` is cloned for every {occasion}", syntax.name, port.name);
            let repair = "borrow it with a reference, put it in an `Arc`, or derive `Clone`";
            let check = checks::cloner(port.ident.span(), &why, repair, &quote!(&#name));
            quote!(let #cloner = #check;)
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

    fn link(&self, port: usize) -> &Link<'_> {
        &self.graph.links[self.node.incoming[port]]
    }
}
