//! Checks that no token has changed and no comment is lost, before anything is written.

use std::collections::HashMap;

use crate::lexer::{Comment, Source};
use crate::piece::Answers;
use crate::problem::Problem;

/// Compares the printed input of a macro with the original, in which rustfmt's answers stand in
/// place of their pieces. Only white space and trailing commas may differ.
pub fn check_layout(
    source: &Source<'_>,
    open: usize,
    answers: &Answers,
    printed: &str,
) -> Result<(), Problem> {
    let (mut expected, mut rest) = (String::new(), source.inside(open));
    for (_, answer) in answers.range(open..source.last_of(open)) {
        let span = source.span(answer.tokens.clone());
        expected.extend([&source.text[rest.start..span.start], " ", &answer.text, " "]);
        rest.start = span.end;
    }
    expected.push_str(&source.text[rest]);

    let broken = match (Source::read(&expected), Source::read(printed)) {
        (Ok(old), Ok(new)) if tokens(&old).eq(tokens(&new)) => {
            if comments(&old).eq(comments(&new)) {
                return Ok(());
            }
            "a comment"
        }
        _ => "a token",
    };
    let message = format!("formatting this would change {broken}, which is a bug in workflow-fmt");
    Err(Problem::at(source.start(open), message))
}

fn tokens<'a>(source: &Source<'a>) -> impl Iterator<Item = &'a str> {
    // A comma before `)` may make a tuple, unless these are the arguments of an attribute.
    let is_trailing = |at| {
        let next = [at, at + 1, at + 2].map(|at| source.token(at));
        matches!(next, [",", "]" | "}", _] | [",", ")", "]"])
    };
    (0..source.tokens.len()).filter(move |&at| !is_trailing(at)).map(|at| source.token(at))
}

/// The lines of all comments, without their indentation.
fn comments<'a>(source: &Source<'a>) -> impl Iterator<Item = &'a str> {
    source.comments.iter().flat_map(|comment| comment.text.lines().map(str::trim))
}

/// Looks for a comment that rustfmt has dropped, as it does in `fn /* this */ name()`.
///
/// Settings can have it wrap, move and restyle comments, so only their words are counted.
pub fn lost_comment(old: &[Comment<'_>], new: &[Comment<'_>]) -> Option<Problem> {
    let mut left = HashMap::<&str, isize>::new();
    for word in new.iter().flat_map(words) {
        *left.entry(word).or_default() += 1;
    }
    for comment in old {
        for word in words(comment) {
            let count = left.entry(word).or_default();
            *count -= 1;
            if *count < 0 {
                return Some(Problem::at(comment.start, "rustfmt would drop this comment"));
            }
        }
    }
    None
}

/// A comment without a word counts as an empty one.
fn words<'a>(comment: &Comment<'a>) -> Vec<&'a str> {
    let words = comment.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words);
    if words.is_empty() { vec![""] } else { words }
}

/// Whether two texts differ only in comments and in white space that means nothing. When rustfmt
/// shifts the input of a macro, it may also shift the lines of a string, a raw one too.
pub fn is_same_code(old: &str, new: &str) -> bool {
    let code = |text| {
        let source = Source::read(text).ok()?;
        Some(Vec::from_iter(source.texts(0..source.tokens.len()).map(without_continuations)))
    };
    code(old) == code(new)
}

/// In a string that is not raw, `\` at the end of a line removes the white space after it.
fn without_continuations(token: &str) -> String {
    let is_raw = token.trim_start_matches(['b', 'c']).starts_with('r');
    let (mut kept, mut is_continued) = (String::new(), false);
    for line in token.split_inclusive('\n') {
        kept.push_str(if is_continued { line.trim_start_matches([' ', '\t']) } else { line });
        let backslashes = line.chars().rev().skip(1).take_while(|&c| c == '\\').count();
        is_continued = !is_raw && backslashes % 2 == 1;
    }
    kept
}

/// Whether rustfmt has put code after a `//`, as it does if the comment stands in an odd place.
pub fn swallowed_code(old: &[Comment<'_>], new: &[Comment<'_>]) -> bool {
    let size = |comments: &[Comment<'_>]| {
        let characters = comments.iter().flat_map(|comment| comment.text.chars());
        characters.filter(|&c| !c.is_whitespace() && !matches!(c, '/' | '*')).count()
    };
    size(new) > size(old)
}

/// What rustfmt gave is no longer the code that it got.
pub fn garbled() -> Problem {
    Problem::new("rustfmt would garble this; moving a comment may help")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The printer makes none of these mistakes, so the program's own tests cannot show them.
    #[test]
    fn a_wrong_layout_is_refused() {
        let source = Source::read("{ edge a.0 .1 -> [b, c]; // why\n go((d,), \"e f\") }").unwrap();
        let check = |printed: &str| check_layout(&source, 0, &Answers::new(), printed);
        let right = "edge a.0 .1->[b,c,];\n  // why\ngo((d,),\"e f\")";
        assert!(check(right).is_ok());
        for (part, wrong, cause) in [
            ("b,c", "c,b", "a token"),
            ("0 .1", "0.1", "a token"),
            ("(d,)", "(d)", "a token"),
            ("e f", "e  f", "a token"),
            ("why\n", "why ", "a token"),
            ("]", "", "a token"),
            ("// why", "", "a comment"),
            ("// why", "/// why", "a comment"),
        ] {
            let problem = check(&right.replace(part, wrong)).unwrap_err();
            assert!(problem.message.contains(cause), "{wrong}: {}", problem.message);
        }
    }
}
