//! `#[cfg_attr(condition, …)]` around one of our attributes.
//!
//! Only rustc can tell whether the condition holds. So the macro calls itself once for each answer,
//! under a `cfg` that leaves one of the calls.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use super::attributes::is_ours;
use crate::text;

/// The two calls, if `input` has such an attribute. Each call settles the first condition only.
pub fn resolve_cfg_attr(input: &TokenStream) -> Option<TokenStream> {
    let runtime = input.clone().into_iter().next()?;
    let mut choice = Choice { condition: None, holds: true };
    let with = choice.apply(input.clone(), true);
    let condition = choice.condition.clone()?;
    choice.holds = false;
    let without = choice.apply(input.clone(), true);
    Some(quote! {
        #[cfg(#condition)]
        #runtime::__private::expand! { #with }
        #[cfg(not(#condition))]
        #runtime::__private::expand! { #without }
    })
}

struct Choice {
    condition: Option<TokenStream>,
    holds: bool,
}

impl Choice {
    /// Rewrites the attributes of workflows and of their nodes, and leaves bodies alone.
    fn apply(&mut self, tokens: TokenStream, is_outermost: bool) -> TokenStream {
        let (mut tokens, mut rewritten) = (tokens.into_iter(), TokenStream::new());
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Punct(pound) if pound.as_char() == '#' => {
                    let attribute = [Some(pound.into()), tokens.next()];
                    let attribute: TokenStream = attribute.into_iter().flatten().collect();
                    rewritten.extend(self.replacement(attribute.clone()).unwrap_or(attribute));
                }
                TokenTree::Group(items)
                    if is_outermost && items.delimiter() == Delimiter::Brace =>
                {
                    let mut group = Group::new(Delimiter::Brace, self.apply(items.stream(), false));
                    group.set_span(items.span());
                    group.to_tokens(&mut rewritten);
                }
                other => other.to_tokens(&mut rewritten),
            }
        }
        rewritten
    }

    fn replacement(&mut self, attribute: TokenStream) -> Option<TokenStream> {
        let attribute = Attribute::parse_outer.parse2(attribute).ok()?.pop()?;
        let (condition, inner) = conditional(&attribute.meta)?;
        let chosen = self.condition.get_or_insert_with(|| condition.clone());
        let inner = inner.iter().filter(|_| self.holds);
        (chosen.to_string() == condition.to_string()).then(|| quote!(#(#[#inner])*))
    }
}

/// The condition and the attributes of a `cfg_attr` that holds one of ours, at any depth.
fn conditional(meta: &Meta) -> Option<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let mut tokens = list.tokens.clone().into_iter();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ',');
    let condition = tokens.by_ref().take_while(|token| !is_comma(token)).collect();
    let inner = Punctuated::<Meta, _>::parse_terminated.parse2(tokens.collect()).ok()?;
    let needs_us =
        |meta: &Meta| is_ours(&text::compact(meta.path())) || conditional(meta).is_some();
    inner.iter().any(needs_us).then_some((condition, inner))
}
