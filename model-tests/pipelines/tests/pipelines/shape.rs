//! The trees that are tested. The build script prints them, and the tests draw them again.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Source,
    Stage { is_batched: bool, borrows: bool },
    Sink,
}

/// One of the streams that leave a part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outlet {
    Output,
    Failed,
    /// The `#[emit]` port with this number.
    Port(usize),
}

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: Kind,
    /// An earlier part, and the stream of it that this one takes.
    pub feed: Option<(usize, Outlet)>,
}

#[derive(Debug)]
pub struct Shape {
    pub parts: Vec<Part>,
    pub has_cursor: bool,
    /// The stage whose outputs a `->` edge takes.
    pub collected: Option<usize>,
}

impl Shape {
    pub fn all(seed: u64, count: u64) -> Vec<Self> {
        let mut rng = Rng::with_seed(seed);
        (0..count).map(|number| Self::draw(&mut rng, number % 2 == 0)).collect()
    }

    fn draw(rng: &mut Rng, has_cursor: bool) -> Self {
        let mut parts = vec![Part { kind: Kind::Source, feed: None }];
        for count in 1..rng.usize(3..=7) {
            // Late parts are favoured, which makes the trees deep.
            let feeder = rng.usize(..count).max(rng.usize(..count));
            let outlets: &[Outlet] = match parts[feeder].kind {
                Kind::Source if count > 1 => &[Outlet::Port(0), Outlet::Port(1)],
                Kind::Stage { is_batched: false, .. } => {
                    &[Outlet::Output, Outlet::Port(0), Outlet::Failed]
                }
                _ => &[Outlet::Port(0)],
            };
            let kind = match rng.u8(..6) {
                0 | 1 if !has_cursor => Kind::Sink,
                2 => Kind::Stage { is_batched: true, borrows: false },
                _ => Kind::Stage { is_batched: false, borrows: rng.bool() },
            };
            parts.push(Part { kind, feed: Some((feeder, outlets[rng.usize(..outlets.len())])) });
        }
        let is_plain =
            |&it: &usize| matches!(parts[it].kind, Kind::Stage { is_batched: false, .. });
        let collected = Some(rng.usize(..parts.len())).filter(is_plain).filter(|_| !has_cursor);
        Self { parts, has_cursor, collected }
    }

    pub fn has_outlet(&self, part: usize, outlet: Outlet) -> bool {
        self.parts.iter().any(|it| it.feed == Some((part, outlet)))
    }

    /// How many `#[emit]` ports a part has.
    pub fn ports(&self, part: usize) -> usize {
        (0..2).filter(|&port| self.has_outlet(part, Outlet::Port(port))).count()
    }
}
