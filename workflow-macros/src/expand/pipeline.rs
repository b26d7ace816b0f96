//! A pipeline: the tree of its parts, as the task of its source.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Index;

use super::adapters::{Adapters, queue};
use super::state::State;
use super::{checks, durable, local, naming, ports, settings};
use crate::graph::{Edge, Graph, Outlet, Source};

/// The two closures of the `source` of a pipeline in a local run, as the arguments of `task_node`.
pub fn closures(state: &State<'_, '_>, source: usize) -> TokenStream {
    let (graph, workflow) = (state.graph, state.graph.syntax);
    let (node, adapters) = (&graph.nodes[source], Adapters::new(graph, source));
    let store = node.cursor_port().filter(|_| workflow.is_durable()).map(|(_, cursor)| {
        let codec = checks::cursor_codec(workflow, node.syntax, cursor).expression();
        quote!(__wf::durable::RecordedCursor(#codec))
    });
    let tree = Tree { graph, is_local: true, bind_ports: &|adapters| adapters.bind_ports(state) };
    let (statements, task) = tree.pipeline(source, store);
    let kept = |&part: &usize| (part, graph.keeps_value(part).then_some(graph.nodes[part].syntax));
    let task = durable::pipeline(
        workflow,
        &Vec::from_iter(node.parts.iter().map(kept)),
        adapters.around(durable::booked(workflow, task)),
    );
    let had_begun = durable::had_begun(workflow, node.syntax);

    let deliveries = node.parts.iter().enumerate().filter(|&(_, &part)| graph.keeps_value(part));
    let deliveries = deliveries.map(|(position, &part)| {
        let (position, deliveries) = (Index::from(position), local::deliver_output(state, part));
        quote!(if let __wf::Some(__value) = __values.#position { #deliveries })
    });
    quote! {
        |__state: &mut Self, __turn: &__wf::Turn<'_>| { #had_begun #statements #task },
        |__state: &mut Self, __values| { #(#deliveries)* },
    }
}

/// Builds the tree of a pipeline, wherever the ports of its parts come from.
pub struct Tree<'t, 'g, 'a> {
    pub graph: &'g Graph<'a>,
    /// The pipeline is not on a worker of a cluster, and so can have stand-ins.
    pub is_local: bool,
    /// Gives statements that bind the ports of a part, and the contexts that its attributes read.
    pub bind_ports: &'t dyn Fn(&Adapters<'g, 'a>) -> TokenStream,
}

/// An expression for a branch of the tree, and a pattern for the values that the branch gives.
struct Branch {
    tree: TokenStream,
    pattern: TokenStream,
}

impl<'g, 'a> Tree<'_, 'g, 'a> {
    /// Statements that take the ports of all parts, and then an expression for the pipeline's task.
    /// Its value is a tuple with an `Option` for each part.
    ///
    /// `store` is the `CursorStore`, if the pipeline needs one.
    pub fn pipeline(
        &self,
        source: usize,
        store: Option<TokenStream>,
    ) -> (TokenStream, TokenStream) {
        let (graph, adapters) = (self.graph, self.adapters(source));
        let (Branch { tree: outlets, pattern }, own) = (self.outlets(source), value(source));
        let marks = graph.nodes[source].cursor_port().map(|(_, cursor)| quote!(let __marks = <__wf::stream::Marks<#cursor> as __wf::Default>::default();));
        let cursor = store.map_or_else(
            || quote!(()),
            |store| quote!(__wf::stream::Stored::new(&__marks, #store, __wf::TokioClock)),
        );
        let (ports, make) = (
            (self.bind_ports)(&adapters),
            self.make(source, &quote!(()), &adapters.given_by_run()),
        );
        let values = graph.nodes[source].parts.iter().map(|&part| {
            match (graph.is_stage(part), graph.keeps_value(part)) {
                (false, _) => value(part).into_token_stream(),
                (true, true) => {
                    let value = value(part);
                    quote!(__wf::Some(#value))
                }
                (true, false) => quote!(__wf::Some(())),
            }
        });
        let describe = &adapters.describe;
        let task = quote!({
            #marks
            #[allow(clippy::let_unit_value)]
            let __cursor = #cursor;
            let __tree = __wf::stream::Body::source(#source, __outlets, #make);
            __wf::stream::Pipeline::new(__tree, __cursor, #describe, |(#own, #pattern)| (#(#values,)*))
        });
        (quote!(let __outlets = #outlets; #ports), task)
    }

    fn adapters(&self, part: usize) -> Adapters<'g, 'a> {
        let new = if self.is_local { Adapters::new } else { Adapters::on_worker };
        new(self.graph, part)
    }

    /// The closure that makes the task of a part, or of one item, after these `statements`.
    fn make(&self, part: usize, input: &TokenStream, statements: &TokenStream) -> TokenStream {
        let queues = Vec::from_iter(self.graph.nodes[part].emit_ports().map(queue));
        let pattern = queues.iter().rfold(quote!(()), |rest, queue| quote!((#queue, #rest)));
        let task = self.adapters(part).repeat();
        quote!(move |#input, #pattern, __turn: &__wf::Turn<'_>| {
            #(let #queues = __wf::stream::Queue::clone(#queues);)*
            #statements
            #task
        })
    }

    /// The `#[emit]` ports of a part, each with its takers.
    fn outlets(&self, part: usize) -> Branch {
        let ports = self.graph.nodes[part].emit_ports();
        ports.rfold(Branch::nowhere(), |rest, port| {
            let (Branch { tree, pattern }, item) = (
                self.takers(part, Outlet::Port(port), None),
                self.item_type(part, Outlet::Port(port)),
            );
            Branch { tree: quote!(__wf::stream::Outlet::<#item, _>::new(#tree)), pattern }
                .and(rest, &quote!(()))
        })
    }

    /// All that take the items of one outlet, with `last` after them. All but the last get copies.
    fn takers(&self, part: usize, outlet: Outlet, last: Option<Branch>) -> Branch {
        let (edges, item) =
            (Vec::from_iter(self.graph.streams(part, outlet)), self.item_type(part, outlet));
        let all = edges.iter().rev().fold(last, |rest, edge| {
            let own = self.taker(edge, &item);
            // One edge is blamed for all, so that a missing `Clone` is one error.
            let cloner = || self.cloner(edges[0], &item);
            Some(match rest {
                Some(rest) => own.and(rest, &cloner()),
                None => own,
            })
        });
        all.unwrap_or_else(Branch::nowhere)
    }

    fn cloner(&self, edge: &Edge<'_>, item: &TokenStream) -> TokenStream {
        let cloner = checks::item_cloner(self.graph, edge).of(&quote!(__item));
        quote!(|__item: &#item| -> #item { let __clone = #cloner; __clone(__item) })
    }

    /// The stage or the sink that `edge` brings items of type `item`.
    fn taker(&self, edge: &Edge<'a>, item: &TokenStream) -> Branch {
        let Some(part) = edge.target.node() else { return Branch::nowhere() };
        let Branch { tree, pattern } =
            if self.graph.is_stage(part) { self.stage(part, edge) } else { self.sink(part, edge) };
        if edge.reading.borrows.is_some() {
            return Branch { tree, pattern };
        }
        let checked = ports::checked(self.graph, edge, &quote!(__item));
        Branch { tree: quote!(__wf::stream::Fit(|__item: #item| #checked, #tree)), pattern }
    }

    fn sink(&self, part: usize, edge: &Edge<'a>) -> Branch {
        let (adapters, Branch { tree: outlets, pattern }) =
            (self.adapters(part), self.outlets(part));
        let name =
            self.graph.port_edges(part).position(Edge::is_stream).map(|port| &adapters.ports[port]);
        let (ports, item, own) = ((self.bind_ports)(&adapters), edge.reading.value, value(part));
        let make =
            self.make(part, &quote!(#name: __wf::stream::Items<#item>), &adapters.given_by_run());
        Branch {
            tree: quote!({ let __outlets = #outlets; #ports __wf::stream::Sink::new(#part, __outlets, #make) }),
            pattern: quote!((#own, #pattern)),
        }
    }

    fn stage(&self, part: usize, edge: &Edge<'a>) -> Branch {
        let (graph, adapters, syntax) =
            (self.graph, self.adapters(part), self.graph.nodes[part].syntax);
        let Some(port) = graph.nodes[part].each_port() else { return Branch::nowhere() };
        let collect = graph.keeps_value(part).then(|| Branch {
            tree: quote!(__wf::stream::Collect(__wf::Vec::new())),
            pattern: value(part).into_token_stream(),
        });
        let exits = [
            self.takers(part, Outlet::Outputs, collect),
            self.takers(part, Outlet::Failed, None),
            self.outlets(part),
        ];
        let (patterns, [outputs, failed, outlets]) =
            (exits.iter().map(|it| &it.pattern), exits.each_ref().map(|it| &it.tree));

        let (item, to_failed) = (self.taken_type(part), graph.streams(part, Outlet::Failed).next());
        let (handing, given) = match (edge.reading.borrows, to_failed) {
            (Some(_), _) => (quote!(Lending), quote!(__wf::stream::Lent<#item>)),
            (None, None) => (quote!(Moved), item.clone()),
            (None, Some(to_failed)) => {
                let cloner = self.cloner(to_failed, &item);
                (quote!(Cloned(#cloner)), item.clone())
            }
        };
        let key = adapters.key(port).map_or_else(|| quote!(|_: &#item| __wf::None), |key| {
            let copies = adapters.read_by_key(port, &key);
            let lent = edge.reading.borrows.iter().map(|_| ports::checked(graph, edge, &quote!(__item)));
            quote!({ #copies move |__item: &#item| { #(let __item = &#lent;)* __wf::Some(#key) } })
        });
        let (name, (cloners, copies), limit) =
            (&adapters.ports[port], adapters.shared_by_items(), settings::limit(syntax));
        let (ports, make) =
            ((self.bind_ports)(&adapters), self.make(part, &quote!(#name: #given), &copies));
        let takes_failed = to_failed.is_some();
        let mut tree = quote!(__wf::stream::Stage::new((#part, __limit), __wf::stream::#handing, #key, __exits, #make));
        let batch = settings::batch(syntax).map(|size| {
            let linger = settings::linger(syntax);
            tree = quote!(__wf::stream::Batcher::new(__batch, __linger, __wf::TokioClock, #tree));
            quote!(let (__batch, __linger) = (#size, #linger);)
        });
        let tree = quote!({
            let __exits = __wf::stream::Exits { outputs: #outputs, failed: #failed, takes_failed: #takes_failed, ports: #outlets };
            #ports
            let __limit = #limit;
            #batch
            #cloners
            #tree
        });
        Branch { tree, pattern: quote!((#(#patterns),*)) }
    }

    /// The type of the items of an outlet.
    fn item_type(&self, part: usize, outlet: Outlet) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.graph.nodes[part].syntax);
        match outlet {
            Outlet::Port(port) => {
                syntax.ports[port].emitted().map(|(item, _)| item).into_token_stream()
            }
            Outlet::Outputs => naming::body_value(workflow, syntax).into_token_stream(),
            Outlet::Failed => {
                let (item, error) = (self.taken_type(part), naming::error_type(workflow));
                quote!((#item, #error))
            }
        }
    }

    /// The type of the items or batches that a stage owns. Its port may only borrow them.
    fn taken_type(&self, stage: usize) -> TokenStream {
        let Some(feed) = self.graph.feed(stage) else { return TokenStream::new() };
        match feed.source {
            Source::Stream(from, outlet) if feed.reading.borrows.is_some() => {
                self.item_type(from, outlet)
            }
            _ => self.graph.port(feed.target).map(|port| &port.ty).into_token_stream(),
        }
    }
}

impl Branch {
    fn nowhere() -> Self {
        Self { tree: quote!(__wf::stream::Nowhere), pattern: quote!(()) }
    }

    /// `joint` clones the items for the first of the two, or is `()`.
    fn and(self, other: Self, joint: &TokenStream) -> Self {
        let (Self { tree: a, pattern: x }, Self { tree: b, pattern: y }) = (self, other);
        Self { tree: quote!(__wf::stream::Both(#a, #b, #joint)), pattern: quote!((#x, #y)) }
    }
}

/// The variable that takes the value of a part out of the tree.
fn value(part: usize) -> Ident {
    format_ident!("__value{part}")
}
