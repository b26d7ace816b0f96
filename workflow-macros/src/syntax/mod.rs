//! From tokens to a tree. Bodies stay tokens, so that rustc and editors judge them.

mod attributes;
mod choice;
mod conditional;
mod depth;
mod duration;
mod edge;
mod fragments;
mod node;
mod pattern;
mod recovery;
mod runtime;
mod screening;
mod signal;
mod signature;
mod workflow;

use proc_macro2::{Group, Span, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, GenericParam, Generics, Ident, Member, Pat, Path, Token, Type, Visibility};

use crate::errors::Errors;
use crate::{text, types};
pub use attributes::{
    Each, NodeAttributes, Policy, Repeat, Retry, Setting, WorkflowAttributes, doc_text,
};
pub use choice::{Arm, Match};
pub use conditional::{ask_conditions, condition_of, settle_conditions};
pub use depth::refuse_deep;
pub use duration::Duration;
pub use runtime::Runtime;

mod keyword {
    syn::custom_keyword!(workflow);
    syn::custom_keyword!(node);
    syn::custom_keyword!(signal);
    syn::custom_keyword!(edge);
    syn::custom_keyword!(first);
}

pub enum Declaration {
    /// A workflow whose signature parsed, with the errors in its attributes, nodes and edges.
    Read(Box<Workflow>, Errors),
    Broken(Broken),
}

/// What can be saved of a workflow whose signature does not parse.
pub struct Broken {
    pub error: syn::Error,
    /// Its `cfg`s.
    pub conditions: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Option<Ident>,
    pub generics: Box<Generics>,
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
    pub matches: Vec<Match>,
    /// No node or edge was lost to a syntax error, so the graph is worth checking.
    pub is_whole: bool,
    /// A body may run this workflow again, directly or through others of the same macro call.
    pub may_recur: bool,
}

/// An input of a workflow, or a port of a node.
pub struct Parameter {
    pub lints: Vec<Attribute>,
    pub marker: Option<(Marker, Span)>,
    /// The `step` of `#[idempotency_key(step)]`.
    pub key_of: Option<Ident>,
    pub mutability: Option<Token![mut]>,
    /// What a port has in place of a plain name.
    pub pattern: Option<Pat>,
    /// A generated one, if the pattern gives the port no name.
    pub ident: Ident,
    /// The position, such as `0`, if the pattern gives the port no name.
    pub name: String,
    pub ty: Type,
    /// An error was reported about this parameter.
    pub is_flawed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Context,
    Value,
    IdempotencyKey,
    Attempt,
    Emit,
}

pub struct Node {
    pub attributes: NodeAttributes,
    pub ident: Ident,
    pub name: String,
    pub ports: Vec<Parameter>,
    pub output: Type,
    pub body: Body,
    /// An error was reported about this node, which rustc would repeat if it saw the function.
    pub is_flawed: bool,
}

pub enum Body {
    Block(Group),
    Call(syn::ExprPath),
    Workflow(Path),
    /// The node is a `signal`, whose value comes from outside.
    Signal,
}

/// One `edge` statement.
pub struct Chain {
    pub moves: Option<Token![move]>,
    pub first: Vec<End>,
    pub join: Join,
    pub hops: Vec<(Arrow, Vec<End>)>,
}

/// What the names at the start of a chain are to each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    /// `[a, b]`, or one name.
    List,
    /// `a | b`.
    Merge,
    /// `first [a, b]`.
    Race,
}

pub struct Arrow {
    /// It is not `=>`.
    pub carries_value: bool,
    /// It is `~>`.
    pub is_stream: bool,
    pub tokens: TokenStream,
}

/// A name in a chain. Its `members` are fields before the first arrow, and a port after an arrow.
pub struct End {
    pub ident: Ident,
    pub name: String,
    pub is_return: bool,
    pub members: Vec<Member>,
}

impl Workflow {
    /// A distributed workflow is durable too.
    pub fn is_durable(&self) -> bool {
        self.attributes.durable.is_some()
    }

    pub fn is_distributed(&self) -> bool {
        self.attributes.durable.as_ref().is_some_and(|durable| durable.value.is_distributed)
    }

    /// Whether any node is `= workflow Inner`.
    pub fn nests(&self) -> bool {
        self.nodes.iter().any(|node| node.body.workflow().is_some())
    }

