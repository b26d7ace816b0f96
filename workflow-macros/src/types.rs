//! What the spelling of a type shows.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Generics, Lifetime, PathArguments, Type, TypeReference, WherePredicate,
};

use crate::text;

/// Looks through parentheses, and the invisible groups that `macro_rules!` adds.
pub fn peel(mut ty: &Type) -> &Type {
    loop {
        ty = match ty {
            Type::Group(group) => &group.elem,
            Type::Paren(paren) => &paren.elem,
            _ => return ty,
        };
    }
}

/// The last name in a type's path, and its type arguments.
pub fn last_name(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let Type::Path(path) = peel(ty) else { return None };
    let last = path.path.segments.last()?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return Some((last.ident.to_string(), Vec::new()));
    };
    let types = arguments.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    Some((last.ident.to_string(), types.collect()))
}

/// The type arguments, if the last name in the type's path is `name`.
pub fn arguments_of<'a>(name: &str, ty: &'a Type) -> Option<Vec<&'a Type>> {
    last_name(ty).filter(|(last, _)| last == name).map(|(_, arguments)| arguments)
}

/// Such as `AppResult<T>`, which is probably an alias of `Result`.
pub fn is_named_like_a_result(ty: &Type) -> bool {
    last_name(ty).is_some_and(|(name, _)| name.ends_with("Result"))
}

/// The `T` of `Option<T>`.
pub fn in_option(ty: &Type) -> Option<&Type> {
    match arguments_of("Option", ty)?[..] {
        [value] => Some(value),
        _ => None,
    }
}

/// The `T` of `Vec<T>`.
pub fn in_vec(ty: &Type) -> Option<&Type> {
    arguments_of("Vec", ty)?.first().copied()
}

/// The `T` and `E` of `Result<T, E>`.
pub fn in_result(ty: &Type) -> Option<(&Type, &Type)> {
    match arguments_of("Result", ty)?[..] {
        [value, error] => Some((value, error)),
        _ => None,
    }
}

pub fn shared_reference(ty: &Type) -> Option<&TypeReference> {
    match peel(ty) {
        Type::Reference(reference) if reference.mutability.is_none() => Some(reference),
        _ => None,
    }
}

/// The `T` of `&T`, or any other type itself.
pub fn pointee(ty: &Type) -> &Type {
    shared_reference(ty).map_or(ty, |reference| &reference.elem)
}

pub fn is_unique_reference(ty: &Type) -> bool {
    matches!(peel(ty), Type::Reference(reference) if reference.mutability.is_some())
}

pub fn named_lifetime(reference: &TypeReference) -> Option<&Lifetime> {
    reference.lifetime.as_ref().filter(|lifetime| lifetime.ident != "_")
}

pub fn is_unit(ty: &Type) -> bool {
    matches!(peel(ty), Type::Tuple(tuple) if tuple.elems.is_empty())
}

fn is_primitive(name: &str) -> bool {
    let is_width = |width| matches!(width, "8" | "16" | "32" | "64" | "128" | "size");
    matches!(name, "bool" | "char" | "f32" | "f64")
        || name.strip_prefix(['u', 'i']).is_some_and(is_width)
}

pub fn is_surely_copy(ty: &Type) -> bool {
    shared_reference(ty).is_some()
        || is_unit(ty)
        || last_name(ty).is_some_and(|(name, _)| is_primitive(&name))
}

/// Whether the type cannot be an alias of `Result`, unless the user has redefined a standard name.
pub fn is_surely_no_result(ty: &Type) -> bool {
    const COMMON: [&str; 7] = ["String", "Vec", "Option", "Box", "Arc", "Rc", "HashMap"];
    match last_name(ty) {
        Some((name, _)) => is_primitive(&name) || COMMON.contains(&&*name),
        None => !matches!(peel(ty), Type::Macro(_)),
    }
}

/// A copy in which each elided lifetime is what `name` makes from its span.
pub fn name_lifetimes(ty: &Type, name: impl FnMut(Span) -> Lifetime) -> Type {
    struct Namer<F>(F);

    impl<F: FnMut(Span) -> Lifetime> VisitMut for Namer<F> {
        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime.get_or_insert_with(|| (self.0)(reference.and_token.span));
            visit_mut::visit_type_reference_mut(self, reference);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                *lifetime = (self.0)(lifetime.span());
            }
        }

        // In `fn(&T)` and `Fn(&T)` an elided lifetime is the function's own.
        fn visit_type_fn_ptr_mut(&mut self, _: &mut syn::TypeFnPtr) {}

        fn visit_parenthesized_generic_arguments_mut(
            &mut self,
            _: &mut syn::ParenthesizedGenericArguments,
        ) {
        }
    }

    let mut ty = ty.clone();
    Namer(name).visit_type_mut(&mut ty);
    ty
}

/// Where the first elided lifetime is.
pub fn elided_lifetime(ty: &Type) -> Option<Span> {
    let mut first = None;
    name_lifetimes(ty, |span| Lifetime::new("'static", *first.get_or_insert(span)));
    first
}

/// The first `impl Trait` or `_`, neither of which can be the type of a field.
pub fn unnameable_part(ty: &Type) -> Option<Type> {
    struct Finder(Option<Type>);

    impl VisitMut for Finder {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            if matches!(ty, Type::ImplTrait(_) | Type::Infer(_)) {
                self.0.get_or_insert_with(|| ty.clone());
            }
            visit_mut::visit_type_mut(self, ty);
        }
    }

    let mut finder = Finder(None);
    finder.visit_type_mut(&mut ty.clone());
    finder.0
}

/// The type itself, or what it holds by value, if the spelling shows that this has no size.
pub fn unsized_part(ty: &Type) -> Option<&Type> {
    const UNSIZED: [&str; 4] = ["str", "std::path::Path", "std::ffi::OsStr", "std::ffi::CStr"];
    match peel(ty) {
        Type::Slice(_) | Type::TraitObject(_) => Some(ty),
        Type::Array(array) => unsized_part(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().find_map(unsized_part),
        Type::Path(path) => match last_name(ty)? {
            (name, held) if matches!(&*name, "Option" | "Result" | "Vec") => {
                held.into_iter().find_map(unsized_part)
            }
            (_, held) if !held.is_empty() => None,
            _ => UNSIZED.contains(&text::compact(path).trim_start_matches("::")).then_some(ty),
        },
        _ => None,
    }
}

/// Whether the type has the bare name of a standard type without a size, or is one of these
/// `generics` and `?Sized`.
pub fn may_be_unsized(ty: &Type, generics: &Generics) -> bool {
    let Some((name, _)) = last_name(ty).filter(|(_, held)| held.is_empty()) else { return false };
    let inline = generics.type_params().filter(|it| it.ident == name).map(|it| &it.bounds);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let apart = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(it) if text::compact(&it.bounded_ty) == name => Some(&it.bounds),
        _ => None,
    });
    matches!(&*name, "Path" | "OsStr" | "CStr")
        || inline.chain(apart).flatten().any(|bound| text::compact(bound).starts_with('?'))
}

/// Whether a type is spelt with a reference or a lifetime anywhere.
pub fn borrows(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Punct(punct) => matches!(punct.as_char(), '&' | '\''),
        TokenTree::Group(group) => borrows(group.stream()),
        _ => false,
    })
}
