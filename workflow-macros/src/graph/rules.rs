//! Attributes that make no sense where they stand.

use proc_macro2::Span;
use quote::ToTokens;
use syn::Ident;

use super::{Graph, Node};
use crate::errors::{Errors, suggest};
use crate::syntax::{Body, Marker, Runtime, Setting, Workflow};
use crate::{text, types};

pub fn check_attributes(runtime: &Runtime, graph: &Graph<'_>, errors: &mut Errors) {
    let workflow = graph.syntax;
    let subject = format!("workflow `{}`", workflow.name);
    if let Some(timeout) = &workflow.attributes.timeout {
        check_fails_with(workflow, &subject, "timeout", timeout.span, errors);
        check_tokio(runtime, "timeout", timeout.span, errors);
    }
    if let Some(durable) = &workflow.attributes.durable {
        check_durable(runtime, workflow, durable.span, errors);
    }
    for node in &graph.nodes {
        check_node(runtime, workflow, node, errors);
        check_ports(workflow, node, errors);
        check_repeat(workflow, node, errors);
    }
    check_signals(workflow, errors);
}

fn check_signals(workflow: &Workflow, errors: &mut Errors) {
    if let Some(signal) = workflow.signals().next().filter(|_| !workflow.is_durable()) {
        let fault = format!("`{}` is a signal, which only a durable run can receive", signal.name);
        let repair =
            format!("mark workflow `{}` as `#[durable]` or `#[distributed]`", workflow.name);
        return errors.on(&signal.ident, fault, repair);
    }
    for signal in workflow.signals() {
        let ty = signal.output.to_token_stream();
        let mut lifetimes = workflow.generics.lifetimes().map(|it| text::name(&it.lifetime.ident));
        let has_lifetime = lifetimes.any(|lifetime| text::mentions(&ty, &lifetime));
        if has_lifetime || types::elided_lifetime(&signal.output).is_some() {
            let fault = format!("the value of signal `{}` cannot borrow", signal.name);
            errors.on(ty, fault, "it is decoded from what was sent, so take an owned type");
        }
    }
}

fn check_durable(runtime: &Runtime, workflow: &Workflow, span: Span, errors: &mut Errors) {
    let name = &workflow.name;
    if !runtime.has_feature("durable") {
        let fault =
            format!("workflow `{name}` is durable, which needs a feature of workflow-runtime");
        errors.at(span, fault, "turn on `journal` in Cargo.toml, or depend on workflow-temporal");
    }
}

fn check_node(runtime: &Runtime, workflow: &Workflow, node: &Node<'_>, errors: &mut Errors) {
    fn span<T>(setting: &Option<Setting<T>>) -> Option<Span> {
        setting.as_ref().map(|setting| setting.span)
    }
    let (syntax, attributes) = (node.syntax, &node.syntax.attributes);
    let subject = || format!("node `{}`", syntax.name);

    let retry = span(&attributes.retry).map(|span| ("retry", span));
    let timeout = span(&attributes.timeout).map(|span| ("timeout", span));
    let catch_panic = span(&attributes.catch_panic).map(|span| ("catch_panic", span));
    for (name, span) in [timeout, catch_panic].into_iter().flatten() {
        check_fails_with(workflow, &subject(), name, span, errors);
    }
    let after = span(&attributes.after).map(|span| ("after", span));
    let repeat = span(&attributes.repeat).map(|span| ("repeat", span));
    let throttle = attributes.throttles.first().map(|throttle| ("throttle", throttle.span));
    if let Some((_, span)) = throttle.filter(|_| syntax.body.workflow().is_some()) {
        errors.at(
            span,
            format!("{} runs a workflow, so it takes no `throttle`", subject()),
            "it could wait for ever for a turn that it holds itself; throttle the inner nodes",
        );
    }
    let timed = [retry, timeout, after, repeat, throttle, attributes.thread()];
    for (name, span) in timed.into_iter().flatten() {
        check_tokio(runtime, name, span, errors);
    }

    if let Some(blocking) = span(&attributes.blocking) {
        if attributes.spawn.is_some() {
            let repair = "keep `spawn` for an async body, or `blocking` for a synchronous one";
            errors.at(
                blocking,
                format!("{} cannot be both `spawn` and `blocking`", subject()),
                repair,
            );
        } else if matches!(syntax.body, Body::Workflow(_)) {
            let repair = "a workflow is async; use `spawn`, or mark the inner nodes `blocking`";
            errors.at(
                blocking,
                format!("{} runs a workflow, so it cannot be `blocking`", subject()),
                repair,
            );
        }
    }
}

