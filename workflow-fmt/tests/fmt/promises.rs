//! No token changes, no comment is lost, and a second run changes nothing.

use std::{env, fs};

use fastrand::Rng;
use rustc_lexer::TokenKind;

use crate::corpus::{Sample, is_comment, lex, samples};
use crate::project::Project;

const SETTINGS: [&str; 4] = [
    "use_small_heuristics = 'Max'",
    "",
    "max_width = 60\ntab_spaces = 2",
    "hard_tabs = true\nmax_width = 80\nmatch_block_trailing_comma = true",
];

/// Where a workflow is put.
const PLACES: [&str; 5] = [
    "…",
    "mod a { fn b() { … } }\n",
    "macro_rules! a { () => { … }; }\n",
    "other! {\n    …}\n",
    "workflow! { workflow Outer() { node a() { … } } }\n",
];

#[test]
fn hold_for_every_workflow_of_the_repository() {
    let project = Project::with_settings(SETTINGS[0]);
    let (right, others): (Vec<_>, Vec<_>) = samples().into_iter().partition(Sample::is_right);
    let file = |samples: &[Sample]| String::from_iter(samples.iter().map(|it| it.item(&it.text)));

    let (formatted, messages) = format_and_check(&project, &file(&right), "the repository");
    assert_eq!(messages, "", "a workflow that compiles was not understood");
    assert!(project.rustfmt(&formatted) == formatted, "`cargo fmt` would undo the layout");
    for samples in others.chunks(20) {
        format_and_check(&project, &file(samples), &samples[0].file);
    }
}

#[test]
fn hold_for_random_layouts_with_comments() {
    let (samples, first) = (samples(), number("FMT_SEED", 0));
    for seed in first..first + number("FMT_CASES", 8) {
        let mut rng = Rng::with_seed(seed);
        let project = Project::with_settings(SETTINGS[seed as usize % SETTINGS.len()]);
        let only_right = seed % 3 != 0;
        let pool = Vec::from_iter(samples.iter().filter(|it| it.is_right() || !only_right));
        let mut file = String::new();
        for _ in 0..20 {
            let (sample, odds) = (rng.choice(&pool).unwrap(), rng.choice([4, 15, 60]));
            let item = sample.item(&scramble(&sample.text, &mut rng, odds));
            file += &rng.choice(PLACES).unwrap().replace('…', &item);
        }
        // After a failure, this is the text to try by hand.
        fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/random_layout.rs"), &file).unwrap();
        let (_, messages) = format_and_check(&project, &file, &format!("FMT_SEED={seed}"));
        let not_understood = messages.lines().find(|line| !line.contains("rustfmt would"));
        assert_eq!(not_understood.filter(|_| only_right), None, "FMT_SEED={seed}");
    }
}

#[test]
fn cargo_fmt_keeps_the_result_although_lines_stood_left_of_the_macro() {
    let long = format!("go(\"{}\").map(|a|\na).go( );", "a".repeat(100));
    for settings in ["", "hard_tabs = true"] {
        let project = Project::with_settings(settings);
        for item in [
            "node a() { go(\"one \\\ntwo\"); }",
            "edge a -> b; /* one  \ntwo */",
            "#[rustfmt::skip]\nedge a  ->  b;",
            &format!("node a() {{ {long} }}"),
        ] {
            let once = project.pipe(&[], &format!("mod a{{workflow!{{workflow A(){{{item}}}}}}}"));
            assert_eq!(project.rustfmt(&once.stdout), once.stdout);
            project.check(&once.stdout, &once.stdout);
        }
    }
}

#[test]
fn no_string_changes_its_value_although_cargo_fmt_would_change_it() {
    let project = Project::new();
    for string in ["r\"one\\\ntwo\"", "\"one\\\\\ntwo\"", "\"one  \ntwo\""] {
        let once = project
            .pipe(&[], &format!("mod a{{workflow!{{workflow A(){{node a(){{{string}}}}}}}}}"));
        assert!(once.stdout.contains(string), "{once:?}");
        project.check(&once.stdout, &once.stdout);
    }
}

#[test]
fn the_layout_of_edges_and_signatures_does_not_depend_on_the_old_one() {
    let project = Project::with_settings(SETTINGS[0]);
    // rustfmt leaves the input of some macros as it finds it.
    let is_plain = |sample: &Sample| {
        let is_plain_token = |(kind, text): (_, &str)| !is_comment(kind) && text != "!";
        sample.is_right() && lex(&sample.text["workflow!".len()..]).all(is_plain_token)
    };
    let samples = Vec::from_iter(samples().into_iter().filter(is_plain));
    assert!(samples.len() > 50);
    let layout = |seed| {
        let mut rng = Rng::with_seed(seed);
        let items = samples.iter().map(|it| it.item(&scramble(&it.text, &mut rng, None)));
        project.pipe(&[], &String::from_iter(items)).stdout.replace("\n\n", "\n")
    };
    assert_same(Vec::from_iter(layout(1).lines()), Vec::from_iter(layout(2).lines()), "lines");
}

