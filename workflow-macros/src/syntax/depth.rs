//! How deeply declarations may nest.
//!
//! Parsing recurses, and a macro that overflows its stack takes rustc with it. So the depth is
//! measured first, on bare tokens. Bodies are never parsed here, and are left to rustc.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};

use super::Broken;
use super::recovery::salvage;
use crate::errors::error_at;

const MOST_LEVELS: usize = 160;

/// What stands in for each workflow, if anything in `input` nests too deeply to be parsed.
pub fn refuse_deep(input: &TokenStream) -> Option<Vec<Broken>> {
    let error = error_at(
        first_too_deep(input)?,
        format!("this is nested more than {MOST_LEVELS} levels deep"),
        "give a part of it a name, with a type alias or a function",
    );
    let (tokens, mut seen) = (Vec::from_iter(input.clone()), HashSet::new());
    let names = tokens.windows(2).filter_map(|pair| match pair {
        [TokenTree::Ident(word), TokenTree::Ident(name)] if word == "workflow" => Some(name),
        _ => None,
    });
    let heads = names.filter(|&name| seen.insert(name)).map(|name| quote!(pub workflow #name));
    // rustc shows the same error only once. The last head has no name, in case none has.
    let broken = |head| (|head: ParseStream<'_>| Ok(salvage(head, error.clone()))).parse2(head);
    Some(heads.chain([quote!()]).flat_map(broken).collect())
}

fn first_too_deep(input: &TokenStream) -> Option<Span> {
    let mut groups = vec![(input.clone().into_iter(), Level::within(0))];
    loop {
        // The braces of a workflow are the second group, and those within them are bodies or arms.
        let has_bodies = groups.len() == 2;
        let (tokens, level) = groups.last_mut()?;
        let Some(token) = tokens.next() else {
            groups.pop();
            continue;
        };
        let (depth, is_match) = (level.depth, level.is_match);
        level.pass(&token);
        let inner = match &token {
            TokenTree::Group(it)
                if it.delimiter() == Delimiter::Brace && has_bodies && !is_match =>
            {
                None
            }
            TokenTree::Group(group) => Some((group.stream().into_iter(), Level::within(depth + 1))),
            _ => None,
        };
        if inner.as_ref().map_or(level.depth, |(_, inner)| inner.depth) > MOST_LEVELS {
            return Some(token.span());
        }
        groups.extend(inner);
    }
}

/// The depth at one place in a group. Besides brackets, `<` and prefixes such as `&` go deeper.
struct Level {
    depth: usize,
    /// That of the group itself, and then the depth after each `<` that is open.
    floors: Vec<usize>,
    previous: Previous,
    /// The next braces hold the arms of a match.
    is_match: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    /// What follows is an operand, or a prefix of one.
    Operator,
    Operand,
    Parentheses,
    /// The start of `&&`, `->` or their like, or of a lifetime.
    Joint(char),
}

impl Level {
    fn within(depth: usize) -> Self {
        Self { depth, floors: vec![depth], previous: Previous::Operator, is_match: false }
    }

    fn pass(&mut self, token: &TokenTree) {
        self.previous = match token {
            TokenTree::Punct(punct) => self.pass_mark(punct.as_char(), punct.spacing()),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                self.end_statement();
                Previous::Operand
            }
            TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis => {
                Previous::Parentheses
            }
            TokenTree::Ident(word) => {
                let word = word.to_string();
                self.is_match |= word == "match";
                let is_prefix = matches!(&*word, "mut" | "const" | "move")
                    || self.previous == Previous::Joint('\'');
                if is_prefix { Previous::Operator } else { Previous::Operand }
            }
            TokenTree::Group(_) | TokenTree::Literal(_) => Previous::Operand,
        };
    }

    fn pass_mark(&mut self, mark: char, spacing: Spacing) -> Previous {
        match (self.previous, mark) {
            // What stands before `=>`, `&&` or `||` is complete, and any `<` in it has compared.
            (Previous::Joint('='), '>')
            | (Previous::Joint('&'), '&')
            | (Previous::Joint('|'), '|') => {
                self.end_statement();
            }
            (Previous::Joint('-'), '>') => {}
            (Previous::Operator | Previous::Joint(_), '&' | '*' | '!' | '-' | '|') => {
                self.depth += 1;
                return Previous::Operator;
            }
            // The output of `fn()` or `Fn()`.
            (Previous::Parentheses, '-') if spacing == Spacing::Joint => self.depth += 1,
            (_, '<') => {
                self.depth += 1;
                self.floors.push(self.depth);
            }
            (_, '>') if self.floors.len() > 1 => self.depth = self.floors.pop().unwrap_or(1) - 1,
            (_, ',') => self.depth = self.floors[self.floors.len() - 1],
            (_, ';') => self.end_statement(),
            _ => {}
        }
        if spacing == Spacing::Joint { Previous::Joint(mark) } else { Previous::Operator }
    }

    fn end_statement(&mut self) {
        self.floors.truncate(1);
        (self.depth, self.is_match) = (self.floors[0], false);
    }
}
