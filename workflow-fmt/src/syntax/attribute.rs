//! `#[…]`, on a workflow, a node, an edge or a name in a list.

use std::ops::Range;

use super::cursor::Cursor;
use crate::problem::Problem;

pub struct Attribute {
    pub tokens: Range<usize>,
    /// The parentheses of one of the macro's own attributes, whose arguments are expressions.
    pub arguments: Option<Range<usize>>,
}

pub fn read_all(cursor: &mut Cursor<'_>) -> Result<Vec<Attribute>, Problem> {
    let mut attributes = Vec::new();
    while let Some(hash) = cursor.take("#") {
        let inside = Cursor::inside(cursor.source, cursor.expect("[")?);
        attributes.push(Attribute { tokens: hash..cursor.at, arguments: own_arguments(inside) });
    }
    Ok(attributes)
}

/// The macro takes attributes of its own, Rust's, and those of other tools, which have a path.
fn own_arguments(mut attribute: Cursor<'_>) -> Option<Range<usize>> {
    const OF_RUST: [&str; 8] =
        ["allow", "cfg", "deny", "deprecated", "doc", "expect", "forbid", "warn"];
    let name = attribute.source.token(attribute.name().ok()?);
    let open = attribute.take("(").filter(|_| attribute.is_done())?;
    let is_own = match name {
        "cfg_attr" => Cursor::inside(attribute.source, open).until("::", "a path").is_err(),
        _ => !OF_RUST.contains(&name),
    };
    is_own.then_some(open..attribute.at)
}
