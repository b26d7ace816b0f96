//! Questions about runs of tokens.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::quote;

use crate::text;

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

/// An expression, which is completed if it is empty or breaks off after `.` or `::`.
pub fn expression(tokens: &Tokens) -> TokenStream {
    let is_open = match tokens {
        [.., first, second] if is_punct(first, '.') && is_punct(second, '.') => false,
        [.., last] => is_punct(last, '.') || is_punct(last, ':'),
        [] => return quote!(loop {}),
    };
    tokens.iter().cloned().chain(is_open.then(|| missing().into())).collect()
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

/// The places where an `expression` surely reads the variable `name` from outside. It has none if it
/// may bind that name itself, and braces are not searched, since there a name may stand for a field.
pub fn free_uses(expression: &TokenStream, name: &Ident) -> Vec<Ident> {
    fn search(tokens: TokenStream, name: &str, found: &mut Vec<Ident>) -> Option<()> {
        let (tokens, mut is_in_parameters) = (Vec::from_iter(tokens), false);
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (tokens[..index].last(), &tokens[index + 1..]);
            let follows =
                |marks: &str| marks.chars().any(|it| before.is_some_and(|b| is_punct(b, it)));
            match token {
                TokenTree::Group(group) if group.delimiter() != Delimiter::Brace => {
                    let earlier = found.len();
                    search(group.stream(), name, found)?;
                    if is_in_parameters && found.len() > earlier {
                        return None;
                    }
                }
                // After an operand, a `|` is an operator.
                TokenTree::Punct(bar) if bar.as_char() == '|' => {
                    let may_open = before.is_none_or(|it| is_word(it, "move")) || follows(",=");
                    is_in_parameters = !is_in_parameters && may_open;
                }
                TokenTree::Ident(word) if word == "let" || word == "matches" => return None,
                TokenTree::Ident(word) if text::name(word) == name => {
                    if is_in_parameters {
                        return None;
                    }
                    let is_macro = begins_with(after, '!') && !begins_with_pair(after, ['!', '=']);
                    if !follows(".:'") && !begins_with(after, ':') && !is_macro {
                        found.push(word.clone());
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    let mut found = Vec::new();
    search(expression.clone(), &text::name(name), &mut found).map_or(Vec::new(), |()| found)
}

/// Adds to `found` each `name` in `tokens` that begins a path, at any depth.
pub fn path_uses(tokens: &Tokens, name: &Ident, found: &mut Vec<Ident>) {
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..index], &tokens[index + 1..]);
        let is_member = match before {
            [.., first, second] if is_punct(second, ':') => is_punct(first, ':'),
            [.., first, second] if is_punct(second, '.') => !is_punct(first, '.'),
            [.., tick] => is_punct(tick, '\''),
            [] => false,
        };
        // As in `Iterator<Item = Item>`.
        let is_bound = begins_with(after, '=')
            && !begins_with_pair(after, ['=', '='])
            && before.last().is_some_and(|it| is_punct(it, '<') || is_punct(it, ','));
        match token {
            TokenTree::Group(group) => path_uses(&Vec::from_iter(group.stream()), name, found),
            TokenTree::Ident(word) if word == name && !is_member && !is_bound => {
                found.push(word.clone())
            }
            _ => {}
        }
    }
}
