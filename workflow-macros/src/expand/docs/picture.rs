//! The graph as inline SVG, which needs no script, no network and no set-up.

use std::collections::BTreeMap;

use super::layout::{Layout, Spot};
use crate::graph::{Edge, Graph, Source};
use crate::text;

/// The advance of rustdoc's code font at the size of a name.
const CHARACTER_WIDTH: f64 = 8.4;
const BOX_HEIGHT: f64 = 30.0;
const ROW_HEIGHT: f64 = 70.0;
/// How far the picture shrinks to fit the page before it scrolls.
const SMALLEST_SCALE: f64 = 0.7;

/// One line of HTML, since Markdown would end the block at an empty one.
pub fn html(graph: &Graph<'_>) -> String {
    let mut picture = Picture::new(graph);
    for (index, input) in graph.inputs.iter().enumerate() {
        if graph.outgoing(Source::Input(index)).any(|edge| is_written(graph, edge)) {
            picture.inputs[index] = picture.add(&input.syntax.name, false, [].into_iter());
        }
    }
    for place in &graph.order {
        let name = &graph.nodes[place.node].syntax.name;
        picture.nodes[place.node] = picture.add(name, true, graph.incoming(place.node));
    }
    if let Some(edge) = graph.output {
        picture.add("return", false, graph.alternatives(&graph.edges[edge]).iter());
    }
    picture.html()
}

/// Whether the user wrote this edge, or a context or a key feeds its port without one.
fn is_written(graph: &Graph<'_>, edge: &Edge<'_>) -> bool {
    match edge.source {
        Source::Node(_) => true,
        Source::Input(input) => {
            let is_namesake =
                |port: &crate::syntax::Parameter| port.name == graph.source_text(edge);
            !(graph.is_context(input) && graph.port(edge.target).is_some_and(is_namesake))
        }
        Source::Run => false,
    }
}

struct Picture<'a> {
    graph: &'a Graph<'a>,
    layout: Layout,
    /// The spot of each input and node that has been added.
    inputs: Vec<usize>,
    nodes: Vec<usize>,
    /// A spot, its name, and whether it is a node.
    boxes: Vec<(usize, &'a str, bool)>,
    /// By the spots of their ends.
    edges: BTreeMap<(usize, usize), Vec<&'a Edge<'a>>>,
}

impl<'a> Picture<'a> {
    fn new(graph: &'a Graph<'a>) -> Self {
        let (inputs, nodes) = (vec![0; graph.inputs.len()], vec![0; graph.nodes.len()]);
        let (layout, boxes, edges) = Default::default();
        Self { graph, layout, inputs, nodes, boxes, edges }
    }

    fn add(
        &mut self,
        name: &'a str,
        is_node: bool,
        edges: impl Iterator<Item = &'a Edge<'a>>,
    ) -> usize {
        let edges: Vec<_> = edges.filter(|edge| is_written(self.graph, edge)).collect();
        let source = |edge: &&Edge<'_>| match edge.source {
            Source::Input(input) => Some(self.inputs[input]),
            Source::Node(node) => Some(self.nodes[node]),
            Source::Run => None,
        };
        let sources: Vec<_> = edges.iter().filter_map(source).collect();
        let width = (name.chars().count() as f64 * CHARACTER_WIDTH / 2.0).round() * 2.0 + 26.0;
        let spot = self.layout.add(width, &sources);
        for (source, edge) in sources.into_iter().zip(edges) {
            self.edges.entry((source, spot)).or_default().push(edge);
        }
        self.boxes.push((spot, name, is_node));
        spot
    }

    fn html(mut self) -> String {
        let (width, rows) = self.layout.arrange();
        let height = (rows - 1) as f64 * ROW_HEIGHT + BOX_HEIGHT + 2.0;
        let edges: String =
            self.edges.iter().map(|(&ends, edges)| self.edge(ends, edges)).collect();
        let boxes: String = self
            .boxes
            .iter()
            .map(|&(spot, name, is_node)| self.shape(spot, name, is_node))
            .collect();
        // Colours come from rustdoc's theme. The page may have several pictures, with one arrowhead.
        format!(
            "<div style='overflow:auto;max-height:80vh;margin-bottom:1em'>\
             <svg viewBox='0 0 {width} {height}' role='img' aria-label='The graph of the workflow' \
             style='display:block;width:100%;max-width:{width}px;min-width:{least:.0}px;\
             font:14px var(--font-family-code,monospace)'>\
             <marker id='workflow-arrow' viewBox='0 0 8 8' refX='1' refY='4' markerWidth='7' \
             markerHeight='7' orient='auto'><path d='M0 0L8 4L0 8z' fill='gray'></path></marker>\
             <g fill='none' stroke='gray' marker-end='url(#workflow-arrow)'>{edges}</g>\
             <g fill='currentColor' text-anchor='middle'>{boxes}</g></svg></div>",
            least = width * SMALLEST_SCALE,
        )
    }

    fn shape(&self, spot: usize, name: &str, is_node: bool) -> String {
        let spot = &self.layout.spots[spot];
        let (fill, corner) =
            if is_node { ("var(--code-block-background-color,none)", 4) } else { ("none", 15) };
        format!(
            "<rect x='{}' y='{}' width='{}' height='{BOX_HEIGHT}' rx='{corner}' stroke='gray' \
             style='fill:{fill}'></rect><text x='{}' y='{}'>{name}</text>",
            spot.x - spot.width / 2.0,
            top(spot),
            spot.width,
            spot.x,
            top(spot) + 20.0,
        )
    }

    /// Upright inside each row, with an S-curve between rows.
    fn edge(&self, (source, target): (usize, usize), edges: &[&Edge<'_>]) -> String {
        let start = &self.layout.spots[source];
        let (mut x, mut y) = (start.x, top(start) + BOX_HEIGHT);
        let mut path = format!("M{x} {y}");
        for spot in self.layout.route(source, target) {
            let is_waypoint = spot.width == 0.0;
            let (enters, leaves) = if is_waypoint { (0.0, BOX_HEIGHT) } else { (-8.0, -6.0) };
            let (middle, to) = ((y + top(spot) + enters) / 2.0, spot.x);
            y = top(spot) + leaves;
            path += &format!("C{x} {middle} {to} {middle} {to} {}V{y}", top(spot) + enters);
            x = to;
        }
        let carries_value = edges.iter().any(|edge| edge.carries_value());
        let dashes = if carries_value { "" } else { " stroke-dasharray='4 3'" };
        let titles: Vec<_> = edges.iter().map(|edge| self.title(edge)).collect();
        format!("<path d='{path}'{dashes}><title>{}</title></path>", titles.join("&#10;"))
    }

    fn title(&self, edge: &Edge<'_>) -> String {
        let (source, target) = (self.graph.source_text(edge), self.graph.target_text(edge.target));
        let arrow = if edge.carries_value() { "->" } else { "=>" };
        let ty = self.graph.port(edge.target).map(|port| format!(": {}", text::compact(&port.ty)));
        let title = format!("{source} {arrow} {target}{}", ty.unwrap_or_default());
        title.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\n', " ")
    }
}

fn top(spot: &Spot) -> f64 {
    spot.row as f64 * ROW_HEIGHT + 1.0
}
