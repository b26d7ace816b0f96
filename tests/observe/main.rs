//! Seeing a workflow: its graph, events, report, spans, progress and timeline.
//!
//! The ignored tests need other programs. `scripts/test-rendering` installs those and runs them.

mod browser;
mod diagrams;
mod events;
mod flow;
mod page;
mod progress;
mod report;
mod rustdoc;
mod spans;
mod trace;
mod workflows;
