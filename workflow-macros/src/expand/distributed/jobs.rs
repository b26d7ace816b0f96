//! A function for each node, which does whatever a run asks of that node's code.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use super::receive::{self, Stage};
use super::{holder, inner, option, wires};
use crate::expand::state::State;
use crate::expand::tasks::{self, Layers};
use crate::expand::{at, checks, durable};
use crate::graph::{Graph, Node};
use crate::text;

/// The functions, and `__serve`, which picks one.
pub fn expand(state: &State<'_, '_>) -> TokenStream {
    let (graph, name) = (state.graph, &state.graph.syntax.name);
    let signature = quote! {
        <'__call>(__contexts: __Contexts<'__call>, __call: __far::Call<'__call>) -> __far::Answering<'__call>
    };
    let function = |function: &Ident, body: TokenStream| {
        quote! {
            fn #function #signature {
                __wf::Box::pin(async move {
                    let __ports = __call.reader::<#name>();
                    #body
                })
            }
        }
    };
    let names: Vec<_> = (0..graph.nodes.len()).map(|node| format_ident!("__serve{node}")).collect();
    let nodes = names.iter().enumerate().map(|(index, name)| {
        let mut layers = Layers::new(graph, index);
        layers.takes_stand_ins = false;
        function(name, Jobs { state, index, node: &graph.nodes[index], layers }.all())
    });
    let deadline = deadline(graph).map(|body| function(&format_ident!("__deadline"), body));
    let has_deadline = option(deadline.as_ref().map(|_| quote!(__deadline)));
    quote! {
        #(#nodes)*
        #deadline

        fn __serve #signature {
            let __nodes: &[for<'a> fn(__Contexts<'a>, __far::Call<'a>) -> __far::Answering<'a>] = &[#(#names),*];
            __call.dispatch::<#name, __Contexts<'__call>>(__contexts, __nodes, #has_deadline)
        }
    }
}

/// The inputs that the workflow's `timeout` reads, if it has one.
pub fn read_by_timeout(graph: &Graph<'_>) -> Option<Vec<usize>> {
    let limit = tasks::duration(&graph.syntax.attributes.timeout.as_ref()?.value);
    let is_read = |input: &usize| text::mentions(&limit, &graph.inputs[*input].syntax.name);
    Some((0..graph.inputs.len()).filter(is_read).collect())
}

