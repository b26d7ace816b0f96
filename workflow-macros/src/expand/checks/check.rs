//! A check: a small trait of its own, whose `on_unimplemented` text names the nodes and ports.

use std::fmt::Display;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::decoy;
use crate::syntax::{Runtime, Workflow};
use crate::text;

/// The text of an error. `{Self}` and the trait's parameters stand for types.
pub struct Wording {
    pub message: String,
    pub label: String,
    pub notes: Vec<String>,
}

/// An expression that compiles only if the types are right.
pub struct Check {
    span: Span,
    wording: Wording,
    /// `trait Name … { … }`.
    declaration: TokenStream,
    /// The impls, for the types that are right.
    blanket: TokenStream,
    /// The expression that uses the trait.
    call: TokenStream,
    /// The module that declares the trait. Without one, the expression declares it.
    module: Option<Ident>,
}

impl Check {
    pub(super) fn new(
        span: Span,
        wording: Wording,
        declaration: TokenStream,
        blanket: TokenStream,
        call: TokenStream,
    ) -> Self {
        Self { span, wording, declaration, blanket, call, module: None }
    }

    /// Marks a check that the code for workers needs too. `shared.rs` has to list it.
    pub(super) fn shared(self, workflow: &Workflow, kind: &str, subject: impl Display) -> Self {
        if workflow.is_distributed() { self.repeated(kind, subject) } else { self }
    }

    /// Marks a check that stands several times in any workflow. `shared.rs` has to list it.
    pub(super) fn repeated(self, kind: &str, subject: impl Display) -> Self {
        Self { module: Some(format_ident!("__{kind}_{}", subject.to_string())), ..self }
    }

    /// Marks a check that a type parameter fails for want of a `bound`.
    pub(super) fn of_bound(mut self, workflow: &Workflow, bound: &str) -> Self {
        if has_type_parameters(workflow) {
            self.note(&format!("for a type parameter, give the workflow the bound `{bound}`"));
        }
        self.with_decoy(workflow)
    }

    /// Keeps the check's trait out of rustc's advice on the bounds of type parameters.
    pub(super) fn with_decoy(mut self, workflow: &Workflow) -> Self {
        let add = || decoy::add(&self.declaration, &self.blanket, (&self.call, self.span));
        if let Some(Ok(parts)) = has_type_parameters(workflow).then(add) {
            [self.declaration, self.blanket, self.call] = parts;
        }
        self
    }

    pub(super) fn note(&mut self, note: &str) {
        self.wording.notes.push(note.to_owned());
    }

    pub fn expression(&self) -> TokenStream {
        let (items, call) = (self.bring_into_scope(), &self.call);
        quote_spanned!(self.span=> { #items #call })
    }

    /// The expression, for a check that takes `__given`.
    pub fn of(&self, given: &TokenStream) -> TokenStream {
        let (items, call) = (self.bring_into_scope(), &self.call);
        quote_spanned!(self.span=> { #items let __given = #given; #call })
    }

    /// The trait and its impls, for a check whose trait has a name of its own.
    pub fn declaration(&self) -> TokenStream {
        let items = self.items(&quote!());
        quote!(#[allow(non_camel_case_types)] #items)
    }

    /// The expression, where [`Self::declaration`] is in scope.
    pub fn into_call(self) -> TokenStream {
        self.call
    }

    /// The module of a shared check. It keeps the trait's methods out of the user's bodies.
    pub(super) fn declare(&self, runtime: &Runtime) -> Option<TokenStream> {
        let (module, items) = (self.module.as_ref()?, self.items(&quote!(pub)));
        Some(quote! {
            #[allow(dead_code, non_snake_case, unused_imports)]
            mod #module { use #runtime::__private as __wf; #items }
        })
    }

    fn bring_into_scope(&self) -> TokenStream {
        let Some(module) = &self.module else { return self.items(&quote!()) };
        let name = self.declaration.clone().into_iter().nth(1);
        quote!(use #module::#name;)
    }

    fn items(&self, visibility: &TokenStream) -> TokenStream {
        let Self { wording: Wording { message, label, notes }, declaration, blanket, .. } = self;
        quote_spanned! {self.span=>
            #[diagnostic::on_unimplemented(message = #message, label = #label, #(note = #notes),*)]
            #visibility #declaration
            #[diagnostic::do_not_recommend]
            #blanket
        }
    }
}

fn has_type_parameters(workflow: &Workflow) -> bool {
    workflow.generics.type_params().next().is_some()
}

/// Keeps the braces of a const argument from being read as a placeholder.
pub fn escaped(tokens: impl ToTokens) -> String {
    text::compact(tokens).replace('{', "{{").replace('}', "}}")
}
