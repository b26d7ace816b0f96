//! `#[durable]`: the adapter around each node and item, the type rules, and `run_durable`.
//!
//! Each hook gives back what it was given if the workflow is not durable.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use super::checks::{Wording, check, escaped};
use super::outputs::Output;
use super::{at, generated, interface};
use crate::graph::{Graph, Link};
use crate::syntax::{Body, Marker, Node, Parameter, Workflow};
use crate::text;

const DERIVE: &str = "derive `Serialize` and `Deserialize` for it";

pub fn is_durable(workflow: &Workflow) -> bool {
    workflow.attributes.durable.is_some()
}

/// The items that a durable workflow has besides the ordinary ones.
pub fn expand(workflow: &Workflow) -> TokenStream {
    if !is_durable(workflow) {
        return quote!();
    }
    let inputs = workflow.inputs.iter().filter(|input| !input.is(Marker::Context)).map(input);
    let (outline, error_codec) = (outline(workflow), error_codec(workflow));
    let Workflow { visibility, name, .. } = workflow;
    let (parameters, arguments, where_clause) = workflow.generics.split_for_impl();
    let (value, error) = (interface::value_type(workflow), interface::error_type(workflow));
    let names: Vec<_> = workflow.inputs.iter().map(|input| generated(&input.ident)).collect();
    let types: Vec<_> = workflow.inputs.iter().map(|input| &input.ty).collect();

    let [journal, id, options] = ["journal", "id", "options"].map(|name| {
        let is_taken = workflow.inputs.iter().any(|input| input.name == name);
        quote::format_ident!("{}{name}", if is_taken { "__" } else { "" })
    });
    let run_durable = cfg!(feature = "journal").then(|| {
        quote! {
            /// Runs this workflow against a journal. Calling again with the same id resumes the run.
            #visibility async fn run_durable(
                #journal: &__wf::durable::Journal,
                #id: &__wf::durable::str,
                #options: __wf::Options<'_>,
                #(#names: #types),*
            ) -> __wf::Report<#value, #error> {
                let __outline = <Self as __wf::durable::Durable>::outline();
                let __inputs = Self::__inputs(#(&#names),*);
                let __run = move |__options| Self::__execute(__options, #(#names),*);
                __wf::durable::run_durable(#journal, #id, __outline, __inputs, #options, __run).await
            }
        }
    });
    quote! {
        #[allow(deprecated)]
        impl #parameters __wf::durable::Durable for #name #arguments #where_clause {
            fn outline() -> &'static __wf::durable::Outline {
                #outline
            }
        }

        #[allow(clippy::too_many_arguments, deprecated)]
        impl #parameters #name #arguments #where_clause {
            #run_durable

            #[allow(dead_code)]
            fn __error_codec() -> __wf::durable::ErrorCodec<#error> {
                #error_codec
            }

            #[allow(clippy::all, clippy::pedantic, dead_code, unused_variables)]
            fn __inputs(#(#names: &#types),*) -> __wf::durable::Inputs {
                __wf::Vec::from([#(#inputs),*])
            }
        }
    }
}

