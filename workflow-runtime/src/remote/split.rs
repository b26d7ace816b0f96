//! A worker's answer for an `each`: its collection, taken apart.

use std::num::NonZero;

use super::call::{Call, Host};
use super::input_codec::{InputCodec, Own};
use super::ports::{Encoded, Ports};
use super::reply::{Reply, Split};
use super::trouble::Trouble;
use crate::model::Namer;

impl<'a> Call<'a> {
    /// Begins the answer for an `each`.
    pub fn split<T: Own + ?Sized>(&self, limit: usize, codec: InputCodec<T>) -> Splitter<'a, T> {
        let limit = NonZero::new(limit).expect("the `limit` of an `each` must be at least 1");
        let failures = self.request.ports.failures.clone();
        let shared = Ports { failures, ..Ports::default() };
        let split = Split { items: Vec::new(), keys: Vec::new(), limit, shared };
        Splitter { call: *self, codec, namer: Namer::default(), split }
    }
}

/// Takes a collection apart, so that no item is sent more than it needs.
pub struct Splitter<'a, T: Own + ?Sized> {
    call: Call<'a>,
    codec: InputCodec<T>,
    namer: Namer,
    split: Split,
}

impl<T: Own + ?Sized> Splitter<'_, T> {
    pub fn push(&mut self, item: &T) -> Result<(), Trouble> {
        let Call { request, host: Host { most_items, .. }, .. } = self.call;
        if self.split.items.len() == *most_items {
            return Err(Trouble::too_large(format!(
                "{} has too many items: the limit is {most_items}; use larger items, or map a \
                 nested workflow over batches",
                request.subject()
            )));
        }
        self.split
            .items
            .push(self.call.encoded("an item", |writing| (self.codec.encode)(item, writing))?);
        Ok(())
    }

    /// Adds what the `key` of the `each` gives for the next item.
    pub fn push_key(&mut self, key: String) {
        self.split.keys.push(self.namer.name(key).to_string());
    }

    /// Gives every item the value of `source`, if it has one.
    pub fn share(&mut self, source: &str) {
        let value = self.call.request.ports.values.get(source).cloned();
        self.split.shared.values.extend(value.map(|value| (source.to_owned(), value)));
    }

    /// Gives every item a field, under a name such as `order.id`.
    pub fn share_field<F>(
        &mut self,
        name: &str,
        field: &F,
        codec: &InputCodec<F>,
    ) -> Result<(), Trouble> {
        let text = self
            .call
            .encoded(&format!("`{name}`, a port"), |writing| (codec.encode)(field, writing))?;
        self.split.shared.values.insert(name.to_owned(), Encoded::Value(text));
        Ok(())
    }

    pub fn finish(self) -> Reply {
        Reply::Split(self.split)
    }
}
