//! Rename, references and definitions.

use crate::{CURSOR, PROJECT, assert_none, open, open_at_cursor, pointing};

/// Where `word` stands in the code, in rising order.
fn places(text: &str, word: &str) -> Vec<usize> {
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    let is_word = |&place: &usize| {
        let (before, after) = (&text[..place], &text[place + word.len()..]);
        let is_comment = before.rsplit('\n').next().unwrap().contains("//");
        !before.ends_with(is_letter) && !after.starts_with(is_letter) && !is_comment
    };
    text.match_indices(word).map(|(place, _)| place).filter(is_word).collect()
}

fn renamed(text: &str, word: &str, places: &[usize], name: &str) -> String {
    let mut text = text.to_owned();
    places.iter().rev().for_each(|&place| text.replace_range(place..place + word.len(), name));
    text
}

/// The lines in which the texts differ.
fn difference(found: &str, expected: &str) -> String {
    let lines = found.lines().zip(expected.lines()).filter(|(found, expected)| found != expected);
    lines.map(|(found, _)| format!("\n    {}", found.trim())).collect()
}

/// Takes each word in angle brackets, within the text that declares it. Checks that each of its places
/// leads there, and that a rename or a search from there reaches all places and nothing else.
fn assert_whole(text: &str, declarations: &[&str]) {
    let (mut editor, mut faults) = (open(text), Vec::new());
    for declaration in declarations {
        let (before, rest) = declaration.rsplit_once('<').unwrap();
        let (word, after) = rest.split_once('>').unwrap();
        let declared = text.find(&format!("{before}{word}{after}")).unwrap() + before.len();
        let all = places(text, word);
        assert!(all.len() > 1, "`{word}` has no use");
        let name = if word.starts_with(char::is_uppercase) { "Fresh" } else { "fresh" };
        let expected = renamed(text, word, &all, name);
        for &place in &all {
            let from = format!("`{word}` in line {}", text[..place].lines().count());
            match editor.rename(place, name) {
                Ok(found) if found == expected => {}
                Ok(found) => {
                    faults.push(format!("renaming {from}:{}", difference(&found, &expected)))
                }
                Err(refusal) => faults.push(format!("renaming {from}: {refusal}")),
            }
            let (references, definitions) = (editor.references(place), editor.definitions(place));
            if references != all {
                faults.push(format!("references of {from}: {references:?}, not {all:?}"));
            }
            if definitions != [declared] {
                faults.push(format!("definitions of {from}: {definitions:?}, not {declared}"));
            }
        }
    }
    assert_none(faults);
}

/// In each of these workflows the `x` is renamed from each `$0`, and no other `x` is.
fn assert_renamed(cases: impl IntoIterator<Item = String>) {
    assert_none(cases.into_iter().flat_map(|case| {
        let marked = format!(
            "struct P {{ x: u8 }} async fn x(x: u8) {{}} workflow_runtime::workflow! {{ {case} }}"
        );
        let (mut editor, expected) =
            (open(&marked.replace(CURSOR, "")), marked.replace("$0x", "fresh"));
        let cursors = marked.match_indices(CURSOR).enumerate();
        let found = cursors
            .map(|(earlier, (place, _))| editor.rename(place - earlier * CURSOR.len(), "fresh"));
        Vec::from_iter(
            found.filter(|found| found.as_ref() != Ok(&expected)).map(|it| format!("{it:?}")),
        )
    }));
}

#[test]
fn a_node_is_one_name_in_chains_arms_merges_races_and_attributes() {
    let nodes = [
        "node <listed>",
        "node <loud>",
        "node <total>",
        "node <intent>",
        "node <billing>",
        "node <forum>",
        "node <revise>",
        "node <tally>",
        "node <double>",
    ];
    assert_whole(PROJECT, &nodes);
}

#[test]
fn a_node_is_one_name_in_its_undo_and_for_its_callers() {
    assert_whole(PROJECT, &["node <charge>", "signal <approval>", "node <download>"]);
}

#[test]
fn a_port_is_one_name_in_its_body_its_attributes_and_its_edges() {
    let ports = [
        "(<wanted>:",
        "(<base>:",
        " <bonus>:",
        " <title>:",
        "(<draft>:",
        " <rows>:",
        "(<row>:",
        " <numbers>:",
        "(<remote>:",
        "(<entry>:",
        "(<amount>:",
        "(<address>:",
        "(<width>,",
        "(<sides> @",
        " <link>:",
        "mut <longer>",
    ];
    assert_whole(PROJECT, &ports);
}

#[test]
fn an_input_is_one_name_in_edges_attributes_and_guards() {
    assert_whole(
        PROJECT,
        &[" <shop>:", " <order>:", " <extra>:", " <is_busy>:", "(<store>:", "(<cents>:"],
    );
}

#[test]
fn the_users_own_items_are_found_in_a_workflow() {
    let items = [
        "workflow <Quote>",
        "workflow <Shout>",
        "workflow <Purchase>",
        "fn <look_up>",
        "pub <size>:",
        "pub <patience>:",
        " <Billing>(",
        " <Backend>:",
        "const <PAGE>:",
    ];
    assert_whole(PROJECT, &items);
}

#[test]
fn renaming_a_node_renames_both_its_stand_ins() {
    let expected = PROJECT.replace("measure", "fresh");
    for around in ["node $0measure", "url -> $0measure"] {
        let (mut editor, cursor) = open_at_cursor(&pointing(around));
        let found = editor.rename(cursor, "fresh").unwrap();
        assert!(found == expected, "from `{around}`:{}", difference(&found, &expected));
    }
}

