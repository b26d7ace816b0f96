//! The outline of a workflow. It says where the parts are, and leaves Rust's grammar to rustfmt.
//!
//! Each `usize` is the index of a token, and each range is one of tokens.

mod attribute;
mod cursor;
mod edge;

use std::ops::Range;

pub use self::attribute::Attribute;
use self::cursor::Cursor;
pub use self::edge::{Arm, Chain, Element, List, Match, Stage};
use crate::invocations::is_skip;
use crate::lexer::{Kind, Source};
use crate::problem::Problem;

/// The items between two delimiters.
pub struct Block {
    pub items: Vec<Item>,
    pub close: usize,
}

pub struct Item {
    pub attributes: Vec<Attribute>,
    /// The first token after the attributes.
    pub first: usize,
    pub kind: ItemKind,
}

pub enum ItemKind {
    /// The signature ends with the `{` of the block.
    Workflow {
        signature: Range<usize>,
        block: Block,
    },
    /// A node with a block: all from its `(` to its `}`.
    Node(Range<usize>),
    /// A node with `= path;` or `= workflow Path;`. The `=` is the token after the signature.
    Call {
        signature: Range<usize>,
        is_nested: bool,
        path: Range<usize>,
    },
    /// All from its `:` to its `;`.
    Signal(Range<usize>),
    Chain(Chain),
    Match(Match),
    /// One that the macro passes over, as after the block of a node.
    Semicolon,
    /// Tokens under `#[rustfmt::skip]`.
    Skipped(Range<usize>),
    Unreadable(Range<usize>, Problem),
}

type ReadKind = fn(&mut Cursor<'_>) -> Result<ItemKind, Problem>;

/// Reads the input of a `workflow!`.
pub fn read(source: &Source<'_>, open: usize) -> Block {
    block(Cursor::inside(source, open), workflow)
}

impl Block {
    /// Why items at any depth could not be read.
    pub fn problems(&self) -> Vec<Problem> {
        let of_item = |item: &Item| match &item.kind {
            ItemKind::Workflow { block, .. } => block.problems(),
            ItemKind::Unreadable(_, problem) => vec![problem.clone()],
            _ => Vec::new(),
        };
        self.items.iter().flat_map(of_item).collect()
    }
}

fn block(mut cursor: Cursor<'_>, read_kind: ReadKind) -> Block {
    let mut items = Vec::new();
    while !cursor.is_done() {
        let start = cursor;
        items.push(item(&mut cursor, read_kind).unwrap_or_else(|problem| {
            cursor = next_readable(start, read_kind);
            let kind = ItemKind::Unreadable(start.at..cursor.at, problem);
            Item { attributes: Vec::new(), first: start.at, kind }
        }));
    }
    Block { items, close: cursor.at }
}

/// Only the start of a line will do, so that no half-typed line is torn apart.
fn next_readable(mut cursor: Cursor<'_>, read_kind: ReadKind) -> Cursor<'_> {
    loop {
        cursor.advance();
        let mut trial = cursor;
        if cursor.is_done() || cursor.begins_line() && item(&mut trial, read_kind).is_ok() {
            return cursor;
        }
    }
}

fn item(cursor: &mut Cursor<'_>, read_kind: ReadKind) -> Result<Item, Problem> {
    let start = cursor.at;
    if cursor.take(";").is_some() {
        return Ok(Item { attributes: Vec::new(), first: start, kind: ItemKind::Semicolon });
    }
    let attributes = attribute::read_all(cursor)?;
    let (first, kind) = (cursor.at, read_kind(cursor)?);
    if is_skip(cursor.source, start..first) {
        let kind = ItemKind::Skipped(start..cursor.at);
        return Ok(Item { attributes: Vec::new(), first: start, kind });
    }
    Ok(Item { attributes, first, kind })
}

fn workflow(cursor: &mut Cursor<'_>) -> Result<ItemKind, Problem> {
    if cursor.take("pub").is_some() {
        cursor.take("(");
    } else if cursor.peek().starts_with('$') {
        cursor.advance();
    }
    cursor.expect("workflow")?;
    cursor.name()?;
    let start = signature(cursor)?.start;
    let open = cursor.expect("{")?;
    let block = block(Cursor::inside(cursor.source, open), member);
    Ok(ItemKind::Workflow { signature: start..open + 1, block })
}

fn member(cursor: &mut Cursor<'_>) -> Result<ItemKind, Problem> {
    if cursor.take("node").is_some() {
        node(cursor)
    } else if cursor.take("signal").is_some() {
        cursor.name()?;
        let colon = cursor.expect(":")?;
        cursor.until(";", "a type")?;
        Ok(ItemKind::Signal(colon..cursor.advance() + 1))
    } else if cursor.take("edge").is_none() {
        Err(cursor.expected("`node`, `signal` or `edge`"))
    } else if cursor.peek() == "match" {
        edge::read_match(cursor).map(ItemKind::Match)
    } else {
        edge::read_chain(cursor).map(ItemKind::Chain)
    }
}

fn node(cursor: &mut Cursor<'_>) -> Result<ItemKind, Problem> {
    cursor.name()?;
    let signature = signature(cursor)?;
    if cursor.take("{").is_some() {
        return Ok(ItemKind::Node(signature.start..cursor.at));
    }
    cursor.take("=").ok_or_else(|| cursor.expected("`{` or `=`"))?;
    let is_nested =
        !matches!(cursor.peek_second(), "::" | ";") && cursor.take("workflow").is_some();
    let path = cursor.until(";", "a path")?;
    cursor.advance();
    Ok(ItemKind::Call { signature, is_nested, path })
}

/// Passes all from the generics or the parameters up to the body.
fn signature(cursor: &mut Cursor<'_>) -> Result<Range<usize>, Problem> {
    if !matches!(cursor.peek(), "(" | "<") {
        return Err(cursor.expected("`(`"));
    }
    let (source, start, mut angles) = (cursor.source, cursor.at, 0_usize);
    while !cursor.is_done() && !cursor.is_at_item() {
        match cursor.peek() {
            "<" => angles += 1,
            ">" => angles = angles.saturating_sub(1),
            // The braces of a macro that stands for a type.
            "!" if source.kind(cursor.at - 1) == Some(Kind::Word) => _ = cursor.advance(),
            "{" | "=" if angles == 0 => break,
            ";" => break,
            _ => {}
        }
        cursor.advance();
    }
    Ok(start..cursor.at)
}
