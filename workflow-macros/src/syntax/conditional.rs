//! `#[cfg(…)]` within a workflow, and `#[cfg_attr(…)]` around one of our attributes.
//!
//! Only rustc can tell whether a condition holds, and it is asked about all of them at once. The
//! macro puts a `cfg_attr` for each on an empty item, under the attribute macro `settle`. That sees
//! which of them rustc has left, writes the answers into the declarations, and calls the macro again.
//! A `cfg` that holds is then gone, and one that does not reads `cfg(any())`.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, LitInt, Meta, MetaList, Token};

use super::attributes::{is_ours, parse_attributes};
use crate::errors::{Errors, error_on};
use crate::text;

/// The question to rustc, if `input` has any condition.
pub fn ask_conditions(input: &TokenStream) -> Option<TokenStream> {
    let runtime = input.clone().into_iter().next()?;
    let mut conditions = Conditions::default();
    conditions.rewrite(input.clone(), Place::Declarations);
    let (conditions, numbers) = (conditions.all, (0..).map(Literal::usize_unsuffixed));
    (!conditions.is_empty()).then(|| {
        quote! {
            #[#runtime::__private::settle(#input)]
            #(#[cfg_attr(#conditions, holds(#numbers))])*
            const _: () = ();
        }
    })
}

/// The macro's call for `input`, under the answers that are left on the item of the `question`.
pub fn settle_conditions(input: TokenStream, question: TokenStream) -> TokenStream {
    let answers = |item: ParseStream<'_>| {
        let answers = item.call(Attribute::parse_outer)?;
        item.parse::<TokenStream>().map(|_| answers)
    };
    let answers = answers.parse2(question).unwrap_or_default();
    let number = |answer: &Attribute| answer.parse_args::<LitInt>().ok()?.base10_parse().ok();
    let holding = answers.iter().filter_map(number).collect();
    let runtime = input.clone().into_iter().next();
    let settled =
        Conditions { holding, ..Conditions::default() }.rewrite(input, Place::Declarations);
    quote!(#runtime::__private::expand! { #settled })
}

/// Takes each `cfg` out of the settled `attributes`, and says whether what they stand on is kept.
pub(super) fn is_kept(attributes: &mut Vec<Attribute>) -> syn::Result<bool> {
    let mut is_kept = true;
    for cfg in attributes.extract_if(.., |attribute| attribute.path().is_ident("cfg")) {
        if condition_of(&cfg.meta).is_none() {
            let repair = "write `#[cfg(feature = \"name\")]`, or join several with `all` or `any`";
            return Err(error_on(cfg, "`cfg` takes one condition", repair));
        }
        is_kept = false;
    }
    Ok(is_kept)
}

/// Reads the attributes of `what`, which takes only `cfg`, and says whether it is kept.
pub(super) fn parse_conditions(input: ParseStream<'_>, what: &str) -> syn::Result<bool> {
    let mut errors = Errors::default();
    let mut attributes = parse_attributes(input, &mut errors)?;
    errors.into_result()?;
    let is_kept = is_kept(&mut attributes)?;
    match attributes.iter().find(|attribute| !attribute.path().is_ident("doc")) {
        Some(other) if is_kept => {
            Err(error_on(other, format!("{what} takes no attribute but `cfg`"), "put it on a node"))
        }
        _ => Ok(is_kept),
    }
}

/// What a run of tokens is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Workflows. rustc applies their `cfg`s to what is generated.
    Declarations,
    /// Nodes and edges, where braces are a body unless they follow `match`.
    Items,
    /// Parameters, names or arms, where braces are the user's code.
    List,
}

#[derive(Default)]
struct Conditions {
    /// Without repeats, in the order of their numbers.
    all: Vec<TokenStream>,
    /// By the text of the condition.
    numbers: HashMap<String, usize>,
    holding: HashSet<usize>,
}

