//! Lays out edges. One that is too long for its line breaks before its arrows, and then in its lists.

use std::ops::Range;

use super::attribute;
use super::writer::{Gap, Writer};
use crate::syntax::{Arm, Chain, Element, List, Match, Stage};

/// Names up to this width share the lines of a long list, as in rustfmt's arrays.
const SHORT_NAME: usize = 10;

/// Writes what follows `edge`.
pub fn chain(out: &mut Writer<'_>, chain: &Chain, depth: usize) {
    chain.words.clone().for_each(|word| out.token(Gap::Space, word, depth + 1));
    let sources = |out: &mut Writer<'_>| flat(out, &chain.sources, depth + 1);
    let may_go_on = out.try_on_line(sources) || {
        broken(out, &chain.sources, depth);
        matches!(chain.sources, Stage::List(_))
    };
    let rest = |out: &mut Writer<'_>| {
        for (arrow, stage) in &chain.hops {
            out.operator(Gap::Space, arrow.clone(), depth + 1);
            flat(out, stage, depth + 1);
        }
        out.punctuate(";", chain.semicolon);
    };
    if !(may_go_on && out.try_on_line(rest)) {
        chain.hops.iter().for_each(|(arrow, stage)| hop(out, chain, arrow, stage, depth));
    }
}

/// Each arrow begins a line. The only arrow of an edge stays beside a list that takes several.
fn hop(out: &mut Writer<'_>, chain: &Chain, arrow: &Range<usize>, stage: &Stage, depth: usize) {
    let arrow = |out: &mut Writer<'_>, gap| out.operator(gap, arrow.clone(), depth + 1);
    let end = |out: &mut Writer<'_>| {
        if stage.after() == chain.semicolon {
            out.punctuate(";", chain.semicolon);
        }
    };
    let rest = |out: &mut Writer<'_>| {
        flat(out, stage, depth + 1);
        end(out);
    };

    let before_arrow = out.mark();
    arrow(out, Gap::Line);
    if out.try_on_line(rest) {
        return;
    }
    out.rewind(before_arrow);
    let may_stay = chain.hops.len() == 1 && matches!(stage, Stage::List(_));
    if may_stay && out.try_on_line(|out| arrow(out, Gap::Space)) {
        broken(out, stage, depth);
    } else {
        arrow(out, Gap::Line);
        broken(out, stage, depth + 1);
    }
    end(out);
}

/// Writes the `match` that follows `edge`, with a line for each arm.
pub fn choice(out: &mut Writer<'_>, choice: &Match, depth: usize) {
    out.token(Gap::Space, choice.source.start - 1, depth + 1);
    out.joined(Gap::Space, choice.source.clone(), depth + 1);
    out.token(Gap::Space, choice.source.end, depth);
    choice.arms.iter().for_each(|each| arm(out, each, depth + 1));
    out.close(choice.close, depth);
}

fn arm(out: &mut Writer<'_>, arm: &Arm, depth: usize) {
    out.piece(Gap::Paragraph, &arm.pattern, depth);
    out.token(Gap::Space, arm.pattern.end, depth + 1);
    let comma = |out: &mut Writer<'_>| out.punctuate(",", arm.nodes.after());
    let whole = |out: &mut Writer<'_>| {
        flat(out, &arm.nodes, depth + 1);
        comma(out);
    };
    if !out.try_on_line(whole) {
        match &arm.nodes {
            Stage::Ends(ends) => merge(out, Gap::Line, ends, Gap::Space, depth + 1),
            Stage::List(list) => broken_list(out, list, depth),
        }
        comma(out);
    }
}

fn flat(out: &mut Writer<'_>, stage: &Stage, depth: usize) {
    let list = match stage {
        Stage::Ends(ends) => return merge(out, Gap::Space, ends, Gap::Space, depth),
        Stage::List(list) => list,
    };
    out.token(Gap::Space, list.open, depth);
    for (index, element) in list.elements.iter().enumerate() {
        let gap = if index > 0 { Gap::Space } else { Gap::None };
        let gap = attribute::all(out, gap, &element.attributes, Gap::Space, depth);
        out.joined(gap, element.name.clone(), depth);
        if index + 1 < list.elements.len() {
            out.punctuate(",", element.name.end);
        }
    }
    out.token(Gap::None, list.close, depth);
}

/// `depth` is that of the current line.
fn broken(out: &mut Writer<'_>, stage: &Stage, depth: usize) {
    match stage {
        Stage::Ends(ends) => merge(out, Gap::Space, ends, Gap::Line, depth + 1),
        Stage::List(list) => broken_list(out, list, depth),
    }
}

fn merge(out: &mut Writer<'_>, gap: Gap, ends: &[Range<usize>], before_bar: Gap, depth: usize) {
    out.joined(gap, ends[0].clone(), depth);
    for end in &ends[1..] {
        out.operator(before_bar, end.start - 1..end.start, depth);
        out.joined(Gap::Space, end.clone(), depth);
    }
}

fn broken_list(out: &mut Writer<'_>, list: &List, depth: usize) {
    let (source, style) = (out.source, out.style);
    let is_short = |Element { attributes, name }: &Element| {
        attributes.is_empty()
            && style.width(&String::from_iter(source.texts(name.clone()))) <= SHORT_NAME
    };
    let has_comments = !source.comments_in(source.inside(list.open)).is_empty();
    let shares_lines = !has_comments && list.elements.iter().all(is_short);

    out.token(Gap::Space, list.open, depth + 1);
    for (index, element) in list.elements.iter().enumerate() {
        let write = |out: &mut Writer<'_>, gap| {
            let gap = attribute::all(out, gap, &element.attributes, Gap::Line, depth + 1);
            out.joined(gap, element.name.clone(), depth + 1);
            if style.has_trailing_commas || index + 1 < list.elements.len() {
                out.punctuate(",", element.name.end);
            }
        };
        if !(shares_lines && index > 0 && out.try_on_line(|out| write(out, Gap::Space))) {
            write(out, Gap::Line);
        }
    }
    out.close(list.close, depth);
}
