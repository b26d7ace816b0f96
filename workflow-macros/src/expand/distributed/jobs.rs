//! A function for each node, which does whatever a run asks of that node's code.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use super::request::{self, Subject};
use super::{codecs, generics, parts};
use crate::expand::adapters::Adapters;
use crate::expand::checks::{self, Check};
use crate::expand::tokens::{at, option};
use crate::expand::{arms, durable, naming, settings};
use crate::graph::{Graph, Node};
use crate::syntax::Body;

/// The functions, and `__serve`, which picks one.
pub fn expand(graph: &Graph<'_>) -> TokenStream {
    let workflow = naming::own_type(graph.syntax);
    let [contexts, any] = ["'__call", "'__any"].map(|it| request::contexts_type(graph, it));
    let signature = quote! {
        (__contexts: #contexts, __call: __remote::Call<'__call>) -> __remote::Answering<'__call>
    };
    let header =
        |name: &Ident| generics::header(graph.syntax, name, Some(quote!('__call)), &signature);
    let function = |name: &Ident, body: TokenStream| {
        let header = header(name);
        quote! {
            #header {
                __wf::Box::pin(async move {
                    let __ports = __call.reader::<#workflow>();
                    #body
                })
            }
        }
    };
    // The function of its source serves a whole pipeline.
    let server = |node: usize| graph.nodes[node].source.unwrap_or(node);
    let names = (0..graph.nodes.len()).map(|node| format_ident!("__serve{}", server(node)));
    let names = Vec::from_iter(names);
    let served = names.iter().enumerate().filter(|&(index, _)| server(index) == index);
    let nodes = served.map(|(index, name)| {
        if !graph.declared().contains(&index) {
            return function(name, choose(graph, index));
        }
        let adapters = Adapters::on_worker(graph, index);
        function(name, Jobs { graph, index, node: &graph.nodes[index], adapters }.all())
    });
    let (deadline_name, serve) = (format_ident!("__deadline"), header(&format_ident!("__serve")));
    let deadline = deadline(graph).map(|body| function(&deadline_name, body));
    let instance = |name| generics::instance(graph.syntax, name);
    let has_deadline = option(deadline.as_ref().map(|_| instance(&deadline_name)));
    let instances = names.iter().map(instance);
    quote! {
        #(#nodes)*
        #deadline

        #serve {
            let __nodes: &[for<'__any> fn(#any, __remote::Call<'__any>) -> __remote::Answering<'__any>] = &[#(#instances),*];
            __call.dispatch::<#workflow, #contexts>(__contexts, __nodes, #has_deadline)
        }
    }
}

/// The body of the function that reads the workflow's `timeout`, if it has one.
fn deadline(graph: &Graph<'_>) -> Option<TokenStream> {
    let limit = settings::workflow_timeout(graph.syntax)?;
    let inputs = settings::read_by_timeout(graph.syntax)?;
    let inputs = inputs.into_iter().map(|input| request::bind_input(graph, input));
    Some(quote!(#(#inputs)* __wf::Ok(__remote::Reply::Deadline(#limit))))
}

/// The body of the function that asks the arms of a match.
fn choose(graph: &Graph<'_>, choice: usize) -> TokenStream {
    let (decode, matched) = request::matched(graph, choice, &format_ident!("__source"));
    let contexts = graph.nodes[choice].contexts.iter().map(|&it| request::bind_input(graph, it));
    let chosen = arms::chosen(arms::arms(graph, choice), true, |_| quote!({}), &quote!({}));
    quote! {
        #decode
        #(#contexts)*
        let mut __chooser = __ports.chooser(#choice)?;
        if let __wf::Some(__matched) = #matched { #chosen }
        __call.reply_with_choice(&__chooser)
    }
}

/// The code for each `Job` of one node.
struct Jobs<'g, 'a> {
    graph: &'g Graph<'a>,
    index: usize,
    node: &'g Node<'a>,
    adapters: Adapters<'g, 'a>,
}

impl Jobs<'_, '_> {
    fn all(&self) -> TokenStream {
        let contexts =
            self.node.contexts.iter().map(|&input| request::bind_input(self.graph, input));
        let prepare = self.prepare();
        let rest = match &self.node.syntax.body {
            _ if self.node.source.is_some() => parts::run(self.graph, self.index),
            Body::Block(_) | Body::Call(_) => self.attempt(),
            Body::Workflow(inner) => self.nest(inner),
            Body::Signal => self.signal(),
        };
        quote!(#(#contexts)* #prepare #rest)
    }

    /// Tests the `when`, reads the `after`, and takes the collection apart.
    fn prepare(&self) -> Option<TokenStream> {
        let syntax = self.node.syntax;
        let (condition, after) = (settings::condition(syntax), settings::after(syntax));
        let limit = self.node.each_port().map(|_| settings::limit(syntax));
        if condition.is_none() && after.is_none() && limit.is_none() {
            return None;
        }
        let (key, batch) =
            (self.node.each_port().and_then(|it| self.adapters.key(it)), self.node.batch());
        let mut read = syntax.ports_read_by(&quote!(#condition; #after; #limit; #key; #batch));
        read.extend(self.node.each_port().filter(|port| !read.contains(port)));
        read.retain(|&port| self.node.emit_ports().all(|emits| emits != port));
        let ports = self.ports(read, Subject::Node);
        let test = condition.map(|condition| {
            quote!(let __runs = #condition; if !__runs { return __wf::Ok(__remote::Reply::Skip); })
        });
        if syntax.is_signal() {
            return test;
        }
        let (after, reply) =
            (option(after), self.split().unwrap_or_else(|| quote!(__remote::Reply::Run)));
        Some(quote! {
            if let __wf::Some(__remote::Job::Prepare) = __call.job() {
                #ports
                #test
                let __after = #after;
                return __wf::Ok(__remote::Reply::after(__after, { #reply }));
            }
        })
    }

    /// Reads the `timeout` of a signal, whose only job is to be prepared.
    fn signal(&self) -> TokenStream {
        let (syntax, name) = (self.node.syntax, &self.node.syntax.name);
        let timeout = settings::timeout(syntax).zip(checks::timed_out(self.graph.syntax, syntax));
        let Some((limit, convert)) = timeout else { return quote!(__wf::Ok(__remote::Reply::Run)) };
        let convert = convert.expression();
        quote!(__call.reply_with_expiry(#name, #limit, #convert, &__ports))
    }

    /// Statements that give the items of an `each`, and what they all share.
    fn split(&self) -> Option<TokenStream> {
        let (graph, port) = (self.graph, self.node.each_port()?);
        let others = graph.incoming(self.index).filter(|edge| {
            edge.carries_value() && !graph.carries_items(edge) && request::is_sent(graph, edge)
        });
        let shared = others.map(|edge| {
            if let Some(choice) = graph.bound_by(edge) {
                let names = [edge, graph.edge_to(choice, 0)].map(|it| graph.source_name(it.source));
                return quote!(#(__split.share(#names);)*);
            }
            let (name, fields) = (graph.source_text(edge), edge.fields);
            if !request::is_sent_apart(graph, edge) {
                return quote!(__split.share(#name););
            }
            let decoded = request::variable(edge);
            let decode = request::decode(graph, edge.source, &decoded);
            let codec = checks::field_codec(graph, edge).expression();
            let field = quote_spanned!(at(edge.span)=> &__value #(.#fields)*);
            quote!(#decode if let __wf::Some(__value) = &#decoded { __split.share_field(#name, #field, &#codec)?; })
        });
        let (edge, batch) =
            (graph.edge_to(self.index, port), settings::batch(self.node.syntax).into_iter());
        let (limit, codec) =
            (settings::limit(self.node.syntax), checks::item_codec(graph, edge).expression());
        let (items, item) = self.adapters.items(port);
        let and = edge.reading.borrows.is_none().then(|| quote!(&));
        let key = self.adapters.key(port).into_iter();
        Some(quote! {
            let mut __split = __call.split(#limit, #codec);
            #(let __batch = #batch;)*
            let __items = #items;
            for __item in __items {
                let __item = #item;
                __split.push(#and __item)?;
                #(let __item = &__item; __split.push_key(#key);)*
            }
            #(#shared)*
            __split.finish()
        })
    }

    /// Makes one attempt of the node, or of one item.
    fn attempt(&self) -> TokenStream {
        let (index, ports) = (self.index, self.ports(0..self.adapters.ports.len(), Subject::Item));
        let timeout = settings::timeout(self.node.syntax).into_iter();
        let (retry, task, reply) = (self.retry(), self.adapters.attempt(false), self.reply());
        quote! {
            #ports
            #(let __timeout = #timeout;)*
            #retry
            let __task = #task;
            let __exit = __call.attempt(#index, __task, &__ports).await;
            #reply
        }
    }

    /// Encodes `__exit`, after [`Self::retry`].
    fn reply(&self) -> TokenStream {
        let (codec, name) = (codecs::of_node(self.graph, self.index), &self.node.syntax.name);
        match self.node.syntax.attributes.repeat {
            Some(_) => {
                quote!(__call.reply_to_round(#name, __until, __exit, __backoff, &__ports, #codec()))
            }
            None => quote!(__call.reply(__exit, __backoff, &__ports, #codec())),
        }
    }

    /// Begins a nested run, ends one, or passes on a request from within one.
    fn nest(&self, inner: &Path) -> TokenStream {
        let names: Vec<_> =
            (0..self.adapters.ports.len()).map(|port| format_ident!("__argument{port}")).collect();
        // A request from within the nested run may have come without a port.
        let arguments = names.iter().zip(self.graph.port_edges(self.index)).enumerate();
        let arguments = arguments.map(|(number, (name, edge))| {
            let (statements, port) = request::receive(self.graph, edge, Subject::Item);
            let (port, previous) = (port.optional(), self.previous(number).into_iter());
            quote!(#statements let #name = #port; #(let #name = __wf::Option::or(#previous, #name);)*)
        });
        // Each `Option` is rebuilt, so that a port coerces as an argument would.
        let tuple = quote! {(#(
            match #names { __wf::Some(__value) => __wf::Some(__value), __wf::None => __wf::None },
        )*)};
        let timeout = settings::timeout(self.node.syntax);
        let read_by_timeout =
            self.ports(self.node.syntax.ports_read_by(&quote!(#timeout)), Subject::Item);
        let timeout = option(timeout);
        let leave = self.leave(inner);
        let span = at(inner.span());
        let descend = quote_spanned!(span=> __call.descend(__inner, #tuple));
        let enter = quote_spanned!(span=> __call.enter(__inner, #tuple, __timeout));
        let nested = checks::nested(self.graph.syntax, self.node.syntax, inner).expression();
        quote! {
            let __inner = #nested;
            if let __wf::Some(__remote::Job::Leave(__left)) = __call.job() {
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

    /// Turns the end of a nested run into the exit of the attempt.
    fn leave(&self, inner: &Path) -> TokenStream {
        let (graph, syntax) = (self.graph, self.node.syntax);
        let ports = self.ports(settings::read_to_judge(syntax), Subject::Item);
        let (name, retry, judge) = (&syntax.name, self.retry(), self.adapters.judge());
        let [from_timeout, from_panic] = [checks::timed_out, checks::panicked]
            .map(|check| option(check(graph.syntax, syntax).as_ref().map(Check::expression)));
        let own = durable::own_codec(graph.syntax, syntax);
        let exit = quote_spanned! {at(inner.span())=>
            __remote::Call::leave(__inner, __left, #name, __judge, #own, #from_timeout, #from_panic)
        };
        let reply = self.reply();
        quote! {
            #ports
            #retry
            let __judge = #judge;
            let __exit = #exit?;
            return #reply;
        }
    }

    /// Statements that bind `__backoff` and any `__until`, with the cloners that their closures need.
    fn retry(&self) -> TokenStream {
        let read = settings::read_to_judge(self.node.syntax);
        let cloners = self.adapters.cloners(read.into_iter());
        let backoff = settings::backoff(self.node.syntax);
        let until = self.adapters.until().into_iter();
        quote!(let __backoff = #backoff; #cloners #(let __until = #until;)*)
    }

    /// Statements that bind these `ports`.
    fn ports(&self, ports: impl IntoIterator<Item = usize>, subject: Subject) -> TokenStream {
        let bind = |port: usize| {
            let edge = self.graph.edge_to(self.index, port);
            let name = &self.adapters.ports[port];
            let first = request::bind_port(self.graph, edge, subject, name);
            let previous = self.previous(port).filter(|_| subject == Subject::Item).into_iter();
            quote!(#first #(let #name = __wf::Option::unwrap_or(#previous, #name);)*)
        };
        ports.into_iter().map(bind).collect()
    }

    /// An `Option` of the value of the round before, if `port` takes that.
    fn previous(&self, port: usize) -> Option<TokenStream> {
        let (_, value) = self.adapters.carry().filter(|_| self.node.repeat_port() == Some(port))?;
        let codec = codecs::of_node(self.graph, self.index);
        Some(quote!(__wf::Option::map(__ports.previous(#codec())?, |__value| #value)))
    }
}
