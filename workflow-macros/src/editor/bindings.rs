//! Keeping a rename from eating into a binding.
//!
//! Within a macro call, the server puts a variable's new name in place of its whole binding, which
//! may be `ref mut name` or `name @ pattern`.

use proc_macro2::{Group, Span, TokenStream, TokenTree};

use super::outline::{is_punct, is_word, start_of};

/// A body may nest to any depth. Deeper code is left as it is, so that the stack cannot overflow.
const MOST_LEVELS: usize = 160;

/// Gives each `mut` and `ref` of a binding an empty span at its name, so that only the name is replaced.
/// An `@` gets a span of the macro's, with which the server refuses.
pub fn guard(code: TokenStream) -> TokenStream {
    // Most code has none of them, and its text is much quicker to get than its tokens.
    let text = code.to_string();
    let has_any = ["mut", "ref", "@"].iter().any(|word| text.contains(word));
    has_any.then(|| guarded(&code, 0)).flatten().unwrap_or(code)
}

/// `None` if nothing has to change, so that the group around `code` can stay as it is.
fn guarded(code: &TokenStream, depth: usize) -> Option<TokenStream> {
    let (mut tokens, mut has_changed) = (Vec::from_iter(code.clone()), false);
    // From the end, so that a `ref` sees the new span of its `mut`.
    for index in (0..tokens.len()).rev() {
        let span = match (&tokens[index], tokens.get(index + 1)) {
            (TokenTree::Ident(word), Some(TokenTree::Ident(name)))
                if word == "ref" || word == "mut" && !follows_pointer(&tokens[..index]) =>
            {
                start_of(name.span())
            }
            (TokenTree::Punct(at), _) if at.as_char() == '@' => Span::call_site(),
            (TokenTree::Group(group), _) if depth < MOST_LEVELS => {
                let Some(within) = guarded(&group.stream(), depth + 1) else { continue };
                let span = group.span();
                tokens[index] = Group::new(group.delimiter(), within).into();
                span
            }
            _ => continue,
        };
        tokens[index].set_span(span);
        has_changed = true;
    }
    has_changed.then(|| tokens.into_iter().collect())
}

/// Whether a `mut` after these tokens belongs to `&`, `&'a`, `&raw` or `*`.
fn follows_pointer(before: &[TokenTree]) -> bool {
    match before {
        [.., mark, word] if is_punct(mark, '&') && is_word(word, "raw") => true,
        [.., mark, TokenTree::Ident(_)] => is_punct(mark, '\''),
        [.., mark] => is_punct(mark, '&') || is_punct(mark, '*'),
        [] => false,
    }
}
