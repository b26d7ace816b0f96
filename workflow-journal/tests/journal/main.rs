//! The journal and its command line, on real files and processes.

mod api;
mod attempts;
mod changes;
mod cli;
#[cfg(unix)]
mod faults;
mod format;
mod interruptions;
mod items;
mod kills;
mod nested;
mod reruns;
mod runs;
mod shutdowns;
mod stops;
mod support;
mod suspending;
mod types;
