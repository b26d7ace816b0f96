//! The static tables.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::tokens::option;
use super::{checks, settings, straight};
use crate::graph::{Edge, Graph, Source, Target, Wrapping};
use crate::syntax::{Body, doc_text};
use crate::{text, types};

pub fn expand(graph: &Graph<'_>) -> TokenStream {
    let workflow = graph.syntax;
    let (name, docs) = (text::name(&workflow.name), doc_text(&workflow.attributes.docs));
    let inputs = graph.inputs.iter().enumerate().map(|(index, input)| {
        let (name, ty, is_context) =
            (&input.syntax.name, text::as_written(&input.syntax.ty), graph.is_context(index));
        quote!(__wf::InputPlan { name: #name, ty: #ty, is_context: #is_context })
    });
    let mut attributes = SharedAttributes::default();
    let mut places: Vec<_> = (0..graph.nodes.len()).collect();
    places.sort_by_key(|&place| graph.order[place].node);
    let nodes = places.into_iter().enumerate();
    let nodes: Vec<_> =
        nodes.map(|(index, place)| node(graph, index, place, &mut attributes)).collect();
    let order = numbers(graph.order.iter().map(|place| place.node));
    let (finally, ordinary): (Vec<_>, Vec<_>) =
        (0..graph.nodes.len()).partition(|&node| graph.nodes[node].is_finally());
    let roots = numbers(ordinary.into_iter().filter(|&node| predecessors(graph, node) == 0));
    let finally = numbers(finally);
    let (output, waves) = (inlet(graph, graph.output.as_slice()), option(straight::waves(graph)));
    let durable = workflow.attributes.durable.as_ref().map(|durable| &durable.value);
    let stored_name = durable.and_then(|durable| Some(durable.name.as_ref()?.value()));
    let stored_name = stored_name.unwrap_or_else(|| name.clone());
    let version = durable.map_or(1, |durable| durable.version);
    let timeout_reads = option(settings::read_by_timeout(workflow).map(|inputs| {
        let names = inputs.into_iter().map(|input| &graph.inputs[input].syntax.name);
        quote!(&[#(#names),*])
    }));
    let attributes = attributes.items;
    quote! {
        #attributes

        static __GRAPH: __wf::Graph = __wf::graph(__wf::Plan {
            name: #name,
            docs: #docs,
            stored_name: #stored_name,
            version: #version,
            timeout_reads: #timeout_reads,
            inputs: &[#(#inputs),*],
            nodes: &[#(#nodes),*],
            order: #order,
            roots: #roots,
            finally: #finally,
            output: __wf::Inlet { #output },
            waves: #waves,
        });
    }
}

fn numbers(nodes: impl IntoIterator<Item = usize>) -> TokenStream {
    let nodes = nodes.into_iter().map(Literal::usize_unsuffixed);
    quote!(&[#(#nodes),*])
}

fn predecessors(graph: &Graph<'_>, node: usize) -> usize {
    let mut sources: Vec<_> = graph.incoming(node).filter_map(Edge::source_node).collect();
    sources.sort_unstable();
    sources.dedup();
    sources.len()
}

fn node(
    graph: &Graph<'_>,
    index: usize,
    place: usize,
    shared: &mut SharedAttributes,
) -> TokenStream {
    let node = &graph.nodes[index];
    let (name, ty) = (&node.syntax.name, text::as_written(&node.syntax.output));
    let (inlet, successors) = (inlet(graph, &node.incoming), numbers(graph.successors(index)));
    let [predecessors, place] = [predecessors(graph, index), place].map(Literal::usize_unsuffixed);
    let attributes = shared.of(graph, index);
    quote! {
        __wf::NodePlan {
            name: #name,
            ty: #ty,
            #inlet
            successors: #successors,
            predecessors: #predecessors,
            place: #place,
            attributes: &#attributes,
        }
    }
}

/// The fields `ports` and `edges`, from the edges into a node or into `return`.
fn inlet(graph: &Graph<'_>, edges: &[usize]) -> TokenStream {
    let edges = edges.iter().map(|&edge| &graph.edges[edge]);
    let ports = edges.clone().filter(|edge| edge.carries_value()).map(|edge| port(graph, edge));
    let edges = edges.filter_map(edge);
    quote!(ports: &[#(#ports),*], edges: &[#(#edges),*],)
}

fn port(graph: &Graph<'_>, edge: &Edge<'_>) -> TokenStream {
    let (name, ty) = match graph.port(edge.target) {
        Some(port) => (&*port.name, text::as_written(&port.ty)),
        None => ("return", graph.syntax.success_type().map(text::as_written).unwrap_or_default()),
    };
    let accepts = match edge.reading.wrapping {
        Wrapping::Bare => quote!(Value),
        Wrapping::Option => quote!(Skip),
        Wrapping::Result => quote!(Failure),
        Wrapping::OptionOfResult | Wrapping::ResultOfOption => quote!(Both),
    };
    let owns_failure = edge.reading.is_sole_receiver && graph.lent_error(edge).is_none();
    quote!(__wf::PortPlan { name: #name, ty: #ty, accepts: __wf::Accepts::#accepts, owns_failure: #owns_failure })
}

/// `None` for a port that the run itself feeds.
fn edge(edge: &Edge<'_>) -> Option<TokenStream> {
    let (kind, source) = match edge.source {
        Source::Input(input) => (quote!(Input), Literal::usize_unsuffixed(input)),
        Source::Node(node) => (quote!(Node), Literal::usize_unsuffixed(node)),
        Source::Key => return None,
    };
    let port = match edge.target {
        Target::Port { port, .. } => Some(port),
        Target::Return => Some(0),
        Target::After(_) => None,
    };
    let port = option(port.map(|port| Literal::usize_unsuffixed(port).into_token_stream()));
    let fields = edge.fields_text();
    Some(
        quote!(__wf::EdgePlan { source: __wf::Source::#kind(#source), fields: #fields, port: #port }),
    )
}

/// One static for all the nodes whose docs and attributes are the same.
#[derive(Default)]
struct SharedAttributes {
    /// By the text of the value.
    names: HashMap<String, Ident>,
    /// The static of the nodes that have neither, which spares them the making of that text.
    bare: Option<Ident>,
    items: TokenStream,
}

impl SharedAttributes {
    fn of(&mut self, graph: &Graph<'_>, node: usize) -> Ident {
        let syntax = graph.nodes[node].syntax;
        let is_bare = syntax.attributes.docs.is_empty()
            && syntax.attributes.texts.is_empty()
            && syntax.body.workflow().is_none();
        if let Some(name) = self.bare.clone().filter(|_| is_bare) {
            return name;
        }
        let (value, count) = (attributes(graph, node), self.names.len());
        let name = self.names.entry(value.to_string()).or_insert_with(|| {
            let name = format_ident!("__ATTRIBUTES{count}");
            self.items
                .extend(quote!(#[allow(deprecated)] static #name: __wf::NodeAttributes = #value;));
            name
        });
        if is_bare {
            self.bare = Some(name.clone());
        }
        name.clone()
    }
}

fn attributes(graph: &Graph<'_>, index: usize) -> TokenStream {
    let (workflow, node) = (graph.syntax, &graph.nodes[index]);
    let attributes = &node.syntax.attributes;
    let (docs, texts) = (doc_text(&attributes.docs), &attributes.texts);
    let policy = Ident::new(&format!("{:?}", node.policy), Span::call_site());
    let (has_when, is_finally) = (attributes.when.is_some(), node.is_finally());
    let catches_panics = attributes.catch_panic.is_some();
    let each = option(attributes.each.as_ref().map(|each| match each.value.keeps_going {
        true => quote!(__wf::Gathers::Results),
        false => quote!(__wf::Gathers::Values),
    }));
    let each_port = Literal::usize_unsuffixed(node.each_port().unwrap_or(0));
    let each_key = attributes.each.as_ref().and_then(|each| each.value.key.as_ref());
    let each_key = option(each_key.map(|key| text::essence(key.clone()).into_token_stream()));
    let retry_reads_ports = settings::read_by_retry(node.syntax).into_iter().any(|port| {
        let source = graph.edge_to(index, port).source;
        !matches!(source, Source::Input(input) if graph.is_context(input))
    });
    let inner = option(match &node.syntax.body {
        Body::Workflow(path) if workflow.is_durable() => {
            // A static sees no lifetime parameter, and a plan depends on none.
            let inner = checks::nested(workflow, node.syntax, &types::with_static_lifetimes(path))
                .expression();
            Some(quote!(|| __wf::durable::InnerWorkflow::plan(#inner)))
        }
        _ => None,
    });
    quote! {
        __wf::NodeAttributes {
            docs: #docs,
            texts: &[#(#texts),*],
            policy: __wf::Policy::#policy,
            has_when: #has_when,
            is_finally: #is_finally,
            catches_panics: #catches_panics,
            each: #each,
            each_port: #each_port,
            each_key: #each_key,
            retry_reads_ports: #retry_reads_ports,
            inner: #inner,
        }
    }
}
