//! What is concluded about a sound workflow.

use super::checked;
use crate::graph::{Edge, Graph, Source};

/// What `describe` says of each edge, by its target.
fn edges(workflow: &str, describe: impl Fn(&Graph<'_>, &Edge<'_>) -> Option<String>) -> String {
    let all = |graph: &Graph<'_>| {
        let line = |edge: &Edge<'_>| {
            Some(format!("{} {}", graph.target_text(edge.target), describe(graph, edge)?))
        };
        graph.edges.iter().filter_map(line).collect::<Vec<_>>().join(", ")
    };
    checked(workflow, all).unwrap()
}

#[test]
fn an_edge_finds_its_port_by_field_then_source_then_as_the_only_open_one() {
    let workflow = "workflow W(#[context] db: D, post: P, x: X) -> T {
        node a(db: D, id: I, post: P) {}
        node b(db: D, only: X) -> T {}
        node c(db: D, other: X) {}
        edge post.author.id -> a; edge post.text -> a;
        edge x -> b -> return;
        edge x -> c.db; edge db -> c.other; edge a => c;
    }";
    assert_eq!(
        edges(workflow, |graph, edge| Some(graph.source_text(edge))),
        "a.id post.author.id, a.post post.text, b.only x, return b, c.db x, c.other db, c a, a.db db, b.db db"
    );
}

/// What the port `end.p` of type `port` accepts, in a workflow that can fail.
fn accepted(upstream: &str, port: &str) -> (bool, bool) {
    let workflow = format!(
        "workflow W(input: T) -> Result<(), E> {{ {upstream} node end({port}) {{}} edge a -> end; }}"
    );
    let read =
        |graph: &Graph<'_>| graph.incoming(graph.nodes.len() - 1).next().unwrap().reading.wrapping;
    let wrapping = checked(&workflow, read).unwrap();
    (wrapping.accepts_skip(), wrapping.accepts_failure())
}

#[test]
fn a_port_accepts_only_what_attributes_upstream_can_send() {
    const OPTION: &str = "p: Option<T>";
    const RESULT: &str = "p: Result<T, E>";
    let [neither, skips, failures, both] =
        [(false, false), (true, false), (false, true), (true, true)];
    let far = "#[when(c)] node far() {} edge far -> a; #[on_failure(drain)]";
    let cases = [
        ("node a() {}".into(), OPTION, neither),
        ("node a() {}".into(), RESULT, failures),
        ("#[when(c)] node a() {}".into(), OPTION, skips),
        ("#[when(c)] node a() {}".into(), "p: Option<Result<T, E>>", both),
        ("#[when(c)] node a() {}".into(), "p: Result<Option<T>, E>", both),
        ("#[when(c)] node a() {}".into(), "#[value] p: Option<T>", neither),
        ("#[on_failure(skip)] node a() {}".into(), OPTION, skips),
        ("#[on_failure(ignore)] node a() {}".into(), "p: Option<Result<T, E>>", skips),
        ("#[on_failure(fail_fast)] node a() {}".into(), RESULT, neither),
        (format!("{far} node a(far: T) {{}}"), "p: Option<Result<T, E>>", both),
        (format!("{far} node a(far: Option<T>) {{}}"), "p: Result<Option<T>, E>", failures),
        (format!("{far} node a(far: Result<T, E>) {{}}"), "p: Option<Result<T, E>>", skips),
        ("#[when(c)] node a() {} #[each(p)]".into(), OPTION, neither),
        ("#[on_failure(drain)] node a() {} #[finally]".into(), "p: Option<Result<T, E>>", both),
        ("#[when(c)] node a(input: T) {} edge input -> a;".into(), OPTION, skips),
        ("node a(input: T) {} edge input -> a;".into(), RESULT, failures),
    ];
    for (upstream, port, expected) in cases {
        assert_eq!(accepted(&upstream, port), expected, "{upstream} node end({port})");
    }
}

#[test]
fn return_accepts_a_skip_but_never_a_failure() {
    let wrapping = |_: &Graph<'_>, edge: &Edge<'_>| {
        let wrapping = edge.reading.wrapping;
        Some(format!("{} {}", wrapping.accepts_skip(), wrapping.accepts_failure()))
    };
    let workflow = "workflow W() -> Result<Option<Result<T, E>>, E> { #[when(c)] node a() {} edge a -> return; }";
    assert_eq!(edges(workflow, wrapping), "return true false");
}

