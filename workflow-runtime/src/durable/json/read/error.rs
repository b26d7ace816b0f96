//! Why a text is not a value of some type, and where.

use std::fmt::{self, Debug, Display};

use serde::de;

use super::super::depth::TooDeep;
use super::super::path::{Path, Step};

pub type Read<T = ()> = Result<T, Error>;

/// Boxed, since every frame of a deep value holds a few.
pub struct Error(Box<Trouble>);

struct Trouble {
    reason: String,
    path: Path,
    /// The field at fault, if the reason names it and the path ends at its struct.
    missing: Option<&'static str>,
}

impl Error {
    #[cold]
    pub fn within(mut self, step: Step) -> Self {
        self.0.path.push_outer(step);
        self
    }

    /// The path of the field at fault. Unlike the reason, it shows no value.
    pub fn field(&self) -> String {
        let Trouble { path, missing, .. } = &*self.0;
        missing.map_or_else(|| path.to_string(), |name| format!("{path}.{name}"))
    }
}

impl de::Error for Error {
    #[cold]
    fn custom<T: Display>(reason: T) -> Self {
        Self(Box::new(Trouble { reason: reason.to_string(), path: Path::default(), missing: None }))
    }

    fn missing_field(name: &'static str) -> Self {
        let mut error = Self::custom(format_args!("missing field `{name}`"));
        error.0.missing = Some(name);
        error
    }
}

impl From<TooDeep> for Error {
    fn from(reason: TooDeep) -> Self {
        de::Error::custom(reason)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Trouble { reason, path, .. } = &*self.0;
        if path.is_empty() { f.write_str(reason) } else { write!(f, "{reason}, at `{path}`") }
    }
}

impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
