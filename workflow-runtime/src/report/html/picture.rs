//! The graph as shapes for an SVG.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::layout::{BOX_HEIGHT, Spot, lay_out};
use super::row_of;
use super::rows::Row;
use crate::graph::{Arrow, Vertex, arrows, vertices};
use crate::plan::Plan;
use crate::text::shortened;

/// The advance of the page's monospace font.
const CHARACTER_WIDTH: f64 = 7.3;
const LONGEST_LABEL: usize = 32;

pub(super) struct Picture {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
    /// Those on the critical path come last, so that they lie on top.
    pub curves: Vec<Curve>,
}

/// A node, a match, an input or `return`.
pub(super) struct Shape {
    /// The position of its row, if it is a node.
    pub node: Option<usize>,
    pub is_match: bool,
    pub label: String,
    pub x: f64,
    pub y: f64,
    pub width: f64,
}

/// All the edges from one shape to another.
pub(super) struct Curve {
    pub from: usize,
    pub to: usize,
    pub path: String,
    pub title: String,
    pub is_order: bool,
    pub is_stream: bool,
    pub is_critical: bool,
}

impl Picture {
    pub fn of(plan: &Plan, rows: &[Row], critical_path: &[usize]) -> Self {
        let vertices: Vec<_> = vertices(plan).collect();
        let shape_of: HashMap<_, _> = vertices.iter().copied().zip(0_usize..).collect();
        let mut bundles = BTreeMap::<_, Vec<_>>::new();
        for arrow in arrows(plan) {
            bundles.entry((shape_of[&arrow.from], shape_of[&arrow.to])).or_default().push(arrow);
        }

        let mut shapes: Vec<_> = vertices.iter().map(|&it| Shape::new(it, plan, rows)).collect();
        let widths: Vec<_> = shapes.iter().map(|shape| shape.width).collect();
        let layout = lay_out(&widths, &bundles.keys().copied().collect::<Vec<_>>());
        for (shape, spot) in shapes.iter_mut().zip(&layout.spots) {
            (shape.x, shape.y) = (spot.left, spot.y - BOX_HEIGHT / 2.0);
            shape.width = spot.right - spot.left;
        }

        let critical = critical_steps(plan, critical_path);
        let routed = bundles.into_iter().zip(&layout.routes);
        let mut curves: Vec<_> = routed
            .map(|(((from, to), arrows), route)| Curve {
                from,
                to,
                path: path(layout.spots[from], route, layout.spots[to]),
                title: arrows.iter().map(|it| title(plan, it)).collect::<Vec<_>>().join("\n"),
                is_order: arrows.iter().all(Arrow::is_order),
                is_stream: arrows.iter().any(Arrow::is_stream),
                is_critical: critical.contains(&(vertices[from], vertices[to])),
            })
            .collect();
        curves.sort_by_key(|curve| curve.is_critical);
        Self { width: layout.width, height: layout.height, shapes, curves }
    }
}

impl Shape {
    fn new(vertex: Vertex, plan: &Plan, rows: &[Row]) -> Self {
        let node = if let Vertex::Node(node) = vertex { Some(row_of(plan, node)) } else { None };
        let label = shortened(vertex.name(plan), LONGEST_LABEL);
        // A node also shows its mark and its duration.
        let extra = node.map_or(0, |node| 3 + rows[node].duration().chars().count());
        let width = ((label.chars().count() + extra) as f64 * CHARACTER_WIDTH + 22.0).round();
        Self { node, is_match: matches!(vertex, Vertex::Match(_)), label, x: 0.0, y: 0.0, width }
    }
}

/// The ends of the arrows along the critical path, and through the matches on it.
fn critical_steps(plan: &Plan, critical_path: &[usize]) -> HashSet<(Vertex, Vertex)> {
    let mut steps = HashSet::new();
    for pair in critical_path.windows(2) {
        let (from, to) = (Vertex::Node(pair[0]), Vertex::Node(pair[1]));
        steps.insert((from, to));
        for next in plan.nodes[pair[0]].successors.iter().map(|&next| usize::from(next)) {
            let node = &plan.nodes[next];
            if node.is_match() && node.successors.contains(&(pair[1] as u16)) {
                steps.extend([(from, Vertex::Match(next)), (Vertex::Match(next), to)]);
            }
        }
    }
    steps
}

fn title(plan: &Plan, arrow: &Arrow) -> String {
    let Some(edge) = arrow.info(plan) else { return arrow.to.name(plan).to_owned() };
    edge.ty().map_or_else(|| edge.to_string(), |ty| format!("{edge}: {ty}"))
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
