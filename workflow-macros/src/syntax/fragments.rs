//! Keeping the grouping of `macro_rules!` fragments, such as `$e` in `!$e`.
//!
//! A fragment arrives in an invisible group. rustc ignores such a group once a procedural macro has
//! handled it (rust-lang/rust#67062), so it gets visible brackets wherever they matter. Bodies and
//! the arguments of macros go back to rustc unopened, and need none.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Expr, Ident, Pat, Type};

use crate::text;

/// The macro's whole input, apart from bodies and attributes.
pub fn regroup_declarations(tokens: TokenStream) -> TokenStream {
    regroup(&tokens, Context::Declarations).unwrap_or(tokens)
}

/// The arguments of an attribute.
pub fn regroup_expressions(tokens: TokenStream) -> TokenStream {
    regroup(&tokens, Context::Expression).unwrap_or(tokens)
}

/// What a run of tokens is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// Workflows, whose braces hold nodes and edges.
    Declarations,
    /// Nodes and edges, where braces are a body.
    Items,
    Type,
    /// An expression, or a statement or a pattern within one.
    Expression,
}

/// `None` if nothing has to change, so that the group around `tokens` can stay as it is.
fn regroup(tokens: &TokenStream, mut context: Context) -> Option<TokenStream> {
    let mut tokens = Vec::from_iter(tokens.clone());
    let (mut open_angles, mut has_changed) = (0_usize, false);
    for index in 0..tokens.len() {
        let around = Around { before: &tokens[..index], after: tokens.get(index + 1) };
        let here = if open_angles > 0 { Context::Type } else { context };
        match &tokens[index] {
            TokenTree::Punct(punct) => match punct.as_char() {
                // In an expression, generic arguments follow `::`. Any other `<` compares.
                '<' if here != Context::Expression || around.follows(":") => open_angles += 1,
                '>' if !around.follows_joint("-=") => open_angles = open_angles.saturating_sub(1),
                // The length of an array follows.
                ';' if context == Context::Type => context = Context::Expression,
                _ => {}
            },
            TokenTree::Group(group) => {
                if let Some(group) = regroup_group(group, &around, here, open_angles > 0) {
                    (tokens[index], has_changed) = (group.into(), true);
                }
            }
            TokenTree::Ident(_) | TokenTree::Literal(_) => {}
        }
    }
    has_changed.then(|| tokens.into_iter().collect())
}

fn regroup_group(
    group: &Group,
    around: &Around<'_>,
    context: Context,
    is_in_angles: bool,
) -> Option<Group> {
    let inner = match (group.delimiter(), context) {
        (Delimiter::None, _) => return regroup_fragment(group, around, context, is_in_angles),
        _ if around.follows("#") || around.follows_macro_name() => return None,
        (Delimiter::Brace, Context::Items) => return None,
        (Delimiter::Brace, Context::Declarations) => Context::Items,
        (Delimiter::Brace, _) | (_, Context::Expression) => Context::Expression,
        _ => Context::Type,
    };
    Some(enclose(group.delimiter(), regroup(&group.stream(), inner)?, group.span()))
}

fn regroup_fragment(
    group: &Group,
    around: &Around<'_>,
    context: Context,
    is_in_angles: bool,
) -> Option<Group> {
    let (tokens, span) = (contents(group), group.span());
    // No lint fires on brackets with this span.
    let generated = Span::call_site().located_at(span);
    let is_generic_argument = around.follows("<") && around.precedes(">")
        || is_in_angles && around.follows("<,=") && around.precedes(">,");
    if is_generic_argument && needs_braces(&tokens) {
        return Some(enclose(Delimiter::Brace, regroup_expressions(tokens), generated));
    }
    let regrouped = regroup(&tokens, context);
    let is_expression = context == Context::Expression;
    let needs_parentheses = !around.is_alone()
        && (type_could_split(&tokens, around) || is_expression && could_split(&tokens, around));
    if !needs_parentheses {
        return regrouped.map(|tokens| enclose(Delimiter::None, tokens, span));
    }
    let parenthesized = enclose(Delimiter::Parenthesis, regrouped.unwrap_or(tokens), generated);
    Some(if is_expression { text::mark_as_added(parenthesized) } else { parenthesized })
}

/// The tokens of a fragment, which may have been passed on through several macros.
fn contents(fragment: &Group) -> TokenStream {
    text::only_group(fragment, Delimiter::None)
        .map_or_else(|| fragment.stream(), |inner| contents(&inner))
}

fn enclose(delimiter: Delimiter, tokens: TokenStream, span: Span) -> Group {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(span);
    group
}

