//! What the user is told about a text.

/// Something that was left as it is, and why.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The offset in the text, in bytes.
    pub at: Option<usize>,
    pub message: String,
    /// The code may well be right, so the exit code stays 0.
    pub is_warning: bool,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { at: None, message: message.into(), is_warning: false }
    }

    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { at: Some(offset), ..Self::new(message) }
    }

    /// Makes this a warning if `condition` holds.
    pub fn excused_if(self, condition: bool) -> Self {
        Self { is_warning: self.is_warning || condition, ..self }
    }
}

impl From<Problem> for Vec<Problem> {
    fn from(problem: Problem) -> Self {
        vec![problem]
    }
}

/// A formatted text, with the parts of the original that were left as they are.
pub struct Formatted {
    pub text: String,
    pub problems: Vec<Problem>,
}

/// The error says why none of a text could be formatted.
pub type Outcome = Result<Formatted, Vec<Problem>>;
