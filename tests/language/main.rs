//! The language, end to end. Times are on tokio's paused clock.

mod control;
mod hygiene;
mod policies;
mod testing;
mod values;
