//! A function for each node, which does whatever a run asks of that node's code.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use super::codecs;
use super::request::{self, Subject};
use crate::expand::adapters::Adapters;
use crate::expand::checks::{self, Check};
use crate::expand::tokens::{at, option};
use crate::expand::{durable, ports, settings};
use crate::graph::{Graph, Node};

/// The functions, and `__serve`, which picks one.
pub fn expand(graph: &Graph<'_>) -> TokenStream {
    let name = &graph.syntax.name;
    let signature = quote! {
        <'__call>(__contexts: __Contexts<'__call>, __call: __remote::Call<'__call>) -> __remote::Answering<'__call>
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
        let mut adapters = Adapters::new(graph, index);
        adapters.takes_stand_ins = false;
        function(name, Jobs { graph, index, node: &graph.nodes[index], adapters }.all())
    });
    let deadline = deadline(graph).map(|body| function(&format_ident!("__deadline"), body));
    let has_deadline = option(deadline.as_ref().map(|_| quote!(__deadline)));
    quote! {
        #(#nodes)*
        #deadline

        fn __serve #signature {
            let __nodes: &[for<'a> fn(__Contexts<'a>, __remote::Call<'a>) -> __remote::Answering<'a>] = &[#(#names),*];
            __call.dispatch::<#name, __Contexts<'__call>>(__contexts, __nodes, #has_deadline)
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
        let rest = self
            .node
            .syntax
            .body
            .workflow()
            .map_or_else(|| self.attempt(), |inner| self.nest(inner));
        quote!(#(#contexts)* #prepare #rest)
    }

    /// Tests the `when`, and takes the collection apart.
    fn prepare(&self) -> Option<TokenStream> {
        let condition = settings::condition(self.node.syntax);
        let limit = self.node.each_port().map(|_| settings::limit(self.node.syntax));
        if condition.is_none() && limit.is_none() {
            return None;
        }
        let key = self.node.each_port().and_then(|port| self.adapters.key(port));
        let mut read = self.node.syntax.ports_read_by(&quote!(#condition; #limit; #key));
        read.extend(self.node.each_port().filter(|port| !read.contains(port)));
        let ports = self.ports(read, Subject::Node);
        let test = condition.map(|condition| {
            quote!(let __runs = #condition; if !__runs { return __wf::Ok(__remote::Reply::Skip); })
        });
        let reply = self.split().unwrap_or_else(|| quote!(return __wf::Ok(__remote::Reply::Run);));
        Some(
            quote!(if let __wf::Some(__remote::Job::Prepare) = __call.job() { #ports #test #reply }),
        )
    }

    /// Replies with the items of an `each`, and with what they all share.
    fn split(&self) -> Option<TokenStream> {
        let (graph, port) = (self.graph, self.node.each_port()?);
        let others = graph.incoming(self.index).filter(|edge| {
            edge.carries_value() && !graph.carries_items(edge) && request::is_sent(graph, edge)
        });
        let shared = others.map(|edge| {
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
        let (edge, name) = (graph.edge_to(self.index, port), &self.adapters.ports[port]);
        let (limit, codec) =
            (settings::limit(self.node.syntax), checks::item_codec(graph, edge).expression());
        let (items, item) = ports::items(graph, edge, &quote!(#name));
        let and = edge.reading.borrows.is_none().then(|| quote!(&));
        let key = self.adapters.key(port).into_iter();
        Some(quote! {
            let mut __split = __call.split(#limit, #codec);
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

    /// Makes one attempt of the node, or of one item.
    fn attempt(&self) -> TokenStream {
        let (index, ports) = (self.index, self.ports(0..self.adapters.ports.len(), Subject::Item));
        let timeout = settings::timeout(self.node.syntax).into_iter();
        let (retry, task) = (self.retry(), self.adapters.attempt());
        let codec = codecs::of_node(index);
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
            (0..self.adapters.ports.len()).map(|port| format_ident!("__argument{port}")).collect();
        // A request from within the nested run may have come without a port.
        let arguments = names.iter().zip(self.graph.incoming(self.index)).map(|(name, edge)| {
            let (statements, port) = request::receive(self.graph, edge, Subject::Item);
            let port = port.optional();
            quote!(#statements let #name = #port;)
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
        let ports = self.ports(settings::read_by_retry(syntax), Subject::Item);
        let (name, retry, judge) = (&syntax.name, self.retry(), self.adapters.judge());
        let [from_timeout, from_panic] = [checks::timed_out, checks::panicked]
            .map(|check| option(check(graph.syntax, syntax).as_ref().map(Check::expression)));
        let own = durable::own_codec(graph.syntax, syntax);
        let exit = quote_spanned! {at(inner.span())=>
            __remote::Call::leave(__inner, __left, #name, __judge, #own, #from_timeout, #from_panic)
        };
        let codec = codecs::of_node(self.index);
        quote! {
            #ports
            #retry
            let __judge = #judge;
            return __call.reply(#exit?, __backoff, &__ports, #codec());
        }
    }

    /// Statements that bind `__backoff`, and the cloners that the retry's closures need.
    fn retry(&self) -> TokenStream {
        let read = settings::read_by_retry(self.node.syntax);
        let cloners = self.adapters.cloners(read.into_iter());
        let backoff = settings::backoff(self.node.syntax);
        quote!(let __backoff = #backoff; #cloners)
    }

    /// Statements that bind these `ports`.
    fn ports(&self, ports: impl IntoIterator<Item = usize>, subject: Subject) -> TokenStream {
        let bind = |port: usize| {
            let edge = self.graph.edge_to(self.index, port);
            request::bind_port(self.graph, edge, subject, &self.adapters.ports[port])
        };
        ports.into_iter().map(bind).collect()
    }
}