/// The ports that attributes name, and those that the run feeds.
fn check_ports(workflow: &Workflow, node: &Node<'_>, errors: &mut Errors) {
    let (syntax, attributes) = (node.syntax, &node.syntax.attributes);
    let mut check_named = |ident: &Ident, found: Option<usize>, attribute: &str, takes: &str| {
        let (node, name) = (&syntax.name, text::name(ident));
        let Some(port) = found.map(|port| &syntax.ports[port]) else {
            let ports: Vec<_> = syntax.ports.iter().map(|port| &*port.name).collect();
            let repair = match syntax.ports.iter().find(|port| port.is_unnamed()) {
                Some(port) => {
                    format!("name the port: `{name} @ {}`", text::pattern(&port.pattern))
                }
                None => suggest(&name, &format!("ports of `{node}`"), &ports),
            };
            let fault = format!("there is no port `{node}.{name}` to take the {takes}");
            return errors.on(ident, fault, repair);
        };
        if let Some(what) = port.fed_by_run() {
            let fault = format!("`{node}.{name}` is {what}, so it cannot take {takes}");
            errors.on(&port.ident, fault, format!("name another port in `{attribute}`"));
        }
    };
    if let Some(each) = &attributes.each {
        check_named(&each.value.port, node.each_port(), "each", "items");
    }
    if let Some(port) = attributes.repeat.as_ref().and_then(|repeat| repeat.value.port.as_ref()) {
        check_named(port, node.repeat_port(), "repeat", "values of rounds");
    }
    let batched = node.batch().and(node.each_port()).map(|port| &syntax.ports[port]);
    if let Some(port) = batched.filter(|port| types::in_vec(&port.ty).is_none()) {
        let fault = format!("`{}.{}` takes a `batch`, which is a `Vec`", syntax.name, port.name);
        errors.on(&port.ty, fault, "write its type as `Vec<Item>`");
    }
    let keys = syntax.ports.iter().filter(|port| port.is(Marker::IdempotencyKey));
    for port in keys.filter(|_| !workflow.is_durable()) {
        let key = format!("`{}.{}` is an idempotency key", syntax.name, port.name);
        let repair = format!("mark workflow `{}` as `#[durable]`", workflow.name);
        errors.on(&port.ident, format!("{key}, but only a durable run has one"), repair);
    }
}

fn check_repeat(workflow: &Workflow, node: &Node<'_>, errors: &mut Errors) {
    let (name, attributes) = (&node.syntax.name, &node.syntax.attributes);
    let Some(Setting { value: repeat, span }) = &attributes.repeat else { return };
    if repeat.until.is_none() && repeat.max.is_none() && attributes.withdraw_on.is_none() {
        let repair =
            "add `until = |value| …` or `max = …`, or give the node `#[withdraw_on(other)]`";
        errors.at(*span, format!("nothing ends the rounds of node `{name}`"), repair);
    } else if repeat.may_be_exhausted() && !workflow.has_error_type() {
        let (output, workflow) = (text::compact(&workflow.output), &workflow.name);
        errors.at(
            *span,
            format!("node `{name}` fails if `until` never holds, but the workflow has no error type"),
            format!("add `or_last`, or return `Result<{output}, E>` from `{workflow}`, where `E: From<Exhausted>`"),
        );
    }
}

fn check_fails_with(
    workflow: &Workflow,
    subject: &str,
    attribute: &str,
    span: Span,
    errors: &mut Errors,
) {
    if !workflow.has_error_type() {
        let error = if attribute == "timeout" { "TimedOut" } else { "Panicked" };
        let fault = format!("`{attribute}` can fail {subject}, but the workflow has no error type");
        let (name, output) = (&workflow.name, text::compact(&workflow.output));
        let repair = if types::is_named_like_a_result(&workflow.output) {
            format!(
                "if `{output}` is an alias, write it out as `Result<T, E>`, where `E: From<{error}>`"
            )
        } else {
            format!("return `Result<{output}, E>` from `{name}`, where `E: From<{error}>`")
        };
        errors.at(span, fault, repair);
    }
}

pub fn check_tokio(runtime: &Runtime, attribute: &str, span: Span, errors: &mut Errors) {
    if !runtime.has_feature("tokio") {
        let fault = format!("`{attribute}` needs the `tokio` feature of workflow-runtime");
        errors.at(
            span,
            fault,
            "timers and threads come from tokio; turn the feature on in Cargo.toml",
        );
    }
}

pub fn check_finally(graph: &Graph<'_>, errors: &mut Errors) {
    let is_finally = |node: Option<usize>| node.is_some_and(|node| graph.nodes[node].is_finally);
    for edge in graph
        .edges
        .iter()
        .filter(|edge| is_finally(edge.source_node()) && !is_finally(edge.target.node()))
    {
        // A match is `finally` with its source, and has a `=>` edge beside each binding.
        let matched = edge.source_node().and_then(|node| graph.matches.get(node));
        if graph.bound_by(edge).is_some() {
            continue;
        }
        let from = matched.map_or(graph.source_name(edge.source), |it| &it.syntax.source.name);
        let role = edge.source_node().map_or("", |node| graph.nodes[node].closing_role());
        let (to, repair) = match edge.target.node().map(|node| &graph.nodes[node].syntax.name) {
            Some(to) => (
                &**to,
                format!(
                    "`{from}` starts after every ordinary node; mark `{to}` as `finally` too, or remove the edge"
                ),
            ),
            None => {
                ("return", format!("{role} cannot rescue a run; return an ordinary node's value"))
            }
        };
        errors.on(&edge.tokens, format!("`{from}` is {role}, so it cannot feed `{to}`"), repair);
    }
}
