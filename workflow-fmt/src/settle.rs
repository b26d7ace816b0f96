//! Asks rustfmt again about its own answers, where it cannot be trusted.
//!
//! Around a comment in an odd place, rustfmt may double a comma, or move the comment further with
//! each run. Such a piece is left as it is, and the rest of its file is still formatted.

use crate::batch;
use crate::lexer::Source;
use crate::piece::{Answers, Piece};
use crate::problem::{Outcome, Problem};
use crate::promises::garbled;

/// How often an answer may change again before it is given up.
const MAX_ROUNDS: usize = 4;

/// As [`batch::answer`], but an answer that holds a comment is one that rustfmt gives back unchanged.
pub fn answer(
    source: &Source<'_>,
    pieces: &[Piece],
    format: &dyn Fn(&str) -> Outcome,
) -> (Answers, Vec<Problem>) {
    let (mut answers, mut problems) = batch::answer(source, pieces, format);
    let is_doubtful = |piece: &&Piece| {
        let span = source.span(piece.tokens.clone());
        let has_changed =
            answers.get(&piece.tokens.start).is_some_and(|it| it.text != source.text[span.clone()]);
        has_changed && !source.comments_in(span).is_empty()
    };
    let mut doubtful = Vec::from_iter(pieces.iter().filter(is_doubtful));
    let mut refused = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let Some(texts) = ask_again(&doubtful, &answers, format) else { break };
        for (piece, text) in std::mem::take(&mut doubtful).into_iter().zip(texts) {
            match (answers.get_mut(&piece.tokens.start), text) {
                (Some(answer), Some(text)) if answer.text == text => {}
                (Some(answer), Some(text)) => {
                    answer.text = text;
                    doubtful.push(piece);
                }
                _ => refused.push(piece),
            }
        }
    }
    for start in refused.iter().chain(&doubtful).map(|piece| piece.tokens.start) {
        answers.remove(&start);
        problems.push(Problem { at: Some(source.start(start)), ..garbled() }.excused_if(true));
    }
    (answers, problems)
}

/// What rustfmt makes of the answer to each piece.
fn ask_again(
    pieces: &[&Piece],
    answers: &Answers,
    format: &dyn Fn(&str) -> Outcome,
) -> Option<Vec<Option<String>>> {
    let (mut text, mut spans) = (String::new(), Vec::new());
    for piece in pieces {
        let (start, answer) = (text.len() + piece.before.len(), &answers[&piece.tokens.start].text);
        text.extend([&*piece.before, answer, &piece.after]);
        spans.push(start..start + answer.len());
    }
    let source = Source::read(&text).ok()?;
    let token_at = |offset| source.tokens.partition_point(|token| token.span.start < offset);
    let again = Vec::from_iter(pieces.iter().zip(spans).map(|(&piece, span)| Piece {
        tokens: token_at(span.start)..token_at(span.end),
        ..piece.clone()
    }));
    let (mut answers, _) = batch::answer(&source, &again, format);
    Some(again.iter().map(|piece| Some(answers.remove(&piece.tokens.start)?.text)).collect())
}
