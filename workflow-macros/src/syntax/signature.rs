//! What workflows and nodes have in common: a name, parameters, an output and braces.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Group, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Attribute, Ident, Token, Type, parenthesized, parse_quote_spanned, token};

use super::attributes::{OF_INPUTS, OF_PORTS, is_lint, parse_attributes, step};
use super::conditional::is_kept;
use super::pattern::{names_of, parse_pattern};
use super::screening::refuse_self;
use super::{Marker, Parameter};
use crate::errors::{Errors, error_at, suggest};
use crate::{text, types};

/// The workflow or node that a signature belongs to, by name.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Workflow(&'a str),
    Node(&'a str),
}

impl Owner<'_> {
    fn noun(self) -> &'static str {
        match self {
            Self::Workflow(_) => "input",
            Self::Node(_) => "port",
        }
    }

    fn describe(self, parameter: &str) -> String {
        match self {
            Self::Workflow(_) => format!("input `{parameter}`"),
            Self::Node(node) => format!("port `{node}.{parameter}`"),
        }
    }

    fn markers(self) -> &'static [(&'static str, Marker)] {
        match self {
            Self::Workflow(_) => &OF_INPUTS,
            Self::Node(_) => &OF_PORTS,
        }
    }
}

pub fn parse_name(input: ParseStream<'_>, of: &str) -> syn::Result<Ident> {
    if input.peek(Ident) {
        return input.parse();
    }
    let repair = match input.fork().call(Ident::parse_any) {
        _ if input.peek(Token![self]) || input.peek(Token![&]) && input.peek2(Token![self]) => {
            "there is no `self` here; pass it under another name, as in `app: &App`".to_owned()
        }
        Ok(word) if word == "_" => "to leave it unused, begin its name with `_`".to_owned(),
        Ok(word) => format!("`{word}` is a keyword; choose another name"),
        Err(_) => "write one plain name here".to_owned(),
    };
    Err(error_at(input.span(), format!("expected the name of {of}"), repair))
}

pub fn parse_parameters(
    input: ParseStream<'_>,
    name: &Ident,
    owner: Owner<'_>,
    errors: &mut Errors,
) -> syn::Result<Vec<Parameter>> {
    let noun = owner.noun();
    if !input.peek(token::Paren) {
        let repair = format!("write `{name}()` if it has no {noun}s");
        return Err(error_at(name.span(), format!("expected `(` after `{name}`"), repair));
    }
    let list;
    parenthesized!(list in input);
    let (mut parameters, mut names) = (Vec::new(), HashSet::new());
    while !list.is_empty() {
        let (mut attributes, position) = (parse_attributes(&list, errors)?, parameters.len());
        // There was only a `//!`.
        if attributes.is_empty() && list.is_empty() {
            break;
        }
        if is_kept(&mut attributes)? {
            let earlier_errors = errors.count();
            let mut parameter = parse_parameter(&list, attributes, owner, position, errors)?;
            if !names.insert(parameter.name.clone()) {
                let fault = format!("{} is declared twice", owner.describe(&parameter.name));
                errors.on(&parameter.ident, fault, "rename one of them");
            }
            parameter.is_flawed = errors.count() > earlier_errors || errors.is_full();
            parameters.push(parameter);
        } else {
            parse_parameter(&list, attributes, owner, position, &mut Errors::default())?;
        }
        if !list.is_empty() {
            list.parse::<Token![,]>()?;
        }
    }
    Ok(parameters)
}

