//! What `#[distributed]` implements, and the messages between a run and its workers.
//!
//! A back end runs the executor over text, and asks a worker for whatever takes types or the
//! user's code. Nothing here knows of Temporal.

mod attempt;
mod audience;
mod call;
mod delivery;
mod distributed;
mod encoded_report;
mod handover;
mod input_codec;
mod mailbox;
mod names;
mod nested;
mod pipeline;
mod ports;
mod reader;
mod reply;
mod report;
mod request;
mod route;
mod split;
mod start;
mod text;
mod trouble;

pub use audience::{Audience, PastEvent};
pub use call::{Answering, Call, Host};
pub use delivery::{Delivery, Denial, Receipt};
pub use distributed::{ContextsOf, Distributed, InputsOf, Nestable, Running, Served};
pub use encoded_report::{EncodedReport, Verdict};
pub use handover::Handover;
pub use input_codec::{InputCodec, Own, StoredArguments, wire};
pub use mailbox::Mailbox;
pub use names::digest;
pub use pipeline::describe;
pub use ports::{Encoded, EncodedFailure, Ports};
pub use reader::{Reader, misfit};
pub use reply::{Reply, Split};
pub use report::{pending_report, report};
pub use request::{ChildEnd, Job, Request};
pub use route::{Format, Hop};
pub use start::{Start, StopRequest};
pub use text::{Text, decode_message, encode_message};
pub use trouble::Trouble;
