//! Formats a text once: first the Rust around its workflows, then the workflows.

use crate::collage::Collage;
use crate::invocations::{self, Invocation};
use crate::lexer::Source;
use crate::piece::Gatherer;
use crate::problem::{Formatted, Outcome, Problem};
use crate::rustfmt::Rustfmt;
use crate::{print, promises, settle, syntax};

/// How deep workflows may stand in each other's nodes. Each level takes more runs of rustfmt.
const MAX_NESTING: usize = 16;

/// Takes two runs of rustfmt, however many workflows there are, unless some cannot be parsed.
pub fn format(text: &str, rustfmt: &Rustfmt) -> Outcome {
    format_nested(text, rustfmt, 0)
}

/// `nesting` counts the workflows around the text.
fn format_nested(text: &str, rustfmt: &Rustfmt, nesting: usize) -> Outcome {
    let (source, style) = (Source::read(text)?, &rustfmt.style);
    let calls = if style.skips_workflows { Vec::new() } else { invocations::find(&source) };
    if let Some(call) = calls.first().filter(|_| nesting == MAX_NESTING) {
        let message = format!("workflows are nested more than {MAX_NESTING} deep");
        return Err(Problem::at(source.start(call.open), message).into());
    }
    let frame = format_frame(&source, &calls, rustfmt)?;
    let frame = Source::read(&frame).map_err(|_| promises::garbled())?;
    let holes = if calls.is_empty() { Vec::new() } else { holes(&frame, calls.len())? };

    let (mut blocks, mut pieces, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for (&Invocation { open, is_template }, &hole) in calls.iter().zip(&holes) {
        let block = syntax::read(&source, open);
        let indentation = frame.indentation_at(frame.start(hole));
        let mut gatherer = Gatherer { source: &source, style, is_template, pieces: &mut pieces };
        gatherer.block(&block, style.depth(indentation) + 1);
        problems.extend(block.problems().into_iter().map(|it| it.excused_if(is_template)));
        blocks.push((open, hole, block, indentation));
    }
    // The body of a node may hold a workflow in turn.
    let format_pieces = |text: &str| format_nested(text, rustfmt, nesting + 1);
    let (answers, unanswered) = settle::answer(&source, &pieces, &format_pieces);
    problems.extend(unanswered);
    problems.sort_by_key(|problem| problem.at);

    let (mut text, mut copied) = (String::new(), 0);
    for (open, hole, block, indentation) in blocks {
        let printed = print::input(&source, open, &block, indentation, style, &answers);
        promises::check_layout(&source, open, &answers, &printed)?;
        text.extend([&frame.text[copied..frame.inside(hole).start], &printed]);
        copied = frame.inside(hole).end;
    }
    text.push_str(&frame.text[copied..]);
    Ok(Formatted { text, problems })
}

/// Formats the *frame*: the text with a number in place of each macro's input. rustfmt would only
/// shift that input sideways, comments and all.
fn format_frame(
    source: &Source<'_>,
    calls: &[Invocation],
    rustfmt: &Rustfmt,
) -> Result<String, Vec<Problem>> {
    let (mut frame, mut copied) = (Collage::default(), 0);
    for (number, call) in calls.iter().enumerate() {
        let input = source.inside(call.open);
        frame.copy(source.text, copied..input.start);
        // In another macro, a line that stood further left would make rustfmt shift all the others.
        let indentation = source.indentation_at(input.start);
        frame.add(&format!("\n{indentation}{number}\n{indentation}"));
        copied = input.end;
    }
    frame.copy(source.text, copied..source.text.len());
    let trace = |errors: Vec<_>| errors.into_iter().map(|error| frame.trace(error)).collect();
    rustfmt.format(&frame.text).map_err(trace)
}

/// The token that opens each macro's input in the formatted frame.
fn holes(frame: &Source<'_>, count: usize) -> Result<Vec<usize>, Problem> {
    let holes = Vec::from_iter(invocations::find(frame).iter().map(|call| call.open));
    let numbers = holes.iter().map(|&open| frame.token(open + 1).parse().ok());
    if numbers.eq((0..count).map(Some)) { Ok(holes) } else { Err(promises::garbled()) }
}
