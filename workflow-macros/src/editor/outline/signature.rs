//! `<generics>(parameters) -> Output`.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;

use super::attribute::{self, Attribute, is_kept};
use super::tokens::{
    self, Tokens, begins_with, begins_with_pair, group, is_colon, is_punct, is_word, missing,
};
use super::uses::path_uses;
use crate::text;

#[derive(Default)]
pub struct Generics {
    /// As written, in angle brackets.
    pub declared: TokenStream,
    /// Without defaults or brackets, and with a comma after each.
    pub parameters: TokenStream,
    /// The names alone, in the same form.
    pub arguments: TokenStream,
    pub where_clause: TokenStream,
    /// Where the workflow names its type parameters.
    pub type_uses: Vec<Ident>,
    /// Where it names its const parameters.
    pub constant_uses: Vec<Ident>,
}

/// An input, or a port.
pub struct Parameter {
    pub attributes: Vec<Attribute>,
    /// Up to an `@`.
    pub pattern: TokenStream,
    /// What follows that.
    pub parts: Option<TokenStream>,
    /// The pattern is a name, with or without `mut`.
    pub is_plain: bool,
    /// The name for the whole value.
    pub name: Option<Ident>,
    pub ty: TokenStream,
}

impl Parameter {
    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|it| it.is(attribute))
    }

    pub fn is_fed_by_run(&self) -> bool {
        ["attempt", "emit", "idempotency_key"].iter().any(|marker| self.has(marker))
    }

    pub fn is_called(&self, name: &Ident) -> bool {
        self.name.as_ref().is_some_and(|own| text::name(own) == text::name(name))
    }

    pub fn is_reference(&self) -> bool {
        self.ty.clone().into_iter().next().is_some_and(|first| is_punct(&first, '&'))
    }
}

