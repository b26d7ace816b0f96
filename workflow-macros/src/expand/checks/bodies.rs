//! Checks of what follows a node's `=`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ExprPath, Path};

use super::check::{Check, Wording, escaped};
use crate::expand::tokens::{at, generated};
use crate::syntax::{Marker, Node, Workflow};

/// A future from `__given`, which `function` returned.
pub fn is_async(node: &Node, function: &ExprPath) -> Check {
    let (name, span) = (&node.name, at(function.span()));
    let function = escaped(function);
    let ports: Vec<_> = node.ports.iter().map(|port| &*port.name).collect();
    let wording = Wording {
        message: format!(
            "node `{name}` needs an async function, but `{function}` returns `{{Self}}`"
        ),
        label: "this function is not async".to_owned(),
        notes: vec![format!(
            "call it in a body, `{{{{ {function}({}) }}}}`, or mark the node `#[blocking]` if it is slow",
            ports.join(", ")
        )],
    };
    Check::new(
        span,
        wording,
        quote! { trait __Async<Future, Impl> { fn future(self) -> Future; } },
        quote! {
            impl<T: __wf::IntoFuture> __Async<T::IntoFuture, ()> for T {
                #[inline]
                fn future(self) -> T::IntoFuture { self.into_future() }
            }
            #[diagnostic::do_not_recommend]
            impl<T: __wf::Decoy> __Async<T, __wf::bool> for T {
                fn future(self) -> T { self }
            }
        },
        quote_spanned!(span=> __Async::future(__given)),
    )
}

/// The ports of `node` as the inputs of the workflow at `path`, which `__start` runs.
///
/// Only their number is checked here. If that is right, each port is an argument like any other,
/// which rustc coerces, or blames.
pub fn passes_inputs(workflow: &Workflow, node: &Node, path: &Path) -> Check {
    let (name, inner, span) = (&node.name, escaped(path), at(path.span()));
    let count = match node.ports.len() {
        0 => "no ports".to_owned(),
        1 => "1 port".to_owned(),
        count => format!("{count} ports"),
    };
    let contexts = workflow.inputs.iter().filter(|input| input.is(Marker::Context));
    let unpassed = contexts.filter(|input| node.ports.iter().all(|port| port.name != input.name));
    let hints = unpassed.map(|input| {
        let (context, ty) = (&input.name, escaped(&input.ty));
        format!("to pass on the context `{context}`, add the port `{context}: {ty}`")
    });
    let rule = format!("give `{name}` a port for each input, in the same order, contexts included");
    let wording = Wording {
        message: format!("node `{name}` has {count}, but `{inner}` takes `{{__Inputs}}`"),
        label: "this workflow has another number of inputs".to_owned(),
        notes: [rule].into_iter().chain(hints).collect(),
    };
    let takes = format_ident!("__Takes_{name}", span = span);
    let ports = node.ports.iter().map(|port| generated(&port.ident));
    let types = (0..node.ports.len()).map(|index| format_ident!("__Port{index}"));
    let types = quote!(#(#types,)*);
    let start = quote!(&impl __wf::FnOnce(__wf::ParentLink, __Inputs) -> __Run);
    Check::new(
        span,
        wording,
        quote! {
            trait #takes<__Inputs, __Ports, __Impl> {
                #[inline]
                fn __inputs<__Run>(_: #start, __ports: __Ports) -> __Inputs { Self::__pass(__ports) }
                fn __pass(_: __Ports) -> __Inputs;
            }
        },
        // The second impl takes any ports, so that no mismatch of tuples follows the error.
        quote! {
            impl<#types> #takes<(#types), (#types), ()> for () {
                #[inline]
                fn __pass(__ports: (#types)) -> (#types) { __ports }
            }
            #[diagnostic::do_not_recommend]
            impl<I: __wf::Decoy, P> #takes<I, P, __wf::bool> for () {
                #[allow(clippy::empty_loop)]
                fn __pass(_: P) -> I { loop {} }
            }
        },
        quote_spanned!(span=> <() as #takes<_, _, _>>::__inputs(&__start, (#(#ports,)*))),
    )
}

/// The name of the constant that compiles if the inner workflow fits `node`. A node that names
/// a generic parameter has none, since a constant cannot see that.
pub fn witness(workflow: &Workflow, node: &Node) -> Option<Ident> {
    let (ports, output) = (node.ports.iter().map(|port| &port.ty), &node.output);
    let inner = node.body.workflow();
    let is_generic = workflow.mentions_generics(&quote!(#(#ports)* #output #inner));
    (!is_generic).then(|| format_ident!("__fits_{}", node.name))
}

/// The type of the workflow that a node of a durable workflow runs.
pub fn inner_type(workflow: &Workflow, node: &Node, path: &Path) -> TokenStream {
    match witness(workflow, node) {
        Some(witness) => {
            quote_spanned!(at(path.span())=> <#path as __wf::durable::Witnessed<#witness>>::Itself)
        }
        None => quote!(#path),
    }
}

/// The `InnerWorkflow` that a node of a durable workflow runs.
pub fn nested(workflow: &Workflow, node: &Node, path: &Path) -> Check {
    let (kind, bound, lost, instead) = if workflow.is_distributed() {
        let bound = quote!(__wf::remote::Nestable);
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
    let ty = inner_type(workflow, node, path);
    let value = quote_spanned!(span=> <#ty as __Nests<_, _>>::nested());
    Check::new(span, wording, declaration, blanket, value).shared(workflow, "nested", name)
}
