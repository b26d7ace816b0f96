//! The traits that the public types promise, which a change to a private field could take away.

use std::error::Error;
use std::fmt::Debug;
use std::hash::Hash;

use workflow_runtime::{
    Cause, EdgeInfo, Event, EventKind, Failure, Graph, InputInfo, NodeInfo, Options, Panicked,
    PortInfo, Report, RunError, Status, TimedOut, Timing,
};

const fn is_shared<T: Debug + Send + Sync>() {}
const fn is_plain<T: Copy + Debug + Send + Sync + 'static>() {}
const fn is_key<T: Copy + Debug + Eq + Hash + Send + Sync>() {}
const fn is_error<T: Clone + Eq + Error + Send + Sync + 'static>() {}
const fn is_sendable<T: Debug + Default + Send>() {}

const _: () = {
    is_sendable::<Options<'_>>();
    is_shared::<(Graph, Event<'_>, Report<u8, String>)>();
    is_plain::<(InputInfo, NodeInfo, PortInfo, EdgeInfo, Timing)>();
    is_key::<(Status, EventKind, Cause)>();
    is_error::<Failure<String>>();
    is_error::<RunError<String>>();
    is_error::<TimedOut>();
    is_error::<Panicked>();
};