fn number(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |text| text.parse().expect(variable))
}

/// Gives the formatted text, and the messages.
fn format_and_check(project: &Project, text: &str, case: &str) -> (String, String) {
    let once = project.pipe(&[], text);
    assert_eq!(once.code, 0, "{case}: {}", once.stderr);
    assert_same(tokens(text), tokens(&once.stdout), &format!("{case}: tokens"));
    assert_same(comments(text), comments(&once.stdout), &format!("{case}: comments"));
    let twice = project.pipe(&[], &once.stdout);
    assert_eq!(twice.code, 0, "{case}: {}", twice.stderr);
    assert!(once.stdout == twice.stdout, "{case}: a second run changes the text");
    (once.stdout, once.stderr)
}

#[track_caller]
fn assert_same(old: Vec<&str>, new: Vec<&str>, what: &str) {
    let same = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let near = |all: &[&str]| {
        Vec::from_iter(all.iter().copied().skip(same.saturating_sub(8)).take(16)).join(" ")
    };
    assert!(old == new, "{what} differ:\n{}\n{}", near(&old), near(&new));
}

/// Without what rustfmt adds and removes: commas at the end of a list or of an arm's block, the
/// braces of an arm or a closure, and the `;` after a jump.
fn tokens(text: &str) -> Vec<&str> {
    let code = lex(text).filter(|&(kind, _)| kind != TokenKind::Whitespace && !is_comment(kind));
    let mut tokens = Vec::new();
    for (_, text) in code.filter(|(_, text)| !matches!(*text, "," | ";" | "{" | "}")) {
        // In `pair.0. clone()` the lexer sees the number `0.`, and the parser a field and a dot.
        match text.strip_suffix('.').filter(|it| !it.is_empty() && tokens.last() == Some(&".")) {
            Some(field) => tokens.extend([field, "."]),
            None => tokens.push(text),
        }
    }
    tokens
}

/// Their lines, sorted, since rustfmt moves some.
fn comments(text: &str) -> Vec<&str> {
    let comments = lex(text).filter(|&(kind, _)| is_comment(kind));
    let mut lines = Vec::from_iter(comments.flat_map(|(_, text)| text.lines().map(str::trim)));
    lines.sort_unstable();
    lines
}

/// Draws new white space for a macro's input, and puts a comment into one of `odds` gaps.
fn scramble(text: &str, rng: &mut Rng, odds: Option<u32>) -> String {
    let (head, input) = text.split_at("workflow! {".len());
    let (mut scrambled, mut previous) = (head.to_owned(), (TokenKind::OpenBrace, "{"));
    for (kind, token) in lex(input) {
        let is_gap = kind == TokenKind::Whitespace;
        if previous.0 == TokenKind::LineComment {
            scrambled.push('\n');
        }
        if is_gap || previous.0 != TokenKind::Whitespace && can_part(previous.1, token) {
            let spaces = [" ", " ", " ", "   ", "\t", "\n", "\n      ", " \n\n\n  ", ""];
            // An empty gap could join two words.
            scrambled.push_str(spaces[rng.usize(..spaces.len() - usize::from(is_gap))]);
            if odds.is_some_and(|odds| rng.u32(..odds) == 0) {
                scrambled.push_str(&comment(rng));
            }
        }
        scrambled.push_str(if is_gap { "" } else { token });
        previous = (kind, token);
    }
    scrambled
}

/// Whether two tokens that touch mean the same with a space between them.
fn can_part(left: &str, right: &str) -> bool {
    let is_delimiter = |text| matches!(text, "(" | ")" | "[" | "]" | "{" | "}" | "," | ";");
    let is_symbol = |text: &str| text.len() == 1 && !text.starts_with(char::is_alphanumeric);
    left != "$"
        && (is_delimiter(left) || is_delimiter(right) || is_symbol(left) != is_symbol(right))
}

fn comment(rng: &mut Rng) -> String {
    let id = rng.u32(..);
    match rng.u8(..6) {
        0 | 1 => format!(" // note {id}\n"),
        2 => format!("\n// edge {id} -> \"it's; {{\n"),
        3 | 4 => format!(" /* {id} */ "),
        _ => format!(" /* {id} /* é */\n   node {id} }} */ "),
    }
}
