//! Mistakes in the user's code for which rustc would blame generated code, or give several errors.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::duration;
use crate::errors::error_on;

/// The macros whose arguments are surely expressions.
const STANDARD_MACROS: [&str; 16] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "dbg",
    "debug_assert",
    "eprint",
    "eprintln",
    "format",
    "matches",
    "panic",
    "print",
    "println",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

/// After these, a `!` negates.
const KEYWORDS: [&str; 5] = ["break", "if", "match", "return", "while"];

/// Refuses `Self`, which would name a generated type.
pub fn refuse_self(code: TokenStream) -> syn::Result<()> {
    let is_self = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == "Self");
    let repair = "a workflow is not part of an `impl`; write the name of the type";
    find(code, &is_self).map_or(Ok(()), |it| Err(error_on(it, "there is no `Self` here", repair)))
}

/// Refuses `Self`, and a duration such as `1s`, in an attribute's expression or a guard.
pub fn check_expression(code: TokenStream) -> syn::Result<()> {
    refuse_self(code.clone())?;
    let is_duration = |token: &TokenTree| in_rust(token).is_some();
    let Some(token) = find(code, &is_duration) else { return Ok(()) };
    let fault = format!("`{token}` is a duration only where an attribute takes one, and all alone");
    let repair = format!("in an expression, write `{}`", in_rust(&token).unwrap_or_default());
    Err(error_on(token, fault, repair))
}

fn in_rust(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    duration::in_rust(&syn::Lit::new(literal.clone()))
}

/// Passes over items, which have a `Self` of their own, and over macros, which may take anything.
fn find(code: TokenStream, is_wanted: &impl Fn(&TokenTree) -> bool) -> Option<TokenTree> {
    let tokens = Vec::from_iter(code);
    let mut is_in_item = false;
    tokens.iter().enumerate().find_map(|(index, token)| {
        if is_in_item || begins_item(&tokens[index..]) {
            is_in_item = !ends_item(token, tokens.get(index + 1));
            return None;
        }
        match token {
            TokenTree::Group(_) if is_foreign(&tokens[..index]) => None,
            TokenTree::Group(group) => find(group.stream(), is_wanted),
            token => is_wanted(token).then(|| token.clone()),
        }
    })
}

fn begins_item(tokens: &[TokenTree]) -> bool {
    let [TokenTree::Ident(word), next, ..] = tokens else { return false };
    match &*word.to_string() {
        "impl" | "trait" | "struct" | "enum" | "macro_rules" => true,
        // This is no keyword, but also a method of sets.
        "union" => matches!(next, TokenTree::Ident(_)),
        _ => false,
    }
}

fn ends_item(token: &TokenTree, next: Option<&TokenTree>) -> bool {
    match token {
        // Otherwise the braces hold a const argument.
        TokenTree::Group(group) => {
            group.delimiter() == Delimiter::Brace && !next.is_some_and(|next| is_mark(next, ">,"))
        }
        token => is_mark(token, ";"),
    }
}

/// Whether the group after these tokens is an attribute, or the arguments of an unknown macro.
fn is_foreign(before: &[TokenTree]) -> bool {
    match before {
        [.., name, bang] if is_mark(bang, "!") && !matches!(name, TokenTree::Punct(_)) => {
            let name = name.to_string();
            STANDARD_MACROS.iter().chain(&KEYWORDS).all(|known| *known != name)
        }
        [.., pound] => is_mark(pound, "#"),
        [] => false,
    }
}

fn is_mark(token: &TokenTree, marks: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if marks.contains(punct.as_char()))
}
