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
