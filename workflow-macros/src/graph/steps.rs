//! Undos, teardowns and commits: which node is whose step, and the order in which steps are undone.

use std::collections::HashMap;

use syn::Ident;

use super::{Graph, Node, Source, Target};
use crate::errors::{Errors, suggest};
use crate::text;

pub fn resolve(graph: &mut Graph<'_>, errors: &mut Errors) {
    let numbers =
        HashMap::from_iter(graph.declared().map(|it| (&*graph.nodes[it].syntax.name, it)));
    for node in graph.declared() {
        check_roles(&graph.nodes[node], errors);
        if let Some(step) = step_of(graph, node, &numbers, errors) {
            let is_undo = graph.nodes[node].syntax.attributes.undo.is_some();
            graph.nodes[node].step = Some(step);
            let step = &mut graph.nodes[step];
            (step.is_step, step.undo) = (true, step.undo.or(is_undo.then_some(node)));
        }
        check_keys(&graph.nodes[node], errors);
        if let Some(step) = graph.undone_each(node) {
            check_undo_of_each(graph, node, step, errors);
        }
    }
    add_waiters(graph);
}

fn check_roles(node: &Node<'_>, errors: &mut Errors) {
    let (name, attributes) = (&node.syntax.name, &node.syntax.attributes);
    if let Some(finally) = attributes.finally.as_ref().filter(|_| attributes.undo.is_some()) {
        errors.at(
            finally.span,
            format!("node `{name}` cannot be both `undo` and `finally`"),
            "keep `undo` to run it only if the run does not succeed, or `finally` to run it anyway",
        );
    } else if let Some((commit, (why, repair))) =
        attributes.commit.as_ref().filter(|_| node.source.is_none()).zip(unfit(node))
    {
        errors.at(commit.span, format!("`{name}` {why}, so it cannot be a `commit`"), repair);
    }
}

/// Why `node` can be neither a step nor a commit, and what to do about that.
fn unfit(node: &Node<'_>) -> Option<(String, &'static str)> {
    const NEST: &str = "a step or a commit is never cut short; put it in a nested workflow there";
    let attributes = &node.syntax.attributes;
    Some(if node.is_finally {
        (format!("is {}", node.closing_role()), "that is for ordinary nodes, which end first")
    } else if node.syntax.is_signal() {
        ("is a signal".to_owned(), "a signal only waits; name the node that acts on its value")
    } else if node.source.is_some() {
        (
            "is in a pipeline".to_owned(),
            "put the pipeline in a nested workflow, and name the node that runs it",
        )
    } else if attributes.repeat.is_some() {
        ("has `repeat`".to_owned(), NEST)
    } else if attributes.withdraw_on.is_some() {
        ("has `withdraw_on`".to_owned(), NEST)
    } else {
        node.race.map(|_| ("is in a race".to_owned(), NEST))?
    })
}

/// The step that the `undo` or `finally` of `node` names, unless that is a mistake.
fn step_of(
    graph: &Graph<'_>,
    node: usize,
    numbers: &HashMap<&str, usize>,
    errors: &mut Errors,
) -> Option<usize> {
    let own = graph.nodes[node].syntax;
    let ident = own.attributes.step()?;
    let wanted = text::name(ident);
    let Some(&step) = numbers.get(&*wanted) else {
        let names = Vec::from_iter(graph.syntax.nodes.iter().map(|node| &*node.name));
        errors.on(ident, format!("there is no node `{wanted}`"), suggest(&wanted, "nodes", &names));
        return None;
    };
    let earlier = graph.nodes[step].undo.filter(|_| own.attributes.undo.is_some());
    if step == node {
        let fault = format!("`{wanted}` cannot be its own step");
        errors.on(ident, fault, "name the node whose effect it takes back");
    } else if let Some((why, repair)) = unfit(&graph.nodes[step]) {
        errors.on(ident, format!("`{wanted}` {why}, so it cannot be a step"), repair);
    } else if let Some(earlier) = earlier {
        let fault =
            format!("`{wanted}` has an undo already: `{}`", graph.nodes[earlier].syntax.name);
        errors.on(ident, fault, "do both in one node, or in a nested workflow");
    } else {
        return Some(step);
    }
    None
}

/// `#[idempotency_key(step)]` has to name the node's own step.
fn check_keys(node: &Node<'_>, errors: &mut Errors) {
    let (name, own) = (&node.syntax.name, node.syntax.attributes.step().map(text::name));
    let named = node.syntax.ports.iter().filter_map(|port| port.key_of.as_ref());
    for ident in named.filter(|ident: &&Ident| Some(text::name(ident)) != own) {
        let wanted = text::name(ident);
        let repair = match &own {
            Some(own) => format!("write `#[idempotency_key({own})]`"),
            None => format!(
                "mark `{name}` as `#[undo({wanted})]`, or write `#[idempotency_key]` for its own"
            ),
        };
        errors.on(
            ident,
            format!("`{wanted}` is not the step of `{name}`, so `{name}` cannot have its key"),
            repair,
        );
    }
}

