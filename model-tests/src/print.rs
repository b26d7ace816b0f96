//! Turns a graph into the source of a `workflow!`.
//!
//! The source needs the names in [`prelude`](crate::prelude). Its workflow takes a `Lab` as its
//! context, and then `lab.input()` if the graph has an input.

use crate::graph::{
    Each, ErrorType, Graph, Node, NodeId, Policy, Port, Retry, Shape, Source, Thread,
};

/// Declares the workflow `name` and those nested in it, each under `marker`, such as `#[durable]`.
pub fn workflows(name: &str, graph: &Graph, marker: &str) -> String {
    Scope { name: name.into(), graph, marker, path: "Path::ROOT".into(), indices: 0 }.workflows()
}

/// A workflow, and its place in the outermost one.
struct Scope<'a> {
    name: String,
    graph: &'a Graph,
    marker: &'a str,
    /// An expression for the path of its run.
    path: String,
    /// How many `each` nodes it is nested in. Their items are its contexts `i0`, `i1` and so on.
    indices: usize,
}

impl Scope<'_> {
    fn workflows(&self) -> String {
        let inner = (0..self.graph.nodes.len()).filter_map(|id| self.inner(id));
        inner.fold(self.workflow(), |source, inner| source + &inner.workflows())
    }

    fn inner(&self, id: NodeId) -> Option<Self> {
        let node = &self.graph.nodes[id];
        Some(Self {
            name: format!("{}N{id}", self.name),
            graph: node.nested.as_ref()?,
            marker: self.marker,
            path: self.path_of_body(id),
            indices: self.indices + usize::from(node.each.is_some()),
        })
    }

    fn path_of_body(&self, id: NodeId) -> String {
        let item = self.graph.nodes[id].each.map(|_| format!(".item(i{})", self.indices));
        format!("{}.node({id}){}", self.path, item.unwrap_or_default())
    }

    fn workflow(&self) -> String {
        let graph = self.graph;
        let mut lines = vec![self.marker.to_owned()];
        lines.extend(graph.policy.map(on_failure));
        lines.extend(graph.timeout.map(|limit| format!("#[timeout({limit}ms)]")));

        let mut inputs = String::from("#[context] lab: Lab");
        inputs.extend((0..self.indices).map(|index| format!(", #[context] i{index}: usize")));
        if graph.has_input() {
            inputs += &format!(", input: {}", value_type(graph, Source::Input));
        }
        let mut output = output_type(graph);
        if graph.error_type != ErrorType::None {
            output = format!("Result<{output}, {}>", error_type(graph));
        }
        lines.push(format!("workflow {}({inputs}) -> {output} {{", self.name));
        for id in 0..graph.nodes.len() {
            let declaration = self.attributes(id).chain([self.signature_and_body(id)]);
            lines.extend(declaration.chain(self.edges(id)).map(|line| format!("    {line}")));
        }
        lines.extend(
            graph.output.map(|port| format!("    edge {} -> return;", name_of(port.source))),
        );
        lines.join("\n") + "\n}\n"
    }

    fn attributes(&self, id: NodeId) -> impl Iterator<Item = String> {
        let node = &self.graph.nodes[id];
        let when = || format!("#[when(lab.test({}.node({id}), {}))]", self.path, seen_ports(node));
        let attributes = [
            node.finally.then(|| "#[finally]".into()),
            node.policy.map(on_failure),
            node.when.then(when),
            node.each.map(|options| each(self.indices, options)),
            node.retry.map(retry),
            node.timeout.map(|limit| format!("#[timeout({limit}ms)]")),
            node.catch_panic.then(|| "#[catch_panic]".into()),
            node.thread.map(|thread| format!("#[{thread:?}]").to_lowercase()),
        ];
        attributes.into_iter().flatten()
    }

    fn signature_and_body(&self, id: NodeId) -> String {
        let (graph, node) = (self.graph, &self.graph.nodes[id]);
        let owns_lab = node.thread.is_some() || node.nested.is_some();
        let mut ports = String::from(if owns_lab { "lab: Lab" } else { "lab: &Lab" });
        let indices = self.indices + usize::from(node.each.is_some());
        ports.extend((0..indices).map(|index| format!(", i{index}: usize")));
        for (index, port) in node.whole_ports() {
            ports += &format!(", p{index}: {}", port_type(graph, port));
        }
        let mut output = body_type(graph, id);
        if node.fallible {
            output = format!("Result<{output}, {}>", error_type(graph));
        }
        let body = if let Some(inner) = self.inner(id) {
            format!("= workflow {};", inner.name)
        } else {
            let arguments = format!("{}, {}", self.path_of_body(id), seen_ports(node));
            let call = match node.thread {
                Some(Thread::Blocking) => format!("lab.block({arguments})"),
                _ => format!("lab.work({arguments}).await"),
            };
            format!("{{ {} }}", if node.fallible { call } else { format!("infallible({call})") })
        };
        format!("node n{id}({ports}) -> {output} {body}")
    }

    fn edges(&self, id: NodeId) -> impl Iterator<Item = String> {
        let node = &self.graph.nodes[id];
        let items = node.each.map(|_| (format!("i{}", self.indices), node.ports[0]));
        let ports = items
            .into_iter()
            .chain(node.whole_ports().map(|(index, port)| (format!("p{index}"), port)));
        let values = ports
            .map(move |(name, port)| format!("edge {} -> n{id}.{name};", name_of(port.source)));
        // The `=>` edges are written first, which must not make them win a tie.
        node.after.iter().map(move |source| format!("edge n{source} => n{id};")).chain(values)
    }
}

