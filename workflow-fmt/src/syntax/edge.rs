//! What follows `edge`.

use std::ops::Range;

use super::attribute::{self, Attribute};
use super::cursor::Cursor;
use crate::lexer::Kind;
use crate::problem::Problem;

/// `move a.field -> [b, c.port] => d;`
pub struct Chain {
    /// `move` and `first`, where they stand.
    pub words: Range<usize>,
    pub sources: Stage,
    /// Each arrow, with what it leads to. There is at least one.
    pub hops: Vec<(Range<usize>, Stage)>,
    pub semicolon: usize,
}

/// What stands on one side of an arrow. An *end* is a name with its fields or its port.
pub enum Stage {
    /// One end, or several with `|` between them.
    Ends(Vec<Range<usize>>),
    List(List),
}

pub struct List {
    pub open: usize,
    pub elements: Vec<Element>,
    pub close: usize,
}

pub struct Element {
    pub attributes: Vec<Attribute>,
    pub name: Range<usize>,
}

/// `match &source { pattern if guard => [a, b], … }`
pub struct Match {
    /// With its `&`. The `{` is the next token.
    pub source: Range<usize>,
    pub arms: Vec<Arm>,
    pub close: usize,
}

pub struct Arm {
    /// With its attributes and its guard. The `=>` is the next token.
    pub pattern: Range<usize>,
    pub nodes: Stage,
}

impl Stage {
    /// Those of all the names in a list.
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        let elements = if let Self::List(list) = self { &list.elements[..] } else { &[] };
        elements.iter().flat_map(|element| &element.attributes)
    }

    /// The first token after it.
    pub fn after(&self) -> usize {
        match self {
            Self::Ends(ends) => ends[ends.len() - 1].end,
            Self::List(list) => list.close + 1,
        }
    }
}

pub fn read_chain(cursor: &mut Cursor<'_>) -> Result<Chain, Problem> {
    let start = cursor.at;
    cursor.take("move");
    if cursor.peek_second() == "[" {
        cursor.take("first");
    }
    let (words, sources, mut hops) = (start..cursor.at, stage(cursor)?, Vec::new());
    while let Some(arrow) = arrow(cursor)? {
        hops.push((arrow, stage(cursor)?));
    }
    if hops.is_empty() {
        return Err(cursor.expected("`->`, `=>` or `~>`"));
    }
    Ok(Chain { words, sources, hops, semicolon: cursor.expect(";")? })
}

pub fn read_match(cursor: &mut Cursor<'_>) -> Result<Match, Problem> {
    let start = cursor.advance() + 1;
    cursor.take("&");
    let source = start..end(cursor)?.end;
    let (mut inside, mut arms) = (Cursor::inside(cursor.source, cursor.expect("{")?), Vec::new());
    while !inside.is_done() {
        let pattern = inside.until("=>", "a pattern")?;
        inside.advance();
        arms.push(Arm { pattern, nodes: stage(&mut inside)? });
        comma(&mut inside)?;
    }
    Ok(Match { source, arms, close: inside.at })
}

fn arrow(cursor: &mut Cursor<'_>) -> Result<Option<Range<usize>>, Problem> {
    let start = cursor.at;
    if cursor.take("~").is_some() {
        cursor.expect(">")?;
    } else if matches!(cursor.peek(), "->" | "=>") {
        cursor.advance();
    }
    Ok((cursor.at > start).then_some(start..cursor.at))
}

fn stage(cursor: &mut Cursor<'_>) -> Result<Stage, Problem> {
    let Some(open) = cursor.take("[") else {
        let mut ends = vec![end(cursor)?];
        while cursor.take("|").is_some() {
            ends.push(end(cursor)?);
        }
        return Ok(Stage::Ends(ends));
    };
    let (mut inside, mut elements) = (Cursor::inside(cursor.source, open), Vec::new());
    while !inside.is_done() {
        let attributes = attribute::read_all(&mut inside)?;
        elements.push(Element { attributes, name: end(&mut inside)? });
        comma(&mut inside)?;
    }
    Ok(Stage::List(List { open, elements, close: inside.at }))
}

fn end(cursor: &mut Cursor<'_>) -> Result<Range<usize>, Problem> {
    let start = cursor.name()?;
    while cursor.take(".").is_some() {
        match cursor.source.kind(cursor.at) {
            Some(Kind::Word | Kind::Number) if !cursor.is_at_item() => cursor.advance(),
            _ => return Err(cursor.expected("a field or a port")),
        };
    }
    Ok(start..cursor.at)
}

/// The last element of a list needs none.
fn comma(cursor: &mut Cursor<'_>) -> Result<(), Problem> {
    if cursor.is_done() { Ok(()) } else { cursor.expect(",").map(drop) }
}
