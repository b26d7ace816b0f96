//! The graph as inline SVG, which needs no script, no network and no set-up.

use std::collections::BTreeMap;

use super::arms_to;
use super::layout::{Layout, Spot};
use crate::graph::{Edge, Graph, Source};
use crate::syntax::Join;
use crate::text;

/// The advance of rustdoc's code font at the size of a name.
const CHARACTER_WIDTH: f64 = 8.4;
const BOX_HEIGHT: f64 = 30.0;
const ROW_HEIGHT: f64 = 70.0;
/// How far the picture shrinks to fit the page before it scrolls.
const SMALLEST_SCALE: f64 = 0.7;
/// How many characters of a pattern and its guard are drawn. The table has them all.
const PATTERN_WIDTH: usize = 32;

/// One line of HTML, since Markdown would end the block at an empty one.
pub fn html(graph: &Graph<'_>) -> String {
    let mut picture = Picture::new(graph);
    for (index, input) in graph.inputs.iter().enumerate() {
        if graph.outgoing(Source::Input(index)).any(|edge| is_written(graph, edge)) {
            picture.inputs[index] = picture.add(&input.syntax.name, Shape::End, Vec::new());
        }
    }
    graph.order.iter().for_each(|place| picture.add_node(place.node));
    if let Some(edge) = graph.output {
        let links = picture.links(&graph.edges[edge]);
        picture.add("return", Shape::End, links);
    }
    picture.html()
}

/// Whether the user wrote this edge, or a context, a binding or a key feeds its port without one.
fn is_written(graph: &Graph<'_>, edge: &Edge<'_>) -> bool {
    match edge.source {
        Source::Node(_) => graph.bound_by(edge).is_none(),
        Source::Input(_) if edge.join != Join::List || graph.matched_by(edge).is_some() => true,
        Source::Input(input) => {
            let is_namesake =
                |port: &crate::syntax::Parameter| port.name == graph.source_text(edge);
            !(graph.is_context(input) && graph.port(edge.target).is_some_and(is_namesake))
        }
        Source::Stream(..) => true,
        Source::Run => false,
    }
}

#[derive(Clone, Copy)]
enum Shape {
    Node,
    Match,
    /// An input or `return`.
    End,
    /// Bare text on the way of some edges: a pattern, or the word for a merge, a race or a stream.
    Caption,
}

/// An edge, or the part of one that ends or begins at a caption.
struct Link {
    /// The spot that it comes from.
    source: usize,
    title: String,
    is_order: bool,
}

struct Picture<'a> {
    graph: &'a Graph<'a>,
    layout: Layout,
    /// The spot of each input and node that has been added.
    inputs: Vec<usize>,
    nodes: Vec<usize>,
    /// By match, the spot of each arm's pattern.
    arms: Vec<Vec<usize>>,
    /// Each with its spot and its text.
    boxes: Vec<(usize, String, Shape)>,
    /// By the spots of their ends.
    edges: BTreeMap<(usize, usize), Vec<Link>>,
}

impl<'a> Picture<'a> {
    fn new(graph: &'a Graph<'a>) -> Self {
        let (inputs, nodes) = (vec![0; graph.inputs.len()], vec![0; graph.nodes.len()]);
        let arms = vec![Vec::new(); graph.matches.len()];
        let (layout, boxes, edges) = Default::default();
        Self { graph, layout, inputs, nodes, arms, boxes, edges }
    }

    /// Adds a declared node, or a match with its patterns.
    fn add_node(&mut self, node: usize) {
        let (graph, syntax) = (self.graph, self.graph.nodes[node].syntax);
        let edges = graph.incoming(node).filter(|edge| edge.is_first() && is_written(graph, edge));
        let links = edges.flat_map(|edge| self.links(edge)).collect();
        let Some(choice) = graph.matches.get(node) else {
            let other = syntax.attributes.withdraw_on.as_ref();
            let until = other.map(|other| format!(", until {}", text::name(&other.value)));
            let label = format!("{}{}", syntax.name, until.unwrap_or_default());
            self.nodes[node] = self.add(&label, Shape::Node, links);
            return;
        };
        let source = self.add(&syntax.name, Shape::Match, links);
        for title in choice.syntax.arms.iter().map(|arm| arm.text()) {
            let label = match title.char_indices().nth(PATTERN_WIDTH) {
                Some((end, _)) => format!("{}…", &title[..end]),
                None => title.clone(),
            };
            let spot =
                self.add(&label, Shape::Caption, vec![Link { source, title, is_order: false }]);
            self.arms[node].push(spot);
        }
    }

