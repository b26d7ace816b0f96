//! What `#[distributed]` implements.

use std::future::ready;
use std::pin::Pin;

use super::call::{Answering, Call};
use super::input_codec::StoredArguments;
use super::reader::{Reader, index_of};
use super::request::Job;
use super::trouble::Trouble;
use crate::durable::{Durable, Fails, InnerWorkflow, Inputs, RecordCheck};
use crate::options::Options;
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

/// A workflow that is declared `#[distributed]`, even where its type arguments are not known to be
/// `'static`, as [`Distributed`] asks.
pub trait Nestable: Durable {}

pub type ContextsOf<W> = <W as Distributed>::Contexts;
pub type InputsOf<W> = <W as Distributed>::Inputs;

/// What back ends call of a [`Distributed`] workflow. The parameters are that trait's types.
#[doc(hidden)]
pub trait Served<Contexts, OwnedInputs, Value, Error>: Durable + Fails<Error> + 'static {
    /// The output as declared.
    type Output;

    /// All inputs as declared, each in an `Option`: a use needs either the contexts or the rest.
    type Arguments<'a>;

    fn inputs(inputs: &OwnedInputs) -> Inputs<'_>;

    /// Shows `take` the `arguments` that are not contexts.
    fn with_inputs<T>(arguments: Self::Arguments<'_>, take: impl FnOnce(Inputs<'_>) -> T) -> T;

    fn serve<'a>(contexts: &'a Contexts, call: Call<'a>) -> Answering<'a>;

    fn serve_nested<'a>(arguments: Self::Arguments<'a>, call: Call<'a>) -> Answering<'a>;

    fn decode_inputs(stored: StoredArguments) -> Result<OwnedInputs, Trouble>;

    /// Runs the whole workflow in this process.
    fn execute(
        contexts: Contexts,
        inputs: OwnedInputs,
        options: Options<'static>,
    ) -> Running<Value, Error>;

    /// Shows `check` the type of each declared node.
    fn check_records(check: &mut RecordCheck<'_, Error>);

    /// What `return` takes.
    fn value(ports: &Reader<'_, Error>) -> Result<Value, Trouble>;

    /// The declared output of a nested run, or `None` if it was cut short.
    fn output(report: Report<Value, Error>) -> Option<Self::Output>;
}

pub type Running<Value, Error> = Pin<Box<dyn Future<Output = Report<Value, Error>>>>;

impl<E> RecordCheck<'_, E> {
    /// Checks the runs of `W` that are nested in `node`.
    pub fn nested<W: Distributed>(&mut self, node: usize, _: InnerWorkflow<W>) {
        self.nested_runs(node, W::plan(), W::errors, W::check_records);
    }
}

/// The generated function for one node, which takes the workflow's contexts.
pub type Serve<'a, Contexts> = fn(Contexts, Call<'a>) -> Answering<'a>;

impl<'a> Call<'a> {
    /// Calls the function of the node, or `deadline` if the job is for the run itself.
    pub fn dispatch<W: Distributed, C>(
        self,
        contexts: C,
        nodes: &[Serve<'a, C>],
        deadline: Option<Serve<'a, C>>,
    ) -> Answering<'a> {
        let serve = match deadline.filter(|_| matches!(self.job(), Some(Job::Deadline))) {
            Some(deadline) => Ok(deadline),
            None => index_of(W::plan(), self.here().0).map(|node| nodes[node]),
        };
        match serve {
            Ok(serve) => {
                serve(contexts, Self { outermost: self.outermost.or(Some(W::plan())), ..self })
            }
            Err(trouble) => Box::pin(ready(Err(trouble))),
        }
    }

    pub fn reader<W: Distributed>(&self) -> Reader<'a, W::Error> {
        Reader::new(W::plan(), self.here().1, W::errors())
    }
}
