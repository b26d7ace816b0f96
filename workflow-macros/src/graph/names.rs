//! Finding the node and the port that each edge means.
//!
//! A port that a mistaken edge may have been meant for is excused for having none, so that one
//! mistake gives one error.

use std::collections::{HashMap, HashSet};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Member;

use super::{Graph, Input, Link, Node, Reading, Source, Target};
use crate::errors::{Errors, list, nearest, suggest};
use crate::syntax::{Arrow, Chain, End, Marker, Parameter, Policy, Workflow};
use crate::{text, types};

pub fn resolve<'a>(workflow: &'a Workflow, errors: &mut Errors) -> Graph<'a> {
    let default =
        workflow.attributes.policy.as_ref().map_or(Policy::Continue, |policy| policy.value);
    let inputs =
        workflow.inputs.iter().map(|syntax| Input { syntax, outgoing: Vec::new(), is_read: false });
    let nodes = workflow.nodes.iter().map(|syntax| Node {
        syntax,
        policy: syntax.attributes.policy.as_ref().map_or(default, |policy| policy.value),
        incoming: Vec::new(),
        outgoing: Vec::new(),
        contexts: Vec::new(),
    });
    let (inputs, nodes) = (inputs.collect(), nodes.collect());
    let mut resolver = Resolver {
        graph: Graph {
            syntax: workflow,
            inputs,
            nodes,
            links: Vec::new(),
            output: None,
            order: Vec::new(),
        },
        names: HashMap::new(),
        doubtful: HashSet::new(),
        fed: HashMap::new(),
        excused: HashSet::new(),
        strays: HashSet::new(),
        errors,
    };
    resolver.declare();
    workflow.chains.iter().for_each(|chain| resolver.chain(chain));
    (0..workflow.nodes.len()).for_each(|node| resolver.complete_node(node));
    resolver.complete_return();
    resolver.graph
}

struct Resolver<'a, 'e> {
    graph: Graph<'a>,
    names: HashMap<&'a str, Source>,
    /// Names that an error has been reported about.
    doubtful: HashSet<&'a str>,
    /// The link into each port, by node and port.
    fed: HashMap<(usize, usize), usize>,
    /// The names of nodes, or `return`, that may lack edges.
    excused: HashSet<&'a str>,
    /// The names of ports that edges to unknown nodes may have been meant for.
    strays: HashSet<String>,
    errors: &'e mut Errors,
}

/// One source and one target of an `edge` statement.
struct Hop<'a> {
    from: &'a End,
    fields: &'a [Member],
    arrow: &'a Arrow,
    to: &'a End,
}

