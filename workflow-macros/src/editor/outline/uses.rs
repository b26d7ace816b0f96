//! Finding the uses of a name in the user's code, without parsing it.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};

use super::tokens::{Tokens, begins_with, begins_with_pair, is_punct, is_word};
use crate::text;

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

/// Each `name` in `tokens` that begins a path. Bodies may nest to any depth, so this does not recurse.
pub fn path_uses(tokens: &Tokens, name: &Ident) -> Vec<Ident> {
    let (mut groups, mut found) = (vec![tokens.to_vec()], Vec::new());
    while let Some(tokens) = groups.pop() {
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => groups.push(Vec::from_iter(group.stream())),
                TokenTree::Ident(word) if word == name && begins_path(&tokens, index) => {
                    found.push(word.clone());
                }
                _ => {}
            }
        }
    }
    found
}

fn begins_path(tokens: &Tokens, index: usize) -> bool {
    let (before, after) = (&tokens[..index], &tokens[index + 1..]);
    let is_member = match before {
        [.., first, second] if is_punct(second, ':') => is_punct(first, ':'),
        [.., first, second] if is_punct(second, '.') => !is_punct(first, '.'),
        [.., tick] => is_punct(tick, '\''),
        [] => false,
    };
    // As the first `Item` in `Iterator<Item = Item>`.
    let is_bound = begins_with(after, '=')
        && !begins_with_pair(after, ['=', '='])
        && before.last().is_some_and(|it| is_punct(it, '<') || is_punct(it, ','));
    !is_member && !is_bound
}
