//! Turns a graph into the source of a `workflow!`.
//!
//! The source needs the names in [`prelude`](crate::prelude). Its workflow takes a `Lab` as its
//! context, and then `lab.input()` if the graph has an input.

use crate::graph::{
    Cleanup, Each, ErrorType, FIRST_ARM, Graph, Node, NodeId, Policy, Port, Repeat, Retry, Shape,
    Source, Thread,
};

/// Declares the workflow `name` and those nested in it, each under `marker`, such as `#[durable]`.
pub fn workflows(name: &str, graph: &Graph, marker: &str) -> String {
    Scope { name: name.into(), graph, marker, path: "Path::ROOT".into(), indices: 0 }.workflows()
}

/// Each signal of the workflow `name`: the nodes that lead to it, and the expression that names it.
pub fn signals(name: &str, graph: &Graph) -> Vec<(Vec<NodeId>, String)> {
    let mut found = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        found.extend(node.is_signal.then(|| (vec![id], format!("{name}::SIGNALS.n{id}"))));
        let nested = node.nested.iter().flat_map(|inner| signals(&nested_name(name, id), inner));
        found.extend(nested.map(|(nodes, signal)| ([vec![id], nodes].concat(), signal)));
    }
    found
}

fn nested_name(outer: &str, node: NodeId) -> String {
    format!("{outer}N{node}")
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
            name: nested_name(&self.name, id),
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
        for id in graph.declared() {
            let declaration = self.attributes(id).chain([self.signature_and_body(id)]);
            lines.extend(declaration.chain(self.edges(id)).map(|line| format!("    {line}")));
        }
        lines.extend((0..graph.nodes.len()).filter_map(|id| choice(graph, id)));
        lines.extend(
            graph.output.map(|port| format!("    edge {} -> return;", name_of(port.source))),
        );
        lines.join("\n") + "\n}\n"
    }

    fn attributes(&self, id: NodeId) -> impl Iterator<Item = String> {
        let node = &self.graph.nodes[id];
        let ports = self.seen_ports(node).join(", ");
        let when = || format!("#[when(lab.test({}.node({id}), vec![{ports}]))]", self.path);
        let throttle = "#[throttle(lab.throttle(), cost = lab.script().limits.cost)]";
        let attributes = [
            node.finally.then(|| closing(node.cleanup)),
            node.is_commit.then(|| "#[commit]".into()),
            node.policy.map(on_failure),
            node.when.then(when),
            node.each.map(|options| each(self.indices, options)),
            node.withdraw_on.map(|other| format!("#[withdraw_on(n{other})]")),
            node.delay.map(|delay| format!("#[after({delay}ms)]")),
            node.repeat.map(|options| repeat(node, options)),
            node.is_throttled.then(|| throttle.into()),
            node.retry.map(retry),
            node.timeout.map(|limit| format!("#[timeout({limit}ms)]")),
            node.catch_panic.then(|| "#[catch_panic]".into()),
            node.thread.map(|thread| format!("#[{thread:?}]").to_lowercase()),
        ];
        attributes.into_iter().flatten()
    }

    fn signature_and_body(&self, id: NodeId) -> String {
        let (graph, node) = (self.graph, &self.graph.nodes[id]);
        if node.is_signal {
            return format!("signal n{id}: {};", body_type(graph, id));
        }
        let owns_lab = node.thread.is_some() || node.nested.is_some();
        let mut ports = String::from(if owns_lab { "lab: Lab" } else { "lab: &Lab" });
        ports.extend((0..self.indices).map(|index| format!(", i{index}: usize")));
        if let Some(each) = node.each {
            let item = if each.batch.is_some() { "Vec<usize>" } else { "usize" };
            ports += &format!(", i{}: {item}", self.indices);
        }
        for (index, port) in node.whole_ports() {
            let value = match node.step().filter(|_| node.undoes_items()) {
                Some(step) if port.source == Source::Node(step) => body_type(graph, step),
                _ => value_type(graph, port.source),
            };
            let (name, port) = (port_name(graph, index, port), port_type(graph, port, value));
            ports += &format!(", {name}: {port}");
        }
        if node.reads_keys {
            ports += ", #[idempotency_key] key: String";
            let of_step = |step| format!(", #[idempotency_key(n{step})] step_key: String");
            ports.extend(node.step().map(of_step));
        }
        ports.extend(node.reads_attempt.then_some(", #[attempt] at: Attempt"));
        let mut output = body_type(graph, id);
        if node.fallible {
            output = format!("Result<{output}, {}>", error_type(graph));
        }
        let body = if let Some(inner) = self.inner(id) {
            format!("= workflow {};", inner.name)
        } else {
            let (mut path, mut seen) = (self.path_of_body(id), self.seen_ports(node));
            if node.reads_attempt {
                path = "Path::of(&at)".into();
                seen.extend(node.each.map(|_| format!("i{}.seen()", self.indices)));
                seen.push("at.seen()".into());
            }
            let arguments = format!("{path}, vec![{}]", seen.join(", "));
            let call = match node.thread {
                Some(Thread::Blocking) => format!("lab.block({arguments})"),
                _ => format!("lab.work({arguments}).await"),
            };
            let step_key = if node.step().is_some() { "Some(step_key)" } else { "None" };
            let keys = node.reads_keys.then(|| format!("lab.note_keys(key, {step_key}); "));
            let call = if node.fallible { call } else { format!("infallible({call})") };
            format!("{{ {}{call} }}", keys.unwrap_or_default())
        };
        // The items of the nodes around this one are part of what its `#[attempt]` port says.
        let is_unused = node.reads_attempt && self.indices > 0;
        let lint = if is_unused { "#[allow(unused_variables)] " } else { "" };
        format!("{lint}node n{id}({ports}) -> {output} {body}")
    }

    fn seen_ports(&self, node: &Node) -> Vec<String> {
        let names = node.whole_ports().map(|(index, port)| port_name(self.graph, index, port));
        names.map(|name| name + ".seen()").collect()
    }

    fn edges(&self, id: NodeId) -> impl Iterator<Item = String> {
        let node = &self.graph.nodes[id];
        let items = node.each.map(|_| (format!("i{}", self.indices), node.ports[0]));
        let ports = items
            .into_iter()
            .chain(node.whole_ports().map(|(index, port)| (format!("p{index}"), port)));
        let values = ports
            .filter(|(_, port)| !is_match(self.graph, port.source))
            .map(move |(name, port)| format!("edge {} -> n{id}.{name};", name_of(port.source)));
        // The `=>` edges are written first, which must not make them win a tie.
        let after = node.after.iter().filter(|&&it| !is_match(self.graph, Source::Node(it)));
        after.map(move |source| format!("edge n{source} => n{id};")).chain(values)
    }
}

