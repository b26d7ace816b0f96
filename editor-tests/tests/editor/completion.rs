//! Completion, also while the text around the cursor is half typed.

use crate::{PROJECT, assert_none, changed, open_at_cursor, pointing};

fn completions(text: &str) -> Vec<String> {
    let (mut editor, cursor) = open_at_cursor(text);
    editor.completions(cursor)
}

/// Each case is a text of the project, what is typed in its place, and all that is offered there.
fn assert_exact(cases: &[(&str, &str, &str)]) {
    assert_none(cases.iter().filter_map(|(old, new, expected)| {
        let found = completions(&changed(PROJECT, old, new)).join(" ");
        (found != *expected).then(|| format!("`{new}` offers: {found}"))
    }));
}

/// The same with one of the offers, as it would be inserted.
fn assert_offered(cases: &[(&str, &str, &str)]) {
    assert_none(cases.iter().filter_map(|(old, new, expected)| {
        let found = completions(&changed(PROJECT, old, new));
        let is_offered = found.iter().any(|it| it == expected);
        (!is_offered)
            .then(|| format!("`{new}` offers no `{expected}`, but {:.200}", found.join(" ")))
    }));
}

#[test]
fn an_edge_begins_with_a_node_or_an_input() {
    let (edge, names) = ("edge area -> total.base;", "area extra listed loud order shop total");
    let typed = [
        "edge $0",
        "edge ar$0",
        "edge area$0 -> total.base;",
        "edge $0 -> total.base;",
        "edge area | $0",
        "edge first [$0]",
        "edge move $0",
        "edge match $0",
        "edge match &$0 {}",
    ];
    assert_exact(&typed.map(|typed| (edge, typed, names)));
}

#[test]
fn an_edge_leads_to_a_node() {
    let (edge, names) = ("edge area -> total.base;", "area listed loud total");
    let typed = [
        "edge area -> $0",
        "edge area -> to$0;",
        "edge area -> total$0.base;",
        "edge area => [loud, $0];",
        "edge area ~> $0",
        "edge match extra { 0 => $0 }",
        "edge match extra { 0 => [lo$0], _ => [] }",
    ];
    assert_exact(&typed.map(|typed| (edge, typed, names)));
}

#[test]
fn attributes_offer_the_nodes() {
    let names = "approval charge close refund remind";
    assert_exact(&[
        ("#[undo(charge)]", "#[undo($0)]", names),
        ("#[finally(charge)]", "#[finally(ch$0)]", names),
        ("#[withdraw_on(approval)]", "#[withdraw_on($0)]", names),
        ("#[idempotency_key(charge)]", "#[idempotency_key(c$0)]", names),
    ]);
}

#[test]
fn edges_and_attributes_offer_the_ports() {
    assert_exact(&[
        ("total.base;", "total.$0;", "base bonus title"),
        ("total.base;", "total.b$0", "base bonus title"),
        ("total.base;", "[loud, total.$0] -> return;", "base bonus title"),
        ("read.rows ~>", "read.$0 ~>", "rows"),
        ("parse.failed", "parse.$0", "failed"),
        ("double.entry ->", "double.$0 ->", "entry"),
        ("#[each(row, limit", "#[each($0, limit", "row"),
        ("#[each(reject)]", "#[each(r$0)]", "reject"),
        ("#[repeat(draft,", "#[repeat(d$0,", "draft"),
    ]);
}

#[test]
fn edges_offer_fields_and_arms_offer_variants() {
    assert_offered(&[
        ("order.product -> listed.wanted;", "order.$0", "product"),
        ("listed.size ->", "listed.s$0 ->", "size"),
        ("listed.size ->", "listed.size.$0 ->", "1"),
        ("edge area ->", "edge [area, order.$0] ->", "size"),
        ("edge area -> total.base;", "edge match order.$0 {}", "size"),
        ("_ => chat,", "Intent::$0", "Chat$0"),
        ("_ => chat,", "Intent::C$0 => chat,", "Chat$0"),
        ("Intent::Tech { device } =>", "Intent::Tech { $0 } =>", "device"),
        ("if invoice > 0 && !is_busy", "if invoice.$0", "count_ones()$0"),
        ("!is_busy", "!is$0", "is_busy"),
    ]);
}

#[test]
fn attributes_offer_ports_contexts_and_their_members() {
    assert_offered(&[
        ("shop.is_open && base > 0", "$0", "base"),
        ("shop.is_open && base > 0", "s$0", "shop"),
        ("shop.is_open && base > 0", "shop.$0", "is_open"),
        ("shop.is_open && base > 0", "base > 0 && title.$0", "len()$0"),
        ("backoff = 1s", "backoff = shop.$0", "patience"),
        ("backoff = 1s", "backoff = Duration::$0", "ZERO"),
        ("error.raw_os_error().is_some()", "error.$0", "kind()$0"),
        ("cost = base", "cost = $0", "bonus"),
        ("#[throttle(shop.model,", "#[throttle(shop.$0,", "model"),
        ("#[timeout(shop.patience)]", "#[timeout(shop.$0)]", "patience"),
        ("text.len() > 9", "text.$0", "len()$0"),
        ("|it| it.len()", "|it| it.$0", "trim()$0"),
        ("!entry.is_empty()", "entry.$0", "capacity()$0"),
        ("limit = PAGE", "limit = P$0", "PAGE"),
    ]);
}

