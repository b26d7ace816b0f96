//! The struct that holds a run's values, and the function that sets it up.
//!
//! A source pushes its value into a slot for each port. A value that is lent first goes to a home
//! outside the struct, so that slots can refer to it. Inputs are lent straight from the caller.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Generics, Index, Lifetime, Type, parse_quote};

use super::{at, interface, nodes, outputs, ports, tasks, testing, values};
use crate::graph::{Graph, Link, Source};
use crate::{text, types};

/// Places to a tuple. Type checking a struct of thousands of fields takes quadratic time.
const CHUNK: usize = 64;

pub struct State<'g, 'a> {
    pub graph: &'g Graph<'a>,
    generics: Generics,
    /// With a name for each elided lifetime.
    input_types: Vec<Type>,
    slots: Places,
    homes: Places,
}

/// Fields of the state, each for one link or one node.
struct Places {
    prefix: &'static str,
    /// The place of each link or node that has one.
    indices: Vec<Option<usize>>,
    types: Vec<TokenStream>,
}

impl Places {
    fn new(prefix: &'static str, wanted: impl Iterator<Item = Option<TokenStream>>) -> Self {
        let mut types = Vec::new();
        let indices = wanted.map(|ty| {
            types.push(ty?);
            Some(types.len() - 1)
        });
        Self { prefix, indices: indices.collect(), types }
    }

    fn field(&self, chunk: usize) -> Ident {
        format_ident!("{}{chunk}", self.prefix)
    }

