//! The console's addresses.
//!
//! All are relative, and whatever is stored stands in the query. In a path, an id such as `..` would
//! be taken for a folder.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};
use workflow_runtime::__private::backend::review::Subject;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// In bytes. A longer id might not fit an address, so its run goes by its number and a digest.
const LONGEST_ID: usize = 500;

/// The links to the pages of one run.
#[derive(Clone)]
pub struct Links {
    /// The part of a query that names the run.
    name: String,
    pub may_act: bool,
}

impl Links {
    pub fn new(id: &str, number: i64, may_act: bool) -> Self {
        match id.len() {
            0..=LONGEST_ID => Self::by("id", id, may_act),
            _ => Self::by("key", &format!("{number}.{}", digest(id)), may_act),
        }
    }

    /// For the run that this `parameter` of an address names.
    pub fn by(parameter: &str, value: &str, may_act: bool) -> Self {
        Self { name: format!("{parameter}={}", escaped(value)), may_act }
    }

    /// The run that is nested at `path`, or the run itself if that is empty.
    pub fn run(&self, path: &str) -> String {
        self.page("run", &[("path", path)])
    }

    pub fn parts(&self, path: &str, only: &str, from: &str) -> String {
        self.page("parts", &[("path", path), ("only", only), ("from", from)])
    }

    pub fn action(&self, action: &str, path: &str) -> String {
        self.page("act", &[("do", action), ("path", path)])
    }

    pub fn text(&self, subject: &Subject) -> String {
        let (of, path) = match subject {
            Subject::Input(name) => ("input", name),
            Subject::Outcome(path) => ("outcome", path),
            Subject::Sent(path) => ("sent", path),
            Subject::Cursor(path) => ("cursor", path),
        };
        self.page("text", &[("of", of), ("path", path)])
    }

    fn page(&self, page: &str, parameters: &[(&str, &str)]) -> String {
        let rest = query(parameters);
        format!("{page}?{}{}{rest}", self.name, if rest.is_empty() { "" } else { "&" })
    }
}

pub fn workflow(name: &str) -> String {
    format!("workflow?name={}", escaped(name))
}

pub fn list(parameters: &[(&str, &str)]) -> String {
    format!("./?{}", query(parameters)).trim_end_matches('?').to_owned()
}

/// Tells a run from a later one that has its number.
pub fn digest(id: &str) -> String {
    Sha256::digest(id)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Leaves out the parameters that are empty.
fn query(parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    Vec::from_iter(given.map(|(name, value)| format!("{name}={}", escaped(value)))).join("&")
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}
