//! The nodes that `~>` joins: which pipeline each is a part of, and what a part may not have.

use proc_macro2::Span;
use syn::Type;

use super::rules::check_tokio;
use super::{Edge, Graph, Node, Outlet, Source};
use crate::errors::Errors;
use crate::syntax::{Each, Marker, Runtime, Setting};
use crate::{text, types};

pub fn resolve(runtime: &Runtime, graph: &mut Graph<'_>, errors: &mut Errors) {
    // A missing edge would leave parts without their source.
    let is_whole = errors.count() == 0;
    for source in graph.declared() {
        if !graph.nodes[source].streams.is_empty() && graph.feed(source).is_none() {
            gather(graph, source);
        }
    }
    for node in graph.declared() {
        let earlier = errors.count();
        check_ports(graph, node, errors);
        if let Some(source) = graph.nodes[node].source.filter(|_| errors.count() == earlier) {
            check_attributes(graph, node, errors);
            check_needs(runtime, graph, (node, source), errors);
        } else if let Some(edge) = graph.feed(node).filter(|_| is_whole && errors.count() == 0) {
            let fault = format!("the items of `{}` have no source", graph.source_text(edge));
            errors.on(&edge.tokens, fault, "a pipeline is a tree, so its `~>` edges form no cycle");
        }
    }
    for source in graph.declared() {
        join(graph, source);
    }
}

/// Lists the parts that the streams of `source` reach.
fn gather(graph: &mut Graph<'_>, source: usize) {
    let (mut parts, mut next) = (vec![source], 0);
    while let Some(&part) = parts.get(next) {
        let (own, policy) = (&graph.nodes[part], graph.nodes[source].policy);
        let takers =
            Vec::from_iter(own.streams.iter().filter_map(|&it| graph.edges[it].target.node()));
        (graph.nodes[part].source, graph.nodes[part].policy) = (Some(source), policy);
        // A part with two streams is reported, and belongs to the first.
        for taker in takers {
            if graph.nodes[taker].source.replace(source).is_none() {
                parts.push(taker);
            }
        }
        next += 1;
    }
    graph.nodes[source].parts = parts;
}

/// Makes the source wait for all that any part waits for, and the other parts for their feeders.
fn join(graph: &mut Graph<'_>, source: usize) {
    for part in graph.nodes[source].parts.clone().into_iter().skip(1) {
        // Every part comes after the one that feeds it, and so after the source.
        if let Some(&Edge { source: Source::Stream(feeder, _), .. }) = graph.feed(part) {
            graph.nodes[feeder].waiters.push(part);
        }
        for earlier in Vec::from_iter(graph.incoming(part).filter_map(Edge::source_node)) {
            graph.nodes[earlier].waiters.push(source);
        }
    }
}

fn check_ports(graph: &Graph<'_>, node: usize, errors: &mut Errors) {
    let (own, name) = (&graph.nodes[node], &graph.nodes[node].syntax.name);
    let mut may_have_cursor = graph.feed(node).is_none();
    for port in own.emit_ports().map(|port| &own.syntax.ports[port]) {
        let subject = format!("`{name}.{}`", port.name);
        match port.emitted() {
            None => errors.on(
                &port.ty,
                format!("{subject} is an `#[emit]` port, so its type is an `Emitter`"),
                "write `Emitter<Item>`, or `Emitter<Item, Cursor>` for checkpoints",
            ),
            Some(_) if types::elided_lifetime(&port.ty).is_some() => errors.on(
                &port.ty,
                format!("the items of {subject} cannot borrow from the node's ports"),
                "send owned items, or name the lifetime: `'static`, or a parameter of the workflow",
            ),
            Some(_) if port.name == "failed" && graph.is_stage(node) => errors.on(
                &port.ident,
                format!("{subject} is the stream of the items that fail"),
                "give the port another name",
            ),
            Some((_, Some(cursor))) if !std::mem::take(&mut may_have_cursor) => errors.on(
                cursor,
                format!("{subject} cannot have a cursor"),
                "a pipeline has one at most, on a port of its source, and it counts for all ports",
            ),
            Some(_) => {}
        }
    }
    if let Some(second) = graph.incoming(node).filter(|edge| edge.is_stream()).nth(1) {
        errors.on(
            &second.tokens,
            format!("`{name}` takes two streams"),
            "a pipeline is a tree, so each part takes one",
        );
    }
    if let Some(edge) = graph.feed(node).filter(|edge| edge.is_move) {
        errors.on(
            &edge.tokens,
            "`move` has no meaning before `~>`",
            "remove it: items are moved anyway",
        );
    }
    let lingering = own.syntax.attributes.each.as_ref().filter(|each| each.value.linger.is_some());
    if let Some(each) = lingering.filter(|_| !graph.is_stage(node) && errors.count() == 0) {
        errors.at(
            each.span,
            format!("`{name}` has all its items at once, so it takes no `linger`"),
            "remove it, or feed the node with `~>`",
        );
    }
}

