//! Each mistake gives exactly one error, and what lies just beside it gives none.

use super::{checked, checked_with};

/// Each case is a workflow, and a part of its only error; or nothing, if it is sound.
fn assert_errors(complete: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    for (case, expected) in cases {
        // Whether these appear depends on the features of this build.
        let mut errors = checked(&complete(case), |_| ()).err().unwrap_or_default();
        errors.retain(|error| !error.contains("feature of workflow-runtime"));
        let is_right = match &errors[..] {
            [] => expected.is_empty(),
            [error] => !expected.is_empty() && error.contains(expected),
            _ => false,
        };
        assert!(is_right, "`{case}` should give {expected:?}, but gives {errors:#?}");
    }
}

#[test]
fn in_edges() {
    let nodes = "node a() {} node sink(p: T) {} node bare() {}";
    assert_errors(
        |rest| format!("workflow W(input: T) {{ {nodes} {rest} }}"),
        &[
            ("edge a -> sink;", ""),
            ("", "port `sink.p` has no edge\nhelp: add `edge source -> sink.p;`"),
            (
                "edge [a, input] -> sink;",
                "`sink.p` has two edges, from `a` and from `input`\nhelp: a port",
            ),
            ("edge input -> first [a, bare] -> sink;", "`first` cannot stand here"),
            ("edge a -> [sink, return, return];", "has one output"),
            ("edge a -> snik;", "there is no node `snik`\nhelp: did you mean `sink`?"),
            ("edge a -> snik; edge a => snik;", "there is no node `snik`"),
            ("edge a.p -> nowhere_near;", "there is no node `nowhere_near`"),
            ("edge inptu -> sink;", "there is no node or input `inptu`"),
            ("edge a -> sink.q;", "there is no port `sink.q`"),
            ("edge a -> sink.0;", "there is no port `sink.0`"),
            ("edge a -> sink.p.x;", "only the name of a port can follow `sink`"),
            ("edge a => sink.p;", "cannot feed `sink.p`"),
            ("edge a.x => sink;", "takes no field of `a`"),
            ("edge input => sink;", "is there from the start"),
            ("edge a -> sink -> input;", "`input` is an input, so no edge can lead into it"),
            ("edge return -> sink;", "no edge can leave `return`"),
            ("edge a -> sink => return;", "`=> return` passes no value"),
            ("edge a -> [sink, bare];", "`bare` has no port for the value of `a`"),
            ("node two(x: T, y: T) {} edge a -> [sink, two];", "`two` has several: `x` and `y`"),
            ("node a() {} edge a -> sink;", "`a` is declared twice\nhelp: rename one"),
            ("node input() {} edge a -> sink;", "share one namespace"),
            ("edge a -> sink => bare => a;", "cycle: a -> sink -> bare -> a"),
            ("edge a => bare => sink; edge sink -> sink;", "cycle: sink -> sink"),
            ("edge a => bare -> sink => bare;", "cycle: sink -> bare -> sink"),
        ],
    );
}

#[test]
fn in_syntax_which_keeps_the_graph_from_being_judged() {
    assert_errors(
        |rest| format!("workflow W() {{ node sink(p: T) {{}} edge a -> sink; {rest} }}"),
        &[
            ("node a() {}", ""),
            ("node a(x) {}", "expected `:` and the type of port `a.x`"),
            ("node a(&self) {}", "there is no `self` here"),
            ("node a() where T: Clone {}", "put the bounds on the workflow"),
            ("node a() {}, node b() {}", "remove the comma"),
            ("node a() {} return a;", "write `edge name -> return;`"),
            ("node a() {} edge (a, a) -> return;", "a list takes brackets"),
            ("#[retry(3, backoff: 1s)] node a() {}", "write `backoff = …`"),
            ("#[timeout(5m)] node a() {}", "unknown unit of time `m`"),
        ],
    );
}

