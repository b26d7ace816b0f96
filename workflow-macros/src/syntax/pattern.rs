//! A port that is declared with a pattern, as in `node area((width, height): (u32, u32))`.

use quote::format_ident;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::spanned::Spanned;
use syn::{Ident, Pat, Token};

use crate::text;

/// Reads the pattern before a port's `:`. Leaves a plain name unread, and any mistake.
pub fn parse_pattern(input: ParseStream<'_>) -> Option<Pat> {
    let ahead = input.fork();
    let pattern = Pat::parse_single(&ahead).ok().filter(|_| ahead.peek(Token![:]))?;
    let is_plain = matches!(&pattern, Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none());
    if is_plain || name_in(&pattern).is_some_and(|name| name == "self") {
        return None;
    }
    input.advance_to(&ahead);
    Some(pattern)
}

/// The variable and the name of the port at `position` that has this pattern.
pub fn names_of(pattern: &Pat, position: usize) -> (Ident, String) {
    match name_in(pattern) {
        Some(ident) => (ident.clone(), text::name(ident)),
        None => (format_ident!("__pattern{position}", span = pattern.span()), position.to_string()),
    }
}

/// The name for the whole value, in `name @ …`, `ref name` or `&name`.
fn name_in(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) => Some(&binding.ident),
        Pat::Reference(reference) => name_in(&reference.pat),
        _ => None,
    }
}
