//! Where the graph's boxes go, in columns from left to right.
//!
//! `rust-sugiyama` orders and spaces each column, but tells nothing of edges. So an edge that
//! crosses columns is handed to it as a chain of thin boxes, whose places are then its route.

use std::collections::{BTreeSet, HashMap};

use rust_sugiyama::configure::{Config, RankingType};

pub(super) const BOX_HEIGHT: f64 = 28.0;
const ROW_GAP: f64 = 10.0;
const MARGIN: f64 = 16.0;
/// Long edges could need a thin box for every pair of nodes. Past this they are drawn straight.
const MOST_WAYPOINTS: usize = 4_000;

pub(super) struct Layout {
    pub width: f64,
    pub height: f64,
    pub spots: Vec<Spot>,
    /// For each edge, where it crosses each column between its ends.
    pub routes: Vec<Vec<Spot>>,
}

/// A horizontal stretch: the middle line of a box, or a piece of an edge.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub left: f64,
    pub right: f64,
    pub y: f64,
}

/// Places boxes of these widths. The edges have no cycle and no repeats.
pub(super) fn lay_out(widths: &[f64], edges: &[(usize, usize)]) -> Layout {
    let mut columns = columns(widths.len(), edges);
    let mut links = BTreeSet::new();
    let mut routes = vec![Vec::new(); edges.len()];
    let mut shortest_first: Vec<_> = (0..edges.len()).collect();
    shortest_first.sort_by_key(|&edge| columns[edges[edge].1] - columns[edges[edge].0]);
    // The edges from one box share their waypoints, and part only where each has to.
    let mut waypoints = HashMap::new();
    for edge in shortest_first {
        let (from, to) = edges[edge];
        let crossed = columns[from] + 1..columns[to];
        if !crossed.is_empty() && waypoints.len() + crossed.len() > MOST_WAYPOINTS {
            break;
        }
        let mut previous = from;
        for column in crossed {
            let waypoint = *waypoints.entry((from, column)).or_insert_with(|| {
                columns.push(column);
                columns.len() - 1
            });
            links.insert((previous, waypoint));
            routes[edge].push(waypoint);
            previous = waypoint;
        }
        links.insert((previous, to));
    }

    let ys = heights(widths.len(), &columns, links);
    let (extents, width) = extents(widths, &columns, edges);
    let spot = |index: usize| {
        let (left, right) = extents[columns[index]];
        Spot { left, right, y: ys[index] }
    };
    Layout {
        width,
        height: ys.iter().copied().fold(0.0, f64::max) + BOX_HEIGHT / 2.0 + MARGIN,
        spots: (0..widths.len()).map(spot).collect(),
        routes: routes.into_iter().map(|route| route.into_iter().map(spot).collect()).collect(),
    }
}

/// The length of the longest path to each box, which is how the library ranks them too.
fn columns(boxes: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let (mut waiting, mut successors) = (vec![0; boxes], vec![Vec::new(); boxes]);
    for &(from, to) in edges {
        waiting[to] += 1;
        successors[from].push(to);
    }
    let mut columns = vec![0; boxes];
    let mut ready: Vec<_> = (0..boxes).filter(|&index| waiting[index] == 0).collect();
    while let Some(from) = ready.pop() {
        for &to in &successors[from] {
            columns[to] = columns[to].max(columns[from] + 1);
            waiting[to] -= 1;
            ready.extend((waiting[to] == 0).then_some(to));
        }
    }
    columns
}

