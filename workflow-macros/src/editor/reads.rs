//! Finding where an expression reads a port or a context, so that a rename can be led there.

use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Block, Expr, Local, Macro, PatIdent};

use super::outline::{Parameter, is_punct};
use crate::text;

/// A statement that reads `parameter` by this use of its `name`.
pub fn mention(parameter: &Parameter, name: &Ident) -> TokenStream {
    // An edge finds a name even if another `macro_rules!` has declared it, so the use takes the
    // declaration's hygiene.
    let mut name = name.clone();
    name.set_span(name.span().resolved_at(parameter.name.as_ref().unwrap_or(&name).span()));
    quote!(&#name;)
}

/// Mentions `parameter` with each token by which `expression` reads it. A half-typed one has none.
pub fn mentions(parameter: &Parameter, expression: &TokenStream) -> TokenStream {
    let Some(name) = parameter.name.as_ref().map(text::name) else { return TokenStream::new() };
    let mut search = Search { parameter, name, is_shadowed: false, mentions: TokenStream::new() };
    if text::mentions(expression, &search.name) {
        search.visit_tokens(expression.clone());
    }
    search.mentions
}

struct Search<'a> {
    parameter: &'a Parameter,
    name: String,
    /// A pattern has bound the name to something else.
    is_shadowed: bool,
    mentions: TokenStream,
}

impl Search<'_> {
    fn visit_tokens(&mut self, expression: TokenStream) {
        if let Ok(mut expression) = syn::parse2(expression) {
            self.visit_expr_mut(&mut expression);
        }
    }

    /// What `visit` binds is forgotten after it.
    fn in_scope(&mut self, visit: impl FnOnce(&mut Self)) {
        let was_shadowed = self.is_shadowed;
        visit(self);
        self.is_shadowed = was_shadowed;
    }

    /// The server finds a name in a format string by its offset. So this mentions a string of the
    /// same length, in which all else is blank.
    fn visit_format_string(&mut self, string: &Literal) -> Option<()> {
        let written = string.to_string().replace("{{", "  ");
        let (start, end) = (written.find('"')? + 1, written.rfind('"')?);
        let (opening, mut kept) = (format!("{{{}", self.name), written.clone());
        kept.replace_range(start..end, &" ".repeat(end - start));
        for (place, _) in written.match_indices(&opening) {
            let closing = place + opening.len();
            if written[closing..].starts_with(['}', ':']) {
                kept.replace_range(place..=closing, &format!("{opening}}}"));
            }
        }
        let mut kept: Literal = kept.contains('{').then(|| kept.parse().ok())??;
        kept.set_span(string.span());
        self.mentions.extend(quote!(::core::format_args!(#kept);));
        Some(())
    }
}

impl VisitMut for Search<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            _ if self.is_shadowed => {}
            Expr::Path(it) => {
                let name = it.path.get_ident().filter(|name| text::name(name) == self.name);
                self.mentions.extend(name.map(|name| mention(self.parameter, name)));
            }
            // The left side may be the name of an argument of `format!`.
            Expr::Assign(it) => self.visit_expr_mut(&mut it.right),
            Expr::Let(it) => {
                self.visit_expr_mut(&mut it.expr);
                self.visit_pat_mut(&mut it.pat);
            }
            Expr::If(it) => {
                self.in_scope(|search| {
                    search.visit_expr_mut(&mut it.cond);
                    search.visit_block_mut(&mut it.then_branch);
                });
                it.else_branch.iter_mut().for_each(|(_, other)| self.visit_expr_mut(other));
            }
            Expr::ForLoop(it) => self.in_scope(|search| {
                search.visit_expr_mut(&mut it.expr);
                search.visit_pat_mut(&mut it.pat);
                search.visit_block_mut(&mut it.body);
            }),
            Expr::Closure(_) | Expr::While(_) => {
                self.in_scope(|search| visit_mut::visit_expr_mut(search, expression));
            }
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.in_scope(|search| visit_mut::visit_arm_mut(search, arm));
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.in_scope(|search| visit_mut::visit_block_mut(search, block));
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        local.init.iter_mut().for_each(|value| self.visit_local_init_mut(value));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.is_shadowed |= text::name(&binding.ident) == self.name;
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    /// An item sees no variable from outside.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    /// Knows `matches!`, and the macros whose arguments are expressions.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let name = call.path.segments.last().map(|last| last.ident.to_string());
        let arguments = &call.tokens;
        match (name.as_deref(), arguments.clone().into_iter().next()) {
            _ if self.is_shadowed => return,
            (Some("matches"), _) => return self.visit_tokens(as_match(arguments)),
            (Some("format" | "format_args"), Some(TokenTree::Literal(string))) => {
                self.visit_format_string(&string);
            }
            _ => {}
        }
        self.visit_tokens(quote!([#arguments]));
    }
}

/// The `match` that `matches!` makes of its `arguments`.
fn as_match(arguments: &TokenStream) -> TokenStream {
    let split = |input: syn::parse::ParseStream<'_>| {
        let (value, _) = (input.parse::<Expr>()?, input.parse::<syn::Token![,]>()?);
        let mut arm = Vec::from_iter(input.parse::<TokenStream>()?);
        arm.pop_if(|last| is_punct(last, ','));
        Ok(quote!(match (#value) { #(#arm)* => {} }))
    };
    syn::parse::Parser::parse2(split, arguments.clone()).unwrap_or_default()
}
