//! Lays out workflows around what rustfmt made of their pieces.

mod attribute;
mod edge;
mod writer;

use std::ops::Range;

use self::writer::{Gap, Writer};
use crate::lexer::Source;
use crate::piece::{Answers, is_spaced_in_head};
use crate::style::Style;
use crate::syntax::{Block, Item, ItemKind};

/// The text between the delimiters of a macro whose line has this indentation.
pub fn input(
    source: &Source<'_>,
    open: usize,
    block: &Block,
    indentation: &str,
    style: &Style,
    answers: &Answers,
) -> String {
    let original = &source.text[source.inside(open)];
    if original.trim().is_empty() {
        return String::new();
    }
    // This may be another crate's macro of the same name.
    if let [Item { kind: ItemKind::Unreadable(..), .. }] = block.items[..] {
        return original.to_owned();
    }
    let mut out = Writer::new(source, style, answers, open);
    let depth = style.depth(indentation) + 1;
    items(&mut out, block, depth);
    out.comments(Gap::Paragraph, source.start(block.close), depth);
    format!("{}\n{indentation}", out.finish())
}

fn items(out: &mut Writer<'_>, block: &Block, depth: usize) {
    for (index, item) in block.items.iter().enumerate() {
        let gap = attribute::all(out, Gap::Paragraph, &item.attributes, Gap::Line, depth);
        match item.kind {
            ItemKind::Semicolon if index > 0 => out.punctuate(";", item.first),
            _ => self::item(out, gap, item, depth),
        }
    }
}

fn item(out: &mut Writer<'_>, gap: Gap, item: &Item, depth: usize) {
    if let ItemKind::Skipped(tokens) | ItemKind::Unreadable(tokens, _) = &item.kind {
        return out.piece(gap, tokens, depth);
    }
    out.token(gap, item.first, depth);
    match &item.kind {
        ItemKind::Workflow { signature, block } => {
            rest_of_head(out, item.first..signature.start, depth);
            out.piece(Gap::None, signature, depth);
            items(out, block, depth + 1);
            out.close(block.close, depth);
        }
        ItemKind::Node(rest) => {
            rest_of_head(out, item.first..rest.start, depth);
            out.compact_piece(rest, depth, on_one_line);
        }
        ItemKind::Call { signature, is_nested, path } => {
            rest_of_head(out, item.first..signature.start, depth);
            out.piece(Gap::None, signature, depth);
            let tail = |out: &mut Writer<'_>, gap| {
                out.operator(gap, signature.end..signature.end + 1, depth + 1);
                if *is_nested {
                    out.token(Gap::Space, signature.end + 1, depth + 1);
                }
                out.piece(Gap::Space, path, depth + 1);
                out.punctuate(";", path.end);
            };
            // The later lines of a long path are indented for a path that stays on this line.
            if out.answer(path).is_none_or(|path| path.contains('\n')) {
                tail(out, Gap::Space);
            } else if !out.try_on_line(|out| tail(out, Gap::Space)) {
                tail(out, Gap::Line);
            }
        }
        ItemKind::Signal(rest) => {
            rest_of_head(out, item.first..rest.start, depth);
            out.piece(Gap::None, rest, depth);
        }
        ItemKind::Chain(chain) => edge::chain(out, chain, depth),
        ItemKind::Match(choice) => edge::choice(out, choice, depth),
        ItemKind::Semicolon | ItemKind::Skipped(_) | ItemKind::Unreadable(..) => {}
    }
}

/// Writes `node name` or `pub workflow Name`, apart from the first word.
fn rest_of_head(out: &mut Writer<'_>, head: Range<usize>, depth: usize) {
    for at in head.start + 1..head.end {
        let gap = if is_spaced_in_head(out.source, &head, at) { Gap::Space } else { Gap::None };
        out.token(gap, at, depth);
    }
}

/// A node from its ports on, if its body is one expression.
fn on_one_line(node: &str) -> Option<String> {
    let [signature, body, "}"] = Vec::from_iter(node.lines().map(str::trim))[..] else {
        return None;
    };
    let is_expression = signature.ends_with('{') && !body.is_empty() && !body.ends_with(';');
    is_expression.then(|| format!("{signature} {body} }}"))
}
