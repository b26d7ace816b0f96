//! Turns a graph into the source of a `workflow!`.

use crate::graph::{ErrorType, Graph, Node, NodeId, Policy, Port, Retry, Shape, Source};

pub fn programs(seed: u64, graphs: &[Graph]) -> String {
    let (mut workflows, mut table) = (String::new(), String::new());
    for (index, graph) in graphs.iter().enumerate() {
        let name = format!("W{index}");
        let source = workflow(&name, graph);
        let input = if has_input(graph) { ", Value::new(Source::Input)" } else { "" };
        workflows += &format!("workflow! {{\n{source}}}\n\n");
        table += &format!(
            "Program {{
                source: {source:?},
                run: |lab| Box::pin({name}::run(lab{input}).map(|output| output.seen())),
                run_with: |options, lab| Box::pin({name}::run_with(options, lab{input}).map(read)),
            }},\n"
        );
    }
    format!(
        "{workflows}pub const SEED: u64 = {seed};\npub static PROGRAMS: &[Program] = &[\n{table}];"
    )
}

fn has_input(graph: &Graph) -> bool {
    graph.nodes.iter().flat_map(|node| &node.ports).any(|port| port.source == Source::Input)
}

fn workflow(name: &str, graph: &Graph) -> String {
    let mut lines = Vec::new();
    lines.extend(graph.policy.map(on_failure));
    lines.extend(graph.timeout.map(|limit| format!("#[timeout({limit}ms)]")));

    let mut inputs = String::from("#[context] lab: &Lab");
    if has_input(graph) {
        inputs += &format!(", input: {}", value_type(graph, Source::Input));
    }
    let mut output = graph.output.map_or("()".into(), |port| port_type(graph, port));
    if graph.error_type != ErrorType::None {
        output = format!("Result<{output}, {}>", error_type(graph));
    }
    lines.push(format!("workflow {name}({inputs}) -> {output} {{"));
    for (id, node) in graph.nodes.iter().enumerate() {
        let declaration = attributes(id, node).into_iter().chain([signature_and_body(graph, id)]);
        lines.extend(declaration.chain(edges(id, node)).map(|line| format!("    {line}")));
    }
    lines.extend(graph.output.map(|port| format!("    edge {} -> return;", name_of(port.source))));
    lines.join("\n") + "\n}\n"
}

fn attributes(id: NodeId, node: &Node) -> Vec<String> {
    let attributes = [
        node.finally.then(|| "#[finally]".into()),
        node.policy.map(on_failure),
        node.when.then(|| format!("#[when(lab.test({id}, {}))]", seen_ports(node))),
        node.retry.map(retry),
        node.timeout.map(|limit| format!("#[timeout({limit}ms)]")),
        node.catch_panic.then(|| "#[catch_panic]".into()),
    ];
    attributes.into_iter().flatten().collect()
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

fn signature_and_body(graph: &Graph, id: NodeId) -> String {
    let node = &graph.nodes[id];
    let mut ports = String::from("lab: &Lab");
    for (index, &port) in node.ports.iter().enumerate() {
        ports += &format!(", p{index}: {}", port_type(graph, port));
    }
    let value = value_type(graph, Source::Node(id));
    let (output, method) = match node.fallible {
        true => (format!("Result<{value}, {}>", error_type(graph)), "try_work"),
        false => (value, "work"),
    };
    format!("node n{id}({ports}) -> {output} {{ lab.{method}({id}, {}).await }}", seen_ports(node))
}

fn seen_ports(node: &Node) -> String {
    let ports: Vec<_> = (0..node.ports.len()).map(|index| format!("p{index}.seen()")).collect();
    format!("&[{}]", ports.join(", "))
}

fn edges(id: NodeId, node: &Node) -> impl Iterator<Item = String> {
    let ports = node.ports.iter().enumerate();
    let values =
        ports.map(move |(index, port)| format!("edge {} -> n{id}.p{index};", name_of(port.source)));
    // The `=>` edges are written first, which must not make them win a tie.
    node.after.iter().map(move |source| format!("edge n{source} => n{id};")).chain(values)
}

fn name_of(source: Source) -> String {
    match source {
        Source::Input => "input".into(),
        Source::Node(id) => format!("n{id}"),
    }
}

/// A value is `Clone` only where the language allows itself a clone.
fn value_type(graph: &Graph, source: Source) -> String {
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
