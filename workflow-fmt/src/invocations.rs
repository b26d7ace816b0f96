//! Finds the calls of `workflow!` in a file, apart from those under `#[rustfmt::skip]`.

use std::ops::Range;

use crate::lexer::{Kind, Source};

pub struct Invocation {
    /// The token that opens the macro's input.
    pub open: usize,
    /// It stands in another macro, such as `macro_rules!`, so it need not be a workflow yet.
    pub is_template: bool,
}

/// A call in the body of a node is not among them: it is found when that body is formatted.
pub fn find(source: &Source<'_>) -> Vec<Invocation> {
    let (mut found, mut at) = (Vec::new(), 0);
    // The first token after the outermost macro that has been entered.
    let mut macro_end = 0;
    while at < source.tokens.len() {
        if let Some(end) = end_of_skipped(source, at) {
            at = end;
            continue;
        }
        match macro_input(source, at) {
            Some(open) if source.token(at) == "workflow" => {
                found.push(Invocation { open, is_template: at < macro_end });
                at = source.last_of(open);
            }
            Some(open) => macro_end = macro_end.max(source.last_of(open)),
            None => {}
        }
        at += 1;
    }
    found
}

/// The opening delimiter in `name! {` or `macro_rules! name {`.
fn macro_input(source: &Source<'_>, name: usize) -> Option<usize> {
    let open = if source.token(name) == "macro_rules" { name + 3 } else { name + 2 };
    let is_keyword = matches!(source.token(name), "if" | "while" | "match" | "return" | "in");
    let is_call = source.kind(name) == Some(Kind::Word) && source.token(name + 1) == "!";
    (is_call && !is_keyword && source.last_of(open) > open).then_some(open)
}

/// Whether an attribute keeps the formatter away from the workflows that it covers.
pub fn is_skip(source: &Source<'_>, attribute: Range<usize>) -> bool {
    let words = Vec::from_iter(source.texts(attribute));
    (0..words.len()).any(|start| match &words[start..] {
        ["rustfmt", "::", "skip", "::", "macros", names @ ..] => names.contains(&"workflow"),
        ["rustfmt", "::", "skip", "]" | ")" | ",", ..] | ["rustfmt_skip", ..] => true,
        _ => false,
    })
}

/// If such an attribute begins at `hash`, the first token that it does not cover.
fn end_of_skipped(source: &Source<'_>, hash: usize) -> Option<usize> {
    let is_inner = source.token(hash + 1) == "!";
    let open = hash + 1 + usize::from(is_inner);
    let mut at = source.last_of(open) + 1;
    if source.token(hash) != "#" || source.token(open) != "[" || !is_skip(source, open..at) {
        return None;
    }
    let mut is_arm = false;
    while !matches!(source.kind(at), None | Some(Kind::Close)) {
        let first = source.token(at);
        at = source.last_of(at) + 1;
        let goes_on = matches!(source.token(at), "else" | "." | "=" | "=>" | ">");
        is_arm |= first == "=>";
        if !is_inner && (first == ";" || first == "{" && !goes_on || first == "," && is_arm) {
            break;
        }
    }
    Some(at)
}
