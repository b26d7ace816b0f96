//! From names to nodes, ports and the edges between them.
//!
//! A port that a mistaken edge may have been meant for is excused for having none, so that one
//! mistake gives one error.

mod arms;
mod edges;
mod gaps;
mod streams;

use std::collections::{HashMap, HashSet};

use super::{Edge, Graph, Input, Node, Source, Target};
use crate::errors::Errors;
use crate::syntax::{Arm, Parameter, Policy, Workflow};

pub fn resolve<'a>(workflow: &'a Workflow, errors: &mut Errors) -> Graph<'a> {
    let default =
        workflow.attributes.policy.as_ref().map_or(Policy::Continue, |policy| policy.value);
    let inputs =
        workflow.inputs.iter().map(|syntax| Input { syntax, outgoing: Vec::new(), is_read: false });
    let matches = workflow.matches.iter().map(|choice| &choice.node);
    let nodes = matches.chain(&workflow.nodes).map(|syntax| Node {
        syntax,
        policy: syntax.attributes.policy.as_ref().map_or(default, |policy| policy.value),
        is_finally: syntax.attributes.finally.is_some() || syntax.attributes.undo.is_some(),
        incoming: Vec::new(),
        ports: Vec::new(),
        outgoing: Vec::new(),
        contexts: Vec::new(),
        race: None,
        withdraws: Vec::new(),
        step: None,
        is_step: false,
        undo: None,
        waiters: Vec::new(),
        streams: Vec::new(),
        source: None,
        parts: Vec::new(),
    });
    let (inputs, nodes) = (inputs.collect(), nodes.collect());
    let mut resolver = Resolver {
        graph: Graph {
            syntax: workflow,
            inputs,
            nodes,
            matches: Vec::new(),
            races: Vec::new(),
            edges: Vec::new(),
            output: None,
            order: Vec::new(),
        },
        names: HashMap::new(),
        doubtful: HashSet::new(),
        fed: HashMap::new(),
        arms: HashMap::new(),
        excused: HashSet::new(),
        strays: HashSet::new(),
        streamed: streams::targets(workflow),
        errors,
    };
    resolver.declare();
    workflow.matches.iter().for_each(|choice| resolver.choice(choice));
    workflow.chains.iter().for_each(|chain| resolver.chain(chain));
    (0..resolver.graph.nodes.len()).for_each(|node| resolver.complete_node(node));
    resolver.complete_return();
    resolver.complete_outlets();
    resolver.graph
}

struct Resolver<'a, 'e> {
    graph: Graph<'a>,
    names: HashMap<&'a str, Source>,
    /// Names that an error has been reported about.
    doubtful: HashSet<&'a str>,
    /// The first edge into each port, by node and port.
    fed: HashMap<(usize, usize), usize>,
    /// By node, the arms that name it, each with the number of its match.
    arms: HashMap<usize, Vec<(usize, &'a Arm)>>,
    /// The names of nodes, or `return`, that may lack edges.
    excused: HashSet<&'a str>,
    /// The names of ports that edges to unknown nodes may have been meant for.
    strays: HashSet<String>,
    /// The names of the nodes that a `~>` leads to.
    streamed: HashSet<&'a str>,
    errors: &'e mut Errors,
}

impl<'a> Resolver<'a, '_> {
    fn declare(&mut self) {
        let workflow = self.graph.syntax;
        let inputs = workflow.inputs.iter().enumerate();
        self.names.extend(inputs.map(|(index, input)| (&*input.name, Source::Input(index))));
        for (index, node) in (workflow.matches.len()..).zip(&workflow.nodes) {
            let Some(earlier) = self.names.insert(&node.name, Source::Node(index)) else {
                continue;
            };
            let repair = match earlier {
                Source::Input(_) => {
                    "inputs and nodes share one namespace; rename the node or the input"
                }
                _ => "rename one of the nodes",
            };
            self.errors.on(&node.ident, format!("`{}` is declared twice", node.name), repair);
            self.doubtful.insert(&node.name);
            self.excused.insert(&node.name);
        }
    }

    fn add(&mut self, edge: Edge<'a>) {
        let (index, graph) = (edge.number, &mut self.graph);
        match edge.source {
            Source::Input(input) => graph.inputs[input].outgoing.push(index),
            Source::Node(node) => graph.nodes[node].outgoing.push(index),
            Source::Stream(node, _) => graph.nodes[node].streams.push(index),
            Source::Run => {}
        }
        match edge.target {
            Target::Port { node, port } => _ = self.fed.entry((node, port)).or_insert(index),
            Target::After(node) => graph.nodes[node].incoming.push(index),
            Target::Return => _ = graph.output.get_or_insert(index),
        }
        self.graph.edges.push(edge);
    }

    fn context_of(&self, port: &Parameter) -> Option<usize> {
        match self.names.get(&*port.name) {
            Some(&Source::Input(input)) if self.graph.is_context(input) => Some(input),
            _ => None,
        }
    }
}
