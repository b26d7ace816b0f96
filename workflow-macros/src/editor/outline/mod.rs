//! A reading of the declarations that never fails, and leaves Rust's own syntax to the server.
//!
//! It only cuts tokens into pieces. What is half typed stays in its piece, and harms no other.

mod tokens;

mod uses;

mod attribute;

mod signature;

mod edge;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

pub use attribute::{Argument, Attribute};
pub use edge::{Arm, Arrow, Edge, End, Stage};
pub use signature::{Generics, Parameter};
use tokens::{Tokens, flatten, group, name};
pub use tokens::{detached, is_punct, is_word, start_of};

pub struct Workflow {
    pub attributes: Vec<Attribute>,
    pub visibility: TokenStream,
    pub name: Ident,
    pub generics: Generics,
    pub inputs: Vec<Parameter>,
    pub output: TokenStream,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

pub struct Node {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    pub ports: Vec<Parameter>,
    pub output: TokenStream,
    pub body: Body,
}

pub enum Body {
    Block(Group),
    Call(TokenStream),
    Workflow(TokenStream),
    Signal,
    Missing,
}

impl Workflow {
    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|it| it.is(attribute))
    }

    pub fn contexts(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.inputs.iter().filter(|input| input.has("context"))
    }

    pub fn chains(&self) -> impl Iterator<Item = &[Stage]> {
        self.edges.iter().filter_map(|edge| match edge {
            Edge::Chain(stages) => Some(&stages[..]),
            Edge::Match { .. } => None,
        })
    }

    pub fn signals(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.is_signal())
    }
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|it| it.is(name))
    }

    pub fn docs(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|it| it.is_doc())
    }

    pub fn is_signal(&self) -> bool {
        matches!(self.body, Body::Signal)
    }

    pub fn port(&self, name: &Ident) -> Option<&Parameter> {
        self.ports.iter().find(|port| port.is_called(name))
    }

    /// The port that takes the items of the node's `each`.
    pub fn each_port(&self) -> Option<&Parameter> {
        self.port(self.attribute("each")?.subject()?)
    }
}

pub fn read(declarations: TokenStream) -> Vec<Workflow> {
    let begins = |rest: &Tokens| match rest {
        [word, TokenTree::Ident(_), ..] if is_word(word, "workflow") => true,
        _ => is_word(&rest[0], "pub"),
    };
    let tokens = flatten(declarations);
    items(&tokens, begins).filter_map(|(attributes, rest)| workflow(attributes, rest)).collect()
}

/// Cuts `tokens` into items, each with its attributes. An item ends with braces or before a `;`. One
/// that lacks its end stops at the next attribute, or where another `begins`.
fn items(
    mut tokens: &Tokens,
    begins: impl Fn(&Tokens) -> bool,
) -> impl Iterator<Item = (Vec<Attribute>, &Tokens)> {
    std::iter::from_fn(move || {
        tokens.first()?;
        let (attributes, rest) = attribute::read(tokens);
        let keyword = visibility(rest).len();
        let ends_before = |&index: &usize| {
            is_punct(&rest[index], ';')
                || is_punct(&rest[index], '#')
                || index > keyword && begins(&rest[index..])
                || index > 0 && is_body(rest, index - 1)
        };
        let (item, after) = rest.split_at((0..rest.len()).find(ends_before).unwrap_or(rest.len()));
        tokens = after.get(usize::from(tokens::begins_with(after, ';'))..)?;
        Some((attributes, item))
    })
}

/// Whether the token at `index` is braces, other than those of a type: `Buffer<{ N }>` or `ty! {}`.
fn is_body(tokens: &Tokens, index: usize) -> bool {
    let (before, after) = (&tokens[..index], &tokens[index + 1..]);
    let is_of_macro = matches!(before, [.., TokenTree::Ident(_), bang] if is_punct(bang, '!'));
    let is_argument = tokens::begins_with(after, '>') || tokens::begins_with(after, ',');
    let may_be_argument = before.last().is_some_and(|it| is_punct(it, '<') || is_punct(it, ','));
    group(&tokens[index], Delimiter::Brace).is_some()
        && !is_of_macro
        && !(may_be_argument && is_argument)
}

