//! The ports that each item, round or attempt gets anew.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::Adapters;
use crate::expand::{checks, local};
use crate::graph::{Edge, Source};
use crate::syntax::Marker;
use crate::types;

impl Adapters<'_, '_> {
    /// Whether every item gets a copy of `port`, so that `each` has made its cloner.
    pub(super) fn is_shared_by_items(&self, port: usize) -> bool {
        self.node.each_port().is_some_and(|each| each != port)
            || self.undoes_items() && !self.graph.carries_undone_item(self.edge(port))
    }

    /// Statements that give the ports that the run feeds anew, for the item, round or attempt of
    /// `__turn`.
    pub fn given_by_run(&self) -> TokenStream {
        let edges = (0..self.ports.len()).map(|port| (&self.ports[port], self.edge(port)));
        let is_emitter =
            |edge: &Edge<'_>| self.graph.port(edge.target).is_some_and(|it| it.is(Marker::Emit));
        let given = edges.filter(|(_, edge)| edge.source == Source::Run && !is_emitter(edge)).map(
            |(name, edge)| {
                let given = local::given_by_run(self.graph, edge);
                quote!(#[allow(unused_variables)] let #name = #given;)
            },
        );
        given.collect()
    }

    /// Statements that make a cloner for each of `ports` that needs one.
    pub fn cloners(&self, ports: impl Iterator<Item = usize>) -> TokenStream {
        let cloners = self.cloned(ports).filter_map(|(index, cloner)| {
            let name = &self.ports[index];
            let check = checks::port_cloner(self.graph, self.edge(index))?.of(&quote!(&#name));
            Some(quote!(let #cloner = #check;))
        });
        cloners.collect()
    }

    /// Statements that shadow each of `ports` by a copy from its cloner.
    pub(super) fn copies(&self, ports: impl Iterator<Item = usize>) -> TokenStream {
        let copies = self.cloned(ports).map(|(index, cloner)| {
            let name = &self.ports[index];
            quote!(#[allow(unused_variables)] let #name = #cloner(&#name);)
        });
        copies.collect()
    }

    /// Those of `ports` that may not be `Copy`, each with the name of its cloner.
    fn cloned(&self, ports: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, Ident)> {
        let declared = &self.node.syntax.ports;
        // In a pipeline, the run gives each attempt its ports anew.
        let is_given =
            |index: usize| self.node.source.is_some() && declared[index].fed_by_run().is_some();
        ports
            .filter(move |&it| {
                !is_given(it)
                    && (!types::is_surely_copy(&declared[it].ty) || self.lent_port() == Some(it))
            })
            .map(|index| (index, format_ident!("__clone{index}")))
    }
}
