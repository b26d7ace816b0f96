//! A workflow, and going on after a syntax error.

use proc_macro2::{Group, TokenTree};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Generics, Ident, Token, Visibility, token};

use super::signature::{Owner, parse_braces, parse_name, parse_output, parse_parameters};
use super::{Broken, Declaration, Workflow, WorkflowAttributes, edge, keyword, node};
use crate::errors::{Errors, error_at, nearest};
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
    let attributes = WorkflowAttributes::read(input.call(Attribute::parse_outer)?, errors);
    let visibility = input.parse()?;
    if input.parse::<keyword::workflow>().is_err() {
        return Err(error_at(input.span(), "expected `workflow`", FORM));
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
        stray_bodies: Vec::new(),
        is_whole: true,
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
            workflow.stray_bodies.extend(skip_item(input));
        }
    }
}

fn parse_item(
    input: ParseStream<'_>,
    workflow: &mut Workflow,
    errors: &mut Errors,
) -> syn::Result<()> {
    let attributes = input.call(Attribute::parse_outer)?;
    if input.parse::<keyword::node>().is_ok() {
        workflow.nodes.push(node::parse_node(input, attributes, errors)?);
    } else if let Ok(keyword) = input.parse::<keyword::edge>() {
        if let Some(attribute) =
            attributes.iter().find(|attribute| !attribute.path().is_ident("doc"))
        {
            errors.on(
                attribute,
                "an edge takes no attributes",
                "put it on the node that the edge leads to",
            );
        }
        workflow.chains.push(edge::parse_chain(input, keyword.span)?);
    } else if let Some(last) = attributes.last().filter(|_| input.is_empty()) {
        errors.on(last, "expected a node after this attribute", "attributes go before their node");
    } else if !attributes.is_empty() || input.parse::<Token![;]>().is_err() {
        return Err(unexpected_item(input));
    }
    Ok(())
}

fn unexpected_item(input: ParseStream<'_>) -> syn::Error {
    let found =
        input.fork().parse::<TokenTree>().map(|token| token.to_string()).unwrap_or_default();
    let likely = nearest(&found, ["node", "edge"]).filter(|nearest| nearest.is_likely);
    let repair = match &*found {
        "async" | "fn" => "write `node name(…)`: the body of a node is async already".to_owned(),
        "pub" => "remove `pub`: nodes are private to their workflow".to_owned(),
        "let" | "use" | "const" | "static" | "struct" | "enum" | "type" | "workflow" => {
            "a workflow holds only nodes and edges; move this out of it".to_owned()
        }
        _ if input.peek(token::Bracket)
            || input.peek2(Token![->])
            || input.peek2(Token![=>])
            || input.peek2(Token![.]) =>
        {
            "begin the line with `edge`".to_owned()
        }
        _ => likely.map_or_else(
            || "write `node name(port: Type) -> Output { … }` or `edge a -> b;`".to_owned(),
            |nearest| format!("did you mean `{}`?", nearest.name),
        ),
    };
    error_at(input.span(), "expected `node` or `edge`", repair)
}

/// Passes over an item that did not parse, and gives its body if it has one.
fn skip_item(input: ParseStream<'_>) -> Option<Group> {
    skip_attributes_and_visibility(input);
    let _ = input.parse::<Token![async]>();
    loop {
        if let Some(body) = parse_braces(input) {
            return Some(body);
        }
        let is_over = input.parse::<Token![;]>().is_ok() || input.parse::<TokenTree>().is_err();
        let next_begins = input.peek(Token![#])
            || (input.peek(keyword::node) || input.peek(keyword::edge)) && input.peek2(Ident);
        if is_over || next_begins {
            return None;
        }
    }
}

fn skip_attributes_and_visibility(input: ParseStream<'_>) -> Visibility {
    let attempt = input.fork();
    let visibility = attempt.call(Attribute::parse_outer).and_then(|_| attempt.parse());
    visibility.inspect(|_| input.advance_to(&attempt)).unwrap_or(Visibility::Inherited)
}

/// Passes over all up to the next workflow.
fn salvage(input: ParseStream<'_>, error: syn::Error) -> Broken {
    let visibility = skip_attributes_and_visibility(input);
    let _ = input.parse::<Token![async]>();
    let lacks_keyword = input.peek2(token::Paren) || input.peek2(token::Brace);
    if !lacks_keyword || input.peek(keyword::workflow) || !input.peek(Ident) {
        let _ = input.parse::<TokenTree>();
    }
    let name = input.parse().ok();

    let mut bodies = Vec::new();
    loop {
        let ahead = input.fork();
        skip_attributes_and_visibility(&ahead);
        if input.is_empty() || ahead.peek(keyword::workflow) && ahead.peek2(Ident) {
            return Broken { error, visibility, name, bodies };
        }
        match parse_braces(input) {
            Some(items) => {
                bodies.extend(items.stream().into_iter().filter_map(super::signature::braces))
            }
            None => drop(input.parse::<TokenTree>()),
        }
    }
}