impl<'a> Resolver<'a, '_> {
    fn declare(&mut self) {
        let workflow = self.graph.syntax;
        let inputs = workflow.inputs.iter().enumerate();
        self.names.extend(inputs.map(|(index, input)| (&*input.name, Source::Input(index))));
        for (index, node) in workflow.nodes.iter().enumerate() {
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

    fn chain(&mut self, chain: &'a Chain) {
        let mut sources = &chain.first;
        for (index, (arrow, targets)) in chain.hops.iter().enumerate() {
            let is_first = index == 0;
            let earlier = self.graph.links.len();
            for (from, to) in
                sources.iter().flat_map(|from| targets.iter().map(move |to| (from, to)))
            {
                let hop =
                    Hop { from, fields: if is_first { &from.members } else { &[] }, arrow, to };
                if self.link(&hop, sources.len() > targets.len()).is_none() {
                    self.excuse(&hop);
                }
            }
            for link in &mut self.graph.links[earlier..] {
                link.is_move = is_first && chain.moves.is_some();
            }
            sources = targets;
        }
    }

    fn link(&mut self, hop: &Hop<'a>, is_told_by_source: bool) -> Option<()> {
        let source = self.source(hop);
        let target = self.target(hop, source)?;
        let span = if is_told_by_source { hop.from } else { hop.to }.ident.span();
        let (from, arrow, to, port) =
            (&hop.from.ident, &hop.arrow.tokens, &hop.to.ident, &hop.to.members);
        let tokens = quote!(#from #arrow #to #(#port)*);
        let link = Link {
            source: source?,
            fields: hop.fields,
            target,
            is_move: false,
            span,
            tokens,
            reading: Reading::default(),
        };

        let earlier = match target {
            Target::Port { node, port } => self.fed.get(&(node, port)).copied(),
            Target::Return => self.graph.output,
            Target::After(_) => None,
        };
        if let Some(earlier) = earlier {
            let graph = &self.graph;
            let (first, second) =
                (graph.source_text(&graph.links[earlier]), graph.source_text(&link));
            let fault = format!(
                "`{}` has two edges, from `{first}` and from `{second}`",
                graph.target_text(target)
            );
            let repair = match target {
                Target::Return => "a workflow has one output; join the values in a node",
                _ => {
                    "a port takes one value; add another port, or use `=>` if only the order matters"
                }
            };
            self.errors.on(&link.tokens, fault, repair);
            return None;
        }
        self.add(link);
        Some(())
    }

    fn add(&mut self, link: Link<'a>) {
        let (index, graph) = (self.graph.links.len(), &mut self.graph);
        match link.source {
            Source::Input(input) => graph.inputs[input].outgoing.push(index),
            Source::Node(node) => graph.nodes[node].outgoing.push(index),
            Source::Key => {}
        }
        match link.target {
            Target::Port { node, port } => drop(self.fed.insert((node, port), index)),
            Target::After(node) => graph.nodes[node].incoming.push(index),
            Target::Return => graph.output = Some(index),
        }
        self.graph.links.push(link);
    }

    fn excuse(&mut self, hop: &Hop<'a>) {
        self.excused.insert(&hop.to.name);
        if !hop.to.is_return && !matches!(self.names.get(&*hop.to.name), Some(Source::Node(_))) {
            let members = hop.fields.last().into_iter().chain(&hop.to.members);
            self.strays.extend(members.map(text::compact).chain([hop.from.name.clone()]));
        }
    }

    fn look_up(&mut self, end: &'a End, is_target: bool) -> Option<Source> {
        let found = self.names.get(&*end.name).copied();
        if self.doubtful.contains(&*end.name) || self.errors.is_full() {
            return None;
        }
        if found.is_none() {
            let workflow = self.graph.syntax;
            let mut names: Vec<_> = workflow.nodes.iter().map(|node| &*node.name).collect();
            let (what, all) = if is_target {
                names.push("return");
                ("node", "targets")
            } else {
                names.extend(workflow.inputs.iter().map(|input| &*input.name));
                ("node or input", "nodes and inputs")
            };
            let fault = format!("there is no {what} `{}`", end.name);
            self.errors.on(&end.ident, fault, suggest(&end.name, all, &names));
            self.doubtful.insert(&end.name);
            self.excused.extend(nearest(&end.name, names).map(|nearest| nearest.name));
        }
        found
    }

    fn source(&mut self, hop: &Hop<'a>) -> Option<Source> {
        let Hop { from, fields, arrow, to } = hop;
        if from.is_return {
            self.errors.on(
                &from.ident,
                "no edge can leave `return`",
                "it is the workflow's output, so it ends a chain",
            );
            return None;
        }
        let source = self.look_up(from, false)?;
        if !arrow.carries_value && matches!(source, Source::Input(_)) {
            let fault = format!(
                "input `{}` is there from the start, so `{}` cannot wait for it",
                from.name, to.name
            );
            self.errors.on(&arrow.tokens, fault, "use `->` to pass its value, or remove the edge");
            return None;
        }
        if !arrow.carries_value && !fields.is_empty() {
            let fault = format!("`=>` passes no value, so it takes no field of `{}`", from.name);
            self.errors.on(&arrow.tokens, fault, "use `->` to pass the field");
            return None;
        }
        Some(source)
    }

    fn target(&mut self, hop: &Hop<'a>, source: Option<Source>) -> Option<Target> {
        let Hop { from, arrow, to, .. } = hop;
        if to.is_return {
            if !arrow.carries_value {
                let repair = format!(
                    "write `{} -> return`, or remove the edge: a run waits for every node",
                    from.name
                );
                self.errors.on(&arrow.tokens, "`=> return` passes no value", repair);
            }
            return arrow.carries_value.then_some(Target::Return);
        }
        let Source::Node(node) = self.look_up(to, true)? else {
            let fault = format!("`{}` is an input, so no edge can lead into it", to.name);
            let repair = format!(
                "inputs come from the caller; did you mean `edge {} -> {};`?",
                to.name, from.name
            );
            self.errors.on(&to.ident, fault, repair);
            self.excused.insert(&from.name);
            return None;
        };
        let port = match (&to.members[..], arrow.carries_value) {
            ([], false) => return Some(Target::After(node)),
            ([], true) => self.default_port(hop, source?, node)?,
            ([port], true) => self.named_port(node, port)?,
            ([port], false) => {
                let fault = format!(
                    "`=>` passes no value, so it cannot feed `{}.{}`",
                    to.name,
                    text::compact(port)
                );
                self.errors.on(&arrow.tokens, fault, "use `->` to pass the value");
                return None;
            }
            ([_, field, ..], _) => {
                let fault = format!("only the name of a port can follow `{}` here", to.name);
                self.errors.on(
                    field,
                    fault,
                    "only the first name of a chain takes fields; begin a new `edge`",
                );
                return None;
            }
        };
        Some(Target::Port { node, port })
    }

    fn named_port(&mut self, node: usize, port: &Member) -> Option<usize> {
        let node = self.graph.nodes[node].syntax;
        let name = member_name(port);
        let found = node.ports.iter().position(|port| port.name == name);
        if found.is_none() {
            let names: Vec<_> = node.ports.iter().map(|port| &*port.name).collect();
            let repair = suggest(&name, &format!("ports of `{}`", node.name), &names);
            self.errors.on(port, format!("there is no port `{}.{name}`", node.name), repair);
        }
        found
    }

    fn default_port(&mut self, hop: &Hop<'a>, source: Source, node: usize) -> Option<usize> {
        let ports = self.graph.nodes[node].syntax.ports.iter().enumerate();
        let is_open = |port: &Parameter| {
            let context = self.context_of(port).map(Source::Input);
            !port.is(Marker::IdempotencyKey) && context.is_none_or(|context| context == source)
        };
        let open: Vec<_> = ports.filter(|(_, port)| is_open(port)).collect();
        let named = |name: &str| open.iter().find(|(_, port)| port.name == name);
        let by_field = hop.fields.last().and_then(|field| named(&member_name(field)));
        let only = || open.first().filter(|_| open.len() == 1);
        if let Some(&(port, _)) = by_field.or_else(|| named(&hop.from.name)).or_else(only) {
            return Some(port);
        }

        let (from, to) = (&hop.from.name, &hop.to.name);
        let names: Vec<_> = open.iter().map(|(_, port)| &*port.name).collect();
        match nearest(from, names.iter().copied()) {
            None => self.errors.on(
                &hop.to.ident,
                format!("`{to}` has no port for the value of `{from}`"),
                format!("give it a port, or write `{from} => {to}` if only the order matters"),
            ),
            Some(nearest) => self.errors.on(
                &hop.to.ident,
                format!(
                    "there is no port `{to}.{from}`, and `{to}` has several: {}",
                    list(&names[..names.len().min(12)])
                ),
                format!("say which takes the value, as in `{from} -> {to}.{}`", nearest.name),
            ),
        }
        None
    }

    fn context_of(&self, port: &Parameter) -> Option<usize> {
        match self.names.get(&*port.name) {
            Some(&Source::Input(input)) if self.graph.is_context(input) => Some(input),
            _ => None,
        }
    }

    /// Feeds the ports that need no edge, and puts the node's links in order.
    fn complete_node(&mut self, node: usize) {
        let syntax = self.graph.nodes[node].syntax;
        let mut incoming = Vec::new();
        for (index, port) in syntax.ports.iter().enumerate() {
            let target = Target::Port { node, port: index };
            let key = port.is(Marker::IdempotencyKey).then_some(Source::Key);
            match (self.fed.get(&(node, index)), key.or(self.context_of(port).map(Source::Input))) {
                (Some(&link), Some(Source::Key)) => self.errors.on(
                    &self.graph.links[link].tokens,
                    format!(
                        "`{}` is an idempotency key, so it takes no edge",
                        self.graph.target_text(target)
                    ),
                    "remove the edge: the run makes the key",
                ),
                (Some(_), _) => {}
                (None, Some(source)) => {
                    let (span, tokens) = (port.ident.span(), port.ident.to_token_stream());
                    self.add(Link {
                        source,
                        fields: &[],
                        target,
                        is_move: false,
                        span,
                        tokens,
                        reading: Reading::default(),
                    });
                }
                (None, None) => self.report_unfed(syntax, port),
            }
            incoming.extend(self.fed.get(&(node, index)));
        }
        self.graph.nodes[node].incoming.splice(..0, incoming);
        self.find_read_contexts(node, &syntax.attributes.expressions());
    }

    fn report_unfed(&mut self, node: &crate::syntax::Node, port: &Parameter) {
        let may_be_meant = self.strays.contains(&port.name) || self.doubtful.contains(&*port.name);
        if may_be_meant || port.is_flawed || self.excused.contains(&*node.name) {
            return;
        }
        let (ident, node, port) = (&port.ident, &node.name, &port.name);
        let repair = match self.names.get(&**port).filter(|_| port != node) {
            Some(Source::Input(_)) => {
                format!("add `edge {port} -> {node};`, or mark the input `#[context]`")
            }
            Some(_) => format!("add `edge {port} -> {node};`"),
            None => format!(
                "add `edge source -> {node}.{port};`, with a node or an input as the source"
            ),
        };
        self.errors.on(ident, format!("port `{node}.{port}` has no edge"), repair);
    }

    fn find_read_contexts(&mut self, node: usize, expressions: &TokenStream) {
        if expressions.is_empty() {
            return;
        }
        let ports = &self.graph.nodes[node].syntax.ports;
        for (index, input) in self.graph.inputs.iter_mut().enumerate() {
            let name = &input.syntax.name;
            if input.syntax.is(Marker::Context)
                && ports.iter().all(|port| port.name != *name)
                && text::mentions(expressions, name)
            {
                input.is_read = true;
                self.graph.nodes[node].contexts.push(index);
            }
        }
    }

    fn complete_return(&mut self) {
        let workflow = self.graph.syntax;
        let Some(success) = workflow.success_type().filter(|&ty| !types::is_unit(ty)) else {
            return;
        };
        if self.graph.output.is_none() && !self.excused.contains("return") {
            let is_last = |node: &&Node<'_>| node.outgoing.is_empty() && !node.is_finally();
            let last =
                self.graph.nodes.iter().rfind(is_last).map_or("node", |node| &node.syntax.name);
            let fault = format!(
                "workflow `{}` returns `{}`, but no edge leads to `return`",
                workflow.name,
                text::compact(success)
            );
            self.errors.on(success, fault, format!("add `edge {last} -> return;`"));
        }
    }
}

fn member_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => text::name(ident),
        Member::Unnamed(index) => index.index.to_string(),
    }
}
