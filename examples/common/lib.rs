//! What the examples share.

mod paths;
mod terminal;
mod timeline;

pub use paths::{examples_folder, sample};
pub use terminal::*;
pub use timeline::Timeline;