fn check_attributes(graph: &Graph<'_>, node: usize, errors: &mut Errors) {
    fn span<T>(setting: &Option<Setting<T>>) -> Option<Span> {
        setting.as_ref().map(|setting| setting.span)
    }
    let own = &graph.nodes[node];
    let (name, attributes) = (&own.syntax.name, &own.syntax.attributes);
    let source = &graph.nodes[own.source.unwrap_or(node)].syntax.name;
    let (is_stage, is_source) = (graph.is_stage(node), graph.feed(node).is_none());
    let role = if is_source {
        "the source of a pipeline"
    } else if is_stage {
        "a stage"
    } else {
        "a sink"
    };

    let nest = "put the pipeline in a nested workflow, and this on the node that runs it";
    let on_source = &*format!("put it on the source, `{source}`, where it counts for all parts");
    let once = "it is called once; do the work for each item or round in a stage";
    let no_retry = match is_source {
        true => {
            "its items would arrive twice; give it `Emitter<Item, Cursor>`, and mark checkpoints"
        }
        false => "the items that it has taken are gone; retry in a stage",
    };
    let no_throttle = "it would hold its turn while it waits for the other parts; throttle a stage, \
                       or call `acquire` in the body";
    let each = attributes.each.as_ref();
    let keeps = |is_set: fn(&Each) -> bool| each.filter(|it| is_set(&it.value)).map(|it| it.span);
    let to_failed = &*format!("send failed items on with `edge {name}.failed ~> …`");
    let refused = [
        (true, "finally", span(&attributes.finally), nest),
        (true, "undo", span(&attributes.undo), nest),
        (true, "commit", span(&attributes.commit), nest),
        (!is_source, "when", span(&attributes.when), on_source),
        (!is_source, "after", span(&attributes.after), on_source),
        (!is_source, "withdraw_on", span(&attributes.withdraw_on), on_source),
        (!is_source, "on_failure", span(&attributes.policy), on_source),
        (!is_stage, "each", span(&attributes.each), once),
        (!is_stage, "repeat", span(&attributes.repeat), once),
        (
            !is_stage,
            "blocking",
            span(&attributes.blocking),
            "it has to await its items; use `spawn`, or block in a stage",
        ),
        (!is_stage, "throttle", attributes.throttles.first().map(|it| it.span), no_throttle),
        (!is_stage && own.cursor_port().is_none(), "retry", span(&attributes.retry), no_retry),
        (is_stage, "keep_going", keeps(|each| each.keeps_going), to_failed),
        (is_stage, "finish_all", keeps(|each| each.finishes_all), to_failed),
    ];
    let mut found = refused.into_iter().filter_map(|(applies, word, span, repair)| {
        Some((word, span.filter(|_| applies)?, repair))
    });
    if let Some((word, span, repair)) = found.next() {
        errors.at(span, format!("`{name}` is {role}, so it takes no `{word}`"), repair);
    } else if own.race.is_some() {
        errors.on(
            &own.syntax.ident,
            format!("`{name}` is {role}, so it cannot race"),
            "race a nested workflow that holds the pipeline",
        );
    } else if let Some(edge) =
        graph.feed(node).filter(|_| own.batch().is_some() && takes_borrowed_items(own))
    {
        errors.on(
            &edge.tokens,
            format!("the batches of `{name}` cannot borrow their items"),
            "take a `Vec` of the items themselves",
        );
    }
}

