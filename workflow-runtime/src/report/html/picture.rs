//! The picture of a plan.

use std::collections::{HashMap, HashSet};

use super::drawing::{self, Picture, Row, Shape};
use super::row_of;
use crate::graph::{Arrow, Vertex, arrows, vertices};
use crate::plan::Plan;

pub(super) fn of(plan: &Plan, rows: &[Row], critical_path: &[usize]) -> Picture {
    let vertices = Vec::from_iter(vertices(plan));
    let position: HashMap<_, _> = vertices.iter().copied().zip(0_usize..).collect();
    let shapes = vertices.iter().map(|&vertex| match vertex {
        Vertex::Node(node) => Shape::Node(row_of(plan, node)),
        Vertex::Match(_) => Shape::Match(vertex.name(plan).to_owned()),
        Vertex::Input(_) | Vertex::Return => Shape::End(vertex.name(plan).to_owned()),
    });
    let critical = critical_steps(plan, critical_path);
    let arrows = arrows(plan).map(|arrow| drawing::Arrow {
        from: position[&arrow.from],
        to: position[&arrow.to],
        title: title(plan, &arrow),
        is_order: arrow.is_order(),
        is_stream: arrow.is_stream(),
        is_critical: critical.contains(&(arrow.from, arrow.to)),
    });
    Picture::new(shapes.collect(), arrows, rows)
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