fn visibility(tokens: &Tokens) -> &Tokens {
    match tokens {
        [word, within, ..]
            if is_word(word, "pub") && group(within, Delimiter::Parenthesis).is_some() =>
        {
            &tokens[..2]
        }
        [word, ..] if is_word(word, "pub") => &tokens[..1],
        _ => &[],
    }
}

/// Takes the braces off the end of an item.
fn split_body(tokens: &Tokens) -> (&Tokens, Option<&Group>) {
    let body = tokens.last().and_then(|last| group(last, Delimiter::Brace));
    (&tokens[..tokens.len() - usize::from(body.is_some())], body)
}

/// The name in `keyword name(…)`, whatever stands for the keyword, and the tokens after the name.
fn split_name(tokens: &Tokens) -> Option<(Ident, &Tokens)> {
    let words = tokens.iter().take_while(|token| matches!(token, TokenTree::Ident(_))).count();
    Some((name(tokens[..words].last()?)?.clone(), &tokens[words..]))
}

fn workflow(attributes: Vec<Attribute>, tokens: &Tokens) -> Option<Workflow> {
    let visibility = visibility(tokens);
    let (head, body) = split_body(&tokens[visibility.len()..]);
    let (name, rest) = split_name(head)?;
    let clause = rest.iter().position(|token| is_word(token, "where")).unwrap_or(rest.len());
    let (generics, rest) = signature::generics(&rest[..clause], &rest[clause..], tokens);
    let (inputs, output) = signature::read(rest);
    let visibility = visibility.iter().cloned().collect();
    let (nodes, edges) = (Vec::new(), Vec::new());
    let mut workflow =
        Workflow { attributes, visibility, name, generics, inputs, output, nodes, edges };

    let tokens = flatten(body.map(Group::stream).unwrap_or_default());
    for (attributes, item) in items(&tokens, begins_item).filter(|(it, _)| attribute::is_kept(it)) {
        match item {
            [word, rest @ ..] if is_word(word, "edge") => workflow.edges.push(edge::read(rest)),
            _ => workflow.nodes.extend(node(attributes, item)),
        }
    }
    Some(workflow)
}

/// Whether a node or an edge begins here. Its keyword alone could be the name of a node.
fn begins_item(tokens: &Tokens) -> bool {
    let [word, next, rest @ ..] = tokens else { return false };
    let is_declared =
        |after: &TokenTree| is_punct(after, ':') || group(after, Delimiter::Parenthesis).is_some();
    match next {
        TokenTree::Ident(_) if is_word(word, "node") || is_word(word, "signal") => {
            rest.first().is_some_and(is_declared)
        }
        TokenTree::Ident(_) => is_word(word, "edge"),
        _ => is_word(word, "edge") && group(next, Delimiter::Bracket).is_some(),
    }
}

fn node(attributes: Vec<Attribute>, tokens: &Tokens) -> Option<Node> {
    let (head, block) = split_body(&tokens[visibility(tokens).len()..]);
    let (name, rest) = split_name(head).filter(|_| block.is_some() || head.len() > 1)?;
    if is_word(&head[0], "signal") {
        let output = signature::ty(rest.get(1..).unwrap_or_default());
        return Some(Node { attributes, name, ports: Vec::new(), output, body: Body::Signal });
    }
    let equals = tokens::outside_angles(rest).find(|&index| is_punct(&rest[index], '='));
    let (head, path) = rest.split_at(equals.unwrap_or(rest.len()));
    let body = match (block, path) {
        (Some(block), _) => Body::Block(block.clone()),
        (_, [_, word, path @ ..])
            if is_word(word, "workflow") && !tokens::begins_with(path, ':') =>
        {
            Body::Workflow(signature::ty(path))
        }
        (_, [_, path @ ..]) => Body::Call(tokens::expression(path)),
        (_, []) => Body::Missing,
    };
    let (ports, output) = signature::read(head);
    Some(Node { attributes, name, ports, output, body })
}
