//! The graph as shapes for an SVG.

use std::collections::BTreeMap;

use super::Row;
use super::layout::{BOX_HEIGHT, Spot, lay_out};
use crate::text::shortened;

/// The advance of the page's monospace font.
const CHARACTER_WIDTH: f64 = 7.3;
const LONGEST_LABEL: usize = 32;

/// A box of the graph.
pub enum Shape {
    /// With the position of its row.
    Node(usize),
    Match(String),
    /// An input, or `return`.
    End(String),
}

/// An edge between the shapes at two positions.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub title: String,
    pub is_order: bool,
    pub is_stream: bool,
    pub is_critical: bool,
}

/// A graph that is laid out.
pub struct Picture {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) boxes: Vec<Placed>,
    /// One for all the arrows from one shape to another, with its path. Those on the critical path
    /// come last, so that they lie on top.
    pub(super) curves: Vec<(Arrow, String)>,
}

pub(super) struct Placed {
    pub shape: Shape,
    pub label: String,
    pub x: f64,
    pub y: f64,
    pub width: f64,
}

impl Picture {
    /// The arrows make no cycle.
    pub fn new(shapes: Vec<Shape>, arrows: impl IntoIterator<Item = Arrow>, rows: &[Row]) -> Self {
        let mut bundles = BTreeMap::<_, Arrow>::new();
        for arrow in arrows {
            match bundles.get_mut(&(arrow.from, arrow.to)) {
                Some(bundle) => bundle.join(&arrow),
                None => _ = bundles.insert((arrow.from, arrow.to), arrow),
            }
        }

        let mut boxes = Vec::from_iter(shapes.into_iter().map(|shape| Placed::new(shape, rows)));
        let widths = Vec::from_iter(boxes.iter().map(|placed| placed.width));
        let layout = lay_out(&widths, &Vec::from_iter(bundles.keys().copied()));
        for (placed, spot) in boxes.iter_mut().zip(&layout.spots) {
            (placed.x, placed.y) = (spot.left, spot.y - BOX_HEIGHT / 2.0);
            placed.width = spot.right - spot.left;
        }

        let routed = bundles.into_iter().zip(&layout.routes);
        let mut curves = Vec::from_iter(routed.map(|(((from, to), arrow), route)| {
            (arrow, path(layout.spots[from], route, layout.spots[to]))
        }));
        curves.sort_by_key(|(arrow, _)| arrow.is_critical);
        Self { width: layout.width, height: layout.height, boxes, curves }
    }
}

impl Arrow {
    fn join(&mut self, other: &Self) {
        self.title += &format!("\n{}", other.title);
        self.is_order &= other.is_order;
        self.is_stream |= other.is_stream;
        self.is_critical |= other.is_critical;
    }
}

impl Placed {
    fn new(shape: Shape, rows: &[Row]) -> Self {
        let (name, extra) = match &shape {
            // A node also shows its mark and its duration.
            &Shape::Node(row) => (&rows[row].name, 3 + rows[row].time().chars().count()),
            Shape::Match(name) | Shape::End(name) => (name, 0),
        };
        let label = shortened(name, LONGEST_LABEL);
        let width = ((label.chars().count() + extra) as f64 * CHARACTER_WIDTH + 22.0).round();
        Self { shape, label, x: 0.0, y: 0.0, width }
    }
}

/// Level inside each column, with an S-curve across each gap.
fn path(from: Spot, route: &[Spot], to: Spot) -> String {
    let arrowhead = to.left - 6.0;
    let end = Spot { left: arrowhead, right: arrowhead, y: to.y };
    let (mut path, mut last) = (format!("M{} {}", from.right, from.y), from);
    for &next in route.iter().chain([&end]) {
        let middle = (last.right + next.left) / 2.0;
        path += &format!(
            "C{middle} {} {middle} {y} {} {y}H{}",
            last.y,
            next.left,
            next.right,
            y = next.y
        );
        last = next;
    }
    path
}