fn parse_parameter(
    input: ParseStream<'_>,
    attributes: Vec<Attribute>,
    owner: Owner<'_>,
    position: usize,
    errors: &mut Errors,
) -> syn::Result<Parameter> {
    let pattern = matches!(owner, Owner::Node(_)).then(|| parse_pattern(input)).flatten();
    let mutability = input.parse()?;
    let (ident, name) = match &pattern {
        Some(pattern) => names_of(pattern, position),
        None => {
            let ident = parse_name(input, &format!("the {}", owner.noun()))?;
            let name = text::name(&ident);
            (ident, name)
        }
    };
    if input.parse::<Token![:]>().is_err() {
        let fault = format!("expected `:` and the type of {}", owner.describe(&name));
        return Err(error_at(ident.span(), fault, format!("write `{ident}: Type`")));
    }
    let ty = input.parse()?;
    check_nameable(&ty, || owner.describe(&name), errors);

    let mut parameter = Parameter {
        lints: Vec::new(),
        marker: None,
        key_of: None,
        mutability,
        pattern,
        ident,
        name,
        ty,
        is_flawed: false,
    };
    for attribute in attributes.into_iter().filter(|attribute| !attribute.path().is_ident("doc")) {
        if is_lint(&attribute) {
            parameter.lints.push(attribute);
        } else {
            read_marker(&attribute, owner, &mut parameter, errors);
        }
    }
    Ok(parameter)
}

fn read_marker(attribute: &Attribute, owner: Owner<'_>, on: &mut Parameter, errors: &mut Errors) {
    let (path, subject) = (attribute.path(), owner.describe(&on.name));
    let name = text::compact(path);
    let Some(&(_, marker)) = owner.markers().iter().find(|(known, _)| *known == name) else {
        let known: Vec<_> = owner.markers().iter().map(|&(known, _)| known).collect();
        let repair = match &*name {
            "context" => "put it on the workflow's input; that feeds every port of its name".into(),
            _ => suggest(&name, "attributes allowed here", &known),
        };
        return errors.on(path, format!("unknown attribute `{name}` on {subject}"), repair);
    };
    if marker == Marker::IdempotencyKey {
        on.key_of = step(attribute).map_err(|error| errors.push(error)).ok().flatten();
    } else if attribute.meta.require_path_only().is_err() {
        errors.on(attribute, format!("`{name}` takes no arguments"), format!("write `#[{name}]`"));
    }
    if on.marker.replace((marker, path.span())).is_some() {
        errors.on(attribute, format!("{subject} has two attributes"), "keep one of them");
    }
}

pub fn parse_output(
    input: ParseStream<'_>,
    name: &Ident,
    owner: Owner<'_>,
    errors: &mut Errors,
) -> syn::Result<Type> {
    if input.parse::<Token![->]>().is_err() {
        return Ok(parse_quote_spanned!(name.span()=> ()));
    }
    let ty = input.parse()?;
    let (Owner::Workflow(name) | Owner::Node(name)) = owner;
    check_nameable(&ty, || format!("the output of `{name}`"), errors);
    if let Some(span) = types::elided_lifetime(&ty) {
        let repair = "return an owned value, or name the lifetime: `'static`, or a parameter of the workflow";
        errors.at(
            span,
            format!("the output of `{name}` cannot borrow from its {}s", owner.noun()),
            repair,
        );
    }
    Ok(ty)
}

pub fn check_nameable(ty: &Type, subject: impl FnOnce() -> String, errors: &mut Errors) {
    if let Some(part) = types::unnameable_part(ty) {
        let fault =
            format!("`{}` is not allowed in the type of {}", text::compact(&part), subject());
        errors.on(part, fault, "name the type, box it, or give the workflow a type parameter");
    } else if let Some(part) = types::unsized_part(ty) {
        let text = text::compact(part);
        let fault = format!("`{text}` has no size, so it cannot be held by value in {}", subject());
        errors.on(
            part,
            fault,
            format!("put it behind a pointer, as in `&{text}` or `Box<{text}>`"),
        );
    } else if let Err(error) = refuse_self(ty.to_token_stream()) {
        errors.push(error);
    }
}

/// Takes a `{ … }` as it is, with the spans of its braces.
pub fn parse_braces(input: ParseStream<'_>) -> Option<Group> {
    let group = braces(input.cursor().token_tree()?.0)?;
    input.parse::<TokenTree>().ok().map(|_| group)
}

pub fn braces(token: TokenTree) -> Option<Group> {
    let TokenTree::Group(group) = token else { return None };
    match group.delimiter() {
        Delimiter::Brace => Some(group),
        Delimiter::None => {
            let mut inner = group.stream().into_iter();
            inner.next().filter(|_| inner.next().is_none()).and_then(braces)
        }
        _ => None,
    }
}
