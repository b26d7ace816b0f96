//! Questions about runs of tokens.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::quote;

pub type Tokens = [TokenTree];

/// The words that cannot name anything, in rising order.
#[rustfmt::skip]
const KEYWORDS: [&str; 52] = [
    "Self", "_", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "if", "impl",
    "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref",
    "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// The tokens, without the invisible groups that `macro_rules!` puts around a fragment.
pub fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let mut flat = Vec::new();
    for token in tokens {
        match group(&token, Delimiter::None) {
            Some(fragment) => flat.extend(flatten(fragment.stream())),
            None => flat.push(token),
        }
    }
    flat
}

pub fn stream(tokens: &Tokens) -> TokenStream {
    tokens.iter().cloned().collect()
}

pub fn group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// The token, if it is a word but no keyword.
pub fn name(token: &TokenTree) -> Option<&Ident> {
    let TokenTree::Ident(ident) = token else { return None };
    KEYWORDS.binary_search(&&*ident.to_string()).is_err().then_some(ident)
}

/// The same name, as one that the server does not take for the user's.
pub fn detached(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site());
    name
}

/// Stands for a name that is not typed yet.
pub fn missing() -> Ident {
    Ident::new("__missing", Span::call_site())
}

/// An expression, which is completed if it is empty or breaks off after a mark.
pub fn expression(tokens: &Tokens) -> TokenStream {
    let written = stream(tokens);
    let end = match tokens {
        [.., first, second] if is_punct(first, '.') && is_punct(second, '.') => return written,
        // The server reports the name as unknown, so that stands where the user is typing.
        [.., last] if is_punct(last, '.') || is_punct(last, ':') => {
            let mut name = missing();
            name.set_span(last.span());
            quote!(#name)
        }
        [] | [.., TokenTree::Punct(_)] if syn::parse2::<syn::Expr>(written.clone()).is_err() => {
            quote!(loop {})
        }
        _ => return written,
    };
    quote!(#written #end)
}

/// An empty span in front of a token. What has it is at that token, but is not shown in its hover.
pub fn start_of(span: Span) -> Span {
    // Unit tests have no host to ask.
    if proc_macro::is_available() { span.unwrap().start().into() } else { span }
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

pub fn begins_with(tokens: &Tokens, mark: char) -> bool {
    tokens.first().is_some_and(|first| is_punct(first, mark))
}

/// Whether `tokens` begin with an operator of these two marks, such as `->`.
pub fn begins_with_pair(tokens: &Tokens, [first, second]: [char; 2]) -> bool {
    matches!(tokens, [TokenTree::Punct(punct), next, ..]
        if punct.as_char() == first && punct.spacing() == Spacing::Joint && is_punct(next, second))
}

/// Whether the token at `index` is a `:`, and no half of `::`.
pub fn is_colon(tokens: &Tokens, index: usize) -> bool {
    let is_path = |start: usize| begins_with_pair(&tokens[start..], [':', ':']);
    tokens.get(index).is_some_and(|token| is_punct(token, ':'))
        && !is_path(index)
        && !index.checked_sub(1).is_some_and(is_path)
}

/// For each token of a type, how many `<` are open after it.
pub fn depths(tokens: &Tokens) -> impl Iterator<Item = usize> {
    (0..tokens.len()).scan(0_usize, |depth, index| {
        let ends_arrow = || index > 0 && begins_with_pair(&tokens[index - 1..], ['-', '>']);
        if is_punct(&tokens[index], '<') {
            *depth += 1;
        } else if is_punct(&tokens[index], '>') && !ends_arrow() {
            *depth = depth.saturating_sub(1);
        }
        Some(*depth)
    })
}

/// The indexes of the tokens of a type after which no `<` is open.
pub fn outside_angles(tokens: &Tokens) -> impl Iterator<Item = usize> {
    depths(tokens).enumerate().filter_map(|(index, depth)| (depth == 0).then_some(index))
}

/// The pieces between the tokens at `separators`, empty ones too.
pub fn split_at(tokens: &Tokens, separators: impl Iterator<Item = usize>) -> Vec<&Tokens> {
    let mut start = 0;
    let piece = |end| &tokens[std::mem::replace(&mut start, end + 1)..end];
    separators.chain([tokens.len()]).map(piece).collect()
}
