//! Lays out attributes.

use std::ops::Range;

use super::writer::{Gap, Writer};
use crate::style::Style;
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
            self::arguments(out, arguments, depth);
        } else {
            out.piece(gap, &attribute.tokens, depth);
        }
        gap = after;
    }
    gap
}

/// Writes the arguments and the `]`. rustfmt has taken them for those of a call, which it breaks
/// sooner than those of an attribute.
fn arguments(out: &mut Writer<'_>, arguments: &Range<usize>, depth: usize) {
    let (source, style) = (out.source, out.style);
    let has_long_string = source.texts(arguments.clone()).any(|token| token.contains('\n'));
    let on_one_line = |out: &mut Writer<'_>| {
        out.compact_piece(arguments, depth, |text| on_one_line(text, style));
        out.token(Gap::None, arguments.end, depth);
    };
    if has_long_string || !out.try_on_line(on_one_line) {
        out.piece(Gap::None, arguments, depth);
        out.token(Gap::None, arguments.end, depth);
    }
}

/// Joins arguments that have a line each, if they are narrow enough.
fn on_one_line(arguments: &str, style: &Style) -> Option<String> {
    let lines = Vec::from_iter(arguments.lines().map(str::trim));
    let ["(", others @ .., last, ")"] = &lines[..] else { return None };
    let line = [others, &[last.trim_end_matches(',')]].concat().join(" ");
    let is_flat = others.iter().all(|line| line.ends_with(','));
    (is_flat && style.width(&line) <= style.attribute_width).then(|| format!("({line})"))
}
