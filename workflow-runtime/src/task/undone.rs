//! The items of the undo of an `each` step.

use std::vec;

use super::step_items::{Element, End, StepItems};
use super::{DEFAULT_LIMIT, Supply};
use crate::executor::{Listing, Turn};
use crate::model::Item;

/// The items of a step that its undo is due for, under the names that they had there.
pub struct Undone<'run, T, E> {
    items: vec::IntoIter<(UndoneItem<'run, T, E>, Item)>,
    limit: usize,
}

/// `None` if no port of the undo takes the item's value or error.
pub struct UndoneItem<'run, T, E>(Option<Result<&'run T, &'run E>>);

impl<'run, T, E> UndoneItem<'run, T, E> {
    pub fn value(&self) -> Option<&'run T> {
        self.0?.ok()
    }

    pub fn error(&self) -> Option<&'run E> {
        self.0?.err()
    }
}

impl<'run, T, E> Undone<'run, T, E> {
    /// For the undo whose `turn` it is. It is given the `value` or the `error` of its step, if the
    /// step has one and a port needs it.
    pub fn new<const KEEPS_GOING: bool, V: Element<T, E, KEEPS_GOING>>(
        items: &'run StepItems<T, E>,
        value: Option<&'run Vec<V>>,
        error: Option<&'run E>,
        turn: &Turn<'_>,
    ) -> Self {
        let (ends, takes_failures) = (items.close(), turn.plan.undoes_failures(turn.node));
        let due = ends.items.iter().filter_map(|(&position, (item, end))| {
            let (is_ok, result) = match end {
                End::Here(result) => (result.is_ok(), Some(result.as_ref())),
                End::Gathered { is_ok } => (*is_ok, value.map(|all| all[position].as_result())),
                End::Blamed => (false, error.map(Err)),
            };
            (is_ok || takes_failures).then(|| (UndoneItem(result), item.clone()))
        });
        let recorded = || turn.logbook()?.past.limit(turn.plan.undoes_items_of(turn.node)?);
        let limit = ends.limit.or_else(recorded).unwrap_or(DEFAULT_LIMIT);
        Self { items: Vec::from_iter(due).into_iter(), limit }
    }

    pub fn is_empty(&self) -> bool {
        self.items.len() == 0
    }

    /// That of the step.
    pub fn limit(&self) -> usize {
        self.limit
    }
}

impl<'run, T, E> Supply for Undone<'run, T, E> {
    type Value = UndoneItem<'run, T, E>;

    fn open(&mut self, turn: &mut Turn<'_>) -> bool {
        let (node, is_keyed) = (turn.node, turn.node_plan().attributes.each_key.is_some());
        let keys = self.items.as_slice().iter().map(|(_, item)| item.clone());
        keys.clone().for_each(|item| turn.forget_standing(&item));
        let scope = turn.scope_mut().filter(|_| is_keyed);
        scope.is_none_or(|scope| scope.list(node, Listing::Keys(keys.collect())))
    }

    fn take(&mut self) -> Option<(Self::Value, Option<Item>)> {
        self.items.next().map(|(value, item)| (value, Some(item)))
    }

    fn remaining(&self) -> Option<usize> {
        Some(self.items.len())
    }
}
