//! The struct that holds the values of a local run.
//!
//! The state has a cell for each port, which the port's source fills. A value that ports borrow
//! lies outside the state, behind a `LentValue`, so that cells can refer to it. Inputs are lent
//! straight from the caller.

mod chunks;
mod members;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Generics, Lifetime, Type, parse_quote};

use super::tokens::at;
use super::{naming, testing};
use crate::graph::{Edge, Graph, Source};
use crate::{text, types};
use chunks::Chunks;
use members::{cell_type, lent_type, run_lifetime};

pub struct State<'g, 'a> {
    pub graph: &'g Graph<'a>,
    /// Some port borrows an error, so the run has a `LentFailures`.
    pub lends_failures: bool,
    generics: Generics,
    /// With a name for each elided lifetime.
    input_types: Vec<Type>,
    /// By edge.
    cells: Chunks,
    /// By node.
    lent_values: Chunks,
}

impl<'g, 'a> State<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>) -> Self {
        let mut lifetimes = vec![run_lifetime(Span::call_site())];
        let mut fresh = |_| {
            let lifetime =
                Lifetime::new(&format!("'__input{}", lifetimes.len()), Span::call_site());
            lifetimes.push(lifetime.clone());
            lifetime
        };
        let input_types: Vec<_> = graph
            .inputs
            .iter()
            .map(|input| types::name_lifetimes(&input.syntax.ty, &mut fresh))
            .collect();
        let mut generics = graph.syntax.generics.clone();
        for lifetime in lifetimes.into_iter().rev() {
            generics.params.insert(0, parse_quote!(#lifetime));
        }
        let cells = Chunks::new(
            "cells",
            graph.edges.iter().map(|edge| cell_type(graph, &input_types, edge)),
        );
        let lent_values =
            Chunks::new("lent_values", (0..graph.nodes.len()).map(|node| lent_type(graph, node)));
        let lends_failures = graph.edges.iter().any(|edge| {
            graph.lent_error(edge).is_some()
                || graph.carries_undone_item(edge) && edge.reading.error.is_some()
        });
        let mut state = Self { graph, lends_failures, generics, input_types, cells, lent_values };
        // An unused `'__run` would be in the type of every closure, and slow the borrow checker.
        if !text::mentions(&state.fields(), "__run") {
            state.generics.params = state.generics.params.into_iter().skip(1).collect();
        }
        state
    }

    /// The cell of the port that `edge` feeds, if the port has one.
    pub fn cell(&self, edge: &Edge<'_>) -> Option<TokenStream> {
        self.cells.get(edge.number)
    }

    /// The node's `LentValue`, if a port borrows from the node.
    pub fn lent_value(&self, node: usize) -> Option<TokenStream> {
        self.lent_values.get(node)
    }

    /// The reference to the `StepItems` of an `each` that has an undo.
    pub fn step_items(&self, step: usize) -> TokenStream {
        let (field, _) = step_fields(step);
        quote!(__state.#field)
    }

    /// An `Option` of a reference to the value of such a step, once it has one that is lent.
    pub fn step_value(&self, step: usize) -> TokenStream {
        let (_, field) = step_fields(step);
        quote!(__state.#field)
    }

    /// The `each` nodes that have an undo, each with its two fields.
    fn keeping_steps(&self) -> impl Iterator<Item = (usize, (Ident, Ident))> {
        self.graph
            .declared()
            .filter(|&node| self.graph.keeps_items(node))
            .map(|it| (it, step_fields(it)))
    }

    /// Statements that bind the `StepItems` that the state borrows.
    pub fn empty_step_items(&self) -> TokenStream {
        let names = self.keeping_steps().map(|(_, (items, _))| format_ident!("__{items}"));
        quote!(#(let #names = __wf::Default::default();)*)
    }

    /// The reference to an input that is lent.
    pub fn lent_input(&self, input: usize) -> TokenStream {
        let field = format_ident!("input{input}");
        quote!(__state.#field)
    }

    /// Wraps `items` in an impl for the state, of `implemented` if there is one.
    pub fn implement(&self, implemented: Option<TokenStream>, items: &TokenStream) -> TokenStream {
        let (parameters, arguments, where_clause) = self.generics.split_for_impl();
        let implemented = implemented.map(|name| quote!(#name for));
        quote!(impl #parameters #implemented __State #arguments #where_clause { #items })
    }

    /// A statement that binds a context under its own name, for the attribute or guard that reads it.
    pub fn bind_context(&self, input: usize) -> TokenStream {
        let (name, reference) = (&self.graph.inputs[input].syntax.ident, self.lent_input(input));
        let value = if self.graph.is_lent_as_is(input) {
            reference
        } else {
            quote!((&__wf::probe_of(#reference)).read_context(#reference))
        };
        quote!(#[allow(unused_variables)] let #name = #value;)
    }

    /// Whether the state has a `Chooser` for each match, which knows any recorded choice.
    pub fn has_choosers(&self) -> bool {
        self.graph.syntax.is_durable() && !self.graph.matches.is_empty()
    }

    fn has_merges(&self) -> bool {
        self.graph.edges.iter().any(|edge| !edge.is_first())
    }

    fn lent_inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.input_types.len()).filter(|&input| self.graph.is_lent(Source::Input(input)))
    }

    /// The fields that depend on the graph.
    fn fields(&self) -> TokenStream {
        let workflow = self.graph.syntax;
        let error = naming::error_type(workflow);
        let inputs = self.lent_inputs().map(|input| {
            let (field, ty) = (format_ident!("input{input}"), &self.input_types[input]);
            if self.graph.is_lent_as_is(input) {
                quote!(#field: #ty,)
            } else {
                quote!(#field: &'__run #ty,)
            }
        });
        let cells = self.cells.fields(|_, _, ty| quote!(__wf::Option<#ty>));
        let lent_values = self.lent_values.fields(|_, _, ty| quote!(__wf::LentValue<'__run, #ty>));
        let lent_failures =
            self.lends_failures.then(|| quote!(lent_failures: &'__run __wf::LentFailures<#error>,));
        let stand_ins = workflow.attributes.testable.as_ref().map(|_| {
            let ty = testing::stand_ins_type(workflow, &quote!('__run));
            quote!(stand_ins: __wf::Option<&'__run #ty>,)
        });
        let choosers =
            self.has_choosers().then(|| quote!(choosers: __wf::Vec<__wf::durable::Chooser>,));
        // Alternatives may have several lifetimes, and their port needs one that all outlive.
        let lifetimes = self.generics.lifetimes().map(|parameter| &parameter.lifetime);
        let outlive = self
            .has_merges()
            .then(|| quote!(outlive: __wf::PhantomData<(#(&'__run &#lifetimes (),)*)>,));
        let steps = self.keeping_steps().map(|(step, (items, value))| {
            let step = self.graph.nodes[step].syntax;
            let (item, whole) = (naming::body_value(workflow, step), naming::named_value(workflow, step));
            quote!(#items: &'__run __wf::StepItems<#item, #error>, #value: __wf::Option<&'__run #whole>,)
        });
        quote!(#lent_failures #stand_ins #choosers #outlive #(#steps)* #(#inputs)* #cells #lent_values)
    }

    /// The struct, and its impl of the runtime's `State`.
    pub fn declaration(&self, links: &TokenStream) -> TokenStream {
        let (workflow, generics) = (self.graph.syntax, &self.generics);
        let (name, where_clause) = (&workflow.name, &generics.where_clause);
        let (_, arguments, _) = workflow.generics.split_for_impl();
        let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
        let (error, plan) = (naming::error_type(workflow), naming::plan(workflow));

        let fields = self.fields();
        let implementation = quote! {
            type Error = #error;

            const ROUTES: &'static [__wf::Route] = #plan.routes;
            const LINKS: &'static __wf::Links = &#links;

            #[inline]
            fn plan() -> &'static __wf::Plan {
                #plan
            }

            fn vtable() -> __wf::ErrorVtable<#error> {
                let __probe = &__wf::probe::<#error>();
                __wf::ErrorVtable { source: __probe.error_source(), message: __probe.error_message() }
            }

            fn failures(&mut self) -> &mut __wf::Failures<#error> {
                &mut self.failures
            }
        };
        let implementation = self.implement(Some(quote!(__wf::State)), &implementation);
        quote! {
            #[allow(deprecated)]
            struct __State #generics #where_clause {
                workflow: __wf::PhantomData<#name #arguments>,
                lifetimes: __wf::PhantomData<(#(&#lifetimes (),)*)>,
                failures: __wf::Failures<#error>,
                #fields
            }

            #implementation
        }
    }

    /// The initial value of `__lent_values`, where the values that ports borrow will lie.
    pub fn empty_lent_values(&self) -> TokenStream {
        self.lent_values.all_none()
    }

    /// A state with empty cells. It borrows the inputs, `__lent_values` and `__lent_failures`.
    pub fn initial(&self) -> TokenStream {
        let (graph, workflow) = (self.graph, self.graph.syntax);
        let inputs = self.lent_inputs().map(|input| {
            let (field, name) = (format_ident!("input{input}"), &graph.inputs[input].syntax.ident);
            if graph.is_lent_as_is(input) {
                quote!(#field: #name,)
            } else {
                quote!(#field: &#name,)
            }
        });
        let cells = self.cells.fields(|_, _, _| quote!(__wf::None));
        let lent_values = self.lent_values.fields(
            |chunk, index, _| quote!(__wf::LentValue::new(&mut (__lent_values.#chunk).#index)),
        );
        let lent_failures = self.lends_failures.then(|| quote!(lent_failures: &__lent_failures,));
        let stand_ins =
            workflow.attributes.testable.as_ref().map(|_| quote!(stand_ins: __stand_ins,));
        let plan = naming::plan(workflow);
        let choosers = self
            .has_choosers()
            .then(|| quote!(choosers: __wf::durable::choosers(#plan, &__options),));
        let outlive = self.has_merges().then(|| quote!(outlive: __wf::PhantomData,));
        let steps = self.keeping_steps().map(|(_, (items, value))| {
            let variable = format_ident!("__{items}");
            quote!(#items: &#variable, #value: __wf::None,)
        });
        quote_spanned! {at(workflow.name.span())=>
            __State {
                workflow: __wf::PhantomData::<Self>,
                lifetimes: __wf::PhantomData,
                failures: __wf::Failures::new(),
                #lent_failures #stand_ins #choosers #outlive #(#steps)* #(#inputs)* #cells #lent_values
            }
        }
    }
}

fn step_fields(step: usize) -> (Ident, Ident) {
    (format_ident!("step_items{step}"), format_ident!("step_value{step}"))
}