    pub fn signals(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.is_signal())
    }

    /// The step of `node`, if `node` is the undo of an `each`, and so runs for each of its items.
    pub fn undone_each(&self, node: &Node) -> Option<&Node> {
        let name = text::name(node.attributes.undo.as_ref()?.value.as_ref()?);
        self.nodes.iter().find(|step| step.name == name && step.attributes.each.is_some())
    }

    pub fn has_error_type(&self) -> bool {
        types::arguments_of("Result", &self.output).is_some()
    }

    /// The output apart from its error, unless an alias such as `fmt::Result` hides it.
    pub fn success_type(&self) -> Option<&Type> {
        types::arguments_of("Result", &self.output)
            .map_or(Some(&self.output), |types| types.first().copied())
    }

    /// Whether `node` is declared as more than a future, so that the runtime's adapters go around
    /// its body. A racer and a step have them too, but other declarations tell which nodes those are.
    pub fn needs_adapters(&self, node: &Node) -> bool {
        let attributes = &node.attributes;
        self.attributes.testable.is_some()
            || self.is_durable()
            || attributes.when.is_some()
            || attributes.after.is_some()
            || attributes.each.is_some()
            || attributes.repeat.is_some()
            || !attributes.throttles.is_empty()
            || attributes.retry.is_some()
            || attributes.timeout.is_some()
            || attributes.catch_panic.is_some()
            || attributes.thread().is_some()
            || attributes.commit.is_some()
            || self.undone_each(node).is_some()
            || node.body.workflow().is_some()
            || node.ports.iter().any(|port| port.is(Marker::Attempt) || port.is(Marker::Emit))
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

impl Node {
    pub fn is_signal(&self) -> bool {
        matches!(self.body, Body::Signal)
    }

    /// The numbers of the ports that `expressions` may read.
    pub fn ports_read_by(&self, expressions: &TokenStream) -> Vec<usize> {
        let is_read = |&port: &usize| text::mentions(expressions, &self.ports[port].name);
        (0..self.ports.len()).filter(is_read).collect()
    }
}

impl End {
    /// Such as `post.author`.
    pub fn text(&self) -> String {
        let members = self.members.iter().map(|member| format!(".{}", text::compact(member)));
        [self.name.clone()].into_iter().chain(members).collect()
    }
}

impl Body {
    /// The `Inner` of `= workflow Inner`.
    pub fn workflow(&self) -> Option<&Path> {
        if let Self::Workflow(path) = self { Some(path) } else { None }
    }
}

impl Parameter {
    /// Whether the port is known only by its position.
    pub fn is_unnamed(&self) -> bool {
        self.name.starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn is(&self, marker: Marker) -> bool {
        self.marker.is_some_and(|(own, _)| own == marker)
    }

    /// The `T`, and any `C`, of an `#[emit]` port that is spelt `Emitter<T>` or `Emitter<T, C>`.
    pub fn emitted(&self) -> Option<(&Type, Option<&Type>)> {
        match types::arguments_of("Emitter", &self.ty).filter(|_| self.is(Marker::Emit))?[..] {
            [item] => Some((item, None)),
            [item, cursor] => Some((item, Some(cursor))),
            _ => None,
        }
    }

    /// The `T` of a port that is spelt `Items<T>`.
    pub fn sunk(&self) -> Option<&Type> {
        types::arguments_of("Items", &self.ty).filter(|types| types.len() == 1)?.pop()
    }

    /// What the run itself feeds this port, in words, if the port takes no edge.
    pub fn fed_by_run(&self) -> Option<&'static str> {
        match self.marker?.0 {
            Marker::IdempotencyKey => Some("an idempotency key"),
            Marker::Attempt => Some("an `#[attempt]` port"),
            Marker::Emit => Some("an `#[emit]` port"),
            Marker::Context | Marker::Value => None,
        }
    }
}

/// Reads the description of the runtime crate, and the declarations after it.
pub fn parse(tokens: TokenStream) -> syn::Result<(Runtime, Vec<Declaration>)> {
    let parser = |input: ParseStream<'_>| {
        let runtime = input.parse()?;
        let mut declarations = Vec::new();
        while !input.is_empty() {
            declarations.push(workflow::parse_declaration(input));
        }
        Ok((runtime, declarations))
    };
    parser.parse2(fragments::regroup_declarations(tokens))
}
