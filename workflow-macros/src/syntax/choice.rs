//! `edge match source { pattern => nodes, … }`.

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Pat, PatIdent, Token, parse_quote_spanned, token};

use super::conditional::parse_conditions;
use super::edge::{parse_end, parse_list};
use super::fragments::regroup_expressions;
use super::screening::check_expression;
use super::signature::parse_braces;
use super::{Body, End, Node, NodeAttributes, Parameter};
use crate::errors::{error_at, error_on};
use crate::text;

const FORM: &str = "write `edge match source { Pattern => node, _ => [a, b] }`";

/// One `edge match` statement.
pub struct Match {
    /// Stands for the match in the graph. Its one port takes the source, and its body is empty.
    pub node: Node,
    /// It is written `match &source`.
    pub is_by_reference: bool,
    pub source: End,
    pub arms: Vec<Arm>,
}

pub struct Arm {
    pub pattern: Pat,
    pub guard: Option<TokenStream>,
    pub nodes: Vec<End>,
    /// The one name, or the whole list.
    pub nodes_span: Span,
    /// The names in the pattern. Those of constants and unit variants are among them.
    bindings: Vec<Ident>,
}

impl Match {
    /// The code of all the guards.
    pub fn guards(&self) -> TokenStream {
        let guards = self.arms.iter().filter_map(|arm| arm.guard.as_ref());
        quote::quote!(#(#guards;)*)
    }
}

impl Arm {
    /// Where the pattern binds `name`.
    pub fn binding(&self, name: &str) -> Option<&Ident> {
        self.bindings.iter().find(|ident| text::name(ident) == name)
    }

    /// The pattern with its guard.
    pub fn text(&self) -> String {
        let guard = self.guard.as_ref().map(|guard| format!(" if {guard}"));
        let text = format!("{}{}", text::pattern(&self.pattern), guard.unwrap_or_default());
        text.replace('\n', " ")
    }
}

/// Reads what follows `edge`. `earlier` are the workflow's matches so far. Unless the match
/// `is_kept`, its arms only have to parse.
pub fn parse_match(input: ParseStream<'_>, earlier: &[Match], is_kept: bool) -> syn::Result<Match> {
    let keyword = input.parse::<Token![match]>()?.span;
    let is_by_reference = input.parse::<Option<Token![&]>>()?.is_some();
    if input.peek(token::Paren) || input.peek(token::Bracket) {
        let repair = "to match on several values, make a tuple of them in a node";
        return Err(error_at(input.span(), "a `match` has one source", repair));
    }
    let source = parse_end(input, keyword)?;
    let Some(braces) = parse_braces(input) else {
        return Err(error_on(&source.ident, "expected `{` and the arms after this", FORM));
    };
    let parse_arms = |braces: ParseStream<'_>| {
        let input;
        syn::braced!(input in braces);
        let mut arms = Vec::new();
        while !input.is_empty() {
            let is_kept = parse_conditions(&input, "an arm")?;
            arms.extend(is_kept.then_some(parse_arm(&input)?));
        }
        Ok(arms)
    };
    // Without its braces, an arm that breaks off would be reported on the whole macro.
    let mut regrouped = Group::new(Delimiter::Brace, regroup_expressions(braces.stream()));
    regrouped.set_span(braces.span());
    let arms = parse_arms.parse2(regrouped.into_token_stream())?;
    for Arm { pattern, guard, .. } in arms.iter().filter(|_| is_kept) {
        check_expression(quote::quote!(#pattern; #guard))?;
    }
    if arms.is_empty() && is_kept {
        return Err(error_at(braces.span(), "this `match` has no arms", FORM));
    }
    Ok(Match { node: node(&source, earlier), is_by_reference, source, arms })
}

/// Journals store the node's name, which therefore depends only on matches of the same source.
fn node(source: &End, earlier: &[Match]) -> Node {
    let (text, span) = (source.text(), source.ident.span());
    let name = match earlier.iter().filter(|other| other.node.ports[0].name == text).count() {
        0 => format!("match {text}"),
        count => format!("match {text} #{}", count + 1),
    };
    let port = Parameter {
        lints: Vec::new(),
        marker: None,
        key_of: None,
        mutability: None,
        pattern: None,
        ident: source.ident.clone(),
        name: text,
        ty: parse_quote_spanned!(span=> ()),
        is_flawed: false,
    };
    Node {
        attributes: NodeAttributes::default(),
        ident: source.ident.clone(),
        name,
        ports: vec![port],
        output: parse_quote_spanned!(span=> ()),
        body: Body::Block(Group::new(Delimiter::Brace, TokenStream::new())),
        is_flawed: false,
    }
}

fn parse_arm(input: ParseStream<'_>) -> syn::Result<Arm> {
    let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
    let Ok(arrow) = input.parse::<Token![=>]>() else {
        return Err(error_on(&pattern, "expected `=>` and the nodes after this pattern", FORM));
    };
    let nodes_span = input.cursor().token_tree().map_or(arrow.spans[1], |(tree, _)| tree.span());
    let nodes = parse_nodes(input, arrow.spans[1])?;
    if !input.is_empty() && input.parse::<Token![,]>().is_err() {
        let repair = "an arm only names nodes; their edges go in statements of their own";
        return Err(error_at(input.span(), "expected `,` after the nodes of an arm", repair));
    }
    let mut bindings = Bindings(Vec::new());
    bindings.visit_pat_mut(&mut pattern);
    let guard = guard.map(Expr::into_token_stream);
    Ok(Arm { pattern, guard, nodes, nodes_span, bindings: bindings.0 })
}

fn parse_nodes(input: ParseStream<'_>, arrow: Span) -> syn::Result<Vec<End>> {
    if input.peek(token::Brace) || input.peek(token::Paren) {
        let repair = "write a node's name, a list `[a, b]`, or `[]` for no node";
        return Err(error_at(input.span(), "an arm names nodes, and holds no code", repair));
    }
    if !input.peek(token::Bracket) {
        return Ok(vec![parse_end(input, arrow)?]);
    }
    parse_list(input, true)
}

struct Bindings(Vec<Ident>);

impl VisitMut for Bindings {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.0.push(binding.ident.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}
