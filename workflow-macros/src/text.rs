//! Tokens as people write them.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;

/// A name without its `r#`.
pub fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// A type or a path, spaced as rustfmt would. Equal texts are equal types.
pub fn compact(tokens: impl ToTokens) -> String {
    let mut text = String::new();
    write(tokens.into_token_stream(), true, &mut text);
    text
}

/// [`compact`], without the parentheses that were added around a fragment. `GRAPH` gives this text.
pub fn as_written(tokens: impl ToTokens) -> String {
    let mut text = String::new();
    write(tokens.into_token_stream(), false, &mut text);
    text
}

/// A pattern on one line, spaced much as rustfmt would.
pub fn pattern(pattern: impl ToTokens) -> String {
    let spaced =
        [(" :: ", "::"), (" (", "("), (" ,", ","), (" :", ":"), (",(", ", ("), ("& ", "&")];
    spaced
        .iter()
        .fold(pattern.into_token_stream().to_string(), |text, (from, to)| text.replace(from, to))
}

/// Puts an invisible group around `parentheses` and one within, by which [`as_written`] knows them.
pub fn mark_as_added(parentheses: Group) -> Group {
    let enclose = |delimiter, tokens| {
        let mut group = Group::new(delimiter, tokens);
        group.set_span(parentheses.span());
        group
    };
    let within = enclose(Delimiter::None, parentheses.stream());
    let marked = enclose(Delimiter::Parenthesis, within.into_token_stream());
    enclose(Delimiter::None, marked.into_token_stream())
}

/// The group with this `delimiter` that is all that `outer` holds.
pub fn only_group(outer: &Group, delimiter: Delimiter) -> Option<Group> {
    let mut tokens = outer.stream().into_iter();
    match (tokens.next()?, tokens.next()) {
        (TokenTree::Group(group), None) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// What is within the parentheses, if `group` comes from [`mark_as_added`].
fn within_added(group: &Group) -> Option<Group> {
    let marked = (group.delimiter() == Delimiter::None).then_some(group)?;
    only_group(&only_group(marked, Delimiter::Parenthesis)?, Delimiter::None)
}

fn write(tokens: TokenStream, shows_added: bool, text: &mut String) {
    // After a lifetime or a keyword, a bracket begins a type rather than a list of arguments.
    let mut is_prefix = false;
    for token in tokens {
        let follows_word = text.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        match &token {
            TokenTree::Group(group) => {
                let within = within_added(group).filter(|_| !shows_added);
                let group = within.as_ref().unwrap_or(group);
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::None => ("", ""),
                };
                text.push_str(if is_prefix { " " } else { "" });
                text.push_str(open);
                write(group.stream(), shows_added, text);
                text.truncate(text.trim_end().len());
                text.push_str(close);
            }
            TokenTree::Punct(punct) => match punct.as_char() {
                ',' | ';' => text.extend([punct.as_char(), ' ']),
                '+' | '=' => text.extend([' ', punct.as_char(), ' ']),
                '-' if punct.spacing() == Spacing::Joint => text.push_str(" -"),
                '>' if text.ends_with('-') => text.push_str("> "),
                other if is_prefix && other != '>' => text.extend([' ', other]),
                other => text.push(other),
            },
            TokenTree::Ident(_) | TokenTree::Literal(_) => {
                let word = token.to_string();
                is_prefix =
                    text.ends_with('\'') || matches!(&*word, "mut" | "dyn" | "const" | "as");
                text.push_str(if follows_word || text.ends_with('>') { " " } else { "" });
                text.push_str(&word);
                continue;
            }
        }
        is_prefix = false;
    }
}

/// An expression without what a formatter may change: spaces, braces and commas. Journals store it.
pub fn essence(tokens: TokenStream) -> String {
    let words = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => match (group.delimiter(), essence(group.stream())) {
            (Delimiter::Parenthesis, inner) => format!("({inner})"),
            (Delimiter::Bracket, inner) => format!("[{inner}]"),
            (Delimiter::Brace | Delimiter::None, inner) => inner,
        },
        other => other.to_string(),
    });
    Vec::from_iter(words.filter(|word| word != ",")).join(" ")
}

/// Whether `tokens` may refer to `name`, in a format string too. In doubt, the answer is yes.
pub fn mentions(tokens: &TokenStream, name: &str) -> bool {
    let mut dots = 0;
    tokens.clone().into_iter().any(|token| {
        let is_field = dots == 1;
        let is_dot = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.');
        dots = if is_dot { dots + 1 } else { 0 };
        match token {
            TokenTree::Group(group) => mentions(&group.stream(), name),
            TokenTree::Ident(ident) => !is_field && ident.unraw() == name,
            TokenTree::Literal(literal) => {
                // `{name}` takes a value, and `{:name$}` a width or a precision.
                let text = literal.to_string();
                text.contains(&format!("{{{name}")) || text.contains(&format!("{name}$"))
            }
            TokenTree::Punct(_) => false,
        }
    })
}
