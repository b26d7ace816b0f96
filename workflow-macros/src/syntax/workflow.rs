//! `workflow Name(inputs) -> Output { nodes and edges }`.

use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Generics, Token};

use super::attributes::parse_attributes;
use super::conditional::is_kept;
use super::recovery::{begins_chain, salvage, skip_item, unexpected_item};
use super::signature::{Owner, parse_braces, parse_name, parse_output, parse_parameters};
use super::{Declaration, Workflow, WorkflowAttributes, choice, edge, keyword, node, signal};
use crate::errors::{Errors, error_at};
use crate::text;

const FORM: &str = "a workflow is written `workflow Name(input: Type) -> Output { … }`";

pub fn parse_declaration(input: ParseStream<'_>) -> Declaration {
    let (attempt, mut errors) = (input.fork(), Errors::default());
    match parse_workflow(&attempt, &mut errors) {
        Ok(workflow) => {
            input.advance_to(&attempt);
            while input.parse::<Token![;]>().is_ok() {}
            Declaration::Read(Box::new(workflow), errors)
        }
        Err(error) => Declaration::Broken(salvage(input, error)),
    }
}

fn parse_workflow(input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<Workflow> {
    let attributes = WorkflowAttributes::read(parse_attributes(input, errors)?, errors);
    if input.is_empty() {
        // A `//!` at the end is no sign that a workflow is missing.
        std::mem::take(errors).into_result()?;
    }
    let visibility = input.parse()?;
    if input.parse::<keyword::workflow>().is_err() {
        let is_async = input.peek(Token![async]) && input.peek2(keyword::workflow);
        let repair = if is_async { "remove `async`: every workflow is" } else { FORM };
        return Err(error_at(input.span(), "expected `workflow`", repair));
    }
    let name = parse_name(input, "the workflow")?;
    let mut generics: Generics = input.parse()?;

    // Unlike other mistakes, these leave no signature to stand in for the workflow.
    let mut flaws = Errors::default();
    let owner = Owner::Workflow(&text::name(&name));
    let inputs = parse_parameters(input, &name, owner, &mut flaws)?;
    let output = parse_output(input, &name, owner, &mut flaws)?;
    flaws.into_result()?;

    generics.where_clause = input.parse()?;
    let Some(items) = parse_braces(input) else {
        return Err(error_at(input.span(), "expected `{`, and the nodes and edges", FORM));
    };
    let mut workflow = Workflow {
        attributes,
        visibility,
        name,
        generics,
        inputs,
        output,
        nodes: Vec::new(),
        chains: Vec::new(),
        matches: Vec::new(),
        is_whole: true,
        may_recur: false,
    };
    let parse_items = |input: ParseStream<'_>| {
        while !input.is_empty() {
            parse_or_skip_item(input, &mut workflow, errors);
        }
        Ok(())
    };
    parse_items.parse2(items.stream())?;
    Ok(workflow)
}

fn parse_or_skip_item(input: ParseStream<'_>, workflow: &mut Workflow, errors: &mut Errors) {
    let attempt = input.fork();
    match parse_item(&attempt, workflow, errors) {
        Ok(()) => input.advance_to(&attempt),
        Err(error) => {
            errors.push(error);
            workflow.is_whole = false;
            skip_item(input);
        }
    }
}

fn parse_item(
    input: ParseStream<'_>,
    workflow: &mut Workflow,
    errors: &mut Errors,
) -> syn::Result<()> {
    let mut attributes = parse_attributes(input, errors)?;
    if let Some(last) = attributes.last().filter(|_| input.is_empty()) {
        errors.on(last, "expected a node after this attribute", "attributes go before their node");
        return Ok(());
    }
    if attributes.is_empty() && (input.is_empty() || input.parse::<Token![;]>().is_ok()) {
        return Ok(());
    }
    // As in Rust, an item that `cfg` removes has to parse, and nothing more.
    let (is_kept, mut unheard) = (is_kept(&mut attributes)?, Errors::default());
    let errors = if is_kept { errors } else { &mut unheard };
    if input.parse::<keyword::node>().is_ok() {
        let node = node::parse_node(input, attributes, &workflow.generics, errors)?;
        workflow.nodes.extend(is_kept.then_some(node));
    } else if input.peek(keyword::signal) && !begins_chain(input) {
        input.parse::<keyword::signal>()?;
        workflow.nodes.extend(is_kept.then_some(signal::parse_signal(input, attributes, errors)?));
    } else if let Ok(keyword) = input.parse::<keyword::edge>() {
        if let Some(other) = attributes.iter().find(|attribute| !is_inert(attribute)) {
            let repair = "put it on the node that the edge leads to";
            errors.on(other, "an edge takes no attribute but `cfg`", repair);
        }
        if input.peek(Token![match]) {
            let choice = choice::parse_match(input, &workflow.matches, is_kept)?;
            workflow.matches.extend(is_kept.then_some(choice));
        } else {
            let chain = edge::parse_chain(input, keyword.span)?;
            if is_kept {
                workflow.chains.extend(chain.without_empty_lists());
            }
        }
    } else {
        return Err(unexpected_item(input));
    }
    Ok(())
}

/// Whether the attribute is only for readers or for the formatter.
fn is_inert(attribute: &Attribute) -> bool {
    matches!(&*text::compact(attribute.path()), "doc" | "rustfmt::skip")
}
