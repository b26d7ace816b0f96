//! Lays out attributes.

use super::writer::{Gap, Writer};
use crate::syntax::Attribute;

/// Writes attributes after `gap`, each followed by `after`. Gives the gap before what they are on.
pub fn all(
    out: &mut Writer<'_>,
    mut gap: Gap,
    attributes: &[Attribute],
    after: Gap,
    depth: usize,
) -> Gap {
    for attribute in attributes {
        if let Some(arguments) = &attribute.arguments {
            out.joined(gap, attribute.tokens.start..arguments.start, depth);
            out.piece(Gap::None, arguments, depth);
            out.token(Gap::None, arguments.end, depth);
        } else {
            out.piece(gap, &attribute.tokens, depth);
        }
        gap = after;
    }
    gap
}
