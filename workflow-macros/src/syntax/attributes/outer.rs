//! Reading the attributes before something, where an inner one is a mistake.

use syn::parse::ParseStream;
use syn::{AttrStyle, Attribute, Token, bracketed};

use crate::errors::Errors;

/// Gives the outer attributes, and one error for each run of inner ones.
pub fn parse_attributes(
    input: ParseStream<'_>,
    errors: &mut Errors,
) -> syn::Result<Vec<Attribute>> {
    let mut attributes = Vec::new();
    while input.peek(Token![#]) {
        match input.call(Attribute::parse_inner)?.first() {
            Some(inner) => refuse(inner, errors),
            None => attributes.push(parse_outer(input)?),
        }
    }
    Ok(attributes)
}

/// Unlike [`Attribute::parse_outer`], this stops after one.
fn parse_outer(input: ParseStream<'_>) -> syn::Result<Attribute> {
    let meta;
    let (pound_token, bracket_token) = (input.parse()?, bracketed!(meta in input));
    Ok(Attribute { pound_token, style: AttrStyle::Outer, bracket_token, meta: meta.parse()? })
}

fn refuse(attribute: &Attribute, errors: &mut Errors) {
    let (inner, outer) =
        if attribute.path().is_ident("doc") { ("//!", "///") } else { ("#![…]", "#[…]") };
    let repair = format!("write `{outer}`, before the workflow or the node that it is about");
    errors.on(attribute, format!("`{inner}` cannot stand in `workflow!`"), repair);
}
