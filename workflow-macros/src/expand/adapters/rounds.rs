//! The adapters of `repeat`.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::{Adapters, queue};
use crate::expand::tokens::{at, option};
use crate::expand::{checks, durable, naming, settings};

impl Adapters<'_, '_> {
    /// The rounds of the node or of one item, or just its attempts if it has no `repeat`.
    pub fn repeat(&self) -> TokenStream {
        let task = self.read_timeout();
        let Some(until) = self.until() else { return task };
        let (carried, all) = (self.node.repeat_port(), 0..self.ports.len());
        let others = all.filter(|&port| Some(port) != carried);
        let cloners = self.cloners(others.clone().filter(|&port| !self.is_shared_by_items(port)));
        let (copies, given) = (self.copies(others), self.given_by_run());
        let (keep, carry) = Option::unzip(self.carry().map(|(name, previous)| {
            let first = quote!(__wf::take(&mut __first));
            (
                quote!(let mut __first = __wf::Some(#name);),
                quote!(let #name = match __previous { __wf::Some(__value) => #previous, __wf::None => #first };),
            )
        }));
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let codec = durable::rounds(workflow, self.node.source.is_some());
        let (value, queues) = (
            naming::body_value(workflow, syntax),
            Vec::from_iter(self.node.emit_ports().map(queue)),
        );
        let round = quote!(move |__previous: __wf::Option<#value>, __turn: &__wf::Turn<'_>| {
            #(let #queues = #queues.clone(); #queues.begin_round();)*
            #carry
            #copies
            #given
            __wf::Round::new(#until, #task)
        });
        let describe = &self.describe;
        quote!({
            #cloners
            #keep
            __wf::Repeat::new(__wf::TokioClock, #codec, #describe, #round)
        })
    }

    /// The port that takes the value of the round before, and that `__value` as the port takes it.
    pub fn carry(&self) -> Option<(&Ident, TokenStream)> {
        let port = self.node.repeat_port()?;
        Some((&self.ports[port], checks::loops(self.graph, self.edge(port))?.of(&quote!(__value))))
    }

    /// The options of the node's `repeat`, if it has one.
    pub fn until(&self) -> Option<TokenStream> {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let repeat = &syntax.attributes.repeat.as_ref()?.value;
        let until = repeat.until.clone().unwrap_or_else(|| quote!(|_| false));
        // The closure's parameter often has the name of the port that is carried.
        let read = syntax.ports_read_by(&until).into_iter();
        let copies = self.copies(read.filter(|&port| Some(port) != self.node.repeat_port()));
        let value = naming::body_value(workflow, syntax);
        let [max, every] = settings::rounds(repeat).map(|it| self.with_item(it));
        let test = self.with_item(quote_spanned!(at(until.span())=> __wf::holds(__value, #until)));
        let exhausted = option(checks::exhausted(workflow, syntax).map(|it| it.expression()));
        Some(quote!(__wf::Until {
            max: #max,
            every: #every,
            test: { #copies move |__value: &#value| #test },
            exhausted: #exhausted,
        }))
    }
}