fn is_match(graph: &Graph, source: Source) -> bool {
    source.nodes().any(|node| graph.nodes[node].choice.is_some())
}

/// A binding has the name of its match.
fn port_name(graph: &Graph, index: usize, port: Port) -> String {
    if is_match(graph, port.source) { name_of(port.source) } else { format!("p{index}") }
}

fn choice(graph: &Graph, id: NodeId) -> Option<String> {
    let choice = graph.nodes[id].choice.as_ref()?;
    let takes_binding =
        |&node: &NodeId| graph.nodes[node].ports.iter().any(|port| port.source == Source::Node(id));
    let [first, _, last] = choice.arms.each_ref().map(|nodes| nodes.iter().any(takes_binding));
    let fields = format!("Value {{ width: {} | {}, .. }}", FIRST_ARM[0], FIRST_ARM[1]);
    let patterns = [
        if first { format!("n{id} @ {fields}") } else { fields },
        format!("n{id} if lab.approves(&n{id}.seen())"),
        if last { format!("n{id}") } else { "_".into() },
    ];
    let arms = patterns.iter().zip(&choice.arms).map(|(pattern, nodes)| {
        format!("        {pattern} => [{}],\n", names(nodes.iter().copied()).join(", "))
    });
    let lend = if choice.lends { "&" } else { "" };
    let source = name_of(graph.nodes[id].ports[0].source);
    Some(format!("    edge match {lend}{source} {{\n{}    }}", String::from_iter(arms)))
}

fn repeat(node: &Node, Repeat { feeds_back, until, max, or_last, every }: Repeat) -> String {
    let options = [
        feeds_back.then(|| format!("p{}", node.ports.len() - 1)),
        until.then(|| "until = |value| lab.approves(&value.seen())".into()),
        max.map(|max| format!("max = {max}")),
        or_last.then(|| "or_last".into()),
        every.map(|wait| format!("every = {wait}ms")),
    ];
    format!("#[repeat({})]", Vec::from_iter(options.into_iter().flatten()).join(", "))
}

fn each(index: usize, Each { limit, keep_going, finish_all, batch }: Each) -> String {
    let mut options = format!("i{index}");
    options.extend(limit.map(|limit| format!(", limit = {limit}")));
    options.extend(keep_going.then_some(", keep_going"));
    options.extend(finish_all.then_some(", finish_all"));
    options.extend(batch.map(|size| format!(", batch = {size}")));
    format!("#[each({options})]")
}

fn closing(cleanup: Option<Cleanup>) -> String {
    match cleanup {
        None => "#[finally]".into(),
        Some(Cleanup::Teardown(step)) => format!("#[finally(n{step})]"),
        Some(Cleanup::Alert) => "#[undo]".into(),
        Some(Cleanup::Undo(step) | Cleanup::UndoOfItems(step)) => format!("#[undo(n{step})]"),
    }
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

fn names(nodes: impl Iterator<Item = NodeId>) -> Vec<String> {
    nodes.map(|id| format!("n{id}")).collect()
}

fn name_of(source: Source) -> String {
    match source {
        Source::Input => "input".into(),
        Source::Node(id) => format!("n{id}"),
        Source::Merge(merge) if merge.is_race => {
            format!("first [{}]", names(source.nodes()).join(", "))
        }
        Source::Merge(_) => names(source.nodes()).join(" | "),
    }
}

fn output_type(graph: &Graph) -> String {
    graph.output.map_or("()".into(), |port| port_type(graph, port, value_type(graph, port.source)))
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

fn port_type(graph: &Graph, port: Port, value: String) -> String {
    let lend = |borrows: bool, name: String| if borrows { format!("&{name}") } else { name };
    let value = lend(port.borrows_value, value);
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
