//! Collecting mistakes, and suggesting repairs.

use std::fmt::Display;

use proc_macro2::Span;
use quote::ToTokens;

/// More errors than anyone reads. The limit also bounds the time spent looking for similar names.
const MOST_ERRORS: usize = 50;

/// The mistakes found so far in one workflow.
#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn push(&mut self, error: syn::Error) {
        if !self.is_full() {
            self.0.push(error);
        }
    }

    pub fn at(&mut self, span: Span, fault: impl Display, repair: impl Display) {
        self.push(error_at(span, fault, repair));
    }

    pub fn on(&mut self, tokens: impl ToTokens, fault: impl Display, repair: impl Display) {
        self.push(error_on(tokens, fault, repair));
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() == MOST_ERRORS
    }

    pub fn into_result(self) -> syn::Result<()> {
        let combine = |mut all: syn::Error, next| {
            all.combine(next);
            all
        };
        self.0.into_iter().reduce(combine).map_or(Ok(()), Err)
    }
}

pub fn error_at(span: Span, fault: impl Display, repair: impl Display) -> syn::Error {
    syn::Error::new(span, format!("{fault}\nhelp: {repair}"))
}

pub fn error_on(tokens: impl ToTokens, fault: impl Display, repair: impl Display) -> syn::Error {
    syn::Error::new_spanned(tokens, format!("{fault}\nhelp: {repair}"))
}

/// The real name that is nearest to an unknown one.
pub struct Nearest<'a> {
    pub name: &'a str,
    /// The unknown name is close enough to be a misspelling.
    pub is_likely: bool,
}

pub fn nearest<'a>(unknown: &str, names: impl IntoIterator<Item = &'a str>) -> Option<Nearest<'a>> {
    let distances = names.into_iter().map(|name| (strsim::osa_distance(unknown, name), name));
    let (distance, name) = distances.min_by_key(|&(distance, _)| distance)?;
    Some(Nearest { name, is_likely: distance <= (unknown.len().max(name.len()) / 3).max(1) })
}

/// The repair for an unknown name, where `what` is the plural of what it should have been.
pub fn suggest(unknown: &str, what: &str, names: &[&str]) -> String {
    match nearest(unknown, names.iter().copied()) {
        None => format!("there are no {what}"),
        Some(Nearest { name, is_likely: true }) => format!("did you mean `{name}`?"),
        Some(_) if names.len() <= 16 => format!("the {what} are {}", list(names)),
        Some(Nearest { name, .. }) => format!("the nearest of the {what} is `{name}`"),
    }
}

/// Writes "`a`, `b` and `c`".
pub fn list(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [most @ .., last] => format!("`{}` and `{last}`", most.join("`, `")),
    }
}
