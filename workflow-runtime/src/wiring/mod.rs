//! The typed side of a run: where futures live, and how values get from node to port.

mod conclusion;
mod failures;
mod group;
mod map;
mod nested;
mod node;
mod outputs;
mod ports;
mod probe;
mod run;
mod state;
#[cfg(feature = "tokio")]
mod throttles;

pub use conclusion::{Conclusion, infallible, nested_output, uncancelled};
pub use failures::{Failures, LentError, LentFailures, OwnedError};
pub use group::{Group, OnHeap, Vacant, fork, leaf, opaque};
pub use map::map;
pub use nested::{
    InnerRun, NoWorkflow, ProbeDepth, ProbeErasure, ProbeStart, Signalled, has_signals, nests,
};
pub use node::task_node;
pub use outputs::{Declared, Decoy, Fallible, Gives, Raises};
pub use ports::{Lends, LentValue, received, take};
pub use probe::{Probe, ProbeAny, ProbeConst, ProbeDeref, probe, probe_of};
pub use run::Run;
pub use state::{State, describe, fail};
#[cfg(feature = "tokio")]
pub use throttles::AsThrottle;
