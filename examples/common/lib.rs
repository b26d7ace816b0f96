//! What the examples share.

mod paths;
#[cfg(feature = "signals")]
mod signals;
mod terminal;
mod timeline;

pub use paths::{examples_folder, sample};
#[cfg(feature = "signals")]
pub use signals::{asked_to_stop, first_request_to_stop};
pub use terminal::*;
pub use timeline::Timeline;
