//! The journal and its command line, on real files and processes.

mod api;
mod attempts;
mod changes;
mod cli;
mod cli_requests;
mod clocks;
mod commits;
mod damage;
mod errors;
mod evictions;
#[cfg(unix)]
mod faults;
mod finding;
mod flow;
mod format;
mod generics;
mod held;
mod inputs;
mod interruptions;
mod items;
mod kills;
mod nested;
mod nested_signals;
mod owners;
mod reports;
mod reruns;
mod runs;
mod sagas;
mod serving;
mod shutdowns;
mod signal_races;
mod signals;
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
mod workers;