    /// What leads to the target of `edge` and its alternatives. Adds the caption where those meet.
    fn links(&mut self, edge: &Edge<'_>) -> Vec<Link> {
        let (graph, is_order) = (self.graph, !edge.carries_value());
        if let Some((choice, arms)) = arms_to(graph, edge) {
            let link = |arm: usize| {
                let title = graph.matches[choice].syntax.arms[arm].text();
                Link { source: self.arms[choice][arm], title, is_order: false }
            };
            return arms.into_iter().map(link).collect();
        }
        let links = graph.alternatives(edge).iter().filter_map(|edge| {
            let source = match edge.source {
                Source::Input(input) => self.inputs[input],
                Source::Node(node) | Source::Stream(node, _) => self.nodes[node],
                Source::Run => return None,
            };
            Some(Link { source, title: title(graph, edge), is_order })
        });
        let links = links.collect();
        let word = match edge.join {
            Join::List if edge.is_stream() => "~>",
            Join::List => return links,
            Join::Merge => "or",
            Join::Race => "first",
        };
        let source = self.add(word, Shape::Caption, links);
        vec![Link { source, title: graph.target_text(edge.target), is_order }]
    }

    fn add(&mut self, label: &str, shape: Shape, links: Vec<Link>) -> usize {
        let sources: Vec<_> = links.iter().map(|link| link.source).collect();
        let width = (label.chars().count() as f64 * CHARACTER_WIDTH / 2.0).round() * 2.0 + 26.0;
        let spot = self.layout.add(width, &sources);
        for link in links {
            self.edges.entry((link.source, spot)).or_default().push(link);
        }
        self.boxes.push((spot, escape(label), shape));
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
            .map(|(spot, label, shape)| self.shape(*spot, label, *shape))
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

    fn shape(&self, spot: usize, label: &str, shape: Shape) -> String {
        let spot = &self.layout.spots[spot];
        let (x, y, width) = (spot.x - spot.width / 2.0, top(spot), spot.width);
        let rectangle = |corner: u8, fill: &str| {
            format!(
                "<rect x='{x}' y='{y}' width='{width}' height='{BOX_HEIGHT}' rx='{corner}' \
                 stroke='gray' style='fill:{fill}'></rect>"
            )
        };
        let outline = match shape {
            Shape::Node => rectangle(4, "var(--code-block-background-color,none)"),
            Shape::End => rectangle(15, "none"),
            // A diamond, drawn out to hold its text.
            Shape::Match => format!(
                "<path d='M{x} {}l12 -{half}h{side}l12 {half}l-12 {half}h-{side}z' stroke='gray' \
                 fill='none'></path>",
                y + BOX_HEIGHT / 2.0,
                half = BOX_HEIGHT / 2.0,
                side = width - 24.0,
            ),
            Shape::Caption => String::new(),
        };
        format!("{outline}<text x='{}' y='{}'>{label}</text>", spot.x, y + 20.0)
    }

    /// Upright inside each row, with an S-curve between rows.
    fn edge(&self, (source, target): (usize, usize), links: &[Link]) -> String {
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
        let is_order = links.iter().all(|link| link.is_order);
        let dashes = if is_order { " stroke-dasharray='4 3'" } else { "" };
        let titles: Vec<_> = links.iter().map(|link| escape(&link.title)).collect();
        format!("<path d='{path}'{dashes}><title>{}</title></path>", titles.join("&#10;"))
    }
}

fn title(graph: &Graph<'_>, edge: &Edge<'_>) -> String {
    let (source, target) = (graph.source_text(edge), graph.target_text(edge.target));
    if graph.matched_by(edge).is_some() {
        return target;
    }
    let arrow = match edge.carries_value() {
        true if edge.is_stream() => "~>",
        true => "->",
        false => "=>",
    };
    let ty = graph.port(edge.target).map(|port| format!(": {}", text::compact(&port.ty)));
    format!("{source} {arrow} {target}{}", ty.unwrap_or_default())
}

/// `text` as HTML, on one line.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(['\n', '\r'], " ")
}

fn top(spot: &Spot) -> f64 {
    spot.row as f64 * ROW_HEIGHT + 1.0
}
