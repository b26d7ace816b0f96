//! The records of one run, for a reader that lacks their types.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde::de::DeserializeOwned;

use super::store::{Begun, File, Remarks, system_time};
use super::{CallRecord, EarlierAttempt, Journal, RerunRecord, Result, RunCount, RunInfo, Sequel};
use crate::durable::{CodecResult, StoredItem, decode, decode_items};
use crate::model::{
    DurableError, DurableErrorKind, Encoding, History, Moment, Outcome, Path, Record, Segment,
    Status, StoredGraph, StoredValue, durable_error,
};
use crate::plan::Gathers;
use crate::remote::StopRequest;

/// All that is recorded of a run.
pub struct Inspection {
    pub info: RunInfo,
    pub inputs: BTreeMap<String, StoredText>,
    /// Why the run has no output, or will have none.
    pub cause: Option<String>,
    /// `cancel` or `drain`, if an unfinished run has been asked to.
    pub asked_to: Option<&'static str>,
    /// The message of the latest panic that ended a call.
    pub last_panic: Option<String>,
    /// In the order of their declaration; each node is followed by its items and nested nodes.
    pub recordings: Vec<Recording>,
    /// These three are each in order, from the oldest.
    pub calls: Vec<CallRecord>,
    pub reruns: Vec<RerunRecord>,
    pub earlier_attempts: Vec<EarlierAttempt>,
}

/// A node or an item.
pub struct Recording {
    pub path: String,
    /// `None` until it has settled.
    pub status: Option<Status>,
    /// An `each` has none but those of its items.
    pub value: Option<StoredText>,
    /// The messages of its error, or the encoded error if it has none.
    pub error: Option<StoredText>,
    /// The start of its first attempt, or of its wait for a signal, if that is recorded.
    pub began_at: Option<SystemTime>,
    pub ended_at: Option<SystemTime>,
    /// The number of its last attempt that has ended.
    pub attempts: u32,
}

/// A value, an input or an error.
pub struct StoredText {
    pub text: String,
    /// `json`, `ron`, `canonical`, or `text` for messages.
    pub encoding: &'static str,
}

impl From<StoredValue> for StoredText {
    fn from(StoredValue { encoding, text }: StoredValue) -> Self {
        let encoding = match encoding {
            Encoding::Json => "json",
            Encoding::Ron => "ron",
            Encoding::Canonical => "canonical",
        };
        Self { text, encoding }
    }
}

/// For the command line.
pub fn inspect(journal: &Journal, id: &str) -> Result<Inspection> {
    journal.store().read(|file| {
        let run = file.run(id)?;
        let history = file.history(run.number, true)?;
        let mut begun = BTreeMap::<_, Moment>::new();
        for Begun { path, at, .. } in file.begun(run.number)? {
            begun.entry(path).and_modify(|first| *first = at.min(*first)).or_insert(at);
        }
        let mut lister = Lister {
            graph: &run.graph,
            remarks: file.remarks(run.number)?,
            begun,
            recordings: Vec::new(),
        };
        let stopped = history.stop.as_ref().map(|stop| stop.cause.clone());
        lister.list(history, &Path::default());
        let earlier_attempts = file.all_earlier_attempts(run.number)?;
        end_last_rounds(&mut lister.recordings, &earlier_attempts);
        let cause = run.ending.map_or(stopped, |ending| ending.cause);
        let cause = cause.map(|cause| cause.to_string());
        let (info, inputs) = (file.info(run.number)?, file.inputs(run.number)?);
        let inputs = inputs.into_iter().map(|(name, value)| (name, value.into())).collect();
        let last_panic = info.last_panic.clone();
        Ok(Inspection {
            info,
            inputs,
            cause,
            asked_to: file.stop_request(run.number)?.map(|request| match request {
                StopRequest::Drain => "drain",
                StopRequest::Cancel => "cancel",
            }),
            last_panic,
            recordings: lister.recordings,
            calls: file.calls(run.number, usize::MAX)?,
            reruns: file.reruns(run.number)?,
            earlier_attempts,
        })
    })
}

/// How many runs each workflow has in each state, without reading them.
pub fn counts(journal: &Journal) -> Result<Vec<RunCount>> {
    journal.store().read(|file| file.counts())
}

struct Lister<'a> {
    graph: &'a StoredGraph,
    /// By sequence.
    remarks: BTreeMap<i64, Remarks>,
    /// The starts that are recorded apart from any outcome.
    begun: BTreeMap<Path, Moment>,
    recordings: Vec<Recording>,
}

