//! What `#[distributed]` implements, and the messages between a run and its workers.
//!
//! A back end runs the executor over text, and asks a worker for whatever takes types or the
//! user's code. Nothing here knows of Temporal.

mod call;
mod input_codec;
mod names;
mod outcome;
mod reader;
mod reply;
mod report;
mod request;
mod trouble;

use std::pin::Pin;

pub use call::{Answer, Call, Host};
pub use input_codec::{InputCodec, Own, wire};
pub use outcome::{Outcome, Start, StopRequest, Verdict};
pub use reader::Reader;
pub use reply::{Reply, Split};
pub use report::report;
pub use request::{ChildEnd, Encoded, EncodedFailure, Hop, Inputs, Job, Ports, Request, Route};
pub use trouble::Trouble;

use crate::durable::{Durable, ErrorCodec};
use crate::report::Report;

/// A workflow that is declared `#[distributed]`. Only the macro implements this.
#[diagnostic::on_unimplemented(
    message = "workflow `{Self}` is not `#[distributed]`",
    label = "add `#[distributed]` to its declaration"
)]
pub trait Distributed: Durable + 'static {
    /// A tuple of the `#[context]` inputs, with `Arc<T>` for `&T`.
    type Contexts;

    /// A tuple of the other inputs, owned.
    type Inputs;

    /// The output, apart from its error.
    type Value;

    /// The error type, or `Infallible`.
    type Error;

    #[doc(hidden)]
    type Output;

    /// All inputs as declared, each in an `Option`: a use needs either the contexts or the rest.
    #[doc(hidden)]
    type Arguments<'a>;

    #[doc(hidden)]
    fn errors() -> ErrorCodec<Self::Error>;

    #[doc(hidden)]
    fn encode_inputs(inputs: &Self::Inputs) -> Result<Inputs, Trouble>;

    #[doc(hidden)]
    fn encode_arguments(arguments: Self::Arguments<'_>) -> Result<Inputs, Trouble>;

    /// Compares two encodings of an input as values.
    #[doc(hidden)]
    fn same_input(input: &str, one: &str, other: &str) -> bool;

    #[doc(hidden)]
    fn serve<'a>(contexts: &'a Self::Contexts, call: Call<'a>) -> Answering<'a>;

    #[doc(hidden)]
    fn serve_nested<'a>(arguments: Self::Arguments<'a>, call: Call<'a>) -> Answering<'a>;

    /// What `return` takes.
    #[doc(hidden)]
    fn value(ports: &Reader<'_, Self::Error>) -> Result<Self::Value, Trouble>;

    /// The declared output of a nested run, or `None` if it was cut short.
    #[doc(hidden)]
    fn output(report: Report<Self::Value, Self::Error>) -> Option<Self::Output>;
}

/// A worker's answer, in the making. It stays on one thread.
pub type Answering<'a> = Pin<Box<dyn Future<Output = Answer> + 'a>>;
