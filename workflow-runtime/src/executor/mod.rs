//! Polls nodes by the rules, inside one future. Nothing here knows a value's type.
//!
//! `scheduler` starts and polls what the ledger allows. The `straight` path spares a run both of those
//! while every node succeeds. A node sees the run through its `turn`. A durable run also has a `logbook`.

mod controls;
mod ending;
mod leaf;
mod logbook;
mod parent;
mod scheduler;
mod scope;
mod slots;
mod standing;
mod straight;
mod triggers;
mod turn;
mod wakers;

pub(crate) use controls::{Controls, Settings};
pub use ending::{Details, Ending};
pub(crate) use leaf::{LEAF, LeafCursor, Members, member};
pub use leaf::{LeafRequest, LeafResult};
pub(crate) use logbook::{Listing, Logbook, Recall};
pub use parent::ParentLink;
pub use scheduler::{Nodes, Scheduler, words_for};
pub(crate) use scope::Scope;
pub(crate) use standing::Standing;
pub(crate) use straight::{Leaves, StraightPath};
pub use straight::{Pass, PassFlow};
pub use turn::Turn;
pub(crate) use wakers::{Wakers, has_budget};
