//! Pipelines: the nodes that `~>` joins, run as the one task of their source.
//!
//! The macro builds a typed tree, in which each part owns the parts that take its items. A poll goes
//! over the tree in *rounds*, until nothing moves. A part hands an item on only if the taker has
//! room, and an item keeps its place in a stage until it is handed on, so memory is bounded by the
//! limits. Between stages nothing is locked, boxed or allocated.
//!
//! | File | Job |
//! | --- | --- |
//! | `bells` | which bodies have been woken |
//! | `marks` | the checkpoints of a source, and which of them is safe |
//! | `queue`, `emitter`, `items` | what bodies hold, on any thread |
//! | `course` | what all parts share during a poll |
//! | `branch`, `outlets`, `batcher` | the joints of the tree |
//! | `lane`, `window` | where the items of a stage lie |
//! | `body`, `sink`, `stage` | the parts |
//! | `cursor`, `stored`, `pipeline` | the task around the tree |

mod batcher;
mod bells;
mod body;
mod branch;
mod course;
mod cursor;
mod emitter;
mod handing;
mod items;
mod lane;
mod marks;
mod outlets;
mod pipeline;
mod queue;
mod sink;
mod stage;
mod stored;
mod window;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use batcher::{Batcher, DEFAULT_LINGER};
pub use body::Body;
pub use branch::{Both, Collect, Fit, Nowhere};
pub use cursor::CursorStore;
pub use emitter::Emitter;
pub use handing::{Cloned, Lending, Lent, Moved};
pub use items::Items;
pub use marks::{Marks, Resuming};
pub use outlets::Outlet;
pub use pipeline::Pipeline;
pub use queue::Queue;
pub use sink::Sink;
pub use stage::{Exits, Stage};
pub use stored::Stored;

/// What lies under these locks is whole after any panic of the user's `clone` or `drop`.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
