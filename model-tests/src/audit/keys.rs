//! An idempotency key changes when its step has been undone or torn down, and never otherwise.

use super::Audit;
use super::deeds::Deed;

impl Audit<'_> {
    pub(super) fn check_keys(&self, deed: &Deed<'_>) {
        let Some(keys) = deed.keys else { return };
        let earlier = || self.deeds.iter().take_while(|other| other.began < deed.began);
        let has_same_key = |other: &Deed<'_>| other.keys.is_some_and(|it| it.own == keys.own);
        let previous = earlier().filter(|other| other.path == deed.path).last();
        let keeps_key = previous.is_some_and(has_same_key);
        let twin = earlier().find(|other| has_same_key(other));
        assert!(keeps_key || twin.is_none(), "{deed:?} has the key of {twin:?}");

        if let Some(is_renewed) = previous.and_then(|previous| self.is_renewed(previous, deed)) {
            assert!(keeps_key != is_renewed, "{deed:?} has the wrong key after {previous:?}");
        }
        if let Some(step) = self.node(deed.path).step() {
            let step = deed.path.scope().node(step);
            let step = deed.path.last_item().map_or(step, |item| step.item(item));
            let last = earlier().filter(|other| other.path == step).last();
            let expected = last.and_then(|last| last.keys).map(|keys| &keys.own);
            let is_right = expected.is_none() || keys.of_step.as_ref() == expected;
            assert!(is_right, "{deed:?} lacks the key of {last:?}");
        }
    }

    /// Whether a body has to get a new key between two of its calls, if the traces tell.
    fn is_renewed(&self, previous: &Deed<'_>, next: &Deed<'_>) -> Option<bool> {
        let mut is_known = true;
        for depth in 1..=next.path.depth() {
            let part = next.path.up_to(depth);
            let step = match self.node(part).step().map(|step| part.scope().node(step)) {
                Some(step) => part.last_item().map_or(step, |item| step.item(item)),
                None => part,
            };
            let is_between = |it: &&Deed<'_>| (previous.began + 1..=next.began).contains(&it.began);
            let anew = self.deeds_of(step).filter(is_between);
            let mut anew = anew.filter(|it| self.cleanup_of(step, it.began).is_some()).peekable();
            // A rerun enters a nested run again for an undo that failed, and that is no new run.
            is_known &= anew.peek().is_none();
            let is_teardown_of_items = step.last_item().is_none() && self.node(step).has_items();
            if !is_teardown_of_items && anew.any(|it| self.is_ordinary(it)) {
                return Some(true);
            }
            // No event shows that a nested workflow has succeeded, or that a node without items ran.
            let is_hidden = |path| self.node(path).nested.is_some();
            is_known &= !is_teardown_of_items
                && !self.cleanups(step).any(is_hidden)
                && (step == part || !is_hidden(step));
        }
        is_known.then_some(false)
    }
}
