//! `node name(ports) -> Output { body }`.

use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::{Attribute, Expr, Generics, Ident, Path, PathArguments, Token};

use super::screening::refuse_self;
use super::signature::{Owner, parse_braces, parse_name, parse_output, parse_parameters};
use super::{Body, Node, NodeAttributes, Parameter, keyword};
use crate::errors::{Errors, error_at, error_on};
use crate::text;

/// Reads what follows `node`, in a workflow with these `generics`.
pub fn parse_node(
    input: ParseStream<'_>,
    attributes: Vec<Attribute>,
    generics: &Generics,
    errors: &mut Errors,
) -> syn::Result<Node> {
    let earlier_errors = errors.count();
    let ident = parse_name(input, "the node")?;
    let name = text::name(&ident);
    if input.peek(Token![<]) {
        let fault = format!("node `{name}` cannot have generic parameters");
        return Err(error_at(input.span(), fault, "give them to the workflow; its nodes see them"));
    }
    let attributes = NodeAttributes::read(attributes, errors);
    let mut ports = parse_parameters(input, &ident, Owner::Node(&name), errors)?;
    // In `#[idempotency_key(step)]`, the word itself may stand for the node's step.
    for named in ports.iter_mut().filter_map(|port| port.key_of.as_mut()) {
        if let Some(step) = attributes.step().filter(|_| named == "step") {
            named.clone_from(step);
        }
    }
    let output = parse_output(input, &ident, Owner::Node(&name), errors)?;
    if input.peek(Token![where]) {
        let fault = format!("node `{name}` cannot have a `where` clause");
        return Err(error_at(input.span(), fault, "put the bounds on the workflow"));
    }
    let body = parse_body(input, &ident)?;
    if errors.count() == earlier_errors {
        check_body(&body, &ports, generics).unwrap_or_else(|error| errors.push(error));
    }
    let is_flawed = errors.count() > earlier_errors || errors.is_full();
    Ok(Node { attributes, ident, name, ports, output, body, is_flawed })
}

fn check_body(body: &Body, ports: &[Parameter], generics: &Generics) -> syn::Result<()> {
    let code = match body {
        Body::Block(block) => block.stream(),
        Body::Call(function) => function.to_token_stream(),
        Body::Workflow(path) => {
            let first = path.segments.first().filter(|_| path.leading_colon.is_none());
            if generics.type_params().any(|it| first.is_some_and(|first| first.ident == it.ident)) {
                let fault =
                    format!("`= workflow` cannot run the type parameter `{}`", text::compact(path));
                let repair = "name a workflow; to let callers choose, give the parameter a trait \
                              with an async method, and call that in a body";
                return Err(error_on(path, fault, repair));
            }
            // `= workflow Self` is a workflow that nests itself, and gets that error.
            (!path.is_ident("Self")).then_some(path).to_token_stream()
        }
        Body::Signal => return Ok(()),
    };
    let patterns = ports.iter().map(|port| &port.pattern);
    refuse_self(quote!(#(#patterns;)* #code))
}

fn parse_body(input: ParseStream<'_>, node: &Ident) -> syn::Result<Body> {
    if let Some(block) = parse_braces(input) {
        return Ok(Body::Block(block));
    }
    let Ok(equals) = input.parse::<Token![=]>() else {
        let span = if input.is_empty() { node.span() } else { input.span() };
        let repair =
            "write `{ … }`, `= function;` or `= workflow Inner;`, after `-> Output` if it has one";
        return Err(error_at(span, format!("expected the body of node `{node}`"), repair));
    };
    if input.is_empty() || input.peek(Token![;]) {
        return Err(error_on(equals, "expected a function after `=`", "write `= function;`"));
    }
    let is_nested =
        input.peek(keyword::workflow) && !input.peek2(Token![::]) && !input.peek2(Token![;]);
    let body = if is_nested { parse_nested(input)? } else { function(input.parse()?)? };
    if input.parse::<Token![;]>().is_err() {
        let fault = format!("expected `;` at the end of node `{node}`");
        return Err(error_on(
            equals,
            fault,
            "only a path follows `=`; the ports are its arguments",
        ));
    }
    Ok(body)
}

fn parse_nested(input: ParseStream<'_>) -> syn::Result<Body> {
    input.parse::<keyword::workflow>()?;
    let mut path: Path = input.parse()?;
    // The path will stand in an expression, where generic arguments need `::`.
    for segment in &mut path.segments {
        if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
            arguments.colon2_token.get_or_insert_default();
        }
    }
    Ok(Body::Workflow(path))
}

fn function(expression: Expr) -> syn::Result<Body> {
    match expression {
        Expr::Path(path) => Ok(Body::Call(path)),
        Expr::Group(group) => function(*group.expr),
        other => Err(error_on(
            other,
            "expected the path of a function after `=`",
            "write `= function;` to pass it the ports in order, or a body in braces",
        )),
    }
}