fn each(index: usize, Each { limit, keep_going }: Each) -> String {
    let mut options = format!("i{index}");
    options.extend(limit.map(|limit| format!(", limit = {limit}")));
    options.extend(keep_going.then_some(", keep_going"));
    format!("#[each({options})]")
}

fn on_failure(policy: Policy) -> String {
    let name = match policy {
        Policy::Continue => "continue",
        Policy::Skip => "skip",
        Policy::Ignore => "ignore",
        Policy::FailFast => "fail_fast",
        Policy::Drain => "drain",
    };
    format!("#[on_failure({name})]")
}

fn retry(Retry { times, backoff, max_backoff, within, reads_error }: Retry) -> String {
    let mut options = format!("{times}, backoff = {backoff}ms, max_backoff = {max_backoff}ms");
    options.extend(within.map(|limit| format!(", within = {limit}ms")));
    if reads_error {
        options += ", only = |error| lab.is_transient(error.fault)";
        options += ", delay = |error| lab.retry_after(error.fault)";
    }
    format!("#[retry({options})]")
}

fn seen_ports(node: &Node) -> String {
    let ports: Vec<_> = node.whole_ports().map(|(index, _)| format!("p{index}.seen()")).collect();
    format!("vec![{}]", ports.join(", "))
}

fn name_of(source: Source) -> String {
    match source {
        Source::Input => "input".into(),
        Source::Node(id) => format!("n{id}"),
    }
}

fn output_type(graph: &Graph) -> String {
    graph.output.map_or("()".into(), |port| port_type(graph, port))
}

/// The type that travels down the edges of `source`.
fn value_type(graph: &Graph, source: Source) -> String {
    let Source::Node(id) = source else { return single_type(graph, source) };
    let body = body_type(graph, id);
    match graph.nodes[id].each {
        None => body,
        Some(Each { keep_going: false, .. }) => format!("Vec<{body}>"),
        Some(_) => format!("Vec<Result<{body}, {}>>", error_type(graph)),
    }
}

fn body_type(graph: &Graph, id: NodeId) -> String {
    graph.nodes[id]
        .nested
        .as_ref()
        .map_or_else(|| single_type(graph, Source::Node(id)), output_type)
}

/// A value is `Clone` only where the language allows itself a clone.
fn single_type(graph: &Graph, source: Source) -> String {
    let kind = if graph.clone_allowance(source) == Some(0) { "Unique" } else { "Cloneable" };
    format!("Value<{kind}>")
}

fn error_type(graph: &Graph) -> String {
    format!("Error<{:?}>", graph.error_type)
}

fn port_type(graph: &Graph, port: Port) -> String {
    let lend = |borrows: bool, name: String| if borrows { format!("&{name}") } else { name };
    let value = lend(port.borrows_value, value_type(graph, port.source));
    let error = error_type(graph);
    let error = if port.names_node { format!("Failure<{error}>") } else { error };
    let error = lend(port.borrows_error, error);
    match port.shape {
        Shape::Plain => value,
        Shape::Option => format!("Option<{value}>"),
        Shape::Result => format!("Result<{value}, {error}>"),
        Shape::OptionOfResult => format!("Option<Result<{value}, {error}>>"),
        Shape::ResultOfOption => format!("Result<Option<{value}>, {error}>"),
    }
}