/// A batch that is itself a reference is no `Vec`, which has been reported.
fn takes_borrowed_items(stage: &Node<'_>) -> bool {
    let batch = stage.each_port().map(|port| &stage.syntax.ports[port].ty);
    batch
        .is_some_and(|ty| !matches!(ty, Type::Reference(_)) && types::elided_lifetime(ty).is_some())
}

/// What a part needs of the runtime, and what a durable workflow needs of it.
fn check_needs(
    runtime: &Runtime,
    graph: &Graph<'_>,
    (node, source): (usize, usize),
    errors: &mut Errors,
) {
    let (own, workflow) = (&graph.nodes[node], graph.syntax);
    let (name, each) = (&own.syntax.name, own.syntax.attributes.each.as_ref());
    if let Some(each) = each.filter(|each| each.value.batch.is_some()) {
        check_tokio(runtime, "batch", each.span, errors);
    }
    if let Some(edge) =
        graph.streams(node, Outlet::Failed).next().filter(|_| !workflow.has_error_type())
    {
        let repair = format!(
            "return `Result<{}, E>` from `{}`",
            text::compact(&workflow.output),
            workflow.name
        );
        errors.on(
            &edge.tokens,
            format!("no item of `{name}` can fail, since the workflow has no error type"),
            repair,
        );
    }
    let mut keys = own.syntax.ports.iter().filter(|port| port.is(Marker::IdempotencyKey));
    if let Some(port) = keys.next().filter(|_| each.is_some_and(|each| each.value.key.is_none())) {
        errors.on(
            &port.ident,
            format!("`{name}` is a stage, so an idempotency key needs its `each` to have a `key`"),
            "an item's index changes when a pipeline resumes; add `key = |item| …`, unique to each item",
        );
    }
    let Some((port, _)) = graph.nodes[source].cursor_port().filter(|_| workflow.is_durable())
    else {
        return;
    };
    let repair = format!(
        "keep totals in the cursor of `{}`, or write to a store from a stage",
        graph.nodes[source].syntax.name
    );
    let gathers = graph.outgoing(Source::Node(node)).find(|edge| edge.carries_value());
    match graph.feed(node) {
        None => {
            check_tokio(runtime, "Emitter<_, Cursor>", own.syntax.ports[port].ident.span(), errors)
        }
        Some(feed) if !graph.is_stage(node) => {
            errors.on(&feed.tokens, format!("after a resume from a checkpoint, the sink `{name}` would see only the later items"), repair);
        }
        Some(_) => gathers.into_iter().for_each(|edge| {
            errors.on(
                &edge.tokens,
                format!(
                    "after a resume from a checkpoint, `{name}` would give only the later outputs"
                ),
                &repair,
            );
        }),
    }
}

/// Reports a `->` or `=>` path that leads from a pipeline back to it.
pub fn check_order(graph: &Graph<'_>, errors: &mut Errors) {
    if graph.order.len() == graph.nodes.len() || errors.count() > 0 {
        return;
    }
    let into_parts = graph.edges.iter().filter_map(|edge| {
        let to = edge.target.node()?;
        Some((edge, edge.source_node()?, to, graph.nodes[to].source?))
    });
    let mut circular =
        into_parts.filter(|&(_, from, _, source)| from == source || graph.leads_to(source, from));
    if let Some((edge, from, to, source)) = circular.next() {
        let [from, to, source] = [from, to, source].map(|node| &graph.nodes[node].syntax.name);
        errors.on(
            &edge.tokens,
            format!("`{to}` cannot wait for `{from}`, which does not end before the pipeline of `{source}` does"),
            "all parts of a pipeline start together; send what it needs with the items, or use a context",
        );
    }
}
