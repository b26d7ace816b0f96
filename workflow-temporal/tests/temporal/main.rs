//! The Temporal back end against a real server. One binary, so that the tests share one.
#![cfg(unix)]

mod api;
mod attributes;
mod codecs;
mod deploys;
mod example;
mod faults;
mod flow;
mod heartbeats;
mod libraries;
mod limits;
mod observers;
mod release;
mod replay;
mod resets;
mod runs;
mod sagas;
mod scenarios;
mod signals;
mod streams;
mod support;
mod values;
mod wiring;
mod workflows;
