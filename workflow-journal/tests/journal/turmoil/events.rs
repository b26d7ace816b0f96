//! What the processes tell the test.
//!
//! They share one pipe, which puts their lines in one order, and which no full disk stops.

use std::io::Write;

use super::shop::Order;
use crate::support::serde_types;

serde_types! {
    pub struct Event {
        pub process: u32,
        /// Empty if it concerns none.
        pub order: String,
        pub fact: Fact,
    }

    pub enum Fact {
        Began(String),
        /// The body has returned or has been dropped.
        Ended(String),
        /// The other side has acted on this node's call, which had this idempotency key.
        Landed(String, String),
        /// The error is the name of its kind.
        Answered(Request, Result<(), String>),
        /// The test says this for its victim, just before the kill.
        Doomed,
    }

    pub enum Request {
        Place(Order),
        Decide(String, bool),
        Cancel(String),
    }
}

impl Event {
    /// One write, which a pipe keeps whole.
    pub fn write_to(&self, mut pipe: impl Write) {
        pipe.write_all((serde_json::to_string(self).unwrap() + "\n").as_bytes()).unwrap();
    }

    /// Passes over what the test harness of a child prints.
    pub fn parse(line: &str) -> Option<Self> {
        Some(serde_json::from_str(&line[line.find('{')?..]).unwrap())
    }
}

impl Request {
    pub fn id(&self) -> &str {
        match self {
            Self::Place(Order { id, .. }) | Self::Decide(id, _) | Self::Cancel(id) => id,
        }
    }
}

pub fn report(order: &str, fact: Fact) {
    Event { process: std::process::id(), order: order.into(), fact }.write_to(std::io::stdout());
}