fn deadline(graph: &Graph<'_>) -> Option<TokenStream> {
    let limit = tasks::duration(&graph.syntax.attributes.timeout.as_ref()?.value);
    let inputs = read_by_timeout(graph)?.into_iter().map(|input| receive::input(graph, input));
    Some(quote!(#(#inputs)* __wf::Ok(__far::Reply::Deadline(#limit))))
}

/// The ports that the node's `retry` reads.
pub fn read_by_retry(graph: &Graph<'_>, index: usize) -> Vec<usize> {
    let (node, layers) = (&graph.nodes[index], Layers::new(graph, index));
    let Some(retry) = &node.syntax.attributes.retry else { return Vec::new() };
    let (backoff, only, delay) = (layers.backoff(), &retry.value.only, &retry.value.delay);
    read_by(node, &quote!(#backoff; #only; #delay))
}

fn read_by(node: &Node<'_>, expressions: &TokenStream) -> Vec<usize> {
    let ports = &node.syntax.ports;
    (0..ports.len()).filter(|&port| text::mentions(expressions, &ports[port].name)).collect()
}

struct Jobs<'s, 'g, 'a> {
    state: &'s State<'g, 'a>,
    index: usize,
    node: &'g Node<'a>,
    layers: Layers<'g, 'a>,
}

impl Jobs<'_, '_, '_> {
    fn all(&self) -> TokenStream {
        let contexts =
            self.node.contexts.iter().map(|&input| receive::input(self.state.graph, input));
        let prepare = self.prepare();
        let rest =
            inner(&self.node.syntax.body).map_or_else(|| self.attempt(), |inner| self.nest(inner));
        quote!(#(#contexts)* #prepare #rest)
    }

    /// Tests the `when`, and takes the collection apart.
    fn prepare(&self) -> Option<TokenStream> {
        let when = self.node.syntax.attributes.when.as_ref();
        let condition = when.map(|when| tasks::typed("bool", &when.value));
        let limit = self.node.each_port().map(|_| self.layers.limit());
        if condition.is_none() && limit.is_none() {
            return None;
        }
        let key = self.node.each_port().and_then(|port| self.layers.key(port));
        let mut read = read_by(self.node, &quote!(#condition; #limit; #key));
        read.extend(self.node.each_port().filter(|port| !read.contains(port)));
        let ports = self.ports(read, Stage::Whole);
        let test = condition.map(|condition| {
            quote!(let __runs = #condition; if !__runs { return __wf::Ok(__far::Reply::Skip); })
        });
        let reply = self.split().unwrap_or_else(|| quote!(return __wf::Ok(__far::Reply::Run);));
        Some(quote!(if let __wf::Some(__far::Job::Prepare) = __call.job() { #ports #test #reply }))
    }

    fn split(&self) -> Option<TokenStream> {
        let (graph, port) = (self.state.graph, self.node.each_port()?);
        let others = self.node.incoming[..self.layers.ports.len()].iter().filter(|&&index| {
            let link = &graph.links[index];
            !graph.carries_items(link) && receive::is_sent(graph, link)
        });
        let shared = others.map(|&index| {
            let (link, held) = (&graph.links[index], holder(index));
            let (name, fields) = (graph.source_text(link), link.fields);
            if !receive::is_sent_apart(graph, link) {
                return quote!(__split.share(#name););
            }
            let (hold, wire) = (receive::hold(graph, link.source, &held), wires::of_field(graph, link));
            let field = quote_spanned!(at(link.span)=> &__value #(.#fields)*);
            quote!(#hold if let __wf::Some(__value) = &#held { __split.share_field(#name, #field, &#wire)?; })
        });
        let link = &graph.links[self.node.incoming[port]];
        let (limit, wire) = (self.layers.limit(), wires::of_items(graph, link));
        let (items, item) = self.layers.items(port);
        let and = link.reading.borrows.is_none().then(|| quote!(&));
        let key = self.layers.key(port).into_iter();
        Some(quote! {
            let mut __split = __call.split(#limit, #wire);
            let __items = #items;
            for __item in __items {
                let __item = #item;
                __split.push(#and __item)?;
                #(let __item = &__item; __split.push_key(#key);)*
            }
            #(#shared)*
            return __split.finish();
        })
    }

    fn attempt(&self) -> TokenStream {
        let (index, ports) = (self.index, self.ports(0..self.layers.ports.len(), Stage::Item));
        let timeout = self.timeout().into_iter();
        let (retry, task) = (self.retry(), self.layers.attempt());
        let codec = wires::of_node(index);
        quote! {
            #ports
            #(let __timeout = #timeout;)*
            #retry
            let __task = #task;
            __call.attempt(#index, __task, __backoff, &__ports, #codec()).await
        }
    }

    /// Begins a nested run, ends one, or passes on a request from within one.
    fn nest(&self, inner: &Path) -> TokenStream {
        let names: Vec<_> =
            (0..self.layers.ports.len()).map(|port| format_ident!("__argument{port}")).collect();
        let arguments = names
            .iter()
            .zip(&self.node.incoming)
            .map(|(name, &link)| receive::optional_port(self.state, link, Stage::Item, name));
        // Taken apart and put together, so that a port coerces as an argument would.
        let tuple = quote! {(#(
            match #names { __wf::Some(__value) => __wf::Some(__value), __wf::None => __wf::None },
        )*)};
        let timeout = self.timeout();
        let read_by_timeout = self.ports(read_by(self.node, &quote!(#timeout)), Stage::Item);
        let timeout = option(timeout);
        let leave = self.leave(inner);
        let span = at(inner.span());
        let descend = quote_spanned!(span=> __call.descend(__inner, #tuple));
        let enter = quote_spanned!(span=> __call.enter(__inner, #tuple, __timeout));
        let nested = durable::nested(self.state.graph.syntax, self.node.syntax, inner);
        quote! {
            let __inner = #nested;
            if let __wf::Some(__far::Job::Leave(__left)) = __call.job() {
                #leave
            }
            #(#arguments)*
            if __call.job().is_none() {
                return #descend.await;
            }
            #read_by_timeout
            let __timeout = #timeout;
            #enter
        }
    }

    fn leave(&self, inner: &Path) -> TokenStream {
        let (graph, syntax) = (self.state.graph, self.node.syntax);
        let ports = self.ports(read_by_retry(graph, self.index), Stage::Item);
        let (name, retry, judge) = (&syntax.name, self.retry(), self.layers.judge());
        let convert =
            |from, span| checks::converts_from(graph.syntax, from, &format!("node `{name}`"), span);
        let from_timeout =
            option(syntax.attributes.timeout.as_ref().map(|it| convert("TimedOut", it.span)));
        let from_panic =
            option(syntax.attributes.catch_panic.as_ref().map(|it| convert("Panicked", it.span)));
        let exit = quote_spanned! {at(inner.span())=>
            __far::Call::leave(__inner, __left, #name, __judge, #from_timeout, #from_panic)
        };
        let codec = wires::of_node(self.index);
        quote! {
            #ports
            #retry
            let __judge = #judge;
            return __call.reply(#exit?, __backoff, &__ports, #codec());
        }
    }

    /// Statements that bind `__backoff`, and the cloners that the retry's closures need.
    fn retry(&self) -> TokenStream {
        let read = read_by_retry(self.state.graph, self.index);
        let cloners = self.layers.cloners(read.into_iter(), "attempt of `retry`");
        let backoff = self.layers.backoff();
        quote!(let __backoff = #backoff; #cloners)
    }

    fn timeout(&self) -> Option<TokenStream> {
        self.node.syntax.attributes.timeout.as_ref().map(|timeout| tasks::duration(&timeout.value))
    }

    fn ports(&self, ports: impl IntoIterator<Item = usize>, stage: Stage) -> TokenStream {
        let bind = |port: usize| {
            receive::port(self.state, self.node.incoming[port], stage, &self.layers.ports[port])
        };
        ports.into_iter().map(bind).collect()
    }
}
