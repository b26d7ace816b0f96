//! Values, errors and inputs in format 2.

use std::io::{self, ErrorKind};

use serde::{Deserialize, Serialize};
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use workflow_runtime::{DurableErrorKind, Options, Report, TimedOut, workflow};

use crate::support::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserId(u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Users {
    Many(Vec<u64>),
    One(UserId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    #[serde(rename = "@type")]
    users: Users,
    cleared: Option<Option<u8>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Declined(u16);

impl std::fmt::Display for Declined {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "declined with {}", self.0)
    }
}

impl std::error::Error for Declined {}

fn facts(error: &anyhow::Error) -> String {
    let kind = error.downcast_ref().map(io::Error::kind);
    let own = (error.downcast_ref::<Declined>(), error.downcast_ref::<TimedOut>());
    format!("{error} {kind:?} {own:?}")
}

workflow! {
    #[distributed]
    workflow Echo(receipts: Vec<Receipt>) -> Vec<Receipt> {
        #[each(receipt)]
        node echo(receipt: Receipt) -> Receipt { receipt }
        edge receipts -> echo -> return;
    }

    #[distributed]
    workflow Card(code: u16) -> anyhow::Result<()> {
        node card(code: u16) -> Result<(), Declined> { Err(Declined(code)) }
        edge code -> card;
    }

    #[distributed]
    workflow Failing(codes: Vec<u16>) -> anyhow::Result<()> {
        node read() -> io::Result<()> { Err(ErrorKind::NotFound.into()) }
        #[timeout(10ms)]
        node stall() { std::future::pending::<()>().await }
        #[each(code)]
        node nested(code: u16) -> anyhow::Result<()> = workflow Card;
        #[each(code, keep_going)]
        node kept(code: u16) -> Result<(), Declined> { Err(Declined(code)) }
        node look(kept: &[anyhow::Result<()>]) -> anyhow::Result<()> {
            anyhow::bail!(facts(kept[0].as_ref().unwrap_err()))
        }
        edge codes -> [nested, kept];
        edge kept -> look;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn values_come_back_and_stand_in_the_history_as_json() {
    let (client, id) = (served::<Echo>(()).await, unique("run"));
    let receipts = |cleared| {
        Vec::from([None, cleared].map(|cleared| Receipt { users: Users::One(UserId(7)), cleared }))
    };
    let start = |cleared| client.start::<Echo>(&id, Options::new(), (receipts(cleared),));
    for _ in 0..2 {
        let report = no_hang(start(Some(None)).await.unwrap().report()).await;
        assert_eq!(report.into_result(), Ok(receipts(Some(None))));
    }
    let error = start(Some(Some(1))).await.unwrap_err();
    assert_eq!(error.kind(), DurableErrorKind::Mismatch);
    assert_names(&error.to_string(), &["`receipts[1].cleared`"]);

    let events = history(&id).await.unwrap().events.into_iter();
    let mut replies = events.filter_map(|event| match event.attributes? {
        Attributes::ActivityTaskCompletedEventAttributes(call) => call.result?.payloads.pop(),
        _ => None,
    });
    assert!(replies.any(|it| it.data == br#"{"Value":{"json":{"@type":7,"cleared":null}}}"#));
}

#[tokio::test(flavor = "multi_thread")]
async fn errors_are_what_they_are_in_a_local_run() {
    let failures = |report: Report<(), anyhow::Error>| {
        let failures = report.failures().iter();
        let mut all = Vec::from_iter(failures.map(|it| (it.node().to_owned(), facts(it.error()))));
        all.sort();
        all
    };
    let expected = failures(Failing::run_with(Options::new(), vec![51]).await);
    assert_eq!(expected.len(), 4);
    let client = served::<Failing>(()).await;
    assert_eq!(failures(run::<Failing>(&client, (vec![51],)).await), expected);
}
