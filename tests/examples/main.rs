//! Runs each example as its user would, and checks what it prints and does.
#![cfg(unix)]

mod agent;
mod deploy;
mod fetch;
mod first_command;
mod ingest;
mod moderation;
mod orders;
mod report;
mod service;
mod support;
mod timeline;