#[test]
fn a_port_without_an_edge_is_excused_only_by_a_mistake_that_may_have_meant_it() {
    let count = |rest| {
        let workflow = format!(
            "workflow W(input: T) {{ node a() {{}} node sink(a: T) {{}} node bare() {{}} {rest} }}"
        );
        checked(&workflow, |_| ()).unwrap_err().len()
    };
    assert_eq!(count("edge a -> bare;"), 2);
    assert_eq!(count("edge a => return;"), 2);
    assert_eq!(count("edge a -> bares;"), 1);
    assert_eq!(count("edge input -> bares;"), 2);
    assert_errors(
        |ports| format!("workflow W(input: T) {{ node a() {{}} node sink({ports}) {{}} }}"),
        &[
            ("input: T", "add `edge input -> sink;`, or mark the input `#[context]`"),
            ("a: T", "add `edge a -> sink;`"),
            ("sink: T", "add `edge source -> sink.sink;`"),
            ("at: Attempt", "mark it `#[attempt]`"),
            ("p: impl Trait", "is not allowed"),
        ],
    );
}

#[test]
fn in_the_output() {
    assert_errors(
        |rest| format!("workflow W() -> {rest} }}"),
        &[
            ("Result<(), E> {", ""),
            (
                "AppResult<T> { #[catch_panic] node a() {} edge a -> return;",
                "if `AppResult<T>` is an alias",
            ),
            (
                "T { node b() {} node a() {} #[finally] node f() {} edge a => b;",
                "add `edge b -> return;`",
            ),
            ("T { node a() {} edge a -> retrun;", "did you mean `return`?"),
            (
                "T { #[when(c)] node a() {} node b() {} edge a => b -> return;",
                "from `b`, and `a` has `when`",
            ),
            (
                "T { #[on_failure(ignore)] node a() {} edge a -> return;",
                "`a` has `on_failure(ignore)`",
            ),
            ("Result<T, E> { #[on_failure(skip)] node a() {} edge a -> return;", ""),
            ("T { #[when(c)] node a() {} node b(a: Option<T>) {} edge a -> b -> return;", ""),
            ("T { #[finally] node f() {} edge f -> return;", "cannot feed `return`"),
        ],
    );
}

#[test]
fn in_attributes() {
    assert_errors(
        |rest| format!("workflow W(#[context] p: T) {{ {rest} }}"),
        &[
            ("#[timeout(1s)] node a() {}", "`E: From<TimedOut>`"),
            ("#[catch_panic] node a() {}", "`E: From<Panicked>`"),
            ("#[spawn] #[blocking] node a() {}", "both `spawn` and `blocking`"),
            ("#[blocking] node a() = workflow Inner;", "cannot be `blocking`"),
            ("#[spawn] node a(p: &T) {}", "a `spawn` node must own its ports"),
            ("#[each(q)] node a(p: T) {}", "there is no port `a.q` to take the items"),
            ("node a(#[idempotency_key] key: String) {}", "only a durable run has one"),
            ("#[finally] node f() {} node a() {} edge f => a;", "cannot feed `a`"),
            ("#[finally] node f() {} #[finally] node g() {} node a() {} edge a => f => g;", ""),
        ],
    );
}

#[test]
fn in_moves() {
    let nodes = "node a() {} node own(x: T, y: T) {} node bare() {}";
    assert_errors(
        |rest| format!("workflow W(lent: &T, #[context] read: T) {{ {nodes} {rest} }}"),
        &[
            ("edge move a.x -> own => bare; edge move a.y -> own; edge a => bare;", ""),
            ("edge move a.x -> own; edge move a.xy -> own.y;", ""),
            ("edge move a.x -> own; edge a.y -> own;", "so `own.y` cannot have `a.y`"),
            ("edge move a -> own.x; edge lent.y -> own;", "`move` needs a field of `a`"),
            ("edge move a.x -> [own.x, own.y];", "is moved twice"),
            ("edge move a.x -> own; edge move a.x.y -> own;", "`a.x.y` is moved, and so is `a.x`"),
            ("edge move [lent.x, lent.y] -> own;", "`lent` is borrowed"),
            ("edge move [read.x, read.y] -> own;", ""),
            ("#[when(read)] node n() {} edge move [read.x, read.y] -> own;", "`read` is borrowed"),
            ("node n(z: &T) {} edge move a.z -> n; edge [lent.x, lent.y] -> own;", "`n.z` borrows"),
        ],
    );
}

