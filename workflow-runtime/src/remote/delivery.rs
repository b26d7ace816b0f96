//! A value on its way to a signal, and a run's answer. Histories store the first, so its serde names
//! are frozen.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::text::Text;
use super::trouble::Trouble;
use crate::durable::Sending;
use crate::model::{DurableError, Path};
use crate::rules::signals::NotAwaited;

/// A sender without this crate gives only `path` and `value`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    /// From the outermost run.
    pub path: String,
    pub(super) value: Text,
    /// How many segments of `path` lead to the run that is asked.
    #[serde(default)]
    pub depth: usize,
    /// The name and the version of the workflow that declares the signal.
    #[serde(default)]
    pub(super) workflow: Option<(String, u32)>,
    #[serde(default)]
    pub(super) sent_at: Option<SystemTime>,
}

impl Delivery {
    pub fn new(Sending { plan, path, value, .. }: Sending) -> Self {
        Self {
            path: path.to_string(),
            value: value.into(),
            depth: 0,
            workflow: Some((plan.stored_name.to_owned(), plan.version)),
            sent_at: Some(SystemTime::now()),
        }
    }

    /// Whether the signal is in a nested run.
    pub fn is_nested(&self) -> bool {
        Path::parse(&self.path).len() > 1
    }

    /// The scope of the run that is asked, and the path of the signal within that run.
    pub(super) fn split_path(&self) -> (Path, Path) {
        let path = Path::parse(&self.path);
        let (scope, within) = path.split_at(self.depth.min(path.len() - 1));
        (scope.iter().cloned().collect(), within.iter().cloned().collect())
    }

    /// The error for the sender to the run `id`.
    pub fn error(&self, id: &str, denial: Denial, is_alive: bool) -> DurableError {
        let (subject, trouble) = match denial {
            Denial::OfRun(trouble) => (format!("run {id:?}"), trouble),
            Denial::OfSignal(trouble) => {
                (format!("the signal `{}` of run {id:?}", self.path), trouble)
            }
        };
        Trouble { message: format!("{subject} {}", trouble.message), ..trouble }.of_run(is_alive)
    }
}

/// What a run says of a [`Delivery`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Receipt {
    /// It would keep the value.
    Open,
    /// It has the value already.
    Same,
    /// The nested run with this id decides.
    Nested(String),
    /// It cannot tell before it has read its start.
    NotYet,
    Denied(Denial),
}

/// Why a value is not kept. The message is the rest of a sentence.
#[derive(Debug, Serialize, Deserialize)]
pub enum Denial {
    OfRun(Trouble),
    OfSignal(Trouble),
}

impl Denial {
    pub fn run_has_ended() -> Self {
        Self::refused(NotAwaited::RunHasEnded)
    }

    pub(super) fn refused(why: NotAwaited) -> Self {
        Self::OfSignal(Trouble::refused(why.to_string()))
    }
}
