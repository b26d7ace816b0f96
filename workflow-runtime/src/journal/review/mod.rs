//! A journal as the console and the `timeline` command show it, a bounded piece at a time.
//!
//! Each function reads one consistent state of the file, and only [`act`] writes to it.

mod actions;
mod figures;
mod items;
mod listing;
mod outline;
mod part;
mod runs;
mod scope;
mod summary;
mod walk;

pub use actions::{Action, Effect, Preview, StopEffect, act, preview};
pub use figures::{Figures, NodeFigures, figures};
pub use listing::{Choice, Listing, listing};
pub use outline::Edge;
pub use part::{Counts, Part, Progress, Wait, WaitsFor};
pub use runs::{Overview, Search, id_of, is_outdated, overview};
pub use scope::{Scope, scope, whole_text};
pub use summary::{Condition, Damaged, Summary, is_damage, summary};
pub use walk::Room;

pub use super::store::{Excerpt, Subject};
