//! The static tables.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use super::nodes::{self, GROUP};
use crate::graph::{Graph, Link, Node, Source, Target, Wrapping};
use crate::syntax::{Body, doc_text};
use crate::text;

pub fn expand(graph: &Graph<'_>) -> TokenStream {
    let workflow = graph.syntax;
    let (name, docs) = (text::name(&workflow.name), doc_text(&workflow.attributes.docs));
    let inputs = graph.inputs.iter().enumerate().map(|(index, input)| {
        let (name, ty, is_context) =
            (&input.syntax.name, text::compact(&input.syntax.ty), graph.is_context(index));
        quote!(__wf::InputPlan { name: #name, ty: #ty, is_context: #is_context })
    });
    let mut traits = SharedTraits::default();
    let mut places: Vec<_> = (0..graph.nodes.len()).collect();
    places.sort_by_key(|&place| graph.order[place].node);
    let nodes = places.into_iter().enumerate();
    let nodes: Vec<_> =
        nodes.map(|(index, place)| node(graph, index, place, &mut traits)).collect();
    let order = numbers(graph.order.iter().map(|stride| stride.node));
    let (finally, ordinary): (Vec<_>, Vec<_>) =
        (0..graph.nodes.len()).partition(|&node| graph.nodes[node].is_finally());
    let roots = numbers(ordinary.into_iter().filter(|&node| predecessors(graph, node) == 0));
    let finally = numbers(finally);
    let output = graph.output.map(|link| edge(graph, &graph.links[link]));
    let output = output.map_or(quote!(__wf::None), |edge| quote!(__wf::Some(#edge)));
    let traits = traits.items;
    quote! {
        #traits

        static __GRAPH: __wf::Graph = __wf::graph(__wf::Plan {
            name: #name,
            docs: #docs,
            inputs: &[#(#inputs),*],
            nodes: &[#(#nodes),*],
            order: #order,
            roots: #roots,
            finally: #finally,
            output: #output,
        });
    }
}

/// The straight path. A run does not take it if a panic would leave something to wait for or to
/// clean up.
pub fn straight(graph: &Graph<'_>) -> TokenStream {
    let goes_straight = !graph.nodes.iter().any(|node| {
        node.is_finally()
            || node.syntax.attributes.thread().is_some()
            || matches!(node.syntax.body, Body::Workflow(_))
    });
    let mut levels = vec![(0_u16, 0_u16); nodes::leaves(graph)];
    for (place, stride) in graph.order.iter().enumerate() {
        let (ends, outside) = &mut levels[place / GROUP];
        *ends |= u16::from(stride.level_end == place + 1) << (place % GROUP);
        *outside |= u16::from(stride.level_end == 0) << (place % GROUP);
    }
    let levels = levels
        .iter()
        .map(|(ends, outside)| quote!(__wf::Levels { ends: #ends, outside: #outside }));
    quote! {
        const LEVELS: &'static [__wf::Levels] = &[#(#levels),*];
        const GOES_STRAIGHT: __wf::bool = #goes_straight;
    }
}

fn numbers(nodes: impl IntoIterator<Item = usize>) -> TokenStream {
    let nodes = nodes.into_iter().map(Literal::usize_unsuffixed);
    quote!(&[#(#nodes),*])
}

fn predecessors(graph: &Graph<'_>, node: usize) -> usize {
    let mut sources: Vec<_> = graph.incoming(node).filter_map(Link::source_node).collect();
    sources.sort_unstable();
    sources.dedup();
    sources.len()
}

fn node(graph: &Graph<'_>, index: usize, place: usize, traits: &mut SharedTraits) -> TokenStream {
    let node = &graph.nodes[index];
    let (name, ty) = (&node.syntax.name, text::compact(&node.syntax.output));
    let edges = graph.incoming(index).map(|link| edge(graph, link));
    let successors = numbers(graph.successors(index));
    let [predecessors, place] = [predecessors(graph, index), place].map(Literal::usize_unsuffixed);
    let traits = traits.of(node);
    quote! {
        __wf::NodePlan {
            name: #name,
            ty: #ty,
            edges: &[#(#edges),*],
            successors: #successors,
            predecessors: #predecessors,
            place: #place,
            traits: &#traits,
        }
    }
}

fn edge(graph: &Graph<'_>, link: &Link<'_>) -> TokenStream {
    let source = match link.source {
        Source::Input(input) => {
            let input = Literal::usize_unsuffixed(input);
            quote!(Input(#input))
        }
        Source::Node(node) => {
            let node = Literal::usize_unsuffixed(node);
            quote!(Node(#node))
        }
        Source::Key => quote!(Key),
    };
    let (port, ty) = match graph.port(link.target) {
        Some(port) => (&*port.name, text::compact(&port.ty)),
        None if link.target == Target::Return => {
            ("return", graph.syntax.success_type().map(text::compact).unwrap_or_default())
        }
        None => ("", String::new()),
    };
    let accepts = match link.reading.wrapping {
        Wrapping::Bare => quote!(Value),
        Wrapping::Option => quote!(Skip),
        Wrapping::Result => quote!(Failure),
        Wrapping::OptionOfResult | Wrapping::ResultOfOption => quote!(Both),
    };
    let fields = link.fields_text();
    quote! {
        __wf::EdgePlan {
            source: __wf::Source::#source,
            fields: #fields,
            port: #port,
            ty: #ty,
            accepts: __wf::Accepts::#accepts,
        }
    }
}

/// One constant for all the nodes whose docs and attributes are the same.
#[derive(Default)]
struct SharedTraits {
    names: HashMap<(String, Vec<String>), Ident>,
    items: TokenStream,
}

impl SharedTraits {
    fn of(&mut self, node: &Node<'_>) -> &Ident {
        let (attributes, count) = (&node.syntax.attributes, self.names.len());
        let key = (doc_text(&attributes.docs), attributes.texts.clone());
        self.names.entry(key).or_insert_with_key(|(docs, texts)| {
            let name = format_ident!("__TRAITS{count}");
            let policy = Ident::new(&format!("{:?}", node.policy), Span::call_site());
            let (has_when, is_finally) = (attributes.when.is_some(), node.is_finally());
            self.items.extend(quote! {
                static #name: __wf::Traits = __wf::Traits {
                    docs: #docs,
                    attributes: &[#(#texts),*],
                    policy: __wf::Policy::#policy,
                    has_when: #has_when,
                    is_finally: #is_finally,
                };
            });
            name
        })
    }
}
