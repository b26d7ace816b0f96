//! `signal name: Type;`.

use syn::parse::ParseStream;
use syn::{Attribute, Token};

use super::signature::{check_nameable, parse_name};
use super::{Body, Node, attributes};
use crate::errors::{Errors, error_at};
use crate::text;

/// Reads what follows `signal`.
pub fn parse_signal(
    input: ParseStream<'_>,
    attributes: Vec<Attribute>,
    errors: &mut Errors,
) -> syn::Result<Node> {
    let earlier_errors = errors.count();
    let ident = parse_name(input, "the signal")?;
    let name = text::name(&ident);
    let attributes = attributes::of_signal(attributes, &name, errors);
    let form = format!("write `signal {ident}: Type;`");
    if input.parse::<Token![:]>().is_err() || input.is_empty() || input.peek(Token![;]) {
        let fault = format!("expected `:` and the type of signal `{name}`");
        return Err(error_at(ident.span(), fault, format!("it has no ports and no body; {form}")));
    }
    let output = input.parse()?;
    check_nameable(&output, || format!("signal `{name}`"), errors);
    if input.parse::<Token![;]>().is_err() {
        let fault = format!("expected `;` after the type of signal `{name}`");
        return Err(error_at(ident.span(), fault, format!("its value comes from outside; {form}")));
    }
    let is_flawed = errors.count() > earlier_errors || errors.is_full();
    Ok(Node { attributes, ident, name, ports: Vec::new(), output, body: Body::Signal, is_flawed })
}
