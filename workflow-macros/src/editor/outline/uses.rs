//! Finding the uses of a generic parameter in the user's code, without parsing it.

use proc_macro2::{Ident, TokenTree};

use super::tokens::{Tokens, begins_with, begins_with_pair, is_punct};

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
