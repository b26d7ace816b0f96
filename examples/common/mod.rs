//! What the examples share.

mod terminal;
mod timeline;

pub use terminal::*;
pub use timeline::Timeline;
