//! The traits that the public types promise, which a change to a private field could take away.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;

use workflow_runtime::{DurableError, DurableErrorKind, Journal, RecordedError, RunInfo, RunState};

const fn is_shared<T: Clone + Debug + Send + Sync + 'static>() {}
const fn is_key<T: Copy + Debug + Eq + Hash + Send + Sync>() {}
const fn is_shown<T: Display>() {}
const fn is_error<T: Clone + Eq + Error + Send + Sync + 'static>() {}

const _: () = {
    is_shared::<(Journal, RunInfo)>();
    is_key::<(RunState, DurableErrorKind)>();
    is_shown::<RunState>();
    is_error::<DurableError>();
    is_error::<RecordedError>();
};
