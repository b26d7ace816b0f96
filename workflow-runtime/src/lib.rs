// The first definition of a link wins, so here it stays within these pages.
//! [`workflow!`]: workflow
#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(
    not(feature = "journal"),
    allow(dead_code, unused_imports, reason = "the rules of recording then have no back end")
)]

// From the lowest layer to the highest: each module imports only those above it in this list.
mod features;

mod text;

#[cfg(feature = "tokio")]
mod throttle;

#[allow(missing_docs, reason = "public only through `__private`")]
mod stored_value;

#[allow(missing_docs, reason = "public only through `__private`")]
mod plan;

#[allow(missing_docs, reason = "the rest is public only through `__private`")]
mod model;

#[allow(missing_docs, reason = "public only through `__private`")]
mod rules;

#[allow(missing_docs, reason = "public only through `__private`")]
mod backend;

mod observe;

#[allow(missing_docs, reason = "public only through `__private`")]
mod executor;

mod options;

#[allow(missing_docs, reason = "public only through `__private`")]
mod task;

#[allow(missing_docs, reason = "the rest is public only through `__private`")]
mod stream;

mod graph;

#[allow(missing_docs, reason = "the rest is public only through `__private`")]
mod report;

#[allow(missing_docs, reason = "public only through `__private`")]
mod wiring;

#[cfg(feature = "durable")]
#[allow(missing_docs, reason = "the rest is public only through `__private`")]
mod durable;

#[cfg(feature = "durable")]
#[allow(missing_docs, reason = "public only through `__private`")]
mod remote;

#[cfg(feature = "journal")]
#[allow(missing_docs, reason = "the rest is public only through `__private`")]
mod journal;

/// Workers, which execute a journal's runs in the background and resume them after a restart.
#[cfg(feature = "journal")]
pub mod worker {
    pub use crate::journal::{Run, Worker};
}

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

#[cfg(feature = "durable")]
pub use durable::{RecordedError, Signal, SignalPath};
pub use graph::{EdgeInfo, Graph, InputInfo, NodeInfo, PortInfo};
#[cfg(feature = "journal")]
pub use journal::{Journal, RunCursor, RunFilter, RunInfo, RunPage, RunState};
pub use model::{Cause, Exhausted, Failure, Panicked, RunError, Status, TimedOut};
#[cfg(feature = "durable")]
pub use model::{DurableError, DurableErrorKind};
pub use observe::{Event, EventKind};
pub use options::Options;
pub use report::{Report, Timing};
pub use stream::{Emitter, Items};
pub use task::{Attempt, StandIns};
#[cfg(feature = "tokio")]
pub use throttle::{Throttle, ThrottleGuard};

/// Declares one or more workflows.
///
/// Each `workflow Name(inputs) -> Output { … }` becomes a type `Name` with:
///
/// - `Name::run(inputs…)`, a future of exactly the declared output;
/// - `Name::run_with(options, inputs…)`, which takes [`Options`] and gives a [`Report`];
/// - `Name::GRAPH`, its [`Graph`].
///
/// The manual, in the repository's `docs` folder, has the rules. In short:
///
/// | Declaration | Meaning |
/// | --- | --- |
/// | `node name(ports) -> T { … }` | an async body that sees only its ports |
/// | `node name(ports) -> T = function;` | calls an async function with the ports |
/// | `node name(ports) -> T = workflow Inner;` | runs another workflow |
/// | `signal name: T;` | waits for a value from outside, in a durable workflow; see `Name::SIGNALS` |
/// | `edge a -> b;`, `edge a.field -> b.port;` | passes a value: by move, or to a port `&U` by reference |
/// | `edge a => b;` | only orders |
/// | `edge a -> [b, c] -> d -> return;` | a chain, which ends in the workflow's output |
/// | `edge a.port ~> b ~> c;` | streams items: from an `#[emit]` port, through `each` nodes, to a port [`Items`] |
/// | `edge match a { Some(n) => b, None => [] }` | chooses nodes by a value; a binding feeds the port of its name |
/// | `edge a \| b -> c;`, `edge first [a, b] -> c;` | passes on the first value as written, or in time |
/// | `#[context] name: T`, as an input | feeds every port of that name |
///
/// | On a node | Meaning |
/// | --- | --- |
/// | `#[when(condition)]` | skips it if false; a port `Option<T>` takes the skip |
/// | `#[on_failure(continue)]` | the default: a port `Result<T, E>` takes the failure, or it fails the run |
/// | `#[on_failure(…)]` | `skip`, `ignore`, `fail_fast` or `drain` |
/// | `#[retry(3, backoff = 50ms)]`, `#[timeout(2s)]` | more attempts, and a limit for each |
/// | `#[each(port, limit = 8)]` | runs for every item of a collection, and gives a `Vec` |
/// | `#[repeat(port, until = …, max = 5)]` | runs in rounds, each with the value of the one before |
/// | `#[after(24h)]`, `#[withdraw_on(other)]` | waits before its start; stops when another node has settled |
/// | `#[throttle(limit)]` | makes each attempt wait its turn at a shared limit |
/// | `#[spawn]`, `#[blocking]` | runs as a tokio task, or on its blocking pool |
/// | `#[catch_panic]` | makes a panic its failure |
/// | `#[finally]`, `#[finally(step)]` | runs last, even in a run that failed or was stopped; with a step, if that succeeded |
/// | `#[undo(step)]`, `#[undo]` | runs if the run does not succeed; with a step, if that did |
/// | `#[commit]` | once it has succeeded, no step before it is undone |
///
/// A workflow takes `#[on_failure]`, `#[timeout]`, `#[testable]`, `#[durable]` and `#[distributed]`.
#[macro_export]
macro_rules! workflow {
    ($($declarations:tt)*) => {
        $crate::__workflow_with_features! { $($declarations)* }
    };
}