/// The generics that `tokens` begin with, and the rest. They are those of the whole `workflow`.
pub fn generics<'t>(
    tokens: &'t Tokens,
    where_clause: &Tokens,
    workflow: &Tokens,
) -> (Generics, &'t Tokens) {
    let mut generics =
        Generics { where_clause: tokens::stream(where_clause), ..Generics::default() };
    if !begins_with(tokens, '<') {
        return (generics, tokens);
    }
    let inputs = tokens.iter().position(|it| group(it, Delimiter::Parenthesis).is_some());
    let end = tokens::outside_angles(tokens).next().or(inputs).unwrap_or(tokens.len());
    let list = &tokens[1..end];
    let commas = tokens::outside_angles(list).filter(|&index| is_punct(&list[index], ','));
    for parameter in tokens::split_at(list, commas) {
        let parameter = attribute::read(parameter).1;
        let name = match parameter {
            [] => continue,
            [tick, _, ..] if is_punct(tick, '\'') => &parameter[..2],
            [word, _, ..] if is_word(word, "const") => &parameter[1..2],
            _ => &parameter[..1],
        };
        if let [TokenTree::Ident(name)] = name {
            let is_constant = is_word(&parameter[0], "const");
            let uses =
                if is_constant { &mut generics.constant_uses } else { &mut generics.type_uses };
            uses.extend(path_uses(workflow, name));
        }
        let default = tokens::outside_angles(parameter).find(|&it| is_punct(&parameter[it], '='));
        let bounded = &parameter[..default.unwrap_or(parameter.len())];
        generics.parameters.extend(quote!(#(#bounded)*,));
        generics.arguments.extend(quote!(#(#name)*,));
    }
    generics.declared = quote!(<#(#list)*>);
    (generics, &tokens[end..])
}

/// The parameters and the output.
pub fn read(tokens: &Tokens) -> (Vec<Parameter>, TokenStream) {
    let arrow = (0..tokens.len()).find(|&index| begins_with_pair(&tokens[index..], ['-', '>']));
    let head = &tokens[..arrow.unwrap_or(tokens.len())];
    let list = head.iter().find_map(|token| group(token, Delimiter::Parenthesis));
    let output = arrow.map_or_else(|| quote!(()), |arrow| ty(&tokens[arrow + 2..]));
    (list.map(parameters).unwrap_or_default(), output)
}

fn parameters(list: &Group) -> Vec<Parameter> {
    let (list, mut parameters) = (tokens::flatten(list.stream()), Vec::new());
    let mut rest = &list[..];
    while !rest.is_empty() {
        let (attributes, tokens) = attribute::read(rest);
        let ends_pattern =
            |&index: &usize| is_colon(tokens, index) || is_punct(&tokens[index], ',');
        let (pattern, tokens) =
            tokens.split_at((0..tokens.len()).find(ends_pattern).unwrap_or(tokens.len()));
        let tokens = &tokens[usize::from(begins_with(tokens, ':'))..];
        let (written, after) = tokens.split_at(type_length(tokens));
        if is_kept(&attributes) {
            parameters.extend(parameter(attributes, pattern, ty(written)));
        }
        rest = &after[usize::from(begins_with(after, ','))..];
    }
    parameters
}

/// A type ends at its comma. If it lacks that or a `>`, it ends where the next parameter begins.
fn type_length(tokens: &Tokens) -> usize {
    let is_closed = |index| tokens::outside_angles(tokens).any(|later| later > index);
    let ends = |(index, depth): (usize, usize)| {
        let begins_next = is_punct(&tokens[index], '#')
            || is_colon(tokens, index + 1) && (depth == 0 || !is_closed(index));
        begins_next || depth == 0 && is_punct(&tokens[index], ',')
    };
    tokens::depths(tokens).enumerate().position(ends).unwrap_or(tokens.len())
}

fn parameter(attributes: Vec<Attribute>, pattern: &Tokens, ty: TokenStream) -> Option<Parameter> {
    let is_pattern =
        |tokens: &Tokens| syn::Pat::parse_single.parse2(tokens::stream(tokens)).is_ok();
    // While a port is typed in front of another, two names stand side by side.
    let pattern = match pattern {
        [only] if tokens::name(only).is_some() => pattern,
        _ if is_pattern(pattern) => pattern,
        [.., last] if tokens::name(last).is_some() => &pattern[pattern.len() - 1..],
        _ => return None,
    };
    let is_prefix = |it: &&TokenTree| is_punct(it, '&') || is_word(it, "ref") || is_word(it, "mut");
    let (prefix, rest) = pattern.split_at(pattern.iter().take_while(is_prefix).count());
    let (rest, parts) = match rest {
        [_, at, parts @ ..] if is_punct(at, '@') => (&rest[..1], Some(tokens::stream(parts))),
        _ => (rest, None),
    };
    let name = rest.first().filter(|_| rest.len() == 1).and_then(tokens::name).cloned();
    let is_plain = name.is_some() && prefix.iter().all(|token| is_word(token, "mut"));
    Some(Parameter {
        attributes,
        pattern: quote!(#(#prefix)* #(#rest)*),
        parts,
        is_plain,
        name,
        ty,
    })
}

/// A type that parses, so that a gap in it does not spill into what follows.
pub fn ty(tokens: &Tokens) -> TokenStream {
    let parses = |tokens: &TokenStream| syn::parse2::<syn::Type>(tokens.clone()).is_ok();
    let written = tokens::stream(tokens);
    match tokens {
        [only] if tokens::name(only).is_some() => written,
        // An expansion has no spaces, so the server would take the start of the name for the end of
        // the lifetime.
        [and, tick, lifetime, rest @ ..]
            if is_punct(and, '&')
                && is_punct(tick, '\'')
                && rest.first().is_none_or(|it| tokens::name(it).is_some()) =>
        {
            let rest = ty(rest);
            quote!(#and #tick #lifetime (#rest))
        }
        _ if parses(&written) => written,
        _ => {
            Some(fill_gaps(tokens)).filter(parses).unwrap_or_else(|| missing().into_token_stream())
        }
    }
}

/// Adds a name wherever a type breaks off, and closes its angle brackets.
fn fill_gaps(tokens: &Tokens) -> TokenStream {
    let mut filled = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (tokens[..index].last(), &tokens[index + 1..]);
        filled.push(match token {
            TokenTree::Group(list) if list.delimiter() != Delimiter::Brace => {
                Group::new(list.delimiter(), fill_gaps(&tokens::flatten(list.stream()))).into()
            }
            other => other.clone(),
        });
        let needs_name = [':', '&', '+', '='].iter().any(|&mark| is_punct(token, mark))
            || ["mut", "dyn"].iter().any(|word| is_word(token, word))
            || before.is_some_and(|tick| is_punct(tick, '\''))
                && index > 1
                && is_punct(&tokens[index - 2], '&');
        if needs_name
            && (after.is_empty() || [',', '>', ';'].iter().any(|&it| begins_with(after, it)))
        {
            filled.push(missing().into());
        }
    }
    let open = tokens::depths(tokens).last().unwrap_or(0);
    filled.extend(std::iter::repeat_n(Punct::new('>', Spacing::Alone).into(), open));
    filled.into_iter().collect()
}
