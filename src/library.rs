//! A workflow for tests to nest from another crate.

use std::num::ParseIntError;
use std::str::FromStr;

use workflow_runtime::workflow;

struct Trimmed(String);

workflow! {
    /// Parses a number, by way of a type that is private to this crate.
    pub workflow Parse<T>(text: &str) -> Result<T, ParseIntError> where T: FromStr<Err = ParseIntError> {
        node trim(text: &str) -> Trimmed { Trimmed(text.trim().to_owned()) }
        node parse(trim: Trimmed) -> Result<T, ParseIntError> { trim.0.parse() }
        edge text -> trim -> parse -> return;
    }
}
