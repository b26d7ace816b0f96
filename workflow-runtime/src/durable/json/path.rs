//! Where in a value something is, as in `.lines[3].sku`.

use std::fmt::{self, Display};

pub enum Step {
    Index(usize),
    Field(String),
    /// An entry of a map. Its key is the user's data, which may be secret.
    Entry,
}

/// The steps, innermost first: each caller adds its own on the way out.
#[derive(Default)]
pub struct Path(Vec<Step>);

impl Path {
    pub fn push_outer(&mut self, step: Step) {
        self.0.push(step);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 32;
        for step in self.0.iter().rev().take(SHOWN) {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Field(name) => write!(f, ".{}", name.escape_debug())?,
                Step::Entry => f.write_str("[_]")?,
            }
        }
        if self.0.len() > SHOWN { f.write_str("…") } else { Ok(()) }
    }
}
