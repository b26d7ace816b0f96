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
pub trait Distributed: Served<Self::Contexts, Self::Inputs, Self::Value, Self::Error> {
    /// A tuple of the `#[context]` inputs, with `Arc<T>` for `&T`.
    type Contexts;

    /// A tuple of the other inputs, owned.
    type Inputs;

    /// The output, apart from its error.
    type Value;

    /// The error type, or `Infallible`.
    type Error;
}

pub type ContextsOf<W> = <W as Distributed>::Contexts;
pub type InputsOf<W> = <W as Distributed>::Inputs;

/// What back ends call of a [`Distributed`] workflow. The parameters are that trait's types.
#[doc(hidden)]
pub trait Served<Contexts, OwnedInputs, Value, Error>: Durable + 'static {
    /// The output as declared.
    type Output;

    /// All inputs as declared, each in an `Option`: a use needs either the contexts or the rest.
    type Arguments<'a>;

    fn errors() -> ErrorCodec<Error>;

    fn encode_inputs(inputs: &OwnedInputs) -> Result<Inputs, Trouble>;

    fn encode_arguments(arguments: Self::Arguments<'_>) -> Result<Inputs, Trouble>;

    /// Compares two encodings of an input as values.
    fn same_input(input: &str, one: &str, other: &str) -> bool;

    fn serve<'a>(contexts: &'a Contexts, call: Call<'a>) -> Answering<'a>;

    fn serve_nested<'a>(arguments: Self::Arguments<'a>, call: Call<'a>) -> Answering<'a>;

    /// What `return` takes.
    fn value(ports: &Reader<'_, Error>) -> Result<Value, Trouble>;

    /// The declared output of a nested run, or `None` if it was cut short.
    fn output(report: Report<Value, Error>) -> Option<Self::Output>;
}

/// A worker's answer, in the making. It stays on one thread.
pub type Answering<'a> = Pin<Box<dyn Future<Output = Answer> + 'a>>;
