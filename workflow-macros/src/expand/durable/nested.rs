//! `= workflow Inner` in a durable workflow, where `Inner` has to be durable or distributed too.
//!
//! The plan and the workers use `Inner` besides the node's body, so each would report a mistake
//! in the node in its own way. They name it through a constant that holds the body's statements:
//! rustc drops the errors of that copy as repeats, and says nothing of what depends on it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use crate::expand::checks::{Wording, check, escaped};
use crate::expand::{at, bodies, generated};
use crate::syntax::{Body, Node, Workflow};

/// The name of the node's constant. There is none where it would have to see a lifetime.
fn witness(workflow: &Workflow, node: &Node) -> Option<Ident> {
    workflow.generics.params.is_empty().then(|| format_ident!("__fits_{}", node.name))
}

/// A constant for each nested workflow, which compiles if that fits its node.
pub fn witnesses(workflow: &Workflow) -> TokenStream {
    let constants = workflow.nodes.iter().filter_map(|node| {
        let Body::Workflow(path) = &node.body else { return None };
        let (name, body) = (witness(workflow, node)?, bodies::nested(workflow, node, path));
        let names = node.ports.iter().map(|port| generated(&port.ident));
        let types = node.ports.iter().map(|port| &port.ty);
        Some(quote! {
            #[allow(clippy::all, clippy::pedantic, deprecated, non_snake_case, non_upper_case_globals)]
            const #name: __wf::bool = {
                let _ = async |__link: __wf::ParentLink, #(#names: #types),*| #body;
                true
            };
        })
    });
    constants.collect()
}

/// The workflow that `node` runs, as a `Nested`.
pub fn nested(workflow: &Workflow, node: &Node, path: &Path) -> TokenStream {
    let (kind, bound, lost, instead) = if workflow.is_distributed() {
        let bound = quote!(__wf::remote::Distributed);
        ("distributed", bound, "sent to workers", "run all of it on one worker")
    } else {
        ("durable", quote!(__wf::durable::Durable), "recorded", "record only its output")
    };
    let (name, inner, span) = (&node.name, escaped(path), at(path.span()));
    let wording = Wording {
        message: format!("node `{name}` of a {kind} workflow runs `{inner}`, which is not {kind}"),
        label: format!("its nodes could not be {lost}"),
        notes: vec![format!(
            "mark `{inner}` as `#[{kind}]`, or call `{inner}::run` in a body to {instead}"
        )],
    };
    let declaration = quote! {
        trait __Nests<Inner, Impl> {
            fn nested() -> __wf::durable::InnerWorkflow<Inner> { __wf::durable::InnerWorkflow::NEW }
        }
    };
    // With two impls to choose from, a failure leaves `Inner` unknown and its uses silent.
    let blanket = quote! {
        impl<W: #bound> __Nests<W, ()> for W {}
        #[diagnostic::do_not_recommend]
        impl<W: __wf::Decoy> __Nests<(), __wf::bool> for W {}
    };
    let ty = match witness(workflow, node) {
        Some(witness) => {
            quote_spanned!(span=> <#path as __wf::durable::Witnessed<#witness>>::Itself)
        }
        None => quote!(#path),
    };
    let value = quote_spanned!(span=> <#ty as __Nests<_, _>>::nested());
    check(span, &wording, &declaration, &blanket, &value)
}
