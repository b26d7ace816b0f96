//! The adapters of `each`, and of the undo of one.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::Adapters;
use crate::expand::tokens::at;
use crate::expand::{durable, local, ports, settings};

impl Adapters<'_, '_> {
    pub(super) fn each(&self) -> TokenStream {
        if self.node.syntax.is_signal() {
            return self.signal();
        }
        let mut task = self.repeat();
        let Some((limit, items, bind_item)) = self.own_items().or_else(|| self.undone_items())
        else {
            return task;
        };
        task = durable::item(self.graph.syntax, task);
        let (is_kept, mut message) = (self.graph.keeps_items(self.index), self.describe.clone());
        if is_kept {
            task = quote!(__wf::Kept::new(__step_items, #message, #task));
            message = quote!(__wf::KeptError::message);
        }
        let keeps_going =
            self.node.syntax.attributes.each.as_ref().is_some_and(|it| it.value.keeps_going);
        if keeps_going {
            task = quote!(__wf::KeepGoing::new(#task, #message));
        }
        let ((cloners, copies), batch) =
            (self.shared_by_items(), settings::batch(self.node.syntax).into_iter());
        task = quote!(__wf::Each::new(#items, __limit, #message, move |__item, __turn: &__wf::Turn<'_>| {
            #bind_item
            #copies
            #task
        }));
        if is_kept {
            let gather = if keeps_going { quote!(results) } else { quote!(values) };
            task = quote!(__wf::Gathered::#gather(__step_items, __limit, #task));
        }
        quote!({
            let __limit = #limit;
            #(let __batch = #batch;)*
            #cloners
            #task
        })
    }

    /// Statements that make the cloners of the ports that all items share, and statements that give
    /// one item its own of those ports.
    pub fn shared_by_items(&self) -> (TokenStream, TokenStream) {
        let others = (0..self.ports.len()).filter(|&port| self.is_shared_by_items(port));
        let (copies, given) = (self.copies(others.clone()), self.given_by_run());
        (self.cloners(others), quote!(#copies #given))
    }

    /// For a node with `each`: its limit, its items, and a statement that binds the port from `__item`.
    fn own_items(&self) -> Option<(TokenStream, TokenStream, TokenStream)> {
        let port = self.node.each_port()?;
        let (name, (items, item)) = (&self.ports[port], self.keyed_items(port));
        let items = durable::items(self.graph.syntax, items);
        Some((settings::limit(self.node.syntax), items, quote!(let #name = #item;)))
    }

    /// [`Self::own_items`] for the undo of an `each`.
    fn undone_items(&self) -> Option<(TokenStream, TokenStream, TokenStream)> {
        let ports = (0..self.ports.len()).filter(|&port| !self.is_shared_by_items(port));
        let bind = |port: usize| {
            let (name, value) =
                (&self.ports[port], local::receive_undone(self.graph, self.edge(port)));
            quote!(let #name = #value;)
        };
        self.undoes_items()
            .then(|| (quote!(__undone.limit()), quote!(__undone), ports.map(bind).collect()))
    }

    /// [`ports::items`], in batches of `__batch` if the `each` has `batch`.
    pub fn items(&self, port: usize) -> (TokenStream, TokenStream) {
        let name = &self.ports[port];
        let (items, item) = ports::items(self.graph, self.edge(port), &quote!(#name));
        if self.node.batch().is_none() {
            return (items, item);
        }
        (
            quote!(__wf::batches(__wf::Iterator::map(#items, |__item| #item), __batch)),
            quote!(__item),
        )
    }

    /// [`Self::items`], with their keys if the `each` has `key`.
    fn keyed_items(&self, port: usize) -> (TokenStream, TokenStream) {
        let (items, item) = self.items(port);
        let Some(key) = self.key(port) else { return (items, item) };
        let copies = self.read_by_key(port, &key);
        let items = quote!(__wf::Iterator::map(#items, |__item| #item));
        (quote!(__wf::Keyed::new(#items, { #copies move |__item| #key })), quote!(__item))
    }

    /// Statements that copy the other ports that the `key` of the items of `port` reads.
    pub fn read_by_key(&self, port: usize, key: &TokenStream) -> TokenStream {
        self.copies(self.node.syntax.ports_read_by(key).into_iter().filter(|&other| other != port))
    }

    /// The key of `__item`, which is a reference to what `port` takes.
    pub fn key(&self, port: usize) -> Option<TokenStream> {
        let key = self.node.syntax.attributes.each.as_ref()?.value.key.as_ref()?;
        // The closure gets one reference, whether the port owns its item or borrows it.
        let star = self.edge(port).reading.borrows.map(|_| quote!(*));
        Some(quote_spanned!(at(key.span())=> __wf::key_of(#star __item, #key)))
    }
}
