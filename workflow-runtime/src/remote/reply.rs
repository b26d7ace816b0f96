//! What workers reply. Histories store these messages, so their serde names are frozen.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::handover::Handover;
use super::ports::{InputTexts, Ports};
use super::reader::index_of;
use super::text::Text;
use super::trouble::Trouble;
use crate::model::{Item, PipelineEnd, Tally};
use crate::plan::Plan;
use crate::task::{Advice, Backoff};

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Deadline(Duration),
    /// The `when` is false.
    Skip,
    /// The `when` is true.
    Run,
    Split(Split),
    Entered {
        inputs: InputTexts,
        timeout: Option<Duration>,
    },
    /// The node's `after`, and what follows it. For a signal, its `timeout` and then its failure.
    After {
        delay: Duration,
        then: Box<Reply>,
    },
    Value(Text),
    /// The value of a round that is not the last.
    Round {
        value: Text,
        every: Duration,
    },
    Chose {
        arm: u16,
        choice: Text,
    },
    Failed {
        error: Text,
        /// `None` if the error is not worth another attempt, or the node has no `retry`.
        retry: Option<RetryHint>,
        /// The error in words, for observers, which lack the error types of nested workflows.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
    },
    Cancelled,
    Trouble(Trouble),
    Pipeline(Box<PipelineReply>),
    /// The values of the parts of a pipeline, by name.
    Parts(BTreeMap<String, Text>),
}

impl Reply {
    /// How the job ended, without what a pipeline tells besides.
    pub fn exit(&self) -> &Self {
        match self {
            Self::Pipeline(pipeline) => &pipeline.exit,
            exit => exit,
        }
    }

    /// `then`, after the node's `after` if it has one.
    pub fn after(delay: Option<Duration>, then: Self) -> Self {
        let Some(delay) = delay else { return then };
        Self::After { delay, then: Box::new(then) }
    }
}

/// How a pipeline ended on one worker.
#[derive(Debug, Serialize, Deserialize)]
pub struct PipelineReply {
    /// `Parts`, `Failed`, `Cancelled` or `Trouble`.
    pub exit: Reply,
    /// The part that failed, and its item as a path spells it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failed: Option<(String, Option<String>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    withdrawn: Vec<String>,
    counts: BTreeMap<String, Tally>,
    /// Where another worker goes on, if the pipeline was cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cursor: Option<Text>,
    /// What the runs that are nested in its parts have left behind.
    #[serde(default, skip_serializing_if = "Handover::is_empty")]
    pub handover: Handover,
}

impl PipelineReply {
    pub(super) fn new(
        plan: &Plan,
        exit: Reply,
        end: PipelineEnd,
        cursor: Option<Text>,
        handover: Handover,
    ) -> Self {
        let name = |part: usize| plan.nodes[part].name.to_owned();
        let failed = end.failed.map(|(part, item)| (name(part), item.map(|it| it.to_string())));
        let withdrawn = end.withdrawn.into_iter().map(name).collect();
        let counts = end.tallies.into_iter().map(|(part, tally)| (name(part), tally)).collect();
        Self { exit, failed, withdrawn, counts, cursor, handover }
    }

    /// What the executor has to know to settle the parts.
    pub fn end(&self, plan: &Plan) -> Result<PipelineEnd, Trouble> {
        let part = |name: &String| index_of(plan, name);
        let failed = match &self.failed {
            Some((name, item)) => Some((part(name)?, item.as_deref().map(Item::parse))),
            None => None,
        };
        let tallies = self.counts.iter().map(|(name, &tally)| Ok((part(name)?, tally)));
        Ok(PipelineEnd {
            failed,
            withdrawn: self.withdrawn.iter().map(part).collect::<Result<_, _>>()?,
            tallies: tallies.collect::<Result<_, Trouble>>()?,
        })
    }
}

/// An `each`, ready to run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Split {
    pub items: Vec<Text>,
    /// The key of each item as a path spells it, if the `each` has `key`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    pub limit: NonZero<usize>,
    /// What every item gets besides.
    pub shared: Ports,
}

/// A `retry`'s settings and its advice on one error. Since they come from a worker, they may be
/// changed under a run.
#[derive(Debug, Serialize, Deserialize)]
pub struct RetryHint {
    retries: u32,
    backoff: Duration,
    max_backoff: Duration,
    jitter: bool,
    within: Option<Duration>,
    delay: Option<Duration>,
}

impl RetryHint {
    pub(super) fn new(settings: Backoff, advice: Advice) -> Option<Self> {
        let Backoff { retries, backoff, max_backoff, jitter, within } = settings;
        let delay = match advice {
            Advice::Retry => None,
            Advice::RetryAfter(delay) => Some(delay),
            Advice::GiveUp => return None,
        };
        let within = (within < Duration::MAX).then_some(within);
        (retries > 0).then_some(Self { retries, backoff, max_backoff, jitter, within, delay })
    }

    pub fn into_parts(self) -> (Backoff, Advice) {
        let Self { retries, backoff, max_backoff, jitter, within, delay } = self;
        let within = within.unwrap_or(Duration::MAX);
        let advice = delay.map_or(Advice::Retry, Advice::RetryAfter);
        (Backoff { retries, backoff, max_backoff, jitter, within }, advice)
    }
}
