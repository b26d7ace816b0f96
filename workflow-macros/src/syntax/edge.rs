//! `edge a.field -> [b, c.port] => d;`, which may begin with `a | b` or `first [a, b]`.

use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::{Ident, Index, Lit, Member, Token, bracketed, token};

use super::conditional::parse_conditions;
use super::{Arrow, Chain, End, Join, keyword};
use crate::errors::error_at;
use crate::text;

const FORM: &str = "`edge a -> b;` passes a value, and `edge a => b;` only orders";

/// Reads what follows `edge`.
pub fn parse_chain(input: ParseStream<'_>, keyword: Span) -> syn::Result<Chain> {
    let moves = input.parse()?;
    let (first, join) = parse_sources(input, keyword)?;
    let mut chain = Chain { moves, first, join, hops: Vec::new() };
    loop {
        let last = chain.hops.last().map_or(&chain.first, |(_, ends)| ends).last();
        let last = last.map_or(keyword, |end| end.ident.span());
        if let Some(arrow) = parse_arrow(input) {
            if begins_race(input) {
                let repair = "a race begins a chain: `edge a -> [b, c]; edge first [b, c] -> d;`";
                return Err(error_at(input.span(), "`first` cannot stand here", repair));
            }
            chain.hops.push((arrow, parse_ends(input, last)?));
        } else if input.peek(Token![|]) {
            let repair =
                "only single names are merged, at the start of a chain: `edge a | b -> c;`";
            return Err(error_at(input.span(), "`|` cannot stand here", repair));
        } else if input.peek(Token![~]) {
            let repair = "`edge a ~> b;` passes items, one after another";
            return Err(error_at(input.span(), "expected `~>`", repair));
        } else if chain.hops.is_empty() {
            return Err(error_at(here(input, last), "expected `->` or `=>`", FORM));
        } else if input.parse::<Token![;]>().is_ok() {
            return Ok(chain);
        } else if input.peek(Token![,]) {
            let repair = "put several names in brackets: `edge a -> [b, c];`";
            return Err(error_at(input.span(), "expected `;`, `->` or `=>`", repair));
        } else {
            return Err(error_at(
                last,
                "expected `;`, `->` or `=>` after this",
                "end the edge with `;`",
            ));
        }
    }
}

impl Chain {
    /// The parts of the chain between the lists that `cfg` has emptied, which join nothing.
    pub(super) fn without_empty_lists(mut self) -> Vec<Self> {
        let hops = std::mem::take(&mut self.hops);
        let mut parts = vec![self];
        for (arrow, ends) in hops {
            match parts.last_mut().filter(|last| !last.first.is_empty() && !ends.is_empty()) {
                Some(last) => last.hops.push((arrow, ends)),
                None => {
                    parts.push(Self { moves: None, first: ends, join: Join::List, hops: vec![] })
                }
            }
        }
        parts.retain(|part| !part.hops.is_empty());
        parts
    }
}

fn parse_sources(input: ParseStream<'_>, previous: Span) -> syn::Result<(Vec<End>, Join)> {
    if begins_race(input) {
        let word = input.parse::<keyword::first>()?;
        return Ok((parse_ends(input, word.span)?, Join::Race));
    }
    let (is_list, mut ends) = (input.peek(token::Bracket), parse_ends(input, previous)?);
    while !is_list && let Some(bar) = input.parse::<Option<Token![|]>>()? {
        ends.push(parse_end(input, bar.span)?);
    }
    let join = if is_list || ends.len() == 1 { Join::List } else { Join::Merge };
    Ok((ends, join))
}

fn begins_race(input: ParseStream<'_>) -> bool {
    input.peek(keyword::first) && input.peek2(token::Bracket)
}

/// The next token, or `previous` at the end of the input.
fn here(input: ParseStream<'_>, previous: Span) -> Span {
    if input.is_empty() { previous } else { input.span() }
}

fn parse_arrow(input: ParseStream<'_>) -> Option<Arrow> {
    if input.peek(Token![~]) && input.peek2(Token![>]) {
        let (tilde, angle) = (input.parse::<Token![~]>().ok()?, input.parse::<Token![>]>().ok()?);
        return Some(Arrow { carries_value: true, is_stream: true, tokens: quote!(#tilde #angle) });
    }
    let carries_value = input.peek(Token![->]);
    let tokens = if carries_value {
        input.parse::<Token![->]>().ok()?.into_token_stream()
    } else {
        input.parse::<Option<Token![=>]>>().ok()??.into_token_stream()
    };
    Some(Arrow { carries_value, is_stream: false, tokens })
}

fn parse_ends(input: ParseStream<'_>, previous: Span) -> syn::Result<Vec<End>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![parse_end(input, previous)?]);
    }
    parse_list(input, false)
}

/// Reads `[a, b]`, and leaves out the names that `cfg` removes.
pub(super) fn parse_list(input: ParseStream<'_>, may_be_empty: bool) -> syn::Result<Vec<End>> {
    let list;
    let brackets = bracketed!(list in input).span.join();
    let (mut ends, mut may_end) = (Vec::new(), may_be_empty);
    while !may_end || !list.is_empty() {
        let is_kept = parse_conditions(&list, "a name in a list")?;
        ends.extend(is_kept.then_some(parse_end(&list, brackets)?));
        may_end = true;
        if !list.is_empty() {
            list.parse::<Token![,]>()?;
        }
    }
    Ok(ends)
}

pub(super) fn parse_end(input: ParseStream<'_>, previous: Span) -> syn::Result<End> {
    if let Some(word) = input.parse::<Option<Token![return]>>()? {
        let ident = Ident::new("return", word.span);
        return Ok(End { ident, name: "return".to_owned(), is_return: true, members: Vec::new() });
    }
    if !input.peek(Ident) {
        let repair = if input.peek(Token![&]) {
            "remove the `&`: a port borrows when its type is a reference"
        } else if input.peek(Token![|]) {
            "merge with one `|` between names: `edge a | b -> c;`"
        } else if input.peek(token::Paren) {
            "a list takes brackets, `[a, b]`; to make a tuple of values, add a node"
        } else {
            FORM
        };
        return Err(error_at(
            here(input, previous),
            "expected the name of a node or an input",
            repair,
        ));
    }
    let ident: Ident = input.parse()?;
    let mut members = Vec::new();
    while let Some(dot) = input.parse::<Option<Token![.]>>()? {
        parse_members(input, dot.span, &mut members)?;
    }
    if input.peek(token::Paren) {
        let repair = if ident == "first" {
            "a race takes brackets: `edge first [a, b] -> c;`"
        } else {
            "edges join nodes by name; to compute something, add a node"
        };
        return Err(error_at(input.span(), "an edge cannot call anything", repair));
    }
    Ok(End { name: text::name(&ident), ident, is_return: false, members })
}

fn parse_members(input: ParseStream<'_>, dot: Span, members: &mut Vec<Member>) -> syn::Result<()> {
    if input.peek(Ident) {
        members.push(Member::Named(input.parse()?));
        return Ok(());
    }
    let expected =
        || error_at(dot, "expected a field or a port after `.`", "write `edge a.field -> b.port;`");
    // `pair.0.1` is lexed with the number `0.1`.
    let number: Lit = input.parse().map_err(|_| expected())?;
    for digits in number.to_token_stream().to_string().split('.') {
        let index = digits.parse().map_err(|_| expected())?;
        members.push(Member::Unnamed(Index { index, span: number.span() }));
    }
    Ok(())
}