#[test]
fn an_error_moves_only_where_every_path_of_every_failure_ends() {
    let heirs = |rest: &str| {
        let workflow = format!(
            "workflow W() -> Result<(), E> {{ node a() {{}} node h(r: Result<T, E>) {{}} {rest} }}"
        );
        edges(&workflow, |_, edge| edge.reading.is_sole_receiver.then(String::new)).contains("h.r")
    };
    let cases = [
        ("edge a -> h;", true),
        ("node b() {} node c() {} node d() {} edge a => [b, c] => d -> h;", true),
        ("node b() {} edge a -> h; edge a => b;", false),
        ("node b(r: Result<T, E>) {} edge a -> [h, b];", false),
        ("node b() {} node side() {} edge b => [a, side]; edge a -> h;", false),
        ("#[on_failure(drain)] node b() {} node side() {} edge b => [a, side]; edge a -> h;", true),
        ("edge a -> [h, return];", false),
        ("#[finally] node f(o: Option<T>) {} edge a -> [h, f];", true),
        ("#[finally] node f(r: Result<T, E>) {} edge a -> [h, f];", false),
        ("#[finally] node f() {} node b() {} edge a -> h; edge a => b => f;", false),
    ];
    for (rest, expected) in cases {
        assert_eq!(heirs(rest), expected, "{rest}");
    }
    let closing = "workflow W() -> Result<(), E> { node a() {} #[finally] node f(r: Result<T, E>) {} edge a -> f; }";
    assert_eq!(
        edges(closing, |_, edge| Some(edge.reading.is_sole_receiver.to_string())),
        "f.r false"
    );
}

#[test]
fn a_reference_with_a_name_borrows_only_from_an_input_that_lives_as_long() {
    let workflow = "workflow W<'a, 'b>(same: &'a T, ever: &'static T, other: &'b T, owned: T) {
        node made() {}
        node n(same: &'a U, ever: &'a U, other: &'a U, made: &'a U, owned: &U) {}
        edge [same, ever, other, made, owned] -> n;
    }";
    let borrows = |graph: &Graph<'_>, edge: &Edge<'_>| {
        graph.is_lent(edge.source).then(|| "borrows".to_owned())
    };
    assert_eq!(edges(workflow, borrows), "n.same borrows, n.ever borrows, n.owned borrows");
}

#[test]
fn a_context_is_lent_if_an_attribute_reads_it_other_than_through_a_port() {
    let workflow =
        "workflow W(#[context] read: T, #[context] port: T, #[context] idle: T, plain: T) {
        #[when(read && port && plain)] node n(port: T) {}
    }";
    let lent = |graph: &Graph<'_>| [0, 1, 2, 3].map(|input| graph.is_lent(Source::Input(input)));
    assert_eq!(checked(workflow, lent), Ok([true, false, false, false]));
}

#[test]
fn a_wave_is_the_nodes_that_are_ready_together_if_all_else_waits_for_each() {
    let cases = [
        ("", "a:4 b:4 c:4 d:4"),
        ("edge d => c => b => a;", "d:1 c:2 b:3 a:4"),
        ("edge a => [b, c] => d;", "a:1 b:3 c:3 d:4"),
        ("edge [a, b] => [c, d];", "a:2 b:2 c:4 d:4"),
        ("edge a => b;", "a:0 b:4 c:4 d:4"),
        ("edge b => c; edge [a, b] => d;", "a:0 b:2 c:4 d:4"),
        ("edge a => d; edge [b, c] => d; edge a => b;", "a:0 b:3 c:3 d:4"),
    ];
    for (edges, expected) in cases {
        let workflow = format!(
            "workflow W() {{ node a() {{}} node b() {{}} node c() {{}} node d() {{}} {edges} }}"
        );
        let order = |graph: &Graph<'_>| {
            let name = |node| graph.source_name(Source::Node(node));
            let places =
                graph.order.iter().map(|place| format!("{}:{}", name(place.node), place.wave_end));
            places.collect::<Vec<_>>().join(" ")
        };
        assert_eq!(checked(&workflow, order).unwrap(), expected, "{edges}");
    }
}

#[test]
fn a_graph_has_links_only_if_its_places_order_all_nodes_that_can_run_at_once() {
    let cases: [(&str, Option<&[u64]>); 6] = [
        ("edge a => b => d; edge c => d;", Some(&[0, 0b1, 0, 0b110])),
        ("edge d => c => b => a;", Some(&[0, 0b1, 0b10, 0b100])),
        ("#[finally] node e() {} edge a => b;", Some(&[0, 0b1, 0, 0, 0b1111])),
        // `c` is placed before `b`, but `b` would start first if both became ready at once.
        ("edge a => c; edge d => b;", None),
        // `a` does not wait for `b` if `c` loses.
        ("edge b => c; edge first [c, d] => a;", None),
        ("edge match a { () => b } edge match c { () => d }", None),
    ];
    for (more, expected) in cases {
        let workflow = format!(
            "workflow W() {{ node a() {{}} node b() {{}} node c() {{}} node d() {{}} {more} }}"
        );
        assert_eq!(checked(&workflow, crate::graph::links).unwrap().as_deref(), expected, "{more}");
    }
}
