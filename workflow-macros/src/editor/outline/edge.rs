//! What follows `edge`: a chain, or a `match`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote;

use super::attribute::{self, is_kept};
use super::tokens::{self, Tokens, begins_with, begins_with_pair, group, is_punct, is_word};

pub enum Edge {
    Chain(Vec<Stage>),
    Match { is_by_reference: bool, source: End, arms: Vec<Arm> },
}

/// The names between two arrows.
pub struct Stage {
    pub ends: Vec<End>,
    /// The arrow after them.
    pub arrow: Option<Arrow>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrow {
    Value,
    Order,
    Stream,
}

/// A place for a name, which may still be empty.
pub struct End {
    pub name: Option<Ident>,
    /// The fields or the port, with their dots.
    pub members: Vec<TokenTree>,
}

pub struct Arm {
    pub pattern: TokenStream,
    pub guard: Option<TokenStream>,
    pub nodes: Vec<End>,
}

impl End {
    /// The name after the first dot.
    pub fn member(&self) -> Option<&Ident> {
        tokens::name(self.members.get(1)?)
    }

    pub fn last_member(&self) -> Option<&Ident> {
        tokens::name(self.members.last()?)
    }

    /// The members, with a name after a last dot.
    pub fn fields(&self) -> TokenStream {
        if self.members.is_empty() { TokenStream::new() } else { tokens::expression(&self.members) }
    }
}

pub fn read(tokens: &Tokens) -> Edge {
    match tokens {
        [word, rest @ ..] if is_word(word, "match") => choice(rest),
        [word, rest @ ..] if is_word(word, "move") => chain(rest),
        _ => chain(tokens),
    }
}

fn chain(mut tokens: &Tokens) -> Edge {
    let mut stages = Vec::new();
    loop {
        let next = (0..tokens.len()).find_map(|index| Some((index, arrow(&tokens[index..])?)));
        let Some((index, arrow)) = next else {
            stages.push(Stage { ends: ends(tokens), arrow: None });
            return Edge::Chain(stages);
        };
        stages.push(Stage { ends: ends(&tokens[..index]), arrow: Some(arrow) });
        tokens = &tokens[index + 2..];
    }
}

fn arrow(tokens: &Tokens) -> Option<Arrow> {
    match tokens {
        [TokenTree::Punct(shaft), head, ..] if is_punct(head, '>') => match shaft.as_char() {
            '-' => Some(Arrow::Value),
            '=' => Some(Arrow::Order),
            '~' => Some(Arrow::Stream),
            _ => None,
        },
        _ => None,
    }
}

/// One name, a list, a race or a merge.
fn ends(tokens: &Tokens) -> Vec<End> {
    let list = match tokens {
        [word, list, ..] if is_word(word, "first") => group(list, Delimiter::Bracket),
        _ => tokens.first().and_then(|list| group(list, Delimiter::Bracket)),
    };
    let tokens = list.map_or_else(|| tokens.to_vec(), |list| tokens::flatten(list.stream()));
    let pieces = tokens.split(|token| is_punct(token, ',') || is_punct(token, '|'));
    pieces.map(attribute::read).filter(|(it, _)| is_kept(it)).map(|(_, rest)| end(rest)).collect()
}

fn end(tokens: &Tokens) -> End {
    let name = tokens.first().and_then(tokens::name).cloned();
    let mut members = Vec::new();
    for pair in tokens.get(1..).unwrap_or_default().chunks(2) {
        let is_member =
            |it: &TokenTree| tokens::name(it).is_some() || matches!(it, TokenTree::Literal(_));
        if !begins_with(pair, '.') {
            break;
        }
        members.push(pair[0].clone());
        match pair.get(1).filter(|member| is_member(member)) {
            Some(member) => members.push(member.clone()),
            None => break,
        }
    }
    End { name, members }
}

fn choice(tokens: &Tokens) -> Edge {
    let is_by_reference = begins_with(tokens, '&');
    let braces = tokens.last().and_then(|last| group(last, Delimiter::Brace));
    let source = end(&tokens[usize::from(is_by_reference)..]);
    Edge::Match { is_by_reference, source, arms: braces.map(arms).unwrap_or_default() }
}

fn arms(braces: &Group) -> Vec<Arm> {
    let (tokens, mut arms) = (tokens::flatten(braces.stream()), Vec::new());
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let arrow = (0..rest.len()).find(|&index| begins_with_pair(&rest[index..], ['=', '>']));
        let (head, after) = rest.split_at(arrow.unwrap_or(rest.len()));
        let after = after.get(2..).unwrap_or_default();
        let (nodes, after) =
            after.split_at(after.iter().position(|it| is_punct(it, ',')).unwrap_or(after.len()));
        let (attributes, head) = attribute::read(head);
        let mut parts = head.splitn(2, |token| is_word(token, "if"));
        let pattern =
            parts.next().filter(|it| !it.is_empty()).map_or(quote!(_), tokens::expression);
        let (guard, nodes) = (parts.next().map(tokens::expression), arrow.map(|_| ends(nodes)));
        arms.extend(is_kept(&attributes).then(|| Arm {
            pattern,
            guard,
            nodes: nodes.unwrap_or_default(),
        }));
        rest = after.get(1..).unwrap_or_default();
    }
    arms
}
