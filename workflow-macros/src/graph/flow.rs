//! Where skips and failures can travel, and so what each port's type means.

use syn::Type;

use super::presence::Presence;
use super::{Edge, Graph, Reading, Source, Wrapping};
use crate::errors::Errors;
use crate::syntax::{Marker, Policy};
use crate::{text, types};

/// The skips and failures that a node may send in place of a value.
///
/// Only attributes and arms count, since types are unknown here.
#[derive(Clone)]
struct Hazards {
    /// When the node sends no skip.
    unskipped: Presence,
    /// When it sends no plain skip: one that remembers no failure.
    not_plainly_skipped: Presence,
    /// A node or a match that may cause a plain skip.
    plain_skip: Option<usize>,
    failure: bool,
}

/// The layers of a port's type that could stand for a hazard.
#[derive(Clone, Copy, Default)]
struct Layers {
    option: bool,
    result: bool,
}

pub fn read_ports(graph: &mut Graph<'_>, errors: &mut Errors) {
    let mut hazards = vec![Hazards::none(); graph.nodes.len()];
    for position in 0..graph.order.len() {
        let node = graph.order[position].node;
        // The parts of a pipeline share their hazards, and the source comes first.
        let unit = graph.unit_of(node);
        if unit[0] != node {
            continue;
        }
        let mut own = own_hazards(graph, node);
        let incoming = unit.iter().flat_map(|&part| graph.incoming(part));
        let firsts = incoming.filter(|edge| edge.is_first()).map(|edge| edge.number);
        for first in Vec::from_iter(firsts) {
            let arriving = arriving(graph, &graph.edges[first], &hazards);
            let layers = layers(graph, &graph.edges[first], &arriving);
            for edge in graph.edges[first].alternatives.clone() {
                graph.edges[edge].reading = read_port(graph, &graph.edges[edge], layers);
            }
            own.inherit(&arriving, graph.edges[first].reading.wrapping);
        }
        unit.into_iter().for_each(|part| hazards[part] = own.clone());
    }
    read_return(graph, &hazards, errors);
}

fn own_hazards(graph: &Graph<'_>, index: usize) -> Hazards {
    if !graph.declared().contains(&index) {
        return Hazards::none();
    }
    let (node, attributes) = (&graph.nodes[index], &graph.nodes[index].syntax.attributes);
    let skips_plainly = attributes.when.is_some()
        || attributes.withdraw_on.is_some()
        || node.policy == Policy::Ignore;
    let unless = |skips| if skips { Presence::unsure() } else { Presence::always() };
    Hazards {
        unskipped: unless(skips_plainly || node.policy == Policy::Skip),
        not_plainly_skipped: unless(skips_plainly),
        plain_skip: skips_plainly.then_some(index),
        failure: node.policy == Policy::Continue && graph.syntax.has_error_type(),
    }
}

/// What may come down `edge`, or down the merge that it begins.
fn arriving(graph: &Graph<'_>, edge: &Edge<'_>, hazards: &[Hazards]) -> Hazards {
    let from = |edge: &Edge<'_>| {
        let Some(source) = edge.source_node() else { return Hazards::none() };
        let mut sent = hazards[source].clone();
        if let Some(target) = edge.target.node().filter(|_| source < graph.matches.len()) {
            let chosen = Presence::in_arms(&graph.matches, source, target);
            let plain_skip = (!chosen.is_always()).then_some(source);
            let (unskipped, not_plainly_skipped) = (chosen.clone(), chosen);
            let arm = Hazards { unskipped, not_plainly_skipped, plain_skip, failure: false };
            sent.inherit(&arm, Wrapping::Bare);
        }
        sent
    };
    if edge.alternatives.len() == 1 {
        return from(edge);
    }
    let all = Vec::from_iter(graph.alternatives(edge).iter().map(from));
    let any = |of: fn(&Hazards) -> &Presence| {
        Presence::any(all.iter().map(|it| of(it).clone()), &graph.matches)
    };
    let not_plainly_skipped = any(|it| &it.not_plainly_skipped);
    // An attribute is a likelier oversight than an arm.
    let suspect = all.iter().max_by_key(|it| it.not_plainly_skipped.is_unsure());
    Hazards {
        unskipped: any(|it| &it.unskipped),
        plain_skip: suspect
            .and_then(|it| it.plain_skip)
            .filter(|_| !not_plainly_skipped.is_always()),
        not_plainly_skipped,
        failure: all.iter().any(|it| it.failure),
    }
}

impl Hazards {
    fn none() -> Self {
        let (unskipped, not_plainly_skipped) = (Presence::always(), Presence::always());
        Self { unskipped, not_plainly_skipped, plain_skip: None, failure: false }
    }

    fn inherit(&mut self, arriving: &Self, port: Wrapping) {
        if !port.accepts_skip() && !arriving.unskipped.is_always() {
            self.unskipped = self.unskipped.and(&arriving.unskipped);
            let plain = self.not_plainly_skipped.and(&arriving.not_plainly_skipped);
            let is_news = plain.is_unsure() && !self.not_plainly_skipped.is_unsure();
            self.plain_skip = self.plain_skip.filter(|_| !is_news).or(arriving.plain_skip);
            self.not_plainly_skipped = plain;
        }
        self.failure |= arriving.failure && !port.accepts_failure();
    }
}