fn check_undo_of_each(graph: &Graph<'_>, undo: usize, step: usize, errors: &mut Errors) {
    let (own, step) = (&graph.nodes[undo], &graph.nodes[step].syntax.name);
    let (name, attributes) = (&own.syntax.name, &own.syntax.attributes);
    let premise = format!("`{name}` runs for each item of `{step}`");
    if let Some(each) = &attributes.each {
        let repair = format!("remove it; a port on `{step}` takes the output of one item");
        return errors.at(each.span, format!("{premise}, so it takes no `each`"), repair);
    }
    let once = [
        attributes.when.as_ref().map(|it| ("when", it.span, Some(&it.value))),
        attributes.after.as_ref().map(|it| ("after", it.span, it.value.expression())),
    ];
    for edge in graph.incoming(undo).filter(|edge| graph.carries_undone_item(edge)) {
        let (to, port) = (graph.target_text(edge.target), graph.port(edge.target));
        let reads_port = |(.., code): &&(_, _, Option<_>)| {
            code.zip(port).is_some_and(|(code, port)| text::mentions(code, &port.name))
        };
        if edge.alternatives.len() > 1 || edge.is_move {
            let fault = format!("{premise}, so `{to}` takes a plain edge");
            return errors.on(
                &edge.tokens,
                fault,
                format!("write `edge {} -> {to};`", graph.source_text(edge)),
            );
        } else if let Some((attribute, span, _)) = once.iter().flatten().find(reads_port) {
            let fault = format!("{premise}, so its `{attribute}` cannot read `{to}`");
            return errors.at(
                *span,
                fault,
                format!("`{attribute}` is read once for all items; do it in the body"),
            );
        } else if matches!(edge.target, Target::Port { port, .. } if own.repeat_port() == Some(port))
        {
            let fault = format!("{premise}, so `{to}` cannot take the values of rounds");
            return errors.on(&edge.tokens, fault, "name another port in `repeat`, or none");
        }
    }
}

/// The undos go first, last step first, then the alerts, and then the `finally` nodes, of which the
/// teardowns go last step first too.
fn add_waiters(graph: &mut Graph<'_>) {
    let (mut undos, mut alerts, mut teardowns, mut finals) = <[Vec<usize>; 4]>::default().into();
    for node in graph.declared().filter(|&node| graph.nodes[node].is_finally) {
        match (graph.nodes[node].syntax.attributes.undo.is_some(), graph.nodes[node].step) {
            (true, Some(_)) => undos.push(node),
            (true, None) => alerts.push(node),
            (false, step) => {
                teardowns.extend(step.map(|_| node));
                finals.push(node);
            }
        }
    }
    reverse_steps(graph, &undos);
    reverse_steps(graph, &teardowns);
    undos.retain(|&undo| graph.nodes[undo].waiters.is_empty());
    for undo in undos {
        graph.nodes[undo].waiters.extend(if alerts.is_empty() { &finals } else { &alerts });
    }
    alerts.into_iter().for_each(|alert| graph.nodes[alert].waiters.extend(&finals));
}

/// Makes each of the `cleanups` wait for those whose steps are the nearest to depend on its own.
fn reverse_steps(graph: &mut Graph<'_>, cleanups: &[usize]) {
    let mut by_step = HashMap::<usize, Vec<usize>>::new();
    for &node in cleanups {
        by_step.entry(graph.nodes[node].step.unwrap_or(node)).or_default().push(node);
    }
    for &node in cleanups {
        let mut is_reached = vec![false; graph.nodes.len()];
        let (mut frontier, mut earlier) = (Vec::from_iter(graph.nodes[node].step), Vec::new());
        while let Some(from) = frontier.pop() {
            let targets = graph.outgoing(Source::Node(from)).filter_map(|edge| edge.target.node());
            for next in targets.flat_map(|target| graph.unit_of(target)) {
                if !std::mem::replace(&mut is_reached[next], true) {
                    match by_step.get(&next) {
                        Some(own) => earlier.extend(own),
                        None => frontier.push(next),
                    }
                }
            }
        }
        earlier.into_iter().for_each(|earlier: usize| graph.nodes[earlier].waiters.push(node));
    }
}

/// Reports an edge that goes against the order of [`add_waiters`].
pub fn check_order(graph: &Graph<'_>, errors: &mut Errors) {
    // Any other mistake may be the cause, and a cycle of edges surely is.
    if graph.order.len() == graph.nodes.len() || errors.count() > 0 {
        return;
    }
    let pairs =
        graph.edges.iter().filter_map(|it| Some((it, it.source_node()?, it.target.node()?)));
    let mut closing = pairs.filter(|&(_, from, _)| graph.nodes[from].is_finally);
    if let Some((edge, from, to)) = closing.find(|&(_, from, to)| graph.leads_to(to, from)) {
        let [from, to] = [from, to].map(|node| &graph.nodes[node].syntax.name);
        errors.on(
            &edge.tokens,
            format!("`{to}` runs before `{from}`, so it cannot wait for `{from}`"),
            "the order is undos, alerts, and `finally` nodes, each with the last step first; remove the edge",
        );
    }
}