#[test]
fn in_durable_and_distributed_workflows() {
    assert_errors(
        str::to_owned,
        &[
            ("#[durable] workflow W<'a>(x: &'a &mut T) {}", ""),
            (
                "#[durable] workflow W(x: T) { node a(#[idempotency_key] k: K, p: T) {} edge x -> a; }",
                "",
            ),
            (
                "#[durable] workflow W(x: T) { node a(#[idempotency_key] k: K) {} edge x -> a.k; }",
                "takes no edge",
            ),
            (
                "#[durable] workflow W() { #[each(k)] node a(#[idempotency_key] k: K) {} }",
                "cannot take items",
            ),
            (
                "#[distributed] workflow W(#[context] c: &'static T, x: &T, y: Cow<'static, str>) -> T { edge y -> return; }",
                "",
            ),
            ("#[durable] #[distributed] workflow W() {}", "`distributed` includes `durable`"),
            ("#[distributed] workflow W<'a>() {}", "cannot have a lifetime"),
            ("#[distributed] workflow W(#[context] c: &[&T]) {}", "a worker cannot keep `c`"),
            ("#[distributed] workflow W(x: &'static str) {}", "cannot be sent to a worker"),
            ("#[distributed] workflow W(x: &[&str]) {}", "cannot be sent to a worker"),
            ("#[distributed] workflow W(x: &mut T) {}", "cannot be sent to a worker"),
            (
                "#[distributed] workflow W(x: T) { #[each(p)] node a(p: (&K, &V)) {} edge x -> a; }",
                "cannot take `(&K, &V)`",
            ),
            (
                "#[distributed] workflow W(#[context] c: T) -> T { edge c -> return; }",
                "return a context",
            ),
        ],
    );
}

#[test]
fn in_the_features_of_the_runtime() {
    let (spawned, durable) =
        ("workflow W() { #[spawn] node a() {} }", "#[durable] workflow W() {}");
    for (workflow, needed, other) in [(spawned, "tokio", "durable"), (durable, "durable", "tokio")]
    {
        assert_eq!(checked_with(needed, workflow, |_| ()), Ok(()));
        let errors = checked_with(other, workflow, |_| ()).unwrap_err();
        assert!(matches!(&errors[..], [error] if error.contains("feature")), "{errors:?}");
    }
}

#[test]
fn in_where_self_stands() {
    let refused = "there is no `Self` here";
    assert_errors(
        |body| format!("workflow W() {{ node a() {{ {body} }} }}"),
        &[
            ("seen.union(&Self::KNOWN);", refused),
            ("if !(Self::READY) {}", refused),
            ("debug_assert!(Self::READY);", refused),
            ("struct A; Self::go()", refused),
            ("union A { next: *const Self }", ""),
            ("enum A { Next(Box<Self>) }", ""),
            ("mod a { pub struct A(Box<Self>); }", ""),
            ("let _ = || { impl<T> A for T where T: B<{ 1 }>, { fn a() -> Self {} } };", ""),
            ("macro_rules! a ( () => { Self } );", ""),
            ("methods! { fn new() -> Self { Self } }", ""),
            ("vec![quote!(Self), { impl A { const B: Self = Self; } }]", ""),
        ],
    );
}

#[test]
fn in_attributes_for_other_readers() {
    let refused = "`//!` cannot stand in `workflow!`";
    assert_errors(
        |rest| format!("#[durable] workflow W() {{ node a() {{}} node b() {{}} {rest} }}"),
        &[
            ("#[rustfmt::skip] edge a => b;", ""),
            ("#[rustfmt::skip] edge match a { _ => b }", ""),
            ("#[rustfmt::skip] signal s: T;", ""),
            ("#[inline] /*! c */ node c() {}", refused),
            ("node c(/*! c */ #[attempt] n: Attempt) {}", refused),
            ("node c(/*! c */) {}", refused),
            ("edge a => [/*! b */ b];", refused),
            ("edge match a { /*! any */ _ => b }", refused),
        ],
    );
}

#[test]
fn in_a_port_that_may_have_no_size() {
    let refused = "`s` is a `&S`, so `a.s` cannot own a `S`";
    assert_errors(
        |head| format!("workflow W{head} {{ node a(s: S) {{}} }}"),
        &[
            ("<S: Store + ?Sized>(#[context] s: &S)", refused),
            ("<S>(#[context] s: &S) where S: ?Sized", refused),
            ("<S, T: ?Sized>(#[context] s: S)", ""),
        ],
    );
}
