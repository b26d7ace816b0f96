//! Runs `#[distributed]` workflows on a [Temporal](https://temporal.io) cluster.
//!
//! A run is a Temporal workflow, each attempt of a node an activity, and a nested workflow a child.
//! The executor and its rules are those of a local run.
//!
//! ```no_run,standalone_crate
//! use std::sync::Arc;
//! use workflow_runtime::{Options, workflow};
//! use workflow_temporal::{Client, Worker};
//!
//! workflow! {
//!     #[distributed]
//!     workflow Greet(#[context] greeting: &str, names: Vec<String>) -> Vec<String> {
//!         #[each(name)]
//!         node greet(greeting: &str, name: String) -> String { format!("{greeting}, {name}") }
//!
//!         edge names -> greet -> return;
//!     }
//! }
//!
//! # #[tokio::main] async fn main() -> anyhow::Result<()> {
//! let client = Client::connect("http://127.0.0.1:7233", "default", "greetings").await?;
//!
//! // On each of any number of machines.
//! let worker = Worker::new(&client).register::<Greet>((Arc::from("Hello"),));
//! tokio::spawn(worker.run(tokio::signal::ctrl_c()));
//!
//! // Anywhere.
//! let run = client.start::<Greet>("greet-1", Options::new(), (vec!["world".into()],)).await?;
//! assert_eq!(run.report().await.into_result()?, ["Hello, world"]);
//! # Ok(()) }
//! ```

mod activity;
mod client;
mod codec;
mod diagnosis;
mod drain;
mod driver;
mod explain;
mod failure;
mod follow;
mod history;
mod names;
mod payload;
mod polling;
mod replay;
mod run;
mod sdk;
mod send;
mod stall;
mod start;
mod worker;

pub use client::Client;
pub use replay::{replay, replay_with};
pub use run::Run;
/// The release of Temporal's client that [`Client::from_sdk`] takes.
pub use temporalio_client;
/// The release of the SDK's crate that has `DataConverter` and `PayloadCodec`.
pub use temporalio_common;
pub use worker::Worker;
#[doc(inline)]
pub use workflow_runtime::__private::backend::Distributed;

#[cfg(doctest)]
#[doc = include_str!("../MANUAL.md")]
mod manual {}