fn layers(graph: &Graph<'_>, edge: &Edge<'_>, arriving: &Hazards) -> Layers {
    let is_plain = graph.port(edge.target).is_none_or(|port| port.is(Marker::Value))
        || graph.carries_items(edge)
        || graph.bound_by(edge).is_some()
        || graph.alternatives(edge).iter().all(|edge| edge.source_node().is_none());
    let is_finally = edge.target.node().is_some_and(|node| graph.nodes[node].is_finally);
    Layers {
        option: !is_plain && (is_finally || !arriving.unskipped.is_always()),
        result: !is_plain && (is_finally || arriving.failure),
    }
}

/// The port of a match has no type to read.
fn read_port<'a>(graph: &Graph<'a>, edge: &Edge<'a>, layers: Layers) -> Reading<'a> {
    let port = graph.port(edge.target).filter(|_| graph.matched_by(edge).is_none());
    let Some((port, node)) = port.zip(edge.target.node()) else { return Reading::default() };
    // The edge into a batch is read as if the port took one item.
    let is_batch = graph.carries_items(edge) && graph.nodes[node].batch().is_some();
    let item = types::in_vec(&port.ty).filter(|_| is_batch);
    if let Some(item) = port.sunk().filter(|_| edge.is_stream() && !graph.carries_items(edge)) {
        return Reading { value: Some(item), ..Reading::default() };
    }
    read_type(graph, edge, item.unwrap_or(&port.ty), layers)
}

fn read_type<'a>(graph: &Graph<'a>, edge: &Edge<'a>, ty: &'a Type, layers: Layers) -> Reading<'a> {
    let option = |ty| layers.option.then(|| types::in_option(ty)).flatten();
    let result = |ty| layers.result.then(|| types::in_result(ty)).flatten();
    let (wrapping, value, error) = match (option(ty), result(ty)) {
        (Some(inner), _) => match result(inner) {
            Some((value, error)) => (Wrapping::OptionOfResult, value, Some(error)),
            None => (Wrapping::Option, inner, None),
        },
        (_, Some((inner, error))) => match option(inner) {
            Some(value) => (Wrapping::ResultOfOption, value, Some(error)),
            None => (Wrapping::Result, inner, Some(error)),
        },
        (None, None) => (Wrapping::Bare, ty, None),
    };
    let borrows = match graph.bound_by(edge) {
        None => borrowed(graph, edge.source, value),
        // Only `match &source` lends. Otherwise a reference is the binding's own type.
        Some(choice) => graph.port_edges(choice).next().and_then(|matched| {
            borrowed(graph, matched.source, value)
                .filter(|_| graph.matches[choice].syntax.is_by_reference)
        }),
    };
    Reading { wrapping, value: Some(value), error, borrows, is_sole_receiver: false }
}

/// What a port borrows. The run cannot lend for a named lifetime, so such a reference is a value
/// like any other, unless the caller lent its source for as long.
fn borrowed<'a>(graph: &Graph<'_>, source: Source, ty: &'a Type) -> Option<&'a Type> {
    let reference = types::shared_reference(ty)?;
    let Some(wanted) = types::named_lifetime(reference) else { return Some(&reference.elem) };
    let Source::Input(input) = source else { return None };
    let given = types::named_lifetime(types::shared_reference(&graph.inputs[input].syntax.ty)?)?;
    (given.ident == wanted.ident || given.ident == "static").then_some(&reference.elem)
}

fn read_return(graph: &mut Graph<'_>, hazards: &[Hazards], errors: &mut Errors) {
    let (Some(first), Some(ty)) = (graph.output, graph.syntax.success_type()) else { return };
    let arriving = arriving(graph, &graph.edges[first], hazards);
    let layers = Layers { option: !arriving.unskipped.is_always(), result: false };
    for edge in graph.edges[first].alternatives.clone() {
        graph.edges[edge].reading = read_type(graph, &graph.edges[edge], ty, layers);
    }
    let edge = &graph.edges[first];
    let Some(origin) = arriving.plain_skip.filter(|_| !edge.reading.wrapping.accepts_skip()) else {
        return;
    };
    let sources = graph.alternatives(edge).iter().map(|edge| graph.source_name(edge.source));
    let (sources, ty) = (Vec::from_iter(sources).join(" | "), text::compact(ty));
    let syntax = graph.nodes[origin].syntax;
    let has = |attribute| format!("`{}` has `{attribute}`", syntax.name);
    let mut other_way = "end in a node with an `Option` port";
    let cause = if !graph.declared().contains(&origin) {
        other_way = "merge a node from every arm, as in `edge a | b -> return;`";
        format!("`{}` may choose another arm", syntax.name)
    } else if syntax.attributes.when.is_some() {
        has("when")
    } else if syntax.attributes.withdraw_on.is_some() {
        has("withdraw_on")
    } else {
        has("on_failure(ignore)")
    };
    errors.on(
        &edge.tokens,
        format!("the output may be skipped: it comes from `{sources}`, and {cause}"),
        format!("make the workflow return `Option<{ty}>`, or {other_way}"),
    );
}