/// The `y` of each box, then of each waypoint.
fn heights(boxes: usize, columns: &[usize], mut links: BTreeSet<(usize, usize)>) -> Vec<f64> {
    // One root above all, or the library would lay out each component on its own.
    let root = columns.len();
    links.extend((0..root).filter(|&index| columns[index] == 0).map(|index| (root, index)));
    let size = |index| (index as u32, (if index < boxes { BOX_HEIGHT } else { 0.0 }, 1.0));
    let sizes: Vec<_> = (0..=root).map(size).collect();
    let links: Vec<_> = links.into_iter().map(|(from, to)| (from as u32, to as u32)).collect();
    let config = Config {
        vertex_spacing: ROW_GAP,
        ranking_type: RankingType::Up,
        // It removes a few more crossings, in time that grows too fast for large graphs.
        transpose: root <= 100,
        ..Config::default()
    };
    let mut ys = vec![0.0; root + 1];
    for (placed, ..) in rust_sugiyama::from_vertices_and_edges(&sizes, &links, &config) {
        // The library puts the first declared last.
        placed.into_iter().for_each(|(index, (y, _))| ys[index] = -y);
    }
    ys.pop();
    let top = ys.iter().copied().fold(f64::INFINITY, f64::min);
    ys.into_iter().map(|y| (y - top + BOX_HEIGHT / 2.0 + MARGIN).round()).collect()
}

/// The left and right of each column, and the width of all. Gaps grow with the edges in them.
fn extents(widths: &[f64], columns: &[usize], edges: &[(usize, usize)]) -> (Vec<(f64, f64)>, f64) {
    let count = columns.iter().max().map_or(0, |last| last + 1);
    let (mut widest, mut arriving) = (vec![0.0_f64; count], vec![0.0_f64; count]);
    for (&width, &column) in widths.iter().zip(columns) {
        widest[column] = widest[column].max(width);
    }
    edges.iter().for_each(|&(_, to)| arriving[columns[to]] += 1.0);
    let mut right = 0.0;
    let extent = |column: usize| {
        let gap = if column == 0 { MARGIN } else { (36.0 + 4.0 * arriving[column]).min(140.0) };
        let left = right + gap;
        right = left + widest[column];
        (left, right)
    };
    let extents = (0..count).map(extent).collect();
    (extents, right + MARGIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that no two boxes overlap, that all is inside, and that edges go to the right.
    fn assert_sound(boxes: usize, edges: &[(usize, usize)]) -> Layout {
        let layout = lay_out(&vec![50.0; boxes], edges);
        let mut spots = layout.spots.clone();
        spots.sort_by(|a, b| a.left.total_cmp(&b.left).then(a.y.total_cmp(&b.y)));
        for pair in spots.windows(2) {
            assert!(pair[0].right < pair[1].left || pair[1].y - pair[0].y >= BOX_HEIGHT);
        }
        assert!(
            spots.iter().all(|it| it.right < layout.width && it.y > 0.0 && it.y < layout.height)
        );
        assert!(edges.iter().all(|&(from, to)| layout.spots[from].right < layout.spots[to].left));
        layout
    }

    #[test]
    fn boxes_never_overlap() {
        let mut random = fastrand::Rng::with_seed(5);
        for boxes in (0..60).chain([1_000]) {
            let pairs = (1..boxes).flat_map(|to| [to, to]).map(|to| (random.usize(..to + 3), to));
            let edges: BTreeSet<_> = pairs.filter(|(from, to)| from < to).collect();
            assert_sound(boxes, &Vec::from_iter(edges));
        }
    }

    #[test]
    fn the_most_edges_are_laid_out() {
        let mut random = fastrand::Rng::with_seed(5);
        let edge = |index: usize| {
            let to = 256 + index % 1_792;
            (to / 256 * 256 - random.usize(1..=256), to)
        };
        let edges: BTreeSet<_> = (0..16_384).map(edge).collect();
        assert_sound(2_048, &Vec::from_iter(edges));
    }

    #[test]
    fn a_long_edge_goes_around_the_boxes_it_passes() {
        let layout = assert_sound(3, &[(0, 1), (1, 2), (0, 2)]);
        assert!((layout.routes[2][0].y - layout.spots[1].y).abs() > BOX_HEIGHT / 2.0);
    }

    #[test]
    fn the_longest_chain_with_an_edge_from_each_link_to_its_end_stays_bounded() {
        let edges: Vec<_> = (0..2_046).flat_map(|from| [(from, from + 1), (from, 2_047)]).collect();
        let layout = assert_sound(2_048, &edges);
        assert!(layout.routes.iter().map(Vec::len).sum::<usize>() <= MOST_WAYPOINTS);
    }
}
