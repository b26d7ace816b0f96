//! The language, end to end. Times are on tokio's paused clock.

mod api;
mod attributes;
mod conditions;
mod control;
mod faults;
mod flow;
mod fragments;
mod functions;
mod hygiene;
mod memory;
mod origins;
mod patterns;
mod policies;
mod running;
mod stops;
mod streams;
mod support;
mod testing;
mod undo;
mod values;
