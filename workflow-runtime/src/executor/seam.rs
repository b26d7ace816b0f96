//! What tasks ask about the journal. Without that feature each answer is a constant.

use super::Turn;

#[cfg(feature = "journal")]
impl Turn<'_> {
    #[inline]
    pub(crate) fn log(&self) -> Option<&crate::journal::Log> {
        self.scope.as_ref()?.log.as_ref()
    }

    #[inline]
    pub(crate) fn log_mut(&mut self) -> Option<&mut crate::journal::Log> {
        self.scope.as_mut()?.log.as_mut()
    }

    /// Whether the node got past its `when` before the run was suspended.
    #[inline]
    pub fn had_begun(&self) -> bool {
        self.log().is_some_and(|log| log.had_begun(self.node))
    }

    /// Whether this node or item has to start even under an abort: it holds a suspended run whose
    /// `finally` nodes are still due, or an item's failure.
    #[inline]
    pub(crate) fn is_owed(&self) -> bool {
        self.log().is_some_and(|log| log.is_owed(self.node, self.item))
    }

    /// How many items an `each` has to start to reach the last that [is owed](Self::is_owed).
    #[inline]
    pub(crate) fn owed_items(&self) -> usize {
        self.log().map_or(0, |log| log.owed_items(self.node))
    }

    /// Whether the outcome of this item will come from the journal.
    #[inline]
    pub(crate) fn is_recorded(&self) -> bool {
        self.log().is_some_and(|log| log.sequence(self.node, self.item).is_some())
    }

    /// Whether the run nested in this node or item was aborted before it was suspended.
    #[cfg(feature = "tokio")]
    #[inline]
    pub(crate) fn was_aborted(&self) -> bool {
        self.log().is_some_and(|log| log.was_aborted(self.node, self.item))
    }
}

#[cfg(not(feature = "journal"))]
impl Turn<'_> {
    #[inline]
    pub fn had_begun(&self) -> bool {
        false
    }

    #[inline]
    pub(crate) fn is_owed(&self) -> bool {
        false
    }

    #[inline]
    pub(crate) fn owed_items(&self) -> usize {
        0
    }

    #[inline]
    pub(crate) fn is_recorded(&self) -> bool {
        false
    }

    #[cfg(feature = "tokio")]
    #[inline]
    pub(crate) fn was_aborted(&self) -> bool {
        false
    }
}