#[test]
fn a_rename_leaves_other_things_of_the_same_name() {
    let cases = [
        "workflow A(i: P) { node $0x(x: u8) = x; node b() {} edge i.x -> $0x.x => b; } workflow B() { node x() {} }",
        "workflow A(i: P) { #[when($0x > 0)] node x($0x: u8) { $0x; } node b(x: u8) {} edge i.x -> [x.$0x, b.x]; }",
        "workflow A($0x: P) { node a(x: u8) { x; } edge $0x.x -> a; }",
        "workflow A(#[context] $0x: u8, i: Vec<P>) { #[each(p, limit = $0x.into(), key = |x| x.x)] node a(p: P) {} edge i -> a; }",
        "workflow A(i: P) { node a(x: u8) {} edge match i.x { $0x if $0x > 0 => a, x => a } }",
    ];
    assert_renamed(cases.map(str::to_owned));
}

#[test]
fn a_rename_follows_a_name_into_any_expression() {
    let expressions = [
        "matches!($0x.x, Some(x) if x > 0,) && matches!(1, y if $0x.x > y)",
        "if let Some(x) = $0x.x { x } else { $0x.x }",
        "match $0x.x { Some(x) => x, None => $0x.x }",
        "{ let y = $0x.x; let x = $0x.x; for x in x { x; } x } == $0x.x",
        "(0..$0x.x).any(|x| x > 0) || P { x: $0x.x, ..$0x } == vec![$0x; 2]",
        r#"format!("é {{x}} {$0x} {xs} {$0x:?} {}", $0x.x).is_empty()"#,
    ];
    // In each of these places the expression reads a variable of its own.
    let places = [
        "(#[context] $0x: P) { #[when(…)] node a(p: P) {} edge $0x -> a; }",
        "(#[context] $0x: P) { node a() {} edge match $0x { x if x.x > 0 => a, _ if … => a } }",
        "(i: Vec<P>) { #[when(…)] #[each($0x)] node a($0x: P) { $0x; } edge i -> a.$0x; }",
    ];
    let cases = places.iter().flat_map(|place| expressions.map(|it| place.replace('…', it)));
    assert_renamed(cases.map(|rest| format!("workflow A{rest}")));
}

#[test]
fn a_port_may_have_the_name_of_a_flag() {
    let program = "workflow_runtime::workflow! { workflow A(i: bool) {
        #[when(jitter)] node a(jitter: bool) {} edge i -> a.jitter;
        #[repeat(keep_going, max = 2)] node b(keep_going: bool) -> bool { keep_going } edge i -> b;
    } }";
    assert_whole(program, &["a(<jitter>:", "b(<keep_going>:"]);
}

#[test]
fn a_lifetime_is_one_name() {
    let expected = PROJECT.replace("'life", "'fresh");
    for (place, _) in PROJECT.match_indices("'life") {
        let found = open(PROJECT).rename(place + 1, "'fresh").unwrap();
        assert!(found == expected, "from {place}:{}", difference(&found, &expected));
    }
}

#[test]
fn what_the_macro_names_cannot_be_renamed() {
    for around in
        ["Quote::$0run(", "Purchase::$0SIGNALS", "$0node total", "#[$0retry", "parse.$0failed"]
    {
        let (mut editor, cursor) = open_at_cursor(&pointing(around));
        let found = editor.rename(cursor, "fresh");
        assert!(found.is_err(), "from `{around}`:{}", difference(&found.unwrap(), PROJECT));
    }
}

#[test]
fn a_rename_never_eats_into_a_binding() {
    let program = |body| {
        format!("workflow_runtime::workflow! {{ workflow A() {{ node a() {{ {body} }} }} }}")
    };
    let rename = |body| {
        let (mut editor, cursor) = open_at_cursor(&program(body));
        editor.rename(cursor, "y")
    };
    assert_eq!(rename("let ref mut $0x = 1; &mut x;"), Ok(program("let ref mut y = 1; &mut y;")));
    assert_eq!(rename("let &ref mut $0x = &1;"), Ok(program("let &ref mut y = &1;")));
    assert!(rename("let $0x @ (a, b) = (1, 2); x;").is_err());
    assert_renamed([
        "workflow A() { #[when([1].into_iter().any(|mut $0x| $0x > 0))] node a() {} }".to_owned(),
        "workflow A(i: u8) { edge match i { _ if { let mut $0x = 1; $0x > 0 } => [] } }".to_owned(),
    ]);
}

#[test]
fn a_workflows_members_lead_to_it() {
    for (around, name) in [("Quote::$0run(", "Quote("), ("Purchase::$0SIGNALS", "Purchase(")] {
        let (mut editor, cursor) = open_at_cursor(&pointing(around));
        let found = editor.definitions(cursor);
        assert!(found.contains(&PROJECT.find(name).unwrap()), "from `{around}`: {found:?}");
    }
}

#[test]
fn names_are_whole_in_a_generic_durable_workflow_and_in_a_fixture() {
    let names = [
        "e<<Disk>:",
        " <vault>:",
        "node <stock>",
        "(<shelf>:",
        "signal <consent>",
        "node <remind>",
    ];
    assert_whole(PROJECT, &names);
}
