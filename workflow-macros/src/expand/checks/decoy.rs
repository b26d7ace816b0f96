//! Keeps rustc from advising that a type parameter be bounded by the trait of a check.
//!
//! rustc gives that advice only if it knows all the trait's arguments. So the trait gets one more,
//! and a second impl that no type meets, which leaves the argument unknown when the check fails.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, ExprPath, GenericArgument, Ident, ItemImpl, ItemTrait, PathArguments, PathSegment,
};
use syn::{parse_quote, parse_quote_spanned, parse2};

/// The declaration, the impls and the call of a check that had the one impl `blanket`. Errors
/// point at `span`.
pub fn add(
    declaration: &TokenStream,
    blanket: &TokenStream,
    (call, span): (&TokenStream, Span),
) -> syn::Result<[TokenStream; 3]> {
    let mut declaration: ItemTrait = parse2(declaration.clone())?;
    declaration.generics.params.push(parse_quote!(__Impl));
    let with = |argument| Extend { name: &declaration.ident, argument };

    let mut real: ItemImpl = parse2(blanket.clone())?;
    let mut decoy = real.clone();
    with(parse_quote!(())).visit_item_impl_mut(&mut real);
    with(parse_quote!(__wf::bool)).visit_item_impl_mut(&mut decoy);
    decoy.generics.make_where_clause().predicates.push(parse_quote!(Self: __wf::Decoy));

    let mut call: Block = parse2(quote!({ #call }))?;
    with(parse_quote_spanned!(span=> _)).visit_block_mut(&mut call);
    let statements = call.stmts;
    let impls = quote!(#real #[diagnostic::do_not_recommend] #decoy);
    Ok([quote!(#declaration), impls, quote!(#(#statements)*)])
}

/// Gives each mention of the trait `name` one more `argument`.
struct Extend<'a> {
    name: &'a Ident,
    argument: GenericArgument,
}

impl VisitMut for Extend<'_> {
    fn visit_expr_path_mut(&mut self, path: &mut ExprPath) {
        // In `Trait::function`, rustc infers all the arguments.
        if path.qself.is_some() || path.path.segments.iter().any(|it| !it.arguments.is_none()) {
            visit_mut::visit_expr_path_mut(self, path);
        }
    }

    fn visit_path_segment_mut(&mut self, segment: &mut PathSegment) {
        let argument = &self.argument;
        match &mut segment.arguments {
            _ if segment.ident != *self.name => visit_mut::visit_path_segment_mut(self, segment),
            PathArguments::AngleBracketed(given) => given.args.push(argument.clone()),
            none => {
                let span = segment.ident.span();
                *none = PathArguments::AngleBracketed(parse_quote_spanned!(span=> ::<#argument>));
            }
        }
    }
}
