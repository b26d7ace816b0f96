//! Where the picture's boxes go, in rows from top to bottom.
//!
//! One pass puts each box under its sources. A layout library would cross fewer edges, but every
//! user of the macro would have to compile it.

use std::collections::HashMap;

const GAP: f64 = 18.0;
/// An edge that passes more rows is drawn straight, so that the work stays linear.
const LONGEST_DETOUR: usize = 8;
/// A wider picture has to scroll. It is kept to the left, where a reader begins.
const WIDEST_CENTRED: f64 = 1_400.0;

/// A box, or the point where an edge passes a row.
pub struct Spot {
    pub row: usize,
    /// Of its middle.
    pub x: f64,
    pub width: f64,
    sources: Vec<usize>,
}

#[derive(Default)]
pub struct Layout {
    pub spots: Vec<Spot>,
    /// By source and row: the edges from one box run together until they have to part.
    waypoints: HashMap<(usize, usize), usize>,
}

impl Layout {
    /// Adds a box below its sources, and gives its index among the spots.
    pub fn add(&mut self, width: f64, sources: &[usize]) -> usize {
        let row = sources.iter().map(|&source| self.spots[source].row + 1).max().unwrap_or(0);
        let sources = sources.iter().map(|&source| self.extend(source, row)).collect();
        self.spots.push(Spot { row, x: 0.0, width, sources });
        self.spots.len() - 1
    }

    /// Leads an edge from `source` to just above `row`, and gives its last spot.
    fn extend(&mut self, source: usize, row: usize) -> usize {
        self.passed_rows(source, row).fold(source, |above, row| {
            *self.waypoints.entry((source, row)).or_insert_with(|| {
                self.spots.push(Spot { row, x: 0.0, width: 0.0, sources: vec![above] });
                self.spots.len() - 1
            })
        })
    }

    fn passed_rows(&self, source: usize, row: usize) -> std::ops::Range<usize> {
        let passed = self.spots[source].row + 1..row;
        if passed.len() <= LONGEST_DETOUR { passed } else { 0..0 }
    }

    /// The spots of an edge after its source.
    pub fn route(&self, source: usize, target: usize) -> impl Iterator<Item = &Spot> {
        let passed = self.passed_rows(source, self.spots[target].row);
        let waypoints = passed.map(move |row| self.waypoints[&(source, row)]);
        waypoints.chain([target]).map(|spot| &self.spots[spot])
    }

    /// Gives each spot its `x`. Returns the width of all, and the number of rows.
    pub fn arrange(&mut self) -> (f64, usize) {
        let count = self.spots.iter().map(|spot| spot.row + 1).max().unwrap_or(0);
        let mut rows = vec![Vec::new(); count];
        self.spots.iter().enumerate().for_each(|(index, spot)| rows[spot.row].push(index));
        let width =
            |row: &Vec<usize>| row.iter().map(|&it| self.spots[it].width + GAP).sum::<f64>();
        let is_centred = rows.iter().all(|row| width(row) <= WIDEST_CENTRED);
        rows.iter().for_each(|row| self.position_row(self.under_sources(row), is_centred));
        if let ([top, second, ..], false) = (&rows[..], is_centred) {
            self.position_row(self.over_targets(top, second), false);
        }

        let left = self.spots.iter().map(|it| it.x - it.width / 2.0).fold(f64::MAX, f64::min);
        self.spots.iter_mut().for_each(|spot| spot.x = (spot.x - left + GAP / 2.0).round());
        let right = self.spots.iter().map(|it| it.x + it.width / 2.0).fold(0.0, f64::max);
        (right + GAP / 2.0, count)
    }

    /// Each spot of a row, and the mean `x` of its sources.
    fn under_sources(&self, row: &[usize]) -> Vec<(f64, usize)> {
        let wish = |&index: &usize| {
            let sources = &self.spots[index].sources;
            let sum: f64 = sources.iter().map(|&source| self.spots[source].x).sum();
            (sum / sources.len().max(1) as f64, index)
        };
        row.iter().map(wish).collect()
    }

    /// Each spot of the top row, and the `x` of the leftmost spot that it leads to.
    fn over_targets(&self, top: &[usize], second: &[usize]) -> Vec<(f64, usize)> {
        let mut leftmost = HashMap::new();
        for spot in second.iter().map(|&index| &self.spots[index]) {
            for &source in &spot.sources {
                leftmost.entry(source).and_modify(|x| *x = spot.x.min(*x)).or_insert(spot.x);
            }
        }
        let wish = |&index: &usize| (*leftmost.get(&index).unwrap_or(&self.spots[index].x), index);
        top.iter().map(wish).collect()
    }

    /// Puts spots as near to the wished `x` as they can be without touching.
    fn position_row(&mut self, mut wishes: Vec<(f64, usize)>, is_centred: bool) {
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut free_from, mut pushed) = (f64::MIN, 0.0);
        for &(wish, index) in &wishes {
            let spot = &mut self.spots[index];
            spot.x = wish.max(free_from + spot.width / 2.0);
            free_from = spot.x + spot.width / 2.0 + GAP;
            pushed += spot.x - wish;
        }
        if is_centred {
            let shift = pushed / wishes.len() as f64;
            wishes.iter().for_each(|&(_, index)| self.spots[index].x -= shift);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_overlaps_and_the_work_is_linear() {
        let mut random = fastrand::Rng::with_seed(5);
        for size in (1..60).chain([2_048]) {
            let (mut layout, mut boxes) = (Layout::default(), Vec::new());
            for _ in 0..size {
                let near = &boxes[boxes.len().saturating_sub(random.usize(1..200))..];
                let sources: Vec<_> = (0..3).filter_map(|_| random.choice(near).copied()).collect();
                boxes.push(layout.add(f64::from(random.u8(30..200)), &sources));
            }
            let (width, _) = layout.arrange();
            assert!(layout.spots.len() <= size * (LONGEST_DETOUR + 1));
            layout.spots.sort_by(|a, b| a.row.cmp(&b.row).then(a.x.total_cmp(&b.x)));
            let ends = |spot: &Spot| (spot.x - spot.width / 2.0, spot.x + spot.width / 2.0);
            assert!(layout.spots.iter().map(ends).all(|(left, right)| left > 0.0 && right < width));
            for pair in layout.spots.windows(2) {
                assert!(pair[0].row < pair[1].row || ends(&pair[0]).1 < ends(&pair[1]).0);
            }
        }
    }
}
