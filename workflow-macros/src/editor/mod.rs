//! What rust-analyzer gets in place of the wiring: a *sketch*, in which the user's tokens are plain
//! Rust of the same shape, and nothing runs.
//!
//! The server knows a token by what it becomes in the expansion. That sets three rules:
//!
//! - **Only the user's tokens have the user's spans.** Anything else would be shown in a hover, or
//!   overwritten by a rename.
//! - **Each use of a name reaches a definition that all its other uses reach.** A rename follows only
//!   the definitions of the token under the cursor. A port is a parameter, for example, so the
//!   node's function *mentions* it once more with the token of each edge that names it.
//! - **Nothing before a token's first place depends on that token.** To complete, the server expands
//!   the call with and without a made-up name at the cursor, and looks at one offset in both. So the
//!   sketch comes from an [`outline`] that never fails, and errors come last.

// From the lowest layer to the highest: each module imports only those above it in this list.
mod outline;

mod scope;

mod bindings;

mod names;

mod reads;

mod values;

mod settings;

mod bodies;

mod interface;

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;

use crate::graph;
use crate::syntax::{Declaration, Runtime};
use scope::Scope;

/// The macro's input begins with the runtime's path, a list and a semicolon.
const RUNTIME_TOKENS: usize = 3;

/// The program that has loaded the macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Compiler,
    Editor,
}

impl Host {
    /// `cfg(rust_analyzer)` would tell as well. But rustc warns of that name in the user's crate, and
    /// would have to read both expansions.
    pub fn current() -> Self {
        Self::of(&std::env::current_exe().unwrap_or_default())
    }

    /// The server loads macros in `rust-analyzer-proc-macro-srv`, or once did in `rust-analyzer`, and
    /// a package may add to those names. As a `RUSTC_WRAPPER` it loads none, but starts rustc.
    pub fn of(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if name.contains("rust-analyzer") { Self::Editor } else { Self::Compiler }
    }

    /// The part of the macro's `input` in which to look for errors. Nobody sees those of the expansion
    /// with the server's made-up name, so that goes without. If the name changes, only time is lost.
    pub fn worth_checking(self, input: &TokenStream) -> TokenStream {
        if self == Self::Editor && input.to_string().contains("raCompletionMarker") {
            return input.clone().into_iter().take(RUNTIME_TOKENS).collect();
        }
        input.clone()
    }
}

/// The sketches of the workflows in the macro's `input`, and the errors in their `declarations`.
pub fn expand(
    runtime: &Runtime,
    input: TokenStream,
    declarations: Vec<Declaration>,
) -> TokenStream {
    let workflows = outline::read(input.into_iter().skip(RUNTIME_TOKENS).collect());
    let sketches = workflows.iter().map(|workflow| sketch(&Scope::new(runtime, workflow)));
    sketches.chain(declarations.into_iter().map(|it| errors(runtime, it))).collect()
}

fn errors(runtime: &Runtime, declaration: Declaration) -> TokenStream {
    let (workflow, mut errors) = match declaration {
        Declaration::Read(workflow, errors) => (workflow, errors),
        Declaration::Broken(broken) => return broken.error.into_compile_error(),
    };
    graph::check(runtime, &workflow, &mut errors);
    let scoped = workflow.attributes.scoped.iter();
    let cfg = scoped.filter(|attribute| attribute.path().is_ident("cfg"));
    let Err(error) = errors.into_result() else { return TokenStream::new() };
    let errors = error.into_compile_error();
    quote!(#(#cfg)* const _: () = { #errors };)
}

fn sketch(scope: &Scope<'_>) -> TokenStream {
    let Scope { runtime, workflow, .. } = scope;
    let outline::Workflow { attributes, visibility, name, generics, .. } = workflow;
    let (declared, where_clause) = (&generics.declared, &generics.where_clause);
    let on_type = attributes.iter().filter(|it| it.is_doc() || it.is("deprecated"));
    let scoped = Vec::from_iter(attributes.iter().filter(|it| it.is("cfg") || it.is_lint()));
    let (bodies, interface) = (bodies::expand(scope), interface::expand(scope));
    let generic_mentions = bodies::generic_mentions(scope).map(|it| quote!(#(#scoped)* #it));
    quote! {
        #(#on_type)* #(#scoped)*
        #visibility struct #name #declared #where_clause {}

        #(#scoped)*
        const _: () = {
            use #runtime::__private::ProbeAny as _;

            // Bodies see every name in this block, so there is only one.
            mod __workflow {
                pub use #runtime::__private::*;

                pub fn any<T>() -> T { loop {} }

                pub fn owned<T>(_: &T) -> T { loop {} }

                /// Closures that replace the bodies of nodes.
                pub struct StandIns<W>(W);

                /// Has a method for each node, which runs just its body.
                pub trait Nodes<W> {}
            }

            #bodies #interface
        };

        #generic_mentions
    }
}
