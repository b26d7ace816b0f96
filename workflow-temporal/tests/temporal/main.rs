//! The Temporal back end against a real server. One binary, so that the tests share one.
#![cfg(unix)]

mod api;
mod attributes;
mod example;
mod faults;
mod limits;
mod replay;
mod runs;
mod scenarios;
mod support;
mod wiring;
mod workflows;
