//! The limit that keeps a deep value from overflowing the stack.

use std::fmt::{self, Display};

/// Room for 128 levels of three brackets each. A debug build reads that within a stack of 2 MiB.
pub const LIMIT: u16 = 400;

/// How far inside a value a writer or a reader stands.
#[derive(Clone, Copy, Default)]
pub struct Depth {
    brackets: u16,
    /// `Option`s and newtypes, which take stack and leave no trace in the text.
    wrappers: u16,
}

impl Depth {
    #[inline]
    pub fn in_brackets(self) -> Result<Self, TooDeep> {
        Ok(Self { brackets: deeper(self.brackets)?, ..self })
    }

    #[inline]
    pub fn in_wrapper(self) -> Result<Self, TooDeep> {
        Ok(Self { wrappers: deeper(self.wrappers)?, ..self })
    }

    pub fn brackets(self) -> u16 {
        self.brackets
    }
}

#[inline]
fn deeper(level: u16) -> Result<u16, TooDeep> {
    if level < LIMIT { Ok(level + 1) } else { Err(TooDeep) }
}

pub struct TooDeep;

impl Display for TooDeep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the value is nested more than {LIMIT} deep")
    }
}
