//! The items of a durable `each`, which a recorded run may have to see all at once.

use std::vec;

use serde::Serialize;
use sha2::{Digest as _, Sha256};

use super::canonical;
use crate::executor::{Listing, Turn};
use crate::model::{Digest, Item};
use crate::task::Supply;
use crate::wiring::Probe;

/// Shows the logbook all the items before the first one starts, if the logbook asks for that.
pub struct Listed<I: Supply, ToDigest> {
    items: I,
    listed: Option<vec::IntoIter<(I::Value, Option<Item>)>>,
    digest: ToDigest,
}

impl<I: Supply, ToDigest: Fn(&I::Value) -> Option<Digest>> Listed<I, ToDigest> {
    pub fn new(items: I, digest: ToDigest) -> Self {
        Self { items, listed: None, digest }
    }
}

impl<I: Supply, ToDigest: Fn(&I::Value) -> Option<Digest>> Supply for Listed<I, ToDigest> {
    type Value = I::Value;

    fn open(&mut self, turn: &mut Turn<'_>) -> bool {
        let (node, is_keyed) = (turn.node, turn.node_plan().attributes.each_key.is_some());
        let Some(scope) = turn.scope_mut().filter(|scope| scope.needs_listing(node)) else {
            return true;
        };
        let all = Vec::from_iter(std::iter::from_fn(|| self.items.take()));
        let listing = if is_keyed {
            Listing::Keys(all.iter().filter_map(|(_, key)| key.clone()).collect())
        } else {
            let digests: Option<Vec<_>> = all.iter().map(|(item, _)| (self.digest)(item)).collect();
            digests.map_or(Listing::Count(all.len()), |items| {
                let whole = digest(items.iter().map(|item| item.0.to_be_bytes()));
                Listing::Digests { items, whole }
            })
        };
        self.listed = Some(all.into_iter());
        scope.list(node, listing)
    }

    fn take(&mut self) -> Option<(I::Value, Option<Item>)> {
        self.listed.as_mut().map_or_else(|| self.items.take(), Iterator::next)
    }

    fn remaining(&self) -> Option<usize> {
        self.listed.as_ref().map_or_else(|| self.items.remaining(), |listed| Some(listed.len()))
    }
}

/// The first half of the SHA-256 of all `parts`. Journals store it.
fn digest(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> Digest {
    let hash = parts.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    Digest(u128::from_be_bytes(std::array::from_fn(|index| hash[index])))
}

impl<T: Serialize> Probe<T> {
    /// The first choice for `(&probe_of(item)).item_digest(item)`.
    pub fn item_digest(&self, item: &T) -> Option<Digest> {
        Some(digest([canonical(item).ok()?]))
    }
}

/// The choice for an item that is not `Serialize`.
pub trait ProbeItem<T> {
    fn item_digest(&self, _: &T) -> Option<Digest> {
        None
    }
}

impl<T> ProbeItem<T> for &Probe<T> {}

#[cfg(test)]
mod tests {
    use crate::model::Digest;
    use crate::wiring::probe;

    #[test]
    fn the_stored_digest_never_changes() {
        // `printf '"a"' | sha256sum`
        let expected = Digest(0xac8d_8342_bbb2_362d_13f0_a559_a362_1bb4);
        assert_eq!(probe().item_digest(&"a"), Some(expected));
    }
}
