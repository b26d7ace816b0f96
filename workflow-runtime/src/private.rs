//! For generated code and for the other crates of this project. It may change in any release.
//!
//! Generated code uses all but [`backend`] and `drawing`, which are for workflow-temporal and workflow-journal.

pub use core::clone::Clone;
pub use core::convert::{From, Infallible};
pub use core::default::Default;
pub use core::fmt;
pub use core::future::{Future, IntoFuture};
pub use core::iter::{IntoIterator, Iterator};
pub use core::marker::{Copy, PhantomData, Send, Sized, Sync};
pub use core::ops::{Fn, FnOnce};
pub use core::option::Option::{self, None, Some};
pub use core::pin::pin;
pub use core::primitive::{bool, u16, u32, usize};
pub use core::result::Result::{self, Err, Ok};
pub use core::time::Duration;
pub use std::boxed::Box;
pub use std::vec::Vec;

pub use workflow_macros::{expand, settle};

pub use crate::backend::Inline;
#[cfg(feature = "tokio")]
pub use crate::backend::{TokioClock, blocking, spawned};
pub use crate::executor::{ParentLink, Turn, words_for};
pub use crate::graph::{Graph, graph, plan_of};
pub use crate::model::{ErrorVtable, Exhausted, Failure, Panicked, TimedOut, TurnEnd};
#[cfg(feature = "tokio")]
pub use crate::options::with_timeout;
pub use crate::options::{Options, assert_recorded, nested_options, unreported};
pub use crate::plan::{
    Accepts, ArmPlan, Cleanup, EdgePlan, Gathers, Inlet, InputPlan, Links, NodeAttributes,
    NodePlan, PartPlan, Plan, Policy, PortPlan, Route, SignalType, Source, StreamPlan, Waves,
};
pub use crate::report::Report;
#[cfg(feature = "tokio")]
pub use crate::task::Throttled;
pub use crate::task::{
    Advice, After, Attempt, Backoff, CatchPanic, DEFAULT_LIMIT, Each, Exit, Gathered, Judged,
    KeepGoing, Kept, KeptError, Keyed, Nested, Repeat, Replaceable, Retry, Round, Slotted,
    StandInOutput, StepItems, Testable, Timeout, Uncut, Undone, Unrecorded, Until, When,
    Withdrawable, advise, attempt, batches, choose, cores, holds, key_of,
};
#[cfg(feature = "tokio")]
pub use crate::throttle::Claim;
#[cfg(feature = "tokio")]
pub use crate::wiring::AsThrottle;
pub use crate::wiring::{
    Conclusion, Declared, Decoy, Failures, Fallible, Gives, Group, InnerRun, Lends, LentError,
    LentFailures, LentValue, NoWorkflow, OnHeap, OwnedError, Probe, ProbeAny, ProbeConst,
    ProbeDepth, ProbeDeref, ProbeErasure, ProbeStart, Raises, Run, Signalled, State, Vacant,
    describe, fail, fork, has_signals, infallible, leaf, map, nested_output, nests, opaque, probe,
    probe_of, received, take, task_node, uncancelled,
};

/// For the code of a pipeline.
pub mod stream {
    pub use crate::stream::{
        Batcher, Body, Both, Cloned, Collect, DEFAULT_LINGER, Emitter, Exits, Fit, Items, Lending,
        Lent, Marks, Moved, Nowhere, Outlet, Pipeline, Queue, Resuming, Sink, Stage, Stored,
    };
}

/// For the code of a `#[durable]` workflow.
#[cfg(feature = "durable")]
pub mod durable {
    pub use std::iter::DoubleEndedIterator;
    pub use std::primitive::str;

    pub use serde::Serialize;
    pub use serde::de::DeserializeOwned;

    pub use crate::durable::{
        Awaited, Chooser, CursorCodec, Durable, ErrorCodec, Fails, InnerWorkflow, Input, Inputs,
        Listed, ProbeConversion, ProbeErrorKind, ProbeItem, ProbeNestedError, ProbeOwnError,
        RecordedCursor, RecordsAs, Rounds, Signal, ValueCodec, Witnessed, booked, choosers,
        contender, error_keeper, idempotency_key, recall_items, recorded, recorded_pipeline,
        signal, signal_type, step_key, with_keys,
    };
    #[cfg(feature = "journal")]
    pub use crate::journal::{Journal, run_durable};
}

/// For the code of a `#[distributed]` workflow.
#[cfg(feature = "durable")]
pub mod remote {
    pub use std::borrow::Borrow;
    pub use std::primitive::str;
    pub use std::sync::Arc;

    pub use crate::durable::RecordCheck;
    pub use crate::remote::{
        Answering, Call, ContextsOf, Distributed, InputCodec, InputsOf, Job, Nestable, Own, Reader,
        Reply, Running, Served, StoredArguments, Trouble, describe, misfit, wire,
    };
}

/// For back ends and their tools.
#[cfg(feature = "durable")]
pub mod backend {
    pub use crate::backend::{Clock, Runner};
    pub use crate::durable::Sending;
    pub use crate::executor::{Ending, Nodes, Scheduler, Turn, words_for};
    #[cfg(feature = "journal")]
    pub use crate::journal::{
        CallEnd, CallRecord, EarlierAttempt, Inspection, Recording, RerunEffect, RerunPreview,
        RerunRecord, RunCount, Sequel, UndoneStep, apply_rerun, counts, inspect, offer,
        preview_rerun, review,
    };
    pub use crate::model::{
        Aftermath, Item, PipelineEnd, Stop, StopLevel, TurnEnd, durable_error, panicked,
    };
    pub use crate::plan::{Gathers, Inlet, NodePlan, Plan, PortPlan};
    pub use crate::remote::{
        Answering, Audience, Call, ChildEnd, Delivery, Denial, Distributed, Encoded,
        EncodedFailure, EncodedReport, Format, Handover, Hop, Host, Job, Mailbox, PastEvent, Ports,
        Receipt, Reply, Request, Split, Start, StopRequest, Text, Trouble, Verdict, decode_message,
        digest, encode_message, pending_report, report,
    };
    pub use crate::rules::{Entry, Starting, may_start};
    pub use crate::task::{
        Advice, After, Backoff, Each, Exit, Judged, KeepGoing, Next, Repeat, Retry, Slotted,
        Supply, Task, Uncut, Unrecorded, When, Withdrawable,
    };
    pub use crate::text::{brief, counted, printable};
}

/// For the pages of workflow-journal.
#[cfg(feature = "html")]
pub mod drawing {
    pub use crate::report::html::drawing::{
        Arrow, Axis, Bar, Chart, Link, Listed, Look, Paint, Passage, Picture, Row, SCRIPT, STYLE,
        Scale, Shape, lines,
    };
    pub use crate::text::{brief, shortened};
}
