//! The programs that the build script wrote.

#![allow(deprecated, reason = "a node with `keep_going` may be drawn without a successor")]
#![allow(clippy::type_complexity, reason = "the types of ports are drawn at random")]

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use model_tests::prelude::*;
use model_tests::trace::{Ending, Seen};
use workflow_runtime::{DurableError, Journal, Options};

pub struct Program {
    pub source: &'static str,
    pub run: Option<fn(&Lab) -> LocalBoxFuture<'_, Seen>>,
    pub run_with: Option<for<'a> fn(Options<'a>, &'a Lab) -> LocalBoxFuture<'a, Ending>>,
    pub run_durable: Option<RunDurable>,
    pub send: Option<SendSignal>,
}

/// Takes the signal's path, and the width of its value.
type SendSignal =
    for<'a> fn(&'a Journal, &'a str, Path, usize) -> LocalBoxFuture<'a, Result<(), DurableError>>;

type RunDurable =
    for<'a> fn(&'a Journal, &'a str, Options<'a>, &'a Lab) -> LocalBoxFuture<'a, Ending>;

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
