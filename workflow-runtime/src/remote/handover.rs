//! What passes between a run and the attempts of a run that is nested in it. Histories store it, so
//! its serde names are frozen.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::text::Text;
use crate::model::Aftermath;

/// What a nested run starts with besides its inputs, and what it leaves besides its report. Paths
/// count from that run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Handover {
    /// How often each step or item has been undone or torn down, by the path that its keys spell.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub generations: BTreeMap<String, u32>,
    /// The steps that a commit depends on, by the same paths.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub standing: BTreeSet<String>,
    /// In the order in which they were sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<SentValue>,
    #[serde(skip_serializing_if = "Not::not")]
    has_commit: bool,
    #[serde(skip_serializing_if = "Not::not")]
    has_failed_undo: bool,
}

/// A value that a signal has been given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentValue {
    pub(super) path: String,
    pub(super) value: Text,
    /// A run has waited for the signal, so another attempt of that run needs a new value.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(super) was_awaited: bool,
}

impl Handover {
    pub fn new(
        (generations, standing): (BTreeMap<String, u32>, BTreeSet<String>),
        signals: Vec<SentValue>,
        Aftermath { has_commit, has_failed_undo }: Aftermath,
    ) -> Self {
        Self { generations, standing, signals, has_commit, has_failed_undo }
    }

    pub fn aftermath(&self) -> Aftermath {
        Aftermath { has_commit: self.has_commit, has_failed_undo: self.has_failed_undo }
    }

    pub fn is_empty(&self) -> bool {
        self.generations.is_empty()
            && self.standing.is_empty()
            && self.signals.is_empty()
            && self.aftermath() == Aftermath::NONE
    }
}