impl Lister<'_> {
    fn list(&mut self, mut history: History, scope: &Path) {
        for stored in self.graph.workflow(scope).into_iter().flat_map(|it| &it.nodes) {
            let mut node = history.nodes.remove(&stored.name).unwrap_or_default();
            let retried = node.retries.iter().filter(|(_, it)| it.failed > 0 || it.is_running);
            // The failed attempts of a last round outlast its node's end, and are in the archive.
            let retried =
                retried.map(|(item, _)| item).filter(|_| !node.records.contains_key(&None));
            let items = node.records.keys().chain(node.nested.keys()).chain(retried).cloned();
            for item in BTreeSet::from_iter(items.chain([None])) {
                let path = scope.join(Segment::new(stored.name.clone(), item.clone()));
                let record = node.records.remove(&item);
                let status = record.as_ref().map(|record| record.outcome.status());
                let remarks = record.as_ref().and_then(|it| self.remarks.remove(&it.sequence));
                let Remarks { message, began_at, ended_at, attempts } = remarks.unwrap_or_default();
                let begun = self.begun.get(&path).copied().map(system_time);
                let failed = node.retries.get(&item).map_or(0, |retrying| retrying.failed);
                let (mut value, mut error) = (None, None);
                match record {
                    Some(record) if record.outcome == Outcome::Failed => {
                        let messages = message.map(|text| StoredText { text, encoding: "text" });
                        error = Some(messages.unwrap_or_else(|| record.value.into()));
                    }
                    Some(record) if record.outcome == Outcome::Succeeded => {
                        value =
                            (item.is_some() || stored.each.is_none()).then(|| record.value.into());
                    }
                    _ => {}
                }
                self.recordings.push(Recording {
                    path: path.to_string(),
                    status,
                    value,
                    error,
                    began_at: began_at.or(begun),
                    ended_at,
                    attempts: attempts.max(failed),
                });
                if let Some(inner) = node.nested.remove(&item) {
                    self.list(inner, &path);
                }
            }
        }
    }
}

/// The last round of a loop has no record, but is listed if it has nested a run. For as long as the
/// loop has its outcome, that round has ended as the archive says.
fn end_last_rounds(recordings: &mut [Recording], attempts: &[EarlierAttempt]) {
    let last_rounds = attempts.iter().filter(|attempt| attempt.sequel == Sequel::EndOfLoop);
    let last_rounds = BTreeMap::from_iter(last_rounds.map(|attempt| (&*attempt.path, attempt)));
    let loop_of = |round: &str| Some(round.rsplit_once('@')?.0.to_owned());
    let mut ended = BTreeSet::from_iter(last_rounds.keys().filter_map(|round| loop_of(round)));
    // A loop is listed before its rounds.
    for it in recordings.iter_mut().filter(|it| it.status.is_none()) {
        ended.remove(&it.path);
        let Some(last) = last_rounds.get(&*it.path) else { continue };
        if loop_of(&it.path).is_some_and(|whole| ended.contains(&whole)) {
            (it.status, it.ended_at, it.attempts) = (last.status, last.ended_at, last.number);
        }
    }
}

/// What is stored of the value of a node or an item.
pub(super) enum Value {
    Whole(StoredValue),
    Items(Vec<Record>, Gathers),
}

impl Value {
    pub fn decode<T: DeserializeOwned>(self) -> CodecResult<T> {
        match self {
            Self::Whole(value) => decode(&value),
            Self::Items(items, gathers) => {
                decode_items(items.into_iter().map(StoredItem::from), gathers)
            }
        }
    }
}

pub(super) fn value(file: &File<'_>, id: &str, path: &str) -> Result<Option<Value>> {
    let run = file.run(id)?;
    let parsed = Path::parse(path);
    let (node, (scope, Segment { item, .. })) =
        run.graph.node(&parsed).zip(parsed.split_scope()).ok_or_else(|| no_such_node(id, path))?;
    let record = file.record(run.number, &scope, &node.name, item)?;
    let Some(record) = record.filter(|record| record.outcome == Outcome::Succeeded) else {
        return Ok(None);
    };
    let Some(gathers) = node.each.filter(|_| item.is_none()) else {
        return Ok(Some(Value::Whole(record.value)));
    };
    let items = file.node_history(run.number, &scope, &node.name)?.into_items(node.key.is_some());
    Ok(Some(Value::Items(items, gathers)))
}

pub(super) fn no_such_node(id: &str, path: &str) -> DurableError {
    durable_error(DurableErrorKind::NotFound, format!("run {id:?} has no node `{path}`"))
}