    fn get(&self, owner: usize) -> Option<TokenStream> {
        let place = self.indices[owner]?;
        let (field, index) = (self.field(place / CHUNK), Index::from(place % CHUNK));
        Some(quote!(__state.#field.#index))
    }

    /// `field: (…),` for each chunk, with what `member` makes of each place's numbers and type.
    fn fields(&self, member: impl Fn(Index, Index, &TokenStream) -> TokenStream) -> TokenStream {
        let chunks = self.types.chunks(CHUNK).enumerate().map(|(chunk, types)| {
            let members =
                types.iter().enumerate().map(|(index, ty)| member(chunk.into(), index.into(), ty));
            let field = self.field(chunk);
            quote!(#field: (#(#members,)*),)
        });
        chunks.collect()
    }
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
        let slots = Places::new(
            "slots",
            graph.links.iter().map(|link| slot_type(graph, &input_types, link)),
        );
        let homes = Places::new("homes", (0..graph.nodes.len()).map(|node| home_type(graph, node)));
        let mut state = Self { graph, generics, input_types, slots, homes };
        // Each lifetime is in the type of every closure, where it slows the borrow checker.
        if !text::mentions(&state.fields(), "__run") {
            state.generics.params = state.generics.params.into_iter().skip(1).collect();
        }
        state
    }

    /// The slot of a link, unless it carries no value or borrows from an input.
    pub fn slot(&self, link: usize) -> Option<TokenStream> {
        self.slots.get(link)
    }

    pub fn home(&self, node: usize) -> Option<TokenStream> {
        self.homes.get(node)
    }

    /// The reference to an input that is lent.
    pub fn lent_input(&self, input: usize) -> TokenStream {
        let field = format_ident!("input{input}");
        quote!(__state.#field)
    }

    /// Whether an input is itself the reference that is lent, which then outlives the run.
    pub fn is_lent_as_is(&self, input: usize) -> bool {
        let mut borrowed = self
            .graph
            .outgoing(Source::Input(input))
            .filter(|(_, link)| link.fields.is_empty() && !self.graph.carries_items(link));
        let wants_the_reference = borrowed.any(|(_, link)| {
            link.reading.borrows.is_some_and(|ty| types::shared_reference(ty).is_some())
        });
        types::shared_reference(&self.input_types[input]).is_some() && !wants_the_reference
    }

    /// Whether any port borrows an error.
    pub fn has_shelf(&self) -> bool {
        self.graph.links.iter().any(|link| ports::lent_error(self.graph, link).is_some())
    }

    /// Wraps `items` in an impl for the state, of `implemented` if there is one.
    pub fn implement(&self, implemented: Option<TokenStream>, items: &TokenStream) -> TokenStream {
        let (parameters, arguments, where_clause) = self.generics.split_for_impl();
        let implemented = implemented.map(|name| quote!(#name for));
        quote!(impl #parameters #implemented __State #arguments #where_clause { #items })
    }

    fn lent_inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.input_types.len()).filter(|&input| self.graph.is_lent(Source::Input(input)))
    }

    /// The fields that depend on the graph.
    fn fields(&self) -> TokenStream {
        let workflow = self.graph.syntax;
        let error = interface::error_type(workflow);
        let inputs = self.lent_inputs().map(|input| {
            let (field, ty) = (format_ident!("input{input}"), &self.input_types[input]);
            if self.is_lent_as_is(input) {
                quote!(#field: #ty,)
            } else {
                quote!(#field: &'__run #ty,)
            }
        });
        let slots = self.slots.fields(|_, _, ty| quote!(__wf::Option<#ty>));
        let homes = self.homes.fields(|_, _, ty| quote!(__wf::LentValue<'__run, #ty>));
        let shelf = self.has_shelf().then(|| quote!(shelf: &'__run __wf::LentFailures<#error>,));
        let stand_ins = workflow.attributes.testable.as_ref().map(|_| {
            let ty = testing::stand_ins_type(workflow, &quote!('__run));
            quote!(stand_ins: __wf::Option<&'__run #ty>,)
        });
        quote!(#shelf #stand_ins #(#inputs)* #slots #homes)
    }

    pub fn declaration(&self) -> TokenStream {
        let (workflow, generics) = (self.graph.syntax, &self.generics);
        let (name, where_clause) = (&workflow.name, &generics.where_clause);
        let (_, arguments, _) = workflow.generics.split_for_impl();
        let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
        let error = interface::error_type(workflow);

        let fields = self.fields();
        let wires = quote! {
            type Error = #error;

            const WAVES: __wf::Option<&'static [__wf::Waves]> = __wf::plan_of(&__GRAPH).waves;

            #[inline]
            fn plan() -> &'static __wf::Plan {
                __wf::plan_of(&__GRAPH)
            }

            fn vtable() -> __wf::ErrorVtable<#error> {
                let __probe = &__wf::probe::<#error>();
                __wf::ErrorVtable { source: __probe.error_source(), message: __probe.error_message() }
            }

            fn failures(&mut self) -> &mut __wf::Failures<#error> {
                &mut self.failures
            }
        };
        let wires = self.implement(Some(quote!(__wf::State)), &wires);
        quote! {
            #[allow(deprecated)]
            struct __State #generics #where_clause {
                workflow: __wf::PhantomData<#name #arguments>,
                lifetimes: __wf::PhantomData<(#(&#lifetimes (),)*)>,
                failures: __wf::Failures<#error>,
                #fields
            }

            #wires
        }
    }

    /// The body of the function that runs the workflow.
    pub fn execute(&self) -> TokenStream {
        let (graph, count) = (self.graph, self.graph.nodes.len());
        let timeout = graph.syntax.attributes.timeout.as_ref().map(|timeout| {
            let limit = tasks::duration(&timeout.value);
            let from_start = graph.syntax.attributes.from_start;
            quote!(let __options = __wf::with_timeout(__options, #limit, #from_start);)
        });
        let inputs = self.lent_inputs().map(|input| {
            let (field, name) = (format_ident!("input{input}"), &graph.inputs[input].syntax.ident);
            if self.is_lent_as_is(input) { quote!(#field: #name,) } else { quote!(#field: &#name,) }
        });
        let empty_homes = self
            .homes
            .types
            .chunks(CHUNK)
            .map(|chunk| chunk.iter().map(|_| quote!(__wf::None,)).collect::<TokenStream>());
        let homes = self
            .homes
            .fields(|chunk, index, _| quote!(__wf::LentValue::new(&mut (__homes.#chunk).#index)));
        let slots = self.slots.fields(|_, _, _| quote!(__wf::None));
        let [make_shelf, shelf, restore] = [
            quote!(let __shelf = __wf::LentFailures::new(#count);),
            quote!(shelf: &__shelf,),
            quote!(let __failures = __shelf.restore(__failures);),
        ]
        .map(|tokens| self.has_shelf().then_some(tokens));
        let deliveries = (0..graph.inputs.len()).map(|input| values::deliver_input(self, input));
        let stand_ins =
            graph.syntax.attributes.testable.as_ref().map(|_| quote!(stand_ins: __stand_ins,));
        let output = ports::output(self);
        let leaves = nodes::leaves(graph);
        let keys = super::durable::options(graph.syntax);
        quote_spanned! {at(graph.syntax.name.span())=>
            #timeout
            #keys
            #make_shelf
            let mut __homes = (#((#empty_homes),)*);
            let (__ending, __output, __failures) = {
                let mut __state = __State {
                    workflow: __wf::PhantomData::<Self>,
                    lifetimes: __wf::PhantomData,
                    failures: __wf::Failures::new(),
                    #shelf #stand_ins #(#inputs)* #slots #homes
                };
                #(#deliveries)*
                let __ending = {
                    let __nodes = __wf::pin!(__State::nodes());
                    let mut __run = __wf::Run::<#leaves, _, _>::new(__options, &mut __state, __nodes);
                    if __run.go_straight().await {
                        __run.arrive()
                    } else {
                        __run.detour::<#count, { __wf::words_for(#count) }>().await
                    }
                };
                (__ending, #output, __state.failures)
            };
            #restore
            __wf::Conclusion::new(__wf::plan_of(&__GRAPH), __ending, __failures, __output)
        }
    }
}

fn run_lifetime(_: Span) -> Lifetime {
    Lifetime::new("'__run", Span::call_site())
}

/// What a link's slot holds. For an `each` that is the collection if it has a name, and otherwise
/// a `Vec` of its items.
fn slot_type(graph: &Graph<'_>, input_types: &[Type], link: &Link<'_>) -> Option<TokenStream> {
    let is_borrowed = link.reading.borrows.is_some();
    if !link.carries_value()
        || link.source_node().is_none() && is_borrowed
        || link.source == Source::Key
    {
        return None;
    }
    let Some(port) = link.reading.value else { return Some(interface::value_type(graph.syntax)) };
    let is_whole = link.fields.is_empty();
    let declared = || types::name_lifetimes(port, run_lifetime);
    Some(match (link.source, graph.carries_items(link)) {
        // The input's own lifetimes, which may not be shortened if the type is invariant.
        (Source::Input(input), is_each)
            if is_whole
                && (is_each
                    || text::compact(port) == text::compact(&graph.inputs[input].syntax.ty)) =>
        {
            input_types[input].to_token_stream()
        }
        (Source::Node(node), true) if is_whole => {
            let collection = outputs::named_value(graph.syntax, graph.nodes[node].syntax);
            if is_borrowed { quote!(&'__run #collection) } else { quote!(#collection) }
        }
        (_, true) => {
            let item = declared();
            quote!(__wf::Vec<#item>)
        }
        (_, false) => declared().into_token_stream(),
    })
}

/// A home holds the node's value or, if only its output has an exact name, that.
fn home_type(graph: &Graph<'_>, node: usize) -> Option<TokenStream> {
    let syntax = graph.nodes[node].syntax;
    graph.is_lent(Source::Node(node)).then(|| match syntax.attributes.each {
        Some(_) => outputs::named_value(graph.syntax, syntax).into_token_stream(),
        None => outputs::spelt_value(graph.syntax, syntax)
            .as_ref()
            .unwrap_or(&syntax.output)
            .to_token_stream(),
    })
}
