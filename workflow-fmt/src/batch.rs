//! Has all the pieces of a file formatted as one text, and cuts the answers out of the result.

use std::ops::Range;

use crate::collage::Collage;
use crate::lexer::Source;
use crate::piece::{Answer, Answers, Piece};
use crate::problem::{Formatted, Outcome, Problem};
use crate::promises::{garbled, lost_comment, swallowed_code};

struct Batch<'a> {
    source: &'a Source<'a>,
    format: &'a dyn Fn(&str) -> Outcome,
    /// A letter that the file does not hold. In place of `$`, it makes a macro's variable a name.
    dollar: String,
    answers: Answers,
    problems: Vec<Problem>,
}

/// Each piece gets an answer from `format`, or a problem that says why it has none.
pub fn answer(
    source: &Source<'_>,
    pieces: &[Piece],
    format: &dyn Fn(&str) -> Outcome,
) -> (Answers, Vec<Problem>) {
    let mut letters = ('Ā'..='ʯ').chain('一'..='龥').map(String::from);
    let dollar = letters.find(|letter| !source.text.contains(letter)).unwrap_or("$".to_owned());
    let mut batch = Batch { source, format, dollar, answers: Answers::new(), problems: Vec::new() };

    // `$(…)*` is no Rust, and each one would cost another run of rustfmt to find that out.
    let repetition = |piece: &Piece| {
        let dollar =
            piece.tokens.clone().find(|&at| piece.is_template && source.token(at) == "$")?;
        Some(Problem::at(source.start(dollar), "rustfmt cannot format a repetition"))
    };
    let rest = batch.set_aside(Vec::from_iter(pieces), repetition);
    batch.run(rest);
    (batch.answers, batch.problems)
}

impl Batch<'_> {
    /// One bad piece fails the whole text, which is then tried again without that piece.
    fn run(&mut self, mut pieces: Vec<&Piece>) {
        while !pieces.is_empty() {
            let Err(errors) = self.attempt(&pieces) else { return };
            let (source, count) = (self.source, pieces.len());
            let error_in =
                |piece: &Piece| errors.iter().find(|it| is_in(source, piece, it)).cloned();
            pieces = self.set_aside(pieces, error_in);
            if pieces.len() < count {
                continue;
            }
            // rustfmt has crashed or garbled the text, and only halving can tell where.
            if let [piece] = pieces[..] {
                let problem = Problem::at(source.start(piece.tokens.start), &errors[0].message);
                return self.report(piece, problem.excused_if(true));
            }
            self.run(pieces.split_off(count / 2));
        }
    }

    /// Reports the pieces that have a problem, and gives the others.
    fn set_aside<'p>(
        &mut self,
        pieces: Vec<&'p Piece>,
        problem: impl Fn(&Piece) -> Option<Problem>,
    ) -> Vec<&'p Piece> {
        let mut others = Vec::new();
        for piece in pieces {
            match problem(piece) {
                Some(problem) => self.report(piece, problem),
                None => others.push(piece),
            }
        }
        others
    }

    fn report(&mut self, piece: &Piece, problem: Problem) {
        let message = problem.message.replace(&self.dollar, "$");
        self.problems.push(Problem { message, ..problem }.excused_if(piece.is_template));
    }

    fn attempt(&mut self, pieces: &[&Piece]) -> Result<(), Vec<Problem>> {
        let (source, collage) = (self.source, self.collage(pieces));
        let trace =
            |problems: Vec<_>| Vec::from_iter(problems.into_iter().map(|it| collage.trace(it)));
        let Formatted { text, problems } = (self.format)(&collage.text).map_err(trace)?;
        let text = text.replace(&self.dollar, "$");
        let formatted = Source::read(&text).map_err(|_| garbled())?;
        let items = Vec::from_iter(items(&formatted));
        if items.len() != pieces.len() {
            return Err(garbled().into());
        }

        let problems = trace(problems);
        for (piece, item) in pieces.iter().zip(items) {
            for problem in problems.iter().filter(|problem| is_in(source, piece, problem)) {
                self.report(piece, problem.clone());
            }
            match self.accept(piece, &formatted, item) {
                Ok(answer) => _ = self.answers.insert(piece.tokens.start, answer),
                Err(problem) => self.report(piece, problem.excused_if(true)),
            }
        }
        Ok(())
    }

    fn collage(&self, pieces: &[&Piece]) -> Collage {
        let (source, mut collage) = (self.source, Collage::default());
        for piece in pieces {
            let mut rest = source.span(piece.tokens.clone());
            collage.add(&piece.before);
            let is_variable = |&at: &usize| piece.is_template && source.token(at).starts_with('$');
            for dollar in piece.tokens.clone().filter(is_variable).map(|at| source.start(at)) {
                collage.copy(source.text, rest.start..dollar);
                collage.add(&self.dollar);
                rest.start = dollar + 1;
            }
            collage.copy(source.text, rest);
            collage.add(&piece.after);
        }
        collage
    }

    fn accept(
        &self,
        piece: &Piece,
        formatted: &Source<'_>,
        item: Range<usize>,
    ) -> Result<Answer, Problem> {
        let old = self.source.span(piece.tokens.clone());
        let garbled = Problem { at: Some(old.start), ..garbled() };
        let Some(new) = cut(formatted, item, piece) else { return Err(garbled) };
        let text = formatted.text[new.clone()].to_owned();
        let (old, new) = (self.source.comments_in(old), formatted.comments_in(new));
        match lost_comment(old, new) {
            Some(problem) => Err(problem),
            None if swallowed_code(old, new) => Err(garbled),
            None => Ok(Answer { tokens: piece.tokens.clone(), text }),
        }
    }
}

/// An error in the words after a piece points to its end.
fn is_in(source: &Source<'_>, piece: &Piece, problem: &Problem) -> bool {
    let span = source.span(piece.tokens.clone());
    problem.at.is_some_and(|at| (span.start..=span.end).contains(&at))
}

/// The tokens of each outermost item, all of which end in braces.
fn items(source: &Source<'_>) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let open = (start..source.tokens.len()).find(|&at| source.token(at) == "{")?;
        let end = source.last_of(open) + 1;
        Some(std::mem::replace(&mut start, end)..end)
    })
}

/// The bytes of an item that are left without the words around the piece, if those are all there.
fn cut(formatted: &Source<'_>, mut item: Range<usize>, piece: &Piece) -> Option<Range<usize>> {
    let mut before = piece.before.trim();
    while !before.is_empty() {
        before = before.strip_prefix(formatted.token(item.next()?))?.trim_start();
    }
    let mut after = piece.after.trim();
    while !after.is_empty() {
        // Some settings put a comma after the block of an arm.
        let token = formatted.token(item.next_back()?);
        after = after.strip_suffix(token).or((token == ",").then_some(after))?.trim_end();
    }
    (!item.is_empty()).then(|| formatted.span(item))
}
