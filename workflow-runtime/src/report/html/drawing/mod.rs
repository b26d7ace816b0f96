//! The graph and the Gantt chart of a run, drawn from plain data.
//!
//! A [`Report`](crate::Report) feeds it, and so does workflow-journal. The markup has no `style`
//! attribute, so it suits a page whose content security policy forbids those.

mod chart;
mod layout;
mod look;
mod picture;
mod row;
mod scale;

pub use chart::{Chart, Listed};
pub use look::Look;
pub use picture::{Arrow, Picture, Shape};
pub use row::{Bar, Link, Paint, Passage, Row};
pub use scale::{Axis, Scale};

use crate::text::printable;

/// The style sheet that a page with a [`Chart`] needs.
pub const STYLE: &str = include_str!("../../../../templates/page.css");

/// Adds filters and zoom to a [`Chart`]. The event `redrawn` on the document tells it of new markup.
pub const SCRIPT: &str = include_str!("../../../../templates/page.js");

/// A message with its line breaks kept, and other control characters made visible.
#[must_use]
pub fn lines(message: &str) -> String {
    message.lines().map(printable).collect::<Vec<_>>().join("\n")
}
