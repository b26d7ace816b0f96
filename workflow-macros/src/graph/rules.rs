//! Attributes that make no sense where they stand.

use proc_macro2::Span;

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
    }
}

fn check_durable(runtime: &Runtime, workflow: &Workflow, span: Span, errors: &mut Errors) {
    let name = &workflow.name;
    if !runtime.has_feature("durable") {
        let fault =
            format!("workflow `{name}` is durable, which needs a feature of workflow-runtime");
        errors.at(span, fault, "turn on `journal` in Cargo.toml, or depend on workflow-temporal");
    }
    let types = workflow.generics.type_params().map(|parameter| ("type", &parameter.ident));
    let constants = workflow.generics.const_params().map(|parameter| ("const", &parameter.ident));
    if let Some((kind, parameter)) = types.chain(constants).next() {
        let uses_it = |node: &&crate::syntax::Node| {
            let (ports, output) = (node.ports.iter().map(|port| &port.ty), &node.output);
            text::mentions(&quote::quote!(#(#ports)* #output), &text::name(parameter))
        };
        let user = workflow.nodes.iter().find(uses_it);
        let user =
            user.map(|node| format!(", which node `{}` uses", node.name)).unwrap_or_default();
        errors.on(
            parameter,
            format!("durable workflow `{name}` has the {kind} parameter `{parameter}`{user}"),
            "runs are recorded under one name, so declare a workflow for each choice",
        );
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
    for (name, span) in [retry, timeout, attributes.thread()].into_iter().flatten() {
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
    if let Some(each) = attributes.each.as_ref().filter(|_| node.each_port().is_none()) {
        let name = text::name(&each.value.port);
        let ports: Vec<_> = syntax.ports.iter().map(|port| &*port.name).collect();
        let repair = suggest(&name, &format!("ports of `{}`", syntax.name), &ports);
        errors.on(
            &each.value.port,
            format!("there is no port `{}.{name}` to take the items", syntax.name),
            repair,
        );
    }
    for (index, port) in
        syntax.ports.iter().enumerate().filter(|(_, port)| port.is(Marker::IdempotencyKey))
    {
        let key = format!("`{}.{}` is an idempotency key", syntax.name, port.name);
        if !workflow.is_durable() {
            let repair = format!("mark workflow `{}` as `#[durable]`", workflow.name);
            errors.on(&port.ident, format!("{key}, but only a durable run has one"), repair);
        } else if node.each_port() == Some(index) {
            errors.on(
                &port.ident,
                format!("{key}, so it cannot take items"),
                "name another port in `each`",
            );
        }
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

fn check_tokio(runtime: &Runtime, attribute: &str, span: Span, errors: &mut Errors) {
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
    let is_finally = |node: Option<usize>| node.is_some_and(|node| graph.nodes[node].is_finally());
    for edge in graph
        .edges
        .iter()
        .filter(|edge| is_finally(edge.source_node()) && !is_finally(edge.target.node()))
    {
        let from = graph.source_name(edge.source);
        let (to, repair) = match edge.target.node().map(|node| &graph.nodes[node].syntax.name) {
            Some(to) => (
                &**to,
                format!(
                    "`{from}` starts after every ordinary node; mark `{to}` as `finally` too, or remove the edge"
                ),
            ),
            None => (
                "return",
                "a `finally` node cannot rescue a run; return an ordinary node's value".to_owned(),
            ),
        };
        errors.on(
            &edge.tokens,
            format!("`{from}` is a `finally` node, so it cannot feed `{to}`"),
            repair,
        );
    }
}
