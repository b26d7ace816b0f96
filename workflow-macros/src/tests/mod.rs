//! The macro without a compiler: half-typed input, limits and texts.

mod sketches;
mod snapshots;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use crate::{Host, compile, text};

fn expand(declarations: TokenStream) -> TokenStream {
    compile(quote!(runtime [tokio durable journal]; #declarations), Host::Compiler)
}

fn expand_text(declarations: &str) -> String {
    expand(declarations.parse().unwrap()).to_string()
}

#[test]
fn rustdoc_shows_arms_merges_races_and_withdrawals_as_text() {
    let expansion = expand_text(
        r#"workflow A(text: &str) -> u8 {
            node a(word: &str) -> u8 { 1 }
            node b() -> u8 { 2 }
            node c(won: u8) -> u8 { won }
            node d() -> u8 { 3 }
            #[withdraw_on(c)]
            node e() {}
            edge match text { word if word < "<b>" => [a, b], _ => d }
            edge first [a, b] -> c;
            edge c | d -> return;
        }"#,
    );
    for text in [
        ">match text</text>",
        r#">word if word &lt; \"&lt;b&gt;\"</text>"#,
        ">first</text>",
        ">or</text>",
        ">e, until c</text>",
        "if ` text ` matches ` _ `",
        "` won: u8 ` from ` first [a, b] `",
    ] {
        assert!(expansion.contains(text), "{text} in {expansion}");
    }
}

fn valid_programs() -> [TokenStream; 8] {
    [
        quote! {
            /// Docs.
            #[on_failure(skip)]
            pub workflow A<'a, T: Clone, const N: usize>(#[context] app: &App, post: &'a Post) -> Result<Option<T>, E> where T: Send {
                #[when(post.ok && app.on)]
                #[on_failure(continue)]
                node text(app: &App, post: &Post) -> Result<T, E> = classify;
                node rank(author: Id, mut tags: Vec<Tag>) -> (u8, (u8, u8)) { body_of_rank() }
                node end(text: Option<Result<T, &E>>, #[value] a: u8, b: u8) -> T = workflow other::B<T>;
                edge post -> text;
                edge [post.author, post.tags] -> rank;
                edge move rank.1.0 -> end.a;
                edge move rank.0 -> end.b;
                edge text -> end -> return;
            }
        },
        quote! {
            #[testable]
            workflow B(items: Vec<u8>) -> anyhow::Result<()> {
                #[each(item, limit = 2, keep_going)]
                #[catch_panic]
                node map(item: &u8) -> Row { body_of_map() }
                #[finally]
                node last(map: Option<&[Result<Row, Error>]>) {}
                node other() {}
                edge items -> map -> last;
                edge [map, other] => last;
            }
            workflow C() {}
        },
        quote! {
            #[timeout(1min)]
            #[durable(name = "d", version = 2)]
            workflow D(n: u8) -> io::Result<u8> {
                #[retry(3, backoff = 1.5s, max_backoff = LIMIT, jitter, within = 1h, only = |e| e.ok(), delay = f)]
                #[timeout(250ms)]
                #[spawn]
                node a(n: u8, #[idempotency_key] key: String) -> io::Result<u8> { body_of_a() }
                #[blocking]
                node b(a: u8) -> u8 = b;
                edge n -> a -> b -> return;
            }
        },
        quote! {
            #[distributed]
            #[testable]
            workflow G(rows: Vec<Row>) -> Result<T, E> {
                #[each(row, keep_going)] #[retry(2)]
                node a(row: Row) -> T { body_of_a() }
                #[timeout(3d)] #[withdraw_on(c)]
                signal b: Vec<u8>;
                signal c: ();
                #[commit]
                node d() -> T = d;
                #[undo(a)]
                node e(a: Result<&T, &E>, #[idempotency_key(a)] key: String) {}
                #[undo]
                node f() {}
                #[finally(a)]
                node g() {}
                edge rows -> a -> e;
                edge first [b, c] => d -> return;
            }
        },
        quote! {
            #[distributed]
            #[testable]
            workflow H(#[context] app: &App, path: &Path) -> Result<Option<T>, E> {
                #[retry(2)] #[when(app.on)]
                node a(path: &Path, #[emit] lines: Emitter<String, u64>) -> T { body_of_a() }
                #[each(line, key = |line| line.len())] #[retry(1)]
                node b(line: &str, #[emit] rows: Emitter<Row>, #[idempotency_key] key: String) {}
                #[each(rows, batch = 5, linger = 1s)]
                node c(rows: Vec<Row>) {}
                node d(#[emit] out: Emitter<u8>) {}
                node e(items: Items<u8>) {}
                #[each(reject)]
                node f(reject: (String, E)) {}
                edge path -> a.path ~> b;
                edge b.rows ~> c => d ~> e;
                edge b.failed ~> f;
                edge a -> return;
            }
        },
        choices(quote!(#[testable])),
        choices(quote!(#[distributed] #[timeout(1d, from_start)])),
        quote! {
            #[cfg_attr(test, testable)]
            workflow E() {
                #[cfg_attr(all(unix, a = "b"), cfg_attr(test, retry(1)), inline)]
                node a() {}
            }
        },
    ]
}

fn choices(attributes: TokenStream) -> TokenStream {
    quote! {
        #attributes
        workflow F(#[context] app: &App, intent: Intent, rows: Vec<Row>) -> Result<T, E> {
            #[throttle(app.model, cost = 2)]
            node a(id: u8, #[attempt] at: Attempt) -> T { body_of_a() }
            #[after(50ms)]
            node b(text: &str) -> T = b;
            node c() -> T = workflow Inner;
            #[repeat(draft, until = |draft| draft.ok, max = 5, every = 1s, or_last)]
            node d(draft @ T { text, .. }: T, (x, _): (u8, u8)) -> T { body_of_d() }
            #[each(rows, batch = 9, finish_all)]
            #[withdraw_on(d)]
            node e(rows: Vec<Row>) {}
            node f(found: T) -> T { found }
            edge match &intent.kind {
                Kind::A(id) | Kind::B { id, .. } if app.on => a,
                Kind::C(text) => [b, c],
                _ => [],
            }
            edge first [b, c] -> f;
            edge a | f | intent.draft -> d.draft -> return;
            edge intent.pair -> d.1;
            edge rows -> e;
        }
    }
}

/// Cuts, swaps, repeats or deletes tokens, at any depth.
fn damage(tokens: TokenStream, random: &mut fastrand::Rng) -> TokenStream {
    let mut tokens: Vec<_> = tokens.into_iter().collect();
    if tokens.is_empty() {
        return TokenStream::new();
    }
    let is_group = |&index: &usize| matches!(tokens[index], TokenTree::Group(_));
    let groups: Vec<_> = (0..tokens.len()).filter(is_group).collect();
    let (one, other) = (random.usize(..tokens.len()), random.usize(..tokens.len()));
    match (random.u8(..10), random.choice(groups)) {
        (0..6, Some(index)) => {
            let TokenTree::Group(group) = &tokens[index] else { unreachable!() };
            tokens[index] = Group::new(group.delimiter(), damage(group.stream(), random)).into();
        }
        _ => match random.u8(..5) {
            0 => tokens.truncate(one),
            1 => tokens.swap(one, other),
            2 => tokens.insert(one, tokens[other].clone()),
            3 => tokens[one] = tokens[other].clone(),
            _ => drop(tokens.remove(one)),
        },
    }
    tokens.into_iter().collect()
}

#[test]
fn damaged_programs_never_make_it_panic() {
    let cases = std::env::var("WORKFLOW_CASES").map_or(1500, |cases| cases.parse().unwrap());
    let (programs, mut refused) = (valid_programs(), 0);
    for seed in 0..cases {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut program = programs[random.usize(..programs.len())].clone();
        for _ in 0..random.u8(1..4) {
            program = damage(program, random);
        }
        // Half a lifetime is stopped by rustc's lexer, before any macro.
        let text = program.to_string();
        if text.parse::<TokenStream>().is_err() {
            continue;
        }
        let expanded = std::panic::catch_unwind(|| {
            sketches::sketch(text.parse().unwrap());
            expand_text(&text)
        });
        let expanded = expanded.unwrap_or_else(|_| panic!("seed {seed}: {program}"));
        refused += u64::from(expanded.contains("compile_error"));
    }
    assert!(refused > cases / 2 && refused < cases, "{refused} of {cases} were refused");
}

#[test]
fn valid_programs_expand_to_valid_items() {
    for program in &valid_programs()[..5] {
        let expanded = expand(program.clone());
        assert!(!expanded.to_string().contains("compile_error"), "{expanded}");
        syn::parse2::<syn::File>(expanded).unwrap();
    }
}

#[test]
fn run_durable_exists_only_if_the_runtime_has_a_journal() {
    let has_it = |features| {
        let expanded =
            compile(quote!(runtime [#features]; #[durable] workflow W() {}), Host::Compiler);
        expanded.to_string().contains("fn run_durable")
    };
    assert!(has_it(quote!(durable journal)) && !has_it(quote!(durable)));
}

#[test]
fn only_known_kinds_of_node_go_straight() {
    let goes_straight = |node| {
        let expanded =
            expand_text(&format!("workflow W(x: X) -> Result<(), E> {{ {node} edge x -> a; }}"));
        assert!(!expanded.contains("compile_error"), "{expanded}");
        expanded.contains("__wf :: Route {")
    };
    let attributes =
        "#[when(x)] #[retry(1)] #[timeout(1s)] #[each(x)] #[catch_panic] #[on_failure(drain)]";
    for node in [
        "node a(x: X) {}",
        "node a(x: X) = f;",
        "#[finally] node a(x: X) {}",
        &format!("{attributes} node a(x: X) {{}}"),
    ] {
        assert!(goes_straight(node.to_owned()), "{node}");
    }
    for node in [
        "#[spawn] node a(x: X) {}",
        "#[blocking] node a(x: X) {}",
        "node a(x: X) {} #[finally(a)] node b() {}",
        "node a(x: X) = workflow Inner;",
    ] {
        assert!(!goes_straight(node.to_owned()), "{node}");
    }
}

#[test]
fn a_stand_in_and_the_next_workflow_outlast_a_syntax_error() {
    let items = "node a() {} node b(x) {} edge a -> ; edge match a { _ => b } node c() {}";
    for (header, stand_in) in [("workflow W()", "async fn run"), ("workflow W(x)", "type W")] {
        let expanded = expand_text(&format!("{header} {{ {items} }} workflow Next() {{}}"));
        for kept in ["struct Next", stand_in] {
            assert!(expanded.contains(kept), "no `{kept}` in {expanded}");
        }
    }
}

#[test]
fn a_half_typed_choice_is_one_error_and_leaves_the_rest_alive() {
    for half in [
        "edge match",
        "edge match a",
        "edge match a {}",
        "edge match a { Some(x) }",
        "edge match a { Some(x) if }",
        "edge match a { Some(x) => }",
        "edge match a { Some(x) => [a.] }",
        "edge a |",
        "edge a | a ->",
        "edge first [a,]",
        "#[repeat(until =)] node b() {}",
        "#[throttle()] node b() {}",
        "#[withdraw_on] node b() {}",
        "node b((x, y)) {}",
    ] {
        let items = format!("node a() {{ first_body() }} {half} node c() {{ last_body() }}");
        let expanded = expand_text(&format!("workflow W() {{ {items} }}"));
        assert_eq!(expanded.matches("compile_error").count(), 1, "{half}: {expanded}");
        for kept in ["first_body", "last_body", "async fn run"] {
            assert!(expanded.contains(kept), "no `{kept}` after `{half}`");
        }
        syn::parse_file(&expanded).unwrap_or_else(|error| panic!("{half}: {error}"));
    }
}

fn ring(nodes: usize, is_closed: bool) -> String {
    let declared: String = (0..nodes).map(|node| format!("node n{node}() {{}}")).collect();
    let ends = (0..nodes).chain(is_closed.then_some(0)).map(|node| format!("n{node}"));
    format!("workflow W() {{ {declared} edge {}; }}", ends.collect::<Vec<_>>().join(" => "))
}

#[test]
fn one_node_past_the_limit_is_refused_without_its_bodies() {
    assert!(!expand_text(&ring(2048, false)).contains("compile_error"));
    let refused = expand_text(&ring(2049, false));
    assert!(refused.contains("2049 nodes, and the limit is 2048") && refused.contains("nest"));
    assert!(!refused.contains("n2048"));
}

#[test]
fn one_edge_past_the_limit_is_refused_without_the_bodies() {
    let expanded = |more| {
        let [from, to] = ["a", "b"].map(|name| [name; 128].join(", "));
        let nodes = "node a() { first_body() } node b(unfed: u8) {}";
        expand_text(&format!("workflow W() {{ {nodes} edge [{from}] => [{to}]; {more} }}"))
    };
    let (at_limit, past) = (expanded(""), expanded("edge a => b;"));
    assert!(!at_limit.contains("the limit is") && at_limit.contains("first_body"));
    assert!(past.contains("16385 edges") && !past.contains("first_body"));
}

#[test]
fn lists_are_counted_before_they_are_multiplied() {
    let list = vec!["a"; 10_000].join(", ");
    let refused =
        expand_text(&format!("workflow W() {{ node a() {{}} edge [{list}] => [{list}]; }}"));
    assert!(refused.contains("100000000 edges, and the limit is 16384"));
}

#[test]
fn a_cycle_of_any_length_is_printed_whole_on_a_small_stack() {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let refused = thread.spawn(|| expand_text(&ring(2048, true))).unwrap().join().unwrap();
    assert!(refused.contains("cycle: n0 -> n1 -> n2 ") && refused.contains("n2047 -> n0"));
}

#[test]
fn cycles_apart_are_each_reported_and_a_knot_only_once() {
    let errors = |edges| {
        let nodes = "node a() {} node b() {} node c() {} node d() {}";
        expand_text(&format!("workflow W() {{ {nodes} {edges} }}"))
            .matches("closes a cycle")
            .count()
    };
    assert_eq!(errors("edge a => b => a; edge b => c => d => c;"), 2);
    assert_eq!(errors("edge a => b => c => d => [a, b, c];"), 1);
    assert_eq!(errors("edge a => [b, c] => a;"), 1);
    assert_eq!(errors("edge a => [b, c] => d;"), 0);
}

#[test]
fn each_circle_of_nesting_is_one_error() {
    // `A:B` declares a workflow `A` that nests `B`.
    let circles = |workflows: &str| {
        let declare = |workflow: &str| {
            let (head, inner) = workflow.split_once(':').unwrap();
            let (cfg, name) = head.split_at(head.len() - 1);
            let inner = inner.split_terminator(',').enumerate();
            let nodes = inner.map(|(index, inner)| format!("node n{index}() = workflow {inner};"));
            format!("{cfg} workflow {name}() {{ {} }}", String::from_iter(nodes))
        };
        let expanded = expand_text(&String::from_iter(workflows.split(' ').map(declare)));
        let errors = expanded.split("nests itself: ").skip(1);
        Vec::from_iter(errors.map(|rest| rest.split('\\').next().unwrap())).join(", ")
    };
    assert_eq!(circles("A:A,A"), "A -> A");
    assert_eq!(circles("A:Self B:B<u8>"), "A -> A, B -> B");
    assert_eq!(circles("A:B B:C C:D,B D:"), "B -> C -> B");
    assert_eq!(circles("A:B,C B:C C:A"), "A -> C -> A");
    assert_eq!(circles("A:B #[cfg(x)]B:A"), "B -> A -> B");
    assert_eq!(circles("A:B,C B:D C:D D:other::A"), "");
    assert_eq!(circles("#[cfg(x)]A:B #[cfg(x)]B: #[cfg(not(x))]A: #[cfg(not(x))]B:A"), "");
}

#[test]
fn types_are_written_as_people_write_them() {
    for ty in [
        "Vec<(A, &'a B)>",
        "&'a mut [u8; 4]",
        "&'static [T]",
        "Box<dyn Fn(&str) -> u8 + Send + 'a>",
        "<T as Iterator>::Item",
        "impl Iterator<Item = (u8,)>",
        "Cow<'_, str>",
        "Pair<'a, 'b>",
        "std::io::Result<()>",
    ] {
        assert_eq!(text::compact(syn::parse_str::<syn::Type>(ty).unwrap()), ty);
    }
}

#[test]
fn nesting_of_each_kind_is_refused_past_the_limit_and_parses_below_it() {
    let port = |ty: String| format!("workflow W(x: X) {{ node a(x: {ty}) {{}} edge x -> a; }}");
    let when = |test: String| format!("workflow W() {{ #[when({test})] node a() {{}} }}");
    let arm = |arm: String| format!("workflow W(x: X) {{ edge match x {{ {arm} => [] }} }}");
    type Program = fn(String) -> String;
    let cases: [(Program, &str, &str); 13] = [
        (port, "Vec<", ">"),
        (port, "Map<K, ", ">"),
        (port, "(", ",)"),
        (port, "[", "; 1]"),
        (port, "&'static ", ""),
        (port, "*const ", ""),
        (port, "fn() -> ", ""),
        (when, "f(", ")"),
        (when, "{", "}"),
        (when, "!", ""),
        (when, "|a| ", ""),
        (arm, "Some(", ")"),
        (arm, "&", ""),
    ];
    let check = move || {
        for (program, open, close) in cases {
            let is_refused = |depth: usize| {
                let nested = format!("{}x{}", open.repeat(depth), close.repeat(depth));
                expand_text(&program(nested)).contains("more than 160 levels deep")
            };
            assert!(!is_refused(156) && is_refused(161) && is_refused(2000), "{open}");
        }
    };
    // rustc gives a macro this much.
    std::thread::Builder::new().stack_size(8 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn what_is_only_long_is_not_deep() {
    let many = |part: &str| part.repeat(200);
    let (test, ports) = (many("!a && -b * c == d || "), many("_: &Vec<&T>, "));
    let (arms, body) = (many("A | B if a < b => [], "), format!("{}{}", many("("), many(")")));
    let items = format!("#[when({test} a)] node a({ports}) {{ {body} }} edge match x {{ {arms} }}");
    assert!(!expand_text(&format!("workflow W() {{ {items} }}")).contains("levels deep"));
}
