//! Gives types to what has reached a node's ports.

use super::input_codec::{InputCodec, Own};
use super::ports::{Encoded, EncodedFailure, Ports};
use super::trouble::Trouble;
use crate::durable::{
    Choice, Chooser, CodecResult, ErrorCodec, OutputCodec, StoredItem, ValueCodec,
};
use crate::model::{Failure, Item, StoredValue};
use crate::plan::Plan;

/// Each method gives `None` if nothing of that name has come.
pub struct Reader<'a, E> {
    pub(super) plan: &'static Plan,
    ports: &'a Ports,
    pub(super) errors: ErrorCodec<E>,
}

impl<'a, E> Reader<'a, E> {
    pub(super) fn new(plan: &'static Plan, ports: &'a Ports, errors: ErrorCodec<E>) -> Self {
        Self { plan, ports, errors }
    }

    /// The value of `node`.
    pub fn value<V, T>(
        &self,
        node: &str,
        output: &OutputCodec<V, T, E>,
    ) -> Result<Option<V>, Trouble> {
        let decode = |value: &Encoded| match (output, value) {
            (OutputCodec::Whole(codec), value) => (codec.decode)(value.single()?),
            (OutputCodec::Items { item, gather, .. }, Encoded::Items(items)) => gather(
                items.iter().map(Encoded::stored).collect::<Result<_, _>>()?,
                *item,
                &|error| self.errors.decode(node, error),
            ),
            (OutputCodec::Items { .. }, _) => Err("it is no list of items".to_owned()),
        };
        let value = self.ports.values.get(node).map(decode).transpose();
        value.map_err(|why| undecodable(&format!("the value of node `{node}`"), &why))
    }

    /// An input, or a field that was sent without the rest of its value.
    pub fn sent<T: Own + ?Sized>(
        &self,
        name: &str,
        codec: &InputCodec<T>,
    ) -> Result<Option<T::Owned>, Trouble> {
        let value = self.ports.values.get(name).map(|value| (codec.decode)(value.single()?));
        value.transpose().map_err(|why| undecodable(&format!("`{name}`"), &why))
    }

    /// The item of an `each`, for the port that `port` names as `node.port`.
    pub fn item<T: Own + ?Sized>(
        &self,
        port: &str,
        codec: &InputCodec<T>,
    ) -> Result<Option<T::Owned>, Trouble> {
        let item = self.ports.item.as_ref().map(|item| (codec.decode)(&item.value)).transpose();
        item.map_err(|why| undecodable(&format!("an item for `{port}`"), &why))
    }

    /// The value of the round before.
    pub fn previous<T>(&self, codec: ValueCodec<T>) -> Result<Option<T>, Trouble> {
        let value = self.ports.previous.as_ref().map(|text| (codec.decode)(&text.value));
        value.transpose().map_err(|why| undecodable("the value of the round before", &why))
    }

    /// The chooser of the match with this number. It knows the choice, if that has been made.
    pub fn chooser(&self, node: usize) -> Result<Chooser, Trouble> {
        let choice =
            self.value(self.plan.nodes[node].name, &ValueCodec::<Choice>::serde().whole())?;
        Ok(Chooser::new(self.plan, node, choice))
    }

    /// The failure that a `Result` port gets.
    pub fn failure(&self, port: &str) -> Result<Option<Failure<E>>, Trouble> {
        self.ports.failures.get(port).map(|failure| self.revive(failure)).transpose()
    }

    pub(super) fn revive(
        &self,
        EncodedFailure { node, item, error }: &EncodedFailure,
    ) -> Result<Failure<E>, Trouble> {
        let stored = error.to_error();
        let error = self.errors.decode(node, &stored);
        let error =
            error.map_err(|why| undecodable(&format!("the error of node `{node}`"), &why))?;
        let (node, item) =
            (&self.plan.nodes[index_of(self.plan, node)?], item.as_deref().map(Item::parse));
        Ok(self.errors.vtable.failure((node, item), &stored.own_errors(), error))
    }
}

pub(super) fn index_of(plan: &Plan, node: &str) -> Result<usize, Trouble> {
    let unknown = || Trouble::mismatch(format!("workflow `{}` has no node `{node}`", plan.name));
    plan.node_named(node).ok_or_else(unknown)
}

/// The trouble of a `chooser` that has taken no arm.
pub fn misfit(chooser: &Chooser) -> Trouble {
    Trouble::mismatch(chooser.misfit(chooser.name()))
}

fn undecodable(subject: &str, why: &str) -> Trouble {
    Trouble::codec(format!("{subject} does not decode: {why}"))
}

impl Encoded {
    fn single(&self) -> CodecResult<&StoredValue> {
        match self {
            Self::Value(text) => Ok(&text.value),
            Self::Items(_) | Self::Error { .. } => Err("it is no single value".to_owned()),
        }
    }

    fn stored(&self) -> CodecResult<StoredItem> {
        match self {
            Self::Error { error } => Ok(StoredItem::Error(error.to_error())),
            value => Ok(StoredItem::Value(value.single()?.clone())),
        }
    }
}