fn outline(workflow: &Workflow) -> TokenStream {
    let durable = workflow.attributes.durable.as_ref().map(|durable| &durable.value);
    let name = durable.and_then(|durable| Some(durable.name.as_ref()?.value()));
    let name = name.unwrap_or_else(|| text::name(&workflow.name));
    let version = durable.map(|durable| durable.version);
    let nodes = workflow.nodes.iter().map(|node| {
        let each = match &node.attributes.each {
            Some(each) if each.value.keeps_going => quote!(Some(__wf::durable::Gathers::Results)),
            Some(_) => quote!(Some(__wf::durable::Gathers::Values)),
            None => quote!(None),
        };
        let nested = match &node.body {
            Body::Workflow(path) => {
                let outline = nested_outline(node, path);
                quote!(Some(|| #outline))
            }
            _ => quote!(None),
        };
        let catches_panics = node.attributes.catch_panic.is_some();
        quote! {
            __wf::durable::NodeOutline { each: __wf::#each, nested: __wf::#nested, catches_panics: #catches_panics }
        }
    });
    quote! {
        const {
            &__wf::durable::Outline {
                name: #name,
                version: #version,
                plan: __wf::plan_of(&__GRAPH),
                nodes: &[#(#nodes),*],
            }
        }
    }
}

fn nested_outline(node: &Node, path: &Path) -> TokenStream {
    let (name, inner, span) = (&node.name, escaped(path), at(path.span()));
    let wording = Wording {
        message: format!(
            "node `{name}` of a durable workflow runs `{inner}`, which is not durable"
        ),
        label: "its nodes could not be recorded".to_owned(),
        notes: vec![format!(
            "mark `{inner}` as `#[durable]`, or call `{inner}::run` in a body to record only its output"
        )],
    };
    check(
        span,
        &wording,
        &quote!(
            trait __Nests {
                fn outline() -> &'static __wf::durable::Outline;
            }
        ),
        &quote! {
            impl<W: __wf::durable::Durable> __Nests for W {
                fn outline() -> &'static __wf::durable::Outline { <W as __wf::durable::Durable>::outline() }
            }
        },
        &quote_spanned!(span=> <#path as __Nests>::outline()),
    )
}

fn error_codec(workflow: &Workflow) -> TokenStream {
    let (error, span) = (interface::error_type(workflow), at(workflow.output.span()));
    let is_fallible = |node: &&Node| match Output::of(workflow, node) {
        Output::Unknown => text::compact(&node.output).contains("Result"),
        output => matches!(output, Output::Result { .. }),
    };
    let subject = match workflow.nodes.iter().find(is_fallible) {
        Some(node) => format!("node `{}`", node.name),
        None => format!("workflow `{}`", workflow.name),
    };
    let wording = Wording {
        message: format!(
            "a failure of {subject} cannot be recorded: `{{Self}}` is neither serde nor `From<RecordedError>`"
        ),
        label: "the error type of a durable workflow".to_owned(),
        notes: vec![format!(
            "{DERIVE}, or implement `From<workflow_runtime::RecordedError>`, which keeps its messages"
        )],
    };
    let codec = check(
        span,
        &wording,
        &quote! {
            trait __Records<Kind>: __wf::Sized {
                fn codec(kind: Kind, lens: __wf::Lens<Self>) -> __wf::durable::ErrorCodec<Self>;
            }
        },
        &quote! {
            impl<E: __wf::durable::RecordsAs<Kind>, Kind> __Records<Kind> for E {
                fn codec(_: Kind, lens: __wf::Lens<E>) -> __wf::durable::ErrorCodec<E> {
                    __wf::durable::RecordsAs::codec(lens)
                }
            }
        },
        &quote_spanned!(span=> __Records::codec(__kind, __lens)),
    );
    quote! {
        use __wf::durable::ProbeErrorKind as _;
        let __probe = &__wf::probe::<#error>();
        let __kind = __probe.error_kind();
        let __lens = __wf::Lens { source: __probe.error_source(), message: __probe.error_message() };
        #codec
    }
}

/// The name of an input, and its canonical text.
fn input(input: &Parameter) -> TokenStream {
    let (name, ident, span) = (&input.name, generated(&input.ident), at(input.ty.span()));
    let (bounds, words) = if borrows(input.ty.to_token_stream()) {
        (quote!(), "Serialize")
    } else {
        (quote!(+ __wf::durable::DeserializeOwned), "Serialize + DeserializeOwned")
    };
    let wording = Wording {
        message: format!("the input `{name}` cannot be recorded: `{{Self}}` is not `{words}`"),
        label: "an input of a durable workflow".to_owned(),
        notes: vec![format!("{DERIVE}, or mark the input `#[context]`, which is not recorded")],
    };
    let text = check(
        span,
        &wording,
        &quote!(
            trait __Records {
                fn text(&self) -> __wf::durable::CodecResult<__wf::durable::String>;
            }
        ),
        &quote! {
            impl<T: __wf::durable::Serialize #bounds> __Records for T {
                fn text(&self) -> __wf::durable::CodecResult<__wf::durable::String> { __wf::durable::canonical(self) }
            }
        },
        &quote_spanned!(span=> __Records::text(#ident)),
    );
    quote!((#name, #text))
}

/// Whether a type is spelt with a reference or a lifetime anywhere.
fn borrows(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Punct(punct) => matches!(punct.as_char(), '&' | '\''),
        TokenTree::Group(group) => borrows(group.stream()),
        _ => false,
    })
}

/// A statement that gives a run without a journal its keys, if it or a nested run may need any.
pub fn options(workflow: &Workflow) -> Option<TokenStream> {
    let may_need = |node: &Node| has_key(node) || matches!(node.body, Body::Workflow(_));
    (is_durable(workflow) && workflow.nodes.iter().any(may_need))
        .then(|| quote!(let __options = __wf::durable::with_keys(__options);))
}

fn has_key(node: &Node) -> bool {
    node.ports.iter().any(|port| port.is(Marker::IdempotencyKey))
}

/// Statements for the start of a node, on which the hooks below depend.
pub fn prelude(workflow: &Workflow, node: &Node) -> TokenStream {
    if !is_durable(workflow) {
        return quote!();
    }
    let codec = value_codec(node);
    let had_begun =
        node.attributes.when.as_ref().map(|_| quote!(let __had_begun = __turn.had_begun();));
    let keys = has_key(node).then(|| {
        quote! {
            #[allow(unused_mut)]
            let mut __keys = __wf::durable::Keys::new(__turn);
            let __key = __keys.node();
        }
    });
    quote!(let __codec = #codec; #had_begun #keys)
}

/// The codec of a node's value or, for an `each`, of an item's. Its use tells rustc the type.
pub fn value_codec(node: &Node) -> TokenStream {
    let (name, span) = (&node.name, at(node.output.span()));
    let wording = Wording {
        message: format!(
            "the value of node `{name}` cannot be recorded: `{{Self}}` is not `Serialize + DeserializeOwned`"
        ),
        label: "the output of a node in a durable workflow".to_owned(),
        notes: vec![format!("{DERIVE}, or pass it to the workflow as a `#[context]`")],
    };
    check(
        span,
        &wording,
        &quote!(
            trait __Records: __wf::Sized {
                fn codec() -> __wf::durable::ValueCodec<Self>;
            }
        ),
        &quote! {
            impl<T: __wf::durable::Serialize + __wf::durable::DeserializeOwned> __Records for T {
                #[inline]
                fn codec() -> __wf::durable::ValueCodec<T> { __wf::durable::ValueCodec::serde() }
            }
        },
        &quote_spanned!(span=> __Records::codec()),
    )
}

/// Wraps the whole task of a node.
pub fn node(workflow: &Workflow, node: &Node, task: TokenStream) -> TokenStream {
    let form = match &node.attributes.each {
        Some(each) if each.value.keeps_going => quote!(results),
        Some(_) => quote!(values),
        None => quote!(whole),
    };
    recorded(workflow, &form, task)
}

/// Wraps the task of one item, and gives its `ports` the item's key.
pub fn item(workflow: &Workflow, node: &Node, ports: &[Ident], task: TokenStream) -> TokenStream {
    let task = recorded(workflow, &quote!(whole), task);
    if !has_key(node) {
        return task;
    }
    let keys = node.ports.iter().zip(ports).filter(|(port, _)| port.is(Marker::IdempotencyKey));
    let (types, names): (Vec<_>, Vec<_>) = keys.map(|(port, name)| (&port.ty, name)).unzip();
    quote!({
        let __key = __keys.next_item();
        #(let #names: #types = __wf::Clone::clone(&__key);)*
        #task
    })
}

fn recorded(workflow: &Workflow, form: &TokenStream, task: TokenStream) -> TokenStream {
    if !is_durable(workflow) {
        return task;
    }
    let (name, (_, arguments, _)) = (generated(&workflow.name), workflow.generics.split_for_impl());
    quote!(__wf::durable::recorded(#task, __codec.#form(), <#name #arguments>::__error_codec))
}

/// A `when` is read once, so not again for a node that got past it before a suspension.
pub fn condition(workflow: &Workflow, condition: TokenStream) -> TokenStream {
    if is_durable(workflow) { quote!(__had_begun || #condition) } else { condition }
}

/// The iterator `items`, whose order has to be the same in every process.
///
/// Hash tables are the collections that cannot be walked from the back, having no order to reverse.
pub fn ordered(graph: &Graph<'_>, link: &Link<'_>, items: TokenStream) -> TokenStream {
    if !is_durable(graph.syntax) {
        return items;
    }
    let (from, to, span) = (graph.source_text(link), graph.target_text(link.target), at(link.span));
    let wording = Wording {
        message: format!(
            "`{to}` takes the items of `{from}`, but a durable `each` needs an ordered collection"
        ),
        label: "items are recorded by their index".to_owned(),
        notes: vec![
            "use a `Vec`, a `BTreeMap`, a `BTreeSet`, or any other whose iterator is double-ended"
                .to_owned(),
        ],
    };
    check(
        span,
        &wording,
        &quote!(
            trait __Ordered: __wf::Sized {
                #[inline]
                fn ordered(self) -> Self {
                    self
                }
            }
        ),
        &quote!(
            impl<I: __wf::durable::DoubleEndedIterator> __Ordered for I {}
        ),
        &quote_spanned!(span=> let __given = #items; __Ordered::ordered(__given)),
    )
}
