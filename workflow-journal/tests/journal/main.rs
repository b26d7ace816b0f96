//! The journal and its command line, on real files and processes.

mod api;
mod attempts;
mod changes;
mod cli;
mod clocks;
mod damage;
mod errors;
#[cfg(unix)]
mod faults;
mod flow;
mod format;
mod inputs;
mod interruptions;
mod items;
mod kills;
mod nested;
mod owners;
mod reruns;
mod runs;
mod sagas;
mod shutdowns;
mod stops;
mod streams;
mod support;
mod suspending;
mod threads;
#[cfg(unix)]
mod turmoil;
mod types;
mod undo;
mod upgrade;
mod upkeep;
mod values;
