//! Finding the node and the port that each edge means.

use quote::quote;
use syn::Member;

use super::Resolver;
use crate::errors::{list, nearest, suggest};
use crate::graph::{Edge, Source, Target};
use crate::syntax::{Arrow, Chain, End, Join, Parameter};
use crate::text;

/// One source and one target of an `edge` statement.
pub(super) struct Hop<'a> {
    pub from: &'a End,
    /// Before `~>`, these name an outlet.
    pub fields: &'a [Member],
    pub arrow: &'a Arrow,
    pub to: &'a End,
    pub join: Join,
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn chain(&mut self, chain: &'a Chain) {
        let mut sources = &chain.first;
        for (index, (arrow, targets)) in chain.hops.iter().enumerate() {
            let is_first = index == 0;
            let earlier = self.graph.edges.len();
            let join = if is_first { chain.join } else { Join::List };
            let hop = |from: &'a End, to| Hop {
                from,
                fields: if is_first { &from.members } else { &[] },
                arrow,
                to,
                join,
            };
            if join == Join::List {
                for hop in sources.iter().flat_map(|from| targets.iter().map(|to| hop(from, to))) {
                    self.connect_or_excuse(&[hop], sources.len() > targets.len());
                }
            } else {
                for to in targets {
                    let hops = Vec::from_iter(sources.iter().map(|from| hop(from, to)));
                    self.connect_or_excuse(&hops, true);
                }
            }
            for edge in &mut self.graph.edges[earlier..] {
                edge.is_move = is_first && chain.moves.is_some();
            }
            sources = targets;
        }
        if chain.join == Join::Race {
            self.race(&chain.first);
        }
    }

    fn race(&mut self, ends: &'a [End]) {
        let mut racers = Vec::new();
        for End { ident, name, .. } in ends {
            let (fault, repair) = match self.names.get(&**name) {
                Some(&Source::Node(node)) if self.graph.nodes[node].race.is_none() => {
                    self.graph.nodes[node].race = Some(self.graph.races.len());
                    racers.push(node);
                    continue;
                }
                Some(Source::Node(_)) => (
                    format!("`{name}` is in a race already"),
                    "a node races once; for several targets, write `edge first [a, b] -> [c, d];`",
                ),
                Some(_) => (
                    format!("input `{name}` is there from the start, so it cannot race"),
                    "race nodes only; for a default, merge with `|`",
                ),
                None => continue,
            };
            self.errors.on(ident, fault, repair);
        }
        self.graph.races.push(racers);
    }

    fn connect_or_excuse(&mut self, hops: &[Hop<'a>], is_told_by_source: bool) {
        if self.connect(hops, is_told_by_source).is_none() {
            hops.iter().for_each(|hop| self.excuse(hop));
        }
    }

    /// Adds the edges of one hop, or of all the alternatives of a merge. Gives `None` for a mistake.
    fn connect(&mut self, hops: &[Hop<'a>], is_told_by_source: bool) -> Option<()> {
        let sources = Vec::from_iter(hops.iter().map(|hop| self.source(hop)));
        let target = self.target(&hops[0], sources[0])?;
        let alternatives = self.graph.edges.len()..self.graph.edges.len() + hops.len();
        let edges = hops.iter().zip(sources).zip(alternatives.clone());
        let edges = edges.map(|((hop, source), number)| {
            let span = if is_told_by_source { hop.from } else { hop.to }.ident.span();
            let (from, arrow, to, port) =
                (&hop.from.ident, &hop.arrow.tokens, &hop.to.ident, &hop.to.members);
            let edge = Edge::new(number, source?, target, span, quote!(#from #arrow #to #(#port)*));
            let alternatives = alternatives.clone();
            let fields = if hop.arrow.is_stream { &[] } else { hop.fields };
            Some(Edge { fields, alternatives, join: hop.join, ..edge })
        });
        let edges = edges.collect::<Option<Vec<_>>>()?;
        let edge = &edges[0];

        let earlier = match target {
            Target::Port { node, port } => self.fed.get(&(node, port)).copied(),
            Target::Return => self.graph.output,
            Target::After(_) => None,
        };
        if let Some(earlier) = earlier {
            let graph = &self.graph;
            let (first, second) =
                (graph.source_text(&graph.edges[earlier]), graph.source_text(edge));
            let fault = format!(
                "`{}` has two edges, from `{first}` and from `{second}`",
                graph.target_text(target)
            );
            let repair = match target {
                Target::Return => {
                    "a workflow has one output; join the values in a node, or merge them: `a | b`"
                }
                _ if edge.is_stream() => "a pipeline is a tree, so each part takes one stream",
                _ => {
                    "a port takes one value; add another port, merge with `a | b`, or use `=>` if only the order matters"
                }
            };
            self.errors.on(&edge.tokens, fault, repair);
            return None;
        }
        edges.into_iter().for_each(|edge| self.add(edge));
        Some(())
    }

    /// Notes which ports the mistaken hop may have been meant for.
    fn excuse(&mut self, hop: &Hop<'a>) {
        self.excused.insert(&hop.to.name);
        if hop.arrow.is_stream {
            self.excused.insert(&hop.from.name);
        }
        if !hop.to.is_return && !matches!(self.names.get(&*hop.to.name), Some(Source::Node(_))) {
            let members = hop.fields.last().into_iter().chain(&hop.to.members);
            self.strays.extend(members.map(text::compact).chain([hop.from.name.clone()]));
        }
    }

    pub(super) fn look_up(&mut self, end: &'a End, is_target: bool) -> Option<Source> {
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

    /// The node or input that an edge or a match leaves from.
    pub(super) fn start_of(&mut self, from: &'a End) -> Option<Source> {
        if from.is_return {
            self.errors.on(
                &from.ident,
                "no edge can leave `return`",
                "it is the workflow's output, so it ends a chain",
            );
            return None;
        }
        self.look_up(from, false)
    }

    fn source(&mut self, hop: &Hop<'a>) -> Option<Source> {
        let Hop { from, fields, arrow, to, .. } = hop;
        let source = self.start_of(from)?;
        if arrow.is_stream {
            return self.outlet(hop, source);
        }
        self.refuse_outlet(hop, source)?;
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
        if to.is_return && arrow.is_stream {
            let repair = "a stage gives the `Vec` of its outputs to `->`, and a sink its output";
            self.errors.on(&arrow.tokens, "`return` takes one value, and no stream", repair);
            return None;
        }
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
            ([] | [_], true) if arrow.is_stream => self.item_port(hop, source.map(|_| node)?)?,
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

    pub(super) fn named_port(&mut self, node: usize, port: &Member) -> Option<usize> {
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
            // Such a port takes a `~>` edge, wherever that is declared.
            let takes_items = self.is_streamed_into(node, port);
            port.fed_by_run().is_none()
                && !takes_items
                && self.binding_of(node, port).is_none()
                && context.is_none_or(|context| context == source)
        };
        let open: Vec<_> = ports.filter(|(_, port)| is_open(port)).collect();
        // A merge has no one name that could pick a port.
        let named =
            |name: &str| open.iter().find(|(_, port)| port.name == name && hop.join == Join::List);
        let by_field = match hop.fields.last() {
            Some(Member::Named(field)) => named(&text::name(field)),
            // The position in a tuple says nothing about the position of a port.
            Some(Member::Unnamed(_)) | None => None,
        };
        let only = || open.first().filter(|_| open.len() == 1);
        let mut unnamed = open.iter().filter(|(_, port)| port.is_unnamed());
        let only_unnamed = unnamed.next().filter(|_| unnamed.next().is_none());
        let found = by_field.or_else(|| named(&hop.from.name)).or_else(only).or(only_unnamed);
        if let Some(&(port, _)) = found {
            return Some(port);
        }

        let (from, to) = (&hop.from.name, &hop.to.name);
        let names: Vec<_> = open.iter().map(|(_, port)| &*port.name).collect();
        match nearest(from, names.iter().copied()) {
            None if self.graph.nodes[node].syntax.is_signal() => self.errors.on(
                &hop.to.ident,
                format!("`{to}` is a signal, so it cannot take the value of `{from}`"),
                "its value comes from outside; to begin its wait after a node, write `=>`",
            ),
            None => self.errors.on(
                &hop.to.ident,
                format!("`{to}` has no port for the value of `{from}`"),
                format!("give it a port, or write `{from} => {to}` if only the order matters"),
            ),
            Some(nearest) if hop.join != Join::List => self.errors.on(
                &hop.to.ident,
                format!("`{to}` has several ports: {}", list(&names[..names.len().min(12)])),
                format!("say which takes the merged value, as in `… -> {to}.{}`", nearest.name),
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
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => text::name(ident),
        Member::Unnamed(index) => index.index.to_string(),
    }
}
