//! The journal and its command line, on real files and processes.

mod api;
mod changes;
mod cli;
#[cfg(unix)]
mod faults;
mod format;
mod interruptions;
mod kills;
mod nested;
mod reruns;
mod runs;
mod stops;
mod support;
mod types;