impl Conditions {
    /// Leaves bodies alone, and whatever has no condition.
    fn rewrite(&mut self, tokens: TokenStream, place: Place) -> TokenStream {
        let (mut tokens, mut rewritten) = (tokens.into_iter(), Vec::new());
        let mut is_match = false;
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Punct(pound) if pound.as_char() == '#' => {
                    let attribute = TokenStream::from_iter(tokens.next());
                    rewritten.extend(self.attribute(quote!(#pound #attribute), place));
                }
                TokenTree::Group(group) => {
                    let inner = match (group.delimiter(), place) {
                        (Delimiter::Brace, Place::Declarations) => Some(Place::Items),
                        (Delimiter::Brace, Place::Items) if is_match => Some(Place::List),
                        (Delimiter::Parenthesis, Place::Declarations | Place::Items)
                        | (Delimiter::Bracket, Place::Items | Place::List) => Some(Place::List),
                        _ => None,
                    };
                    is_match &= group.delimiter() != Delimiter::Brace;
                    rewritten.push(inner.map_or(group.clone(), |it| self.group(&group, it)).into());
                }
                other => {
                    is_match |= matches!(&other, TokenTree::Ident(word) if word == "match");
                    rewritten.push(other);
                }
            }
        }
        rewritten.into_iter().collect()
    }

    fn group(&mut self, group: &Group, place: Place) -> Group {
        let mut rewritten = Group::new(group.delimiter(), self.rewrite(group.stream(), place));
        rewritten.set_span(group.span());
        rewritten
    }

    fn attribute(&mut self, tokens: TokenStream, place: Place) -> TokenStream {
        let parsed = Attribute::parse_outer.parse2(tokens.clone()).ok().and_then(|mut it| it.pop());
        parsed.and_then(|attribute| self.settled(&attribute.meta, place)).unwrap_or(tokens)
    }

    /// The attributes that stand for `meta`, if it has a condition to settle.
    fn settled(&mut self, meta: &Meta, place: Place) -> Option<TokenStream> {
        if let Some(condition) = condition_of(meta).filter(|_| place != Place::Declarations) {
            let is_settled = text::compact(&condition) == "any()";
            return (!is_settled).then(|| match self.holds(condition) {
                true => TokenStream::new(),
                false => quote!(#[cfg(any())]),
            });
        }
        let (condition, inner) = conditional(meta)?;
        let holds = self.holds(condition);
        // The inner conditions are numbered either way, as they were for the question.
        let inner = inner.iter().map(|meta| self.settled(meta, place).unwrap_or(quote!(#[#meta])));
        Some(Some(inner.collect()).filter(|_| holds).unwrap_or_default())
    }

    fn holds(&mut self, condition: TokenStream) -> bool {
        let number = self.numbers.entry(condition.to_string()).or_insert_with(|| {
            self.all.push(condition);
            self.all.len() - 1
        });
        self.holding.contains(number)
    }
}

/// The condition of a `cfg` that has just one.
pub fn condition_of(meta: &Meta) -> Option<TokenStream> {
    let (condition, rest) = split(meta.require_list().ok().filter(|it| it.path.is_ident("cfg"))?)?;
    rest.is_empty().then_some(condition)
}

/// The condition and the attributes of a `cfg_attr` that holds one of ours or a `cfg`, at any depth.
fn conditional(meta: &Meta) -> Option<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let (condition, rest) = split(list)?;
    let inner = Punctuated::<Meta, _>::parse_terminated.parse2(rest).ok()?;
    let needs_us = |meta: &Meta| {
        let name = meta.path().get_ident().map(Ident::to_string).unwrap_or_default();
        name == "cfg" || is_ours(&name) || conditional(meta).is_some()
    };
    inner.iter().any(needs_us).then_some((condition, inner))
}

/// What stands before the first comma, which has to be something, and what follows that comma.
fn split(list: &MetaList) -> Option<(TokenStream, TokenStream)> {
    let mut tokens = list.tokens.clone().into_iter();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ',');
    let condition = TokenStream::from_iter(tokens.by_ref().take_while(|token| !is_comma(token)));
    (!condition.is_empty()).then(|| (condition, tokens.collect()))
}
