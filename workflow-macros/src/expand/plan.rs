//! The static tables.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::tokens::option;
use super::{checks, naming, settings};
use crate::graph::{Edge, Graph, Node, Source, Target, Wrapping};
use crate::syntax::{Body, Marker, Workflow, doc_text};
use crate::text;

pub fn expand(graph: &Graph<'_>, routes: &TokenStream) -> TokenStream {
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
    let mut predecessors = vec![0; graph.nodes.len()];
    (0..graph.nodes.len())
        .flat_map(|node| graph.successors(node))
        .for_each(|it| predecessors[it] += 1);
    let nodes = places.into_iter().enumerate();
    let nodes =
        nodes.map(|(it, place)| node(graph, it, [predecessors[it], place], &mut attributes));
    let nodes = Vec::from_iter(nodes);
    let is_saga =
        graph.nodes.iter().any(|it| it.is_never_cut_short() || it.syntax.attributes.undo.is_some());
    let order = numbers(graph.order.iter().map(|place| place.node));
    let (finally, ordinary): (Vec<_>, Vec<_>) =
        (0..graph.nodes.len()).partition(|&node| graph.nodes[node].is_finally);
    let roots = numbers(ordinary.into_iter().filter(|&node| predecessors[node] == 0));
    let finally = numbers(finally);
    let returned = graph.output.map(|edge| graph.edges[edge].alternatives.clone());
    let output = inlet(graph, &Vec::from_iter(returned.unwrap_or_default()));
    let mut eaches = workflow.nodes.iter().filter_map(|node| node.attributes.each.as_ref());
    let has_keep_going = eaches.any(|each| each.value.keeps_going);
    let races = graph.races.iter().enumerate().map(|(number, racers)| {
        let (name, racers) = (race(number), numbers(racers.iter().copied()));
        quote!(const #name: &[__wf::u16] = #racers;)
    });
    let durable = workflow.attributes.durable.as_ref().map(|durable| &durable.value);
    let stored_name = durable.and_then(|durable| Some(durable.name.as_ref()?.value()));
    let stored_name = stored_name.unwrap_or_else(|| name.clone());
    let version = durable.map_or(1, |durable| durable.version);
    let timeout_reads = option(settings::read_by_timeout(workflow).map(|inputs| {
        let names = inputs.into_iter().map(|input| &graph.inputs[input].syntax.name);
        quote!(&[#(#names),*])
    }));
    let value = quote! {
        __wf::graph(__wf::Plan {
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
            is_saga: #is_saga,
            output: __wf::Inlet { #output },
            routes: #routes,
            has_keep_going: #has_keep_going,
        })
    };
    let tables = declare(workflow, &attributes.values, &value);
    quote!(#(#races)* #tables)
}

/// The items that hold the `attributes` of nodes, and the `graph`.
fn declare(workflow: &Workflow, attributes: &[TokenStream], graph: &TokenStream) -> TokenStream {
    let names = (0..attributes.len()).map(attributes_name);
    if !naming::has_generic_plan(workflow) {
        return quote! {
            #(#[allow(deprecated)] static #names: __wf::NodeAttributes = #attributes;)*
            static __GRAPH: __wf::Graph = #graph;
        };
    }
    let (generics, marker) =
        (&workflow.generics, naming::marker(&quote!(__wf), &workflow.generics));
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    quote! {
        struct __Tables #generics (#marker) #where_clause;

        #[allow(deprecated)]
        impl #parameters __Tables #arguments #where_clause {
            #(const #names: __wf::NodeAttributes = #attributes;)*
            const GRAPH: &'static __wf::Graph = &#graph;
        }
    }
}

fn attributes_name(number: usize) -> Ident {
    format_ident!("__ATTRIBUTES{number}")
}

fn race(number: usize) -> Ident {
    format_ident!("__RACE{number}")
}

fn numbers(nodes: impl IntoIterator<Item = usize>) -> TokenStream {
    let nodes = nodes.into_iter().map(Literal::usize_unsuffixed);
    quote!(&[#(#nodes),*])
}

fn node(
    graph: &Graph<'_>,
    index: usize,
    [predecessors, place]: [usize; 2],
    shared: &mut SharedAttributes,
) -> TokenStream {
    let node = &graph.nodes[index];
    let (name, ty) = (&node.syntax.name, text::as_written(&node.syntax.output));
    let (inlet, successors) = (inlet(graph, &node.incoming), numbers(graph.successors(index)));
    let [predecessors, place] = [predecessors, place].map(Literal::usize_unsuffixed);
    let attributes = attributes_name(shared.number_of(graph, index));
    let owner = naming::has_generic_plan(graph.syntax).then(|| quote!(Self::));
    quote! {
        __wf::NodePlan {
            name: #name,
            ty: #ty,
            #inlet
            successors: #successors,
            predecessors: #predecessors,
            place: #place,
            attributes: &#owner #attributes,
        }
    }
}

/// The fields `ports` and `edges`, from the edges into a node or into `return`.
fn inlet(graph: &Graph<'_>, edges: &[usize]) -> TokenStream {
    let edges = edges.iter().map(|&edge| &graph.edges[edge]);
    let ports = edges.clone().filter(|edge| edge.carries_value() && edge.is_first());
    let ports = ports.map(|edge| port(graph, edge));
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

/// `None` for a port that the run itself feeds, and for a `~>` edge.
fn edge(edge: &Edge<'_>) -> Option<TokenStream> {
    let (kind, source) = match edge.source {
        Source::Input(input) => (quote!(Input), Literal::usize_unsuffixed(input)),
        Source::Node(node) => (quote!(Node), Literal::usize_unsuffixed(node)),
        Source::Run | Source::Stream(..) => return None,
    };
    let port = match edge.target {
        Target::Port { port, .. } => Some(port),
        Target::Return => Some(0),
        Target::After(_) => None,
    };
    let port = option(port.map(|port| Literal::usize_unsuffixed(port).into_token_stream()));
    let (fields, is_alternative) = (edge.fields_text(), !edge.is_first());
    Some(
        quote!(__wf::EdgePlan { source: __wf::Source::#kind(#source), fields: #fields, port: #port, is_alternative: #is_alternative }),
    )
}

/// One value for all the nodes whose docs and attributes are the same.
#[derive(Default)]
struct SharedAttributes {
    values: Vec<TokenStream>,
    /// By the text of the value.
    numbers: HashMap<String, usize>,
    /// That of the nodes that are bare, which spares them the making of that text.
    bare: Option<usize>,
}

impl SharedAttributes {
    fn number_of(&mut self, graph: &Graph<'_>, node: usize) -> usize {
        let is_bare = is_bare(graph, node);
        if let Some(number) = self.bare.filter(|_| is_bare) {
            return number;
        }
        let value = attributes(graph, node);
        let number = *self.numbers.entry(value.to_string()).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        if is_bare {
            self.bare = Some(number);
        }
        number
    }
}

/// Whether [`attributes`] has nothing to say of the node. The pattern has no `..`, so that a new
/// field does not compile until someone has decided on it.
fn is_bare(graph: &Graph<'_>, index: usize) -> bool {
    let Node {
        syntax,
        race,
        withdraws,
        is_finally,
        is_step,
        step: _,
        undo: _,
        waiters: _,
        streams: _,
        source,
        parts: _,
        policy: _,
        incoming: _,
        ports: _,
        outgoing: _,
        contexts: _,
    } = &graph.nodes[index];
    graph.declared().contains(&index)
        && race.is_none()
        && withdraws.is_empty()
        && !is_finally
        && !is_step
        && source.is_none()
        && !syntax.is_signal()
        && syntax.attributes.docs.is_empty()
        && syntax.attributes.texts.is_empty()
        && syntax.body.workflow().is_none()
        && syntax.ports.iter().all(|port| port.fed_by_run().is_none())
}

fn attributes(graph: &Graph<'_>, index: usize) -> TokenStream {
    let (workflow, node) = (graph.syntax, &graph.nodes[index]);
    let attributes = &node.syntax.attributes;
    let (docs, texts) = (doc_text(&attributes.docs), &attributes.texts);
    let policy = Ident::new(&format!("{:?}", node.policy), Span::call_site());
    let (has_when, is_finally) = (attributes.when.is_some(), node.is_finally);
    let catches_panics = attributes.catch_panic.is_some();
    let undone = graph.undone_each(index).map(|step| &graph.nodes[step].syntax.attributes);
    let undoes_items = undone.is_some();
    let each = option(match &attributes.each {
        Some(_) if graph.is_stage(index) => None,
        Some(each) if each.value.keeps_going => Some(quote!(__wf::Gathers::Results)),
        each => (each.is_some() || undoes_items).then(|| quote!(__wf::Gathers::Values)),
    });
    let each_port = Literal::usize_unsuffixed(node.each_port().unwrap_or(u16::MAX.into()));
    let each_key =
        undone.unwrap_or(attributes).each.as_ref().and_then(|each| each.value.key.as_ref());
    let each_key = option(each_key.map(|key| text::essence(key.clone()).into_token_stream()));
    let each_batch = option(node.batch().map(|it| text::essence(it.clone()).into_token_stream()));
    let finishes_all =
        undoes_items || attributes.each.as_ref().is_some_and(|each| each.value.finishes_all);
    let (has_after, repeats) = (attributes.after.is_some(), attributes.repeat.is_some());
    let needs_slot = attributes.withdraw_on.is_none()
        && !node.syntax.is_signal()
        && graph.declared().contains(&index);
    let arms = graph.matches.get(index).into_iter().flat_map(|choice| {
        choice.syntax.arms.iter().zip(&choice.arms).map(|(arm, nodes)| {
            let (pattern, nodes) = (arm.text(), numbers(nodes.iter().copied()));
            quote!(__wf::ArmPlan { pattern: #pattern, nodes: #nodes })
        })
    });
    let racers = node.race.map_or_else(|| quote!(&[]), |number| race(number).into_token_stream());
    let withdraws = numbers(node.withdraws.iter().copied());
    let reads_attempt = node.syntax.ports.iter().any(|port| port.is(Marker::Attempt));
    let judged_by = settings::read_to_judge(node.syntax).into_iter();
    let judges_by_ports = judged_by
        .flat_map(|port| graph.alternatives(graph.edge_to(index, port)))
        .any(|edge| !matches!(edge.source, Source::Input(input) if graph.is_context(input)));
    let inner = option(match &node.syntax.body {
        Body::Workflow(path) if workflow.is_durable() => {
            let inner = checks::nested(workflow, node.syntax, path).expression();
            Some(quote!(|| __wf::durable::InnerWorkflow::plan(#inner)))
        }
        _ => None,
    });
    let saga = saga_fields(node);
    let (part, parts) = (option(part(graph, index)), numbers(node.parts.iter().copied()));
    let nests =
        graph.unit_of(index).iter().any(|&it| graph.nodes[it].syntax.body.workflow().is_some());
    let signal = option(node.syntax.is_signal().then(|| {
        let signal_type = checks::signal_type(workflow, node.syntax).expression();
        quote!(|| #signal_type)
    }));
    quote! {
        __wf::NodeAttributes {
            docs: #docs,
            texts: &[#(#texts),*],
            policy: __wf::Policy::#policy,
            has_when: #has_when,
            has_after: #has_after,
            repeats: #repeats,
            needs_slot: #needs_slot,
            arms: &[#(#arms),*],
            racers: #racers,
            withdraws: #withdraws,
            is_finally: #is_finally,
            #saga
            undoes_items: #undoes_items,
            nests: #nests,
            signal: #signal,
            part: #part,
            parts: #parts,
            catches_panics: #catches_panics,
            each: #each,
            each_port: #each_port,
            each_key: #each_key,
            each_batch: #each_batch,
            finishes_all: #finishes_all,
            judges_by_ports: #judges_by_ports,
            reads_attempt: #reads_attempt,
            inner: #inner,
        }
    }
}

/// The fields of a node's attributes that tell its part in undoing.
fn saga_fields(node: &Node<'_>) -> TokenStream {
    let (attributes, is_step) = (&node.syntax.attributes, node.is_step);
    let cleanup =
        option(match (attributes.undo.is_some(), node.step.map(Literal::usize_unsuffixed)) {
            (true, Some(step)) => Some(quote!(__wf::Cleanup::Undo(#step))),
            (true, None) => Some(quote!(__wf::Cleanup::Alert)),
            (false, step) => step.map(|step| quote!(__wf::Cleanup::Teardown(#step))),
        });
    let undo = option(node.undo.map(|undo| Literal::usize_unsuffixed(undo).into_token_stream()));
    let is_commit = attributes.commit.is_some();
    quote!(cleanup: #cleanup, is_step: #is_step, undo: #undo, is_commit: #is_commit,)
}

/// The `PartPlan` of a part of a pipeline.
fn part(graph: &Graph<'_>, index: usize) -> Option<TokenStream> {
    let (node, is_stage) = (&graph.nodes[index], graph.is_stage(index));
    let source = Literal::usize_unsuffixed(node.source?);
    let feed = option(graph.feed(index).and_then(|edge| {
        let (Source::Stream(from, _), Target::Port { port, .. }) = (edge.source, edge.target)
        else {
            return None;
        };
        let ([from, port], outlet) =
            ([from, port].map(Literal::usize_unsuffixed), graph.outlet_text(edge.source));
        Some(quote!(__wf::StreamPlan { from: #from, outlet: #outlet, port: #port }))
    }));
    let is_needed = node.streams.is_empty() || !node.outgoing.is_empty();
    Some(
        quote!(__wf::PartPlan { source: #source, feed: #feed, is_stage: #is_stage, is_needed: #is_needed }),
    )
}