/// Whether a generic argument is a constant that Rust takes only in braces.
fn needs_braces(fragment: &TokenStream) -> bool {
    match syn::parse2(fragment.clone()) {
        Ok(Expr::Lit(_) | Expr::Block(_)) | Err(_) => false,
        Ok(Expr::Unary(unary)) if matches!(*unary.expr, Expr::Lit(_)) => {
            !matches!(unary.op, syn::UnOp::Neg(_))
        }
        // `N + M` and `size()` parse as types too, but only as traits without `dyn`.
        Ok(Expr::Binary(_) | Expr::Call(_)) => true,
        Ok(Expr::Paren(paren)) if matches!(*paren.expr, Expr::Binary(_) | Expr::Call(_)) => true,
        Ok(_) => syn::parse2::<Type>(fragment.clone()).is_err(),
    }
}

/// Whether the neighbours could take a part of an expression or a pattern.
fn could_split(fragment: &TokenStream, around: &Around<'_>) -> bool {
    let Ok(expression) = syn::parse2(fragment.clone()) else {
        return matches!(Pat::parse_multi.parse2(fragment.clone()), Ok(Pat::Or(_)));
    };
    match expression {
        Expr::Assign(_)
        | Expr::Binary(_)
        | Expr::Break(_)
        | Expr::Cast(_)
        | Expr::Closure(_)
        | Expr::Range(_)
        | Expr::Return(_)
        | Expr::Struct(_) => true,
        Expr::RawAddr(_) | Expr::Reference(_) | Expr::Unary(_) => around.precedes_postfix(),
        Expr::Lit(_) => around.precedes_postfix() && fragment.to_string().starts_with('-'),
        // `a.b` and `(…)` would be a method call.
        Expr::Field(_) => around.precedes_group(Delimiter::Parenthesis),
        _ => false,
    }
}

/// Whether the neighbours could take a part of a type, or the type a neighbour.
fn type_could_split(fragment: &TokenStream, around: &Around<'_>) -> bool {
    let is_cast = matches!(around.before, [.., TokenTree::Ident(word)] if word == "as");
    let is_dyn = |ty: &Type| matches!(crate::types::peel(ty), Type::TraitObject(_));
    match syn::parse2(fragment.clone()) {
        Ok(Type::TraitObject(object)) => {
            object.dyn_token.is_some() && object.bounds.len() > 1 && !around.follows("<,=")
        }
        Ok(Type::Reference(reference)) => is_dyn(&reference.elem) && around.precedes("+"),
        Ok(Type::Ptr(pointer)) => is_dyn(&pointer.elem) && around.precedes("+"),
        Ok(Type::Path(_)) => is_cast && around.precedes("<"),
        _ => false,
    }
}

/// The neighbours of a token.
struct Around<'t> {
    before: &'t [TokenTree],
    after: Option<&'t TokenTree>,
}

impl Around<'_> {
    /// Whether the token before is any one of these `marks`.
    fn follows(&self, marks: &str) -> bool {
        is_punct(self.before.last(), marks)
    }

    /// The same, where the mark is part of a longer operator.
    fn follows_joint(&self, marks: &str) -> bool {
        self.follows(marks) && is_joint(self.before.last())
    }

    fn follows_macro_name(&self) -> bool {
        let [.., name, _] = self.before else { return false };
        // A keyword is no `Ident`, as in `if !(…)`.
        let is_name = || match name {
            TokenTree::Group(path) => path.delimiter() == Delimiter::None,
            name => syn::parse2::<Ident>(name.clone().into()).is_ok(),
        };
        self.follows("!") && is_name()
    }

    fn precedes(&self, marks: &str) -> bool {
        is_punct(self.after, marks)
    }

    fn precedes_group(&self, delimiter: Delimiter) -> bool {
        matches!(self.after, Some(TokenTree::Group(group)) if group.delimiter() == delimiter)
    }

    /// Whether a field, a method, a call, an index or a `?` follows.
    fn precedes_postfix(&self) -> bool {
        self.precedes(".") && !is_joint(self.after)
            || self.precedes("?")
            || self.precedes_group(Delimiter::Parenthesis)
            || self.precedes_group(Delimiter::Bracket)
    }

    /// Whether the token is a whole argument, statement or assigned value.
    fn is_alone(&self) -> bool {
        // The `=` of `==` or `<=` follows a joint mark.
        let is_assigned = self.follows("=") && !is_joint(self.before.iter().nth_back(1));
        (self.before.is_empty() || self.follows(",;:") || is_assigned)
            && (self.after.is_none() || self.precedes(",;"))
    }
}

fn is_punct(token: Option<&TokenTree>, marks: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if marks.contains(punct.as_char()))
}

fn is_joint(token: Option<&TokenTree>) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.spacing() == Spacing::Joint)
}
