// The first definition of a link wins, so here it stays within these pages.
//! [`workflow!`]: workflow
#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "durable")]
#[allow(missing_docs, reason = "public only through `__private`")]
mod distributed;
#[cfg(feature = "durable")]
#[allow(missing_docs, reason = "the rest is public only through `__private`")]
mod durable;
mod error;
#[allow(missing_docs, reason = "public only through `__private`")]
mod executor;
mod graph;
#[cfg(feature = "journal")]
#[allow(missing_docs, reason = "the rest is public only through `__private`")]
mod journal;
mod observe;
mod options;
#[allow(missing_docs, reason = "public only through `__private`")]
mod plan;
mod report;
#[allow(missing_docs, reason = "public only through `__private`")]
mod task;
mod text;
#[allow(missing_docs, reason = "public only through `__private`")]
mod wiring;

#[cfg(feature = "durable")]
pub use durable::{DurableError, DurableErrorKind, RecordedError};
pub use error::{Failure, Panicked, RunError, TimedOut};
pub use graph::{EdgeInfo, Graph, InputInfo, NodeInfo, PortInfo};
#[cfg(feature = "journal")]
pub use journal::{Journal, RunInfo, RunState};
pub use observe::{Cause, Event, EventKind};
pub use options::Options;
pub use report::{Report, Status, Timing};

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
/// | `edge a -> b;`, `edge a.field -> b.port;` | passes a value: by move, or to a port `&U` by reference |
/// | `edge a => b;` | only orders |
/// | `edge a -> [b, c] -> d -> return;` | a chain, which ends in the workflow's output |
/// | `#[context] name: T`, as an input | feeds every port of that name |
///
/// | On a node | Meaning |
/// | --- | --- |
/// | `#[when(condition)]` | skips it if false; a port `Option<T>` takes the skip |
/// | `#[on_failure(continue)]` | the default: a port `Result<T, E>` takes the failure, or it fails the run |
/// | `#[on_failure(…)]` | `skip`, `ignore`, `fail_fast` or `drain` |
/// | `#[retry(3, backoff = 50ms)]`, `#[timeout(2s)]` | more attempts, and a limit for each |
/// | `#[each(port, limit = 8)]` | runs for every item of a collection, and gives a `Vec` |
/// | `#[spawn]`, `#[blocking]` | runs as a tokio task, or on its blocking pool |
/// | `#[catch_panic]` | makes a panic its failure |
/// | `#[finally]` | runs last, even in a run that failed or was stopped |
///
/// A workflow takes `#[on_failure]`, `#[timeout]`, `#[testable]`, `#[durable]` and `#[distributed]`.
#[macro_export]
macro_rules! workflow {
    // `$crate` keeps working when the dependency is renamed or re-exported.
    ($($declarations:tt)*) => {
        $crate::__private::expand! { $crate; $($declarations)* }
    };
}

/// For generated code and the crates of this project. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::error::{Lens, panicked, timed_out};
    pub use crate::executor::*;
    pub use crate::graph::{graph, plan_of};
    pub use crate::options::unreported;
    pub use crate::plan::*;
    pub use crate::report::{Conclusion, infallible, nested_output};
    pub use crate::task::*;
    pub use crate::wiring::*;
    pub use crate::{Failure, Graph, Options, Panicked, Report, TimedOut};
    pub use core::clone::Clone;
    pub use core::convert::{From, Infallible};
    pub use core::future::{Future, IntoFuture};
    pub use core::iter::{IntoIterator, Iterator};
    pub use core::marker::{PhantomData, Send, Sized, Sync};
    pub use core::ops::Fn;
    pub use core::option::Option::{self, None, Some};
    pub use core::pin::pin;
    pub use core::primitive::{bool, u32, usize};
    pub use core::result::Result::{self, Err, Ok};
    pub use core::time::Duration;
    pub use std::boxed::Box;
    pub use std::vec::Vec;
    pub use workflow_macros::expand;

    #[cfg(feature = "tokio")]
    pub use crate::options::with_timeout;

    #[cfg(feature = "durable")]
    pub mod distributed {
        pub use crate::distributed::*;
    }

    #[cfg(feature = "durable")]
    pub mod durable {
        pub use crate::durable::*;
        #[cfg(feature = "journal")]
        pub use crate::journal::{Inspection, Journal, Recording, inspect, recorded, run_durable};
        #[cfg(feature = "journal")]
        pub use crate::text::printable;
    }
}
