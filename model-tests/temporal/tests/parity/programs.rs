//! The programs that the build script wrote.

#![allow(clippy::type_complexity, reason = "the types of ports are drawn at random")]
#![allow(deprecated, reason = "a node with `keep_going` may be drawn without a successor")]

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use model_tests::prelude::*;
use model_tests::trace::Ending;
use workflow_runtime::Options;
use workflow_temporal::{Client, Distributed, Worker};

pub struct Program {
    pub source: &'static str,
    pub locally: for<'a> fn(Options<'a>, &'a Lab) -> LocalBoxFuture<'a, Ending>,
    pub on_temporal: for<'a> fn(Case<'a>, Options<'a>, &'a Lab) -> LocalBoxFuture<'a, Ending>,
}

/// A client of a queue that no other case uses, and an id for the run.
pub type Case<'a> = (&'a Client, &'a str);

async fn on_temporal<W>(
    (client, id): Case<'_>,
    options: Options<'_>,
    lab: &Lab,
    inputs: W::Inputs,
) -> Ending
where
    W: Distributed<Contexts = (Lab,), Value: Visible, Error: Visible>,
{
    let worker = Worker::new(client).register::<W>((lab.clone(),));
    let run = client.start::<W>(id, options, inputs).await.unwrap();
    tokio::select! {
        report = run.report() => Ending::of(report),
        ended = worker.run(std::future::pending::<()>()) => panic!("the worker ended: {ended:?}"),
    }
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
