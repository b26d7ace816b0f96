//! The tables of the straight path.

/// The straight path once some matches have chosen, and before the next one does.
#[derive(Debug)]
pub struct Route {
    /// Leaf by leaf.
    pub waves: &'static [Waves],
    /// The route after the first arm of the next match. Those of its other arms follow it, and then
    /// those of the next route's arms.
    pub first_arm: u16,
}

/// Where the sixteen nodes of a leaf stand in their waves, a bit for each node.
///
/// A wave is a set of nodes that are all that is ready, and that every later node waits for. In
/// `a -> [b, c] -> d` the waves are `a`, then `b` and `c`, then `d`, so `ends` is `0b1101`.
#[derive(Clone, Copy, Debug)]
pub struct Waves {
    /// The nodes that are the last of a wave.
    pub ends: u16,
    /// The nodes that are in no wave, so that later nodes could overtake them.
    pub outside: u16,
    /// The nodes that the chosen arms leave out.
    pub skipped: u16,
    /// The nodes whose success decides about others: matches and racers.
    pub deciding: u16,
    /// The racers whose race is a whole wave, within this leaf.
    pub racing: u16,
}

impl Route {
    /// Whether the graph with these routes has a match or a race.
    pub(crate) const fn have_decisions(routes: &[Self]) -> bool {
        let [Self { waves, .. }, ..] = routes else { return false };
        let mut leaf = 0;
        while leaf < waves.len() && waves[leaf].deciding == 0 {
            leaf += 1;
        }
        leaf < waves.len()
    }

    /// Whether the chosen arms leave out the node at `place`.
    #[inline]
    pub(crate) fn skips(&self, place: usize) -> bool {
        const PLACES: usize = u16::BITS as usize;
        self.waves[place / PLACES].skipped & 1 << (place % PLACES) != 0
    }

    /// All nodes that the chosen arms leave out, in a graph whose places fit the set.
    #[inline]
    pub(crate) fn skipped(&self) -> PlaceSet {
        self.waves
            .iter()
            .rfold(0, |later, waves| later << u16::BITS | PlaceSet::from(waves.skipped))
    }

    /// The arms that were chosen on the way to the one at `position` among `routes`.
    pub(crate) fn arms_to(routes: &[Self], mut position: u16) -> impl Iterator<Item = u16> {
        let mut arms = Vec::new();
        while position != 0 {
            let before = routes.partition_point(|earlier| earlier.first_arm <= position) - 1;
            arms.push(position - routes[before].first_arm);
            position = before as u16;
        }
        arms.into_iter().rev()
    }
}

/// Some of the nodes of a small graph, a bit for each. The lowest bit is the first place.
pub type PlaceSet = u64;

/// The table of the weave.
#[derive(Debug)]
pub struct Links {
    /// By place, the nodes that a node waits for. A `finally` node waits for all ordinary nodes.
    pub awaited: &'static [PlaceSet],
    pub finally: PlaceSet,
    /// There is a match or a race.
    pub decides: bool,
    /// The walk would not get far, or there is a `finally` node, so every run is woven.
    pub are_uneven: bool,
}

impl Links {
    /// For a graph that cannot be woven.
    pub const NONE: Self = Self { awaited: &[], finally: 0, decides: false, are_uneven: false };

    #[inline]
    pub(crate) fn all(&self) -> PlaceSet {
        !PlaceSet::MAX.unbounded_shl(self.awaited.len() as u32)
    }
}