#[test]
fn types_and_paths_are_offered() {
    assert_offered(&[
        ("title: String", "title: $0", "Order"),
        ("title: String", "title: Vec<Or$0", "Order"),
        ("title: String", "title: &std::time::$0", "Instant"),
        ("base: u32,", "new: Or$0 base: u32,", "Order"),
        ("extra: u32", "extra: Option<In$0>", "Intent"),
        ("-> Result<Option<u32>, Error> {", "-> Result<$0 {", "Order"),
        ("node chat() -> String", "node chat() -> $0", "Order"),
        ("node chat() -> String { String::new() }", "node chat() -> Or$0", "Order"),
        ("approval: bool;", "approval: $0", "Order"),
        ("remote: &'life Backend", "remote: &'life B$0", "Backend"),
        ("Backend: Sync", "Backend: St$0", "Store"),
        ("= catalog::look_up;", "= catalog::$0", "look_up"),
        ("= catalog::look_up;", "= cat$0;", "catalog"),
        ("= workflow catalog::Shout;", "= workflow catalog::$0;", "Shout"),
        ("= workflow catalog::Shout;", "= workflow $0;", "Answer"),
    ]);
}

#[test]
fn a_workflow_offers_its_functions_and_nothing_hidden() {
    let offers = |typed: &str| {
        let found =
            completions(&changed(PROJECT, "drop((quoted,", &format!("{typed}$0; drop((quoted,")));
        assert!(!found.iter().any(|it| it.contains("__")), "`{typed}` offers {found:?}");
        Vec::from_iter(found.iter().map(|it| it.split('(').next().unwrap().to_owned()))
    };
    for (typed, expected) in [
        ("Quote::", "GRAPH run run_with"),
        ("Purchase::", "GRAPH SIGNALS nodes run_durable run_durable_with_stand_ins stand_ins"),
        ("Purchase::SIGNALS.", "approval"),
        ("Fetch::nodes().", "measure"),
        ("Fetch::stand_ins().", "measure measure_async"),
    ] {
        let found = offers(typed);
        assert!(
            expected.split(' ').all(|name| found.iter().any(|it| it == name)),
            "{typed} {found:?}"
        );
    }
}

#[test]
fn one_half_typed_line_leaves_bodies_and_callers_working() {
    let mistakes = [
        ("(amount: u32)", "(amount: u32, new)"),
        ("(amount: u32)", "(new amount: u32)"),
        ("(amount: u32)", "(new: , amount: u32)"),
        ("(amount: u32)", "(new: Vec<, amount: u32)"),
        ("(amount: u32)", "(amount: u32, #[])"),
        ("(cents: u32)", "(cents: u32, new:)"),
        ("(cents: u32)", "(#[con] new cents: u32)"),
        ("node charge", "#[retry(amount., backoff =)] node charge"),
        ("node charge", "#[when(amount >)] #[] # node charge"),
        ("node charge", "node node charge"),
        ("node charge", "node new(a: u8) -> node charge"),
        ("node charge", "signal new node charge"),
        ("node charge", "edge cents - node charge"),
        ("node charge", "edge match cents { Some( ) if } node charge"),
        ("#[distributed]", "#[distributed(version =)] #[time]"),
    ];
    let probes = [
        ("Ok(amount.to_string())", "amount.$0", "count_ones()$0"),
        ("drop((quoted,", "report.$0; drop((quoted,", "failures()$0"),
        ("drop((quoted,", "bought.unwrap().$0; drop((quoted,", "then_some(${1:t})$0"),
        ("Ok(paid.to_string())", "Purchase::SIGNALS.$0", "approval"),
    ];
    assert_none(mistakes.iter().flat_map(|(old, new)| {
        probes.iter().filter_map(move |(place, typed, offer)| {
            let found = completions(&changed(&changed(PROJECT, place, typed), old, new));
            (!found.iter().any(|it| it == offer))
                .then(|| format!("beside `{new}`, `{typed}` offers no `{offer}`"))
        })
    }));
}

#[test]
fn a_body_sees_its_own_ports_and_no_other_name_of_the_graph() {
    let found = completions(&pointing("Ok($0base + bonus"));
    let is_offered = |name: &str| found.iter().any(|it| it.split('(').next() == Some(name));
    assert!(["base", "bonus", "title"].into_iter().all(is_offered), "{found:?}");
    assert!(!["shop", "order", "wanted", "listed"].into_iter().any(is_offered), "{found:?}");
}

#[test]
fn only_what_its_cfg_keeps_is_offered() {
    assert_exact(&[
        ("platform.link", "platform.$0", "link"),
        ("platform.link", "$0", "measure platform"),
    ]);
    assert_offered(&[
        ("drop(link)", "link.$0", "len()$0"),
        ("link: String", "link: Or$0", "Order"),
    ]);
}
