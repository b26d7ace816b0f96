//! What a turn says of the failure that ends it, besides the error itself.

use super::Turn;
use crate::model::Item;

/// Boxed in a turn, since most turns end without a failure.
#[derive(Default)]
pub(crate) struct FailureNotes {
    /// The error's text, if anyone is watching.
    pub message: Option<String>,
    /// The item whose failure is the node's.
    pub item: Option<Item>,
}

impl Turn<'_> {
    #[cold]
    pub(crate) fn failure_notes(&mut self) -> &mut FailureNotes {
        self.failure.get_or_insert_default()
    }

    /// Keeps an error's text for the next event, if anyone is watching.
    #[inline]
    pub fn describe(&mut self, message: impl FnOnce() -> Option<String>) {
        if self.is_watched() {
            self.failure_notes().message = message();
        }
    }

    #[inline]
    pub(in crate::executor) fn take_message(&mut self) -> Option<String> {
        self.failure.as_mut()?.message.take()
    }

    /// The item whose failure is this node's, in this call or in an earlier one.
    pub fn failed_item(&self) -> Option<Item> {
        let own = self.failure.as_ref().and_then(|notes| notes.item.as_ref());
        own.or_else(|| self.logbook()?.past.failed_item(self.node)).cloned()
    }
}
