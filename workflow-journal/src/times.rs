//! Times as text, in UTC.

use std::fmt::{Display, Write};
use std::time::SystemTime;

use workflow_runtime::__private::backend::brief;

/// To the second.
pub fn timestamp(time: SystemTime) -> String {
    written(humantime::format_rfc3339_seconds(time))
}

/// To the microsecond, as the journal has it.
pub fn exact(time: SystemTime) -> String {
    written(humantime::format_rfc3339_micros(time))
}

/// How long something took, or nothing unless both its ends are known.
pub fn took(began: Option<SystemTime>, ended: Option<SystemTime>) -> String {
    let span = began.zip(ended).map(|(began, ended)| ended.duration_since(began));
    span.map(|span| brief(span.unwrap_or_default())).unwrap_or_default()
}

/// A damaged clock may give a time that has no such form.
fn written(time: impl Display) -> String {
    let mut text = String::new();
    write!(text, "{time}").map_or_else(|_| "?".into(), |()| text)
}
