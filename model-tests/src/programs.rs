//! The programs that the build script wrote.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use workflow_runtime::{Failure, Options, Report, workflow};

use crate::graph::Source;
use crate::lab::Lab;
use crate::trace::{Ending, Seen};
use crate::values::{Cloneable, Error, Faulty, Unique, Value, Visible};

pub struct Program {
    pub source: &'static str,
    pub run: for<'a> fn(&'a Lab) -> LocalBoxFuture<'a, Seen>,
    pub run_with: for<'a> fn(Options<'a>, &'a Lab) -> LocalBoxFuture<'a, Ending>,
}

fn read<T: Visible, E: Faulty>(report: Report<T, E>) -> Ending {
    Ending::Report {
        statuses: (0..).map_while(|node| report.status(&format!("n{node}"))).collect(),
        failures: report.failures().iter().map(Faulty::fault).collect(),
        result: report.into_result().seen(),
    }
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
