//! What a step has recorded in earlier calls, with its types back.

use std::collections::BTreeMap;

use super::codec::Writing;
use super::error_codec::{ErrorCodec, Fails};
use super::output_codec::{StoredItem, ValueCodec};
use crate::executor::Turn;
use crate::model::{DurableErrorKind, Item};
use crate::task::{ErrorKeeper, StepItems};

/// How the workflow `W` keeps the last error of a step.
pub fn error_keeper<W: Fails<E>, E>() -> ErrorKeeper<E> {
    ErrorKeeper {
        describe: |error| {
            let errors = W::errors();
            let encode = || errors.encode(error, Vec::new(), Writing::at_most(usize::MAX)).ok();
            errors.describe(error).or_else(|| Some(encode()?.converted.text))
        },
        store: |error, own, limit| W::errors().encode(error, own, Writing::at_most(limit)).ok(),
        revive: |node, stored| Some((W::errors().decode(node, stored).ok()?, stored.own_errors())),
    }
}

/// Adds to `items` those that ended in an earlier call, for the undo whose `turn` it is.
pub fn recall_items<T, E>(
    items: &StepItems<T, E>,
    values: ValueCodec<T>,
    errors: fn() -> ErrorCodec<E>,
    turn: &Turn<'_>,
) {
    let step = turn.plan.undoes_items_of(turn.node).filter(|_| !turn.is_recorded());
    let Some((step, logbook)) = step.zip(turn.logbook()) else { return };
    let (plan, errors) = (&turn.plan.nodes[step], errors());
    let keys = logbook.past.collection(step).map_or(&[][..], |collection| &collection.names);
    let positions = BTreeMap::from_iter(keys.iter().zip(0..));
    // An item whose key has left the collection has still to be undone.
    let mut past_the_end = keys.len()..;
    for (item, record) in logbook.past.items(step) {
        let position = match item {
            Item::Number(index) if plan.attributes.each_key.is_none() => Some(*index),
            key => positions.get(key).copied().or_else(|| past_the_end.next()),
        };
        let result = match StoredItem::from(record.clone()) {
            StoredItem::Value(value) => (values.decode)(&value).map(Ok),
            StoredItem::Error(error) => errors.decode(plan.name, &error).map(Err),
        };
        match result {
            Ok(result) => items.add(position.unwrap_or_default(), item.clone(), result),
            Err(why) => {
                logbook.refuse(DurableErrorKind::Codec, (step, Some(item.clone())), |path| {
                    format!("the record of `{path}`, which is to be undone, does not decode: {why}")
                })
            }
        }
    }
}
