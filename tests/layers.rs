//! Imports run one way: each part of a folder uses only the parts before it.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

#[test]
fn the_runtime_has_layers() {
    assert_layers(
        "workflow-runtime",
        &[],
        "features text throttle stored_value plan model rules backend observe executor options task stream graph report wiring \
         durable remote journal private",
    );
}

#[test]
fn the_messages_and_the_workers_half_have_layers() {
    assert_layers(
        "workflow-runtime",
        &["remote"],
        "trouble text ports route handover delivery mailbox start encoded_report request names input_codec reader reply call \
         distributed report attempt split nested pipeline audience",
    );
}

#[test]
fn the_temporal_crate_has_layers() {
    assert_layers(
        "workflow-temporal",
        &[],
        "explain payload names codec failure driver drain activity sdk replay history diagnosis stall \
         follow client run start send polling worker",
    );
}

#[test]
fn the_temporal_driver_has_layers() {
    assert_layers(
        "workflow-temporal",
        &["driver"],
        "witness budget inbox draining workflow gate generations step_items context clock runner caller assignment \
         activity loose_ends nested adapters signal attempts pipeline tasks nodes close execute",
    );
}

#[test]
fn the_macro_has_layers() {
    assert_layers("workflow-macros", &[], "text errors types syntax graph expand editor");
}

#[test]
fn the_expansion_has_layers() {
    assert_layers(
        "workflow-macros",
        &["expand"],
        "tokens naming settings checks outputs ports bodies testing durable state arms local adapters \
         pipeline nodes straight plan run interface warnings distributed docs fallback",
    );
}

#[test]
fn the_sketch_for_editors_has_layers() {
    assert_layers(
        "workflow-macros",
        &["editor"],
        "outline scope bindings names reads values settings bodies interface",
    );
}

/// Cargo builds a macro once, with the features that a build dependency asks for too.
#[test]
fn the_macro_reads_no_feature_of_its_own() {
    for (file, text) in sources(&root().join("workflow-macros/src")) {
        assert!(!text.contains("feature = \""), "{file:?} depends on a feature");
    }
}

#[test]
fn the_executor_and_the_adapters_know_no_back_end() {
    for part in ["executor", "task"] {
        for (file, text) in sources(&root().join("workflow-runtime/src").join(part)) {
            for word in ["journal", "temporal", "\"durable\""] {
                assert!(!text.to_lowercase().contains(word), "{file:?} speaks of {word}");
            }
        }
    }
}

#[test]
fn imports_are_found_in_every_spelling() {
    let code = "use super::{a, b::{self, X}}; pub(in crate::z) fn f() { m!(crate::c::Y); }
                mod tests { use super::super::d::*; use crate::*; }";
    let found = imports(code.parse().unwrap(), &["top".into(), "own".into()]);
    let found = Vec::from_iter(found.iter().map(|path| path.join("::")));
    assert_eq!(found, ["top::a", "top::b", "top::b::X", "c::Y", "top::d::*", "*"]);
}

/// `order` names every part of the module `folder`, from the lowest. The folder's own `mod.rs` or
/// `lib.rs` is above them all, so no part may import from it. A module `tests` may import anything.
fn assert_layers(package: &str, folder: &[&str], order: &str) {
    let order = Vec::from_iter(order.split_whitespace());
    let source = root().join(package).join("src");
    let mut breaches = Vec::new();
    for (file, text) in sources(&source.join(folder.join("/"))) {
        let module = module_of(file.strip_prefix(&source).unwrap());
        let Some(part) = module.get(folder.len()).filter(|part| *part != "tests") else { continue };
        let rank = order.iter().position(|known| known == part);
        let rank = rank.unwrap_or_else(|| panic!("`{part}` has no place in the order"));
        for path in imports(text.parse().unwrap(), &module) {
            let is_inside = path.len() > folder.len() && path[..folder.len()] == *folder;
            if is_inside && !order[..=rank].contains(&&*path[folder.len()]) {
                breaches.push(format!("{} imports {}", module.join("::"), path.join("::")));
            }
        }
    }
    assert!(breaches.is_empty(), "against the order:\n{}", breaches.join("\n"));
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let files = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "rs"));
    files.map(|file| (file.clone(), fs::read_to_string(file).unwrap())).collect()
}

fn module_of(file: &Path) -> Vec<String> {
    let file = file.with_extension("");
    let names = file.iter().map(|name| name.to_str().unwrap().to_owned());
    names.filter(|name| name != "mod" && name != "lib").collect()
}

/// Every path in `module` that begins with `crate` or `super`, as a path from the crate's root.
fn imports(code: TokenStream, module: &[String]) -> Vec<Vec<String>> {
    let tokens = Vec::from_iter(code);
    let word = |index: usize| match tokens.get(index) {
        Some(TokenTree::Ident(ident)) => ident.to_string(),
        Some(TokenTree::Punct(punct)) => punct.to_string(),
        _ => String::new(),
    };
    let mut found = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = word(index.wrapping_sub(1));
        if let TokenTree::Group(group) = token {
            let inline = (word(index.wrapping_sub(2)) == "mod").then_some(before);
            found.extend(imports(group.stream(), &[module, inline.as_slice()].concat()));
        } else if matches!(&*word(index), "crate" | "super") && word(index + 1) == ":" {
            let continues_a_path = before == ":" && word(index.wrapping_sub(2)) == ":";
            // `$crate` is in a macro's output, which is part of the user's code.
            if before != "in" && before != "$" && !continues_a_path {
                follow(&tokens[index..], module.to_vec(), &mut found);
            }
        }
    }
    found
}

/// Reads one path, or one tree of a `use`, from the start of `tokens`.
fn follow(tokens: &[TokenTree], mut path: Vec<String>, found: &mut Vec<Vec<String>>) {
    let is_punct = |token: &TokenTree, wanted| matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted);
    match tokens {
        [TokenTree::Group(list), ..] if list.delimiter() == Delimiter::Brace => {
            let members = Vec::from_iter(list.stream());
            let members = members.split(|token| is_punct(token, ',')).filter(|it| !it.is_empty());
            return members.for_each(|member| follow(member, path.clone(), found));
        }
        [TokenTree::Ident(name), rest @ ..] => {
            match &*name.to_string() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => path.push(name.to_owned()),
            }
            if rest.len() > 2 && rest[..2].iter().all(|token| is_punct(token, ':')) {
                return follow(&rest[2..], path, found);
            }
        }
        [star, ..] if is_punct(star, '*') => path.push("*".to_owned()),
        _ => {}
    }
    found.push(path);
}
