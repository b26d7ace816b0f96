//! What the server underlines by itself, before any `cargo check`.

use crate::{PROJECT, assert_none, changed, open};

#[test]
fn a_correct_program_has_no_errors() {
    assert_none(open(PROJECT).diagnostics().iter().map(|it| format!("{it:?}")));
}

#[test]
fn a_mistake_is_one_error_on_its_own_tokens() {
    let cases = [
        ("edge area ->", "edge arae ->", "arae", "there is no node or input `arae`"),
        ("total.base;", "total.bass;", "bass", "there is no port `total.bass`"),
        ("edge extra -> total.bonus;", "", "bonus", "port `total.bonus` has no edge"),
        ("edge area -> total.base;", "edge area -> total.;", ".", "expected a field or a port"),
        ("edge total -> return;", "edge total -> return; edge area => listed;", "area", "cycle"),
        ("#[after(50ms)]", "#[after(50)]", "50", "this duration has no unit"),
        ("#[finally(charge)]", "#[finally(charg)]", "charg", "there is no node `charg`"),
        ("extra: u32", "extra", "extra", "expected `:` and the type"),
        ("shop.is_open && base > 0", "base", "base", "expected bool, found u32"),
        ("order.product ->", "order.prodct ->", "prodct", "no field `prodct`"),
        ("{ width * height }", "{ let _: u32 = true; 0 }", "true", "expected u32, found bool"),
        ("_ => chat,", "Intent::Chat => chat,", "intent", "missing match arm"),
    ];
    assert_none(cases.into_iter().filter_map(|(old, new, on, message)| {
        let found = open(&changed(PROJECT, old, new)).diagnostics();
        let is_right =
            matches!(&found[..], [only] if only.on == on && only.message.contains(message));
        (!is_right).then(|| format!("`{new}`: {:.600}", format!("{found:?}")))
    }));
}

#[test]
fn odd_surroundings_cause_no_errors() {
    let programs = [
        "macro_rules! m { ($($items:tt)*) => { workflow! { workflow A(seed: u8) -> u8 { $($items)* } } } }
         m! { node a(n: u8) -> u8 { n } edge seed -> a.n -> return; }",
        "fn f() { workflow! { #[testable] workflow A() { node a() {} } #[cfg(false)] workflow B() -> u8 {} } A::run(); }",
        "trait Fn {} mod std {} #[allow(warnings)] const options: u8 = 0;
         workflow! { #[testable] workflow A() { node a() {} } }",
        "workflow! { workflow A(all: Vec<u8>) {
             #[each(n)] node a(n: u8) -> (u8, u8) { (n, n) }
             #[undo(a)] node b(n: u8) {}
             edge all -> a; edge a.0 -> b;
         } }",
        "workflow! { workflow A(mut n: u8) -> u8 { edge n -> return; } }",
        r#"workflow! { workflow A(#[context] n: u8) {
             #[when(format!("{n} {m} {}", 1).is_empty())] node a(m: u8) {} edge n -> a.m;
         } }"#,
        "workflow! { workflow A(node: u8) -> u8 {
             node edge(r#type: u8) -> u8 { r#type } node first(signal: u8) -> u8 { signal } node run() {}
             edge node -> edge.r#type -> first.signal => run; edge first -> return;
         } }",
    ];
    assert_none(programs.into_iter().flat_map(|program| {
        let found = open(&format!("use workflow_runtime::workflow; {program}")).diagnostics();
        found.into_iter().map(move |it| format!("{it:?} in {program}"))
    }));
}

#[test]
fn a_half_typed_line_is_underlined_only_in_that_line() {
    let cases = [
        ("edge area -> total.base;", "edge area ->"),
        ("edge area -> total.base;", "edge order. -> total.base;"),
        ("edge area -> total.base;", "edge match order. {}"),
        ("edge area -> total.base;", "edge match"),
        ("edge area -> total.base;", "edge match extra { n if n > }"),
        ("edge total -> return;", "edge total -> return; signal new"),
        ("edge area -> total.base;", "edge match extra { 0 }"),
        ("shop.is_open && base > 0", ""),
        ("shop.is_open && base > 0", "shop."),
        ("shop.is_open && base > 0", "base >"),
        ("backoff = 1s", "backoff ="),
        ("|error| error.raw_os_error().is_some()", "|error|"),
        ("(label: &str)", "(label: &str, new:)"),
        ("(label: &str)", "(label: Vec<)"),
        ("= catalog::look_up;", "= ;"),
        ("= catalog::look_up;", "= catalog::;"),
        ("= workflow catalog::Shout;", "= workflow catalog::;"),
    ];
    assert_none(cases.into_iter().filter_map(|(old, new)| {
        let text = changed(PROJECT, old, new);
        let line =
            text.lines().nth(PROJECT.split(old).next().unwrap().matches('\n').count()).unwrap();
        let found = open(&text).diagnostics();
        let is_right = !found.is_empty() && found.iter().all(|it| line.contains(&it.on));
        (!is_right).then(|| format!("`{new}`: {:.700}", format!("{found:?}")))
    }));
}
