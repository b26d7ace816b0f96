//! From tokens to a tree. Bodies stay tokens, so that rustc and editors judge them.

mod attributes;
mod conditional;
mod duration;
mod edge;
mod node;
mod recovery;
mod signature;
mod workflow;

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, GenericParam, Generics, Ident, Member, Path, Token, Type, Visibility};

use crate::errors::Errors;
use crate::{text, types};
pub use attributes::{NodeAttributes, Policy, Retry, Setting, WorkflowAttributes, doc_text};
pub use conditional::resolve_cfg_attr;
pub use duration::Duration;

mod keyword {
    syn::custom_keyword!(workflow);
    syn::custom_keyword!(node);
    syn::custom_keyword!(edge);
}

pub enum Declaration {
    /// Its signature was read. The errors are from its attributes, nodes and edges.
    Read(Box<Workflow>, Errors),
    Broken(Broken),
}

/// What can be saved of a workflow whose signature does not parse.
pub struct Broken {
    pub error: syn::Error,
    pub visibility: Visibility,
    pub name: Option<Ident>,
    pub bodies: Vec<Group>,
}

pub struct Workflow {
    pub attributes: WorkflowAttributes,
    pub visibility: Visibility,
    pub name: Ident,
    pub generics: Generics,
    pub inputs: Vec<Parameter>,
    pub output: Type,
    pub nodes: Vec<Node>,
    pub chains: Vec<Chain>,
    /// The bodies of nodes that did not parse.
    pub stray_bodies: Vec<Group>,
    /// No node or edge was lost to a syntax error, so the graph is worth checking.
    pub is_whole: bool,
}

/// An input of a workflow, or a port of a node.
pub struct Parameter {
    pub lints: Vec<Attribute>,
    pub marker: Option<(Marker, Span)>,
    pub mutability: Option<Token![mut]>,
    pub ident: Ident,
    pub name: String,
    pub ty: Type,
    /// An error was reported about it.
    pub is_flawed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Context,
    Value,
    IdempotencyKey,
}

pub struct Node {
    pub attributes: NodeAttributes,
    pub ident: Ident,
    pub name: String,
    pub ports: Vec<Parameter>,
    pub output: Type,
    pub body: Body,
    /// An error was reported about it, which rustc would repeat if it saw the function.
    pub is_flawed: bool,
}

pub enum Body {
    Block(Group),
    Call(syn::ExprPath),
    Workflow(Path),
}

/// One `edge` statement.
pub struct Chain {
    pub moves: Option<Token![move]>,
    pub first: Vec<End>,
    pub hops: Vec<(Arrow, Vec<End>)>,
}

pub struct Arrow {
    pub carries_value: bool,
    pub tokens: TokenStream,
}

/// A name in a chain. What follows it are fields in the first stage, and a port in later ones.
pub struct End {
    pub ident: Ident,
    pub name: String,
    pub is_return: bool,
    pub members: Vec<Member>,
}

impl Workflow {
    pub fn is_distributed(&self) -> bool {
        self.attributes.durable.as_ref().is_some_and(|durable| durable.value.is_distributed)
    }

    pub fn has_error_type(&self) -> bool {
        types::arguments_of("Result", &self.output).is_some()
    }

    /// The output apart from its error, unless an alias such as `fmt::Result` hides it.
    pub fn success_type(&self) -> Option<&Type> {
        types::arguments_of("Result", &self.output)
            .map_or(Some(&self.output), |types| types.first().copied())
    }

    pub fn mentions_generics(&self, tokens: &TokenStream) -> bool {
        self.generics.params.iter().any(|parameter| {
            let ident = match parameter {
                GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
                GenericParam::Type(parameter) => &parameter.ident,
                GenericParam::Const(parameter) => &parameter.ident,
            };
            text::mentions(tokens, &text::name(ident))
        })
    }
}

impl Parameter {
    pub fn is(&self, marker: Marker) -> bool {
        self.marker.is_some_and(|(own, _)| own == marker)
    }
}

/// Reads the path of the runtime crate, and the declarations after it.
pub fn parse(tokens: TokenStream) -> syn::Result<(TokenStream, Vec<Declaration>)> {
    let parser = |input: ParseStream<'_>| {
        let runtime: TokenTree = input.parse()?;
        input.parse::<Token![;]>()?;
        let mut declarations = Vec::new();
        while !input.is_empty() {
            declarations.push(workflow::parse_declaration(input));
        }
        Ok((runtime.into(), declarations))
    };
    parser.parse2(tokens)
}
