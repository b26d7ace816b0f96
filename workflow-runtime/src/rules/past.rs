//! What a resumed run owes to its earlier calls.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use crate::model::{
    Aftermath, Collection, History, Item, Moment, NodeHistory, Outcome, Record, RecordedStop,
    Retrying, SignalState, StopCause, StoredValue,
};
use crate::plan::{Gathers, NodePlan, Plan};

/// Whether the failure of one item is the failure of its whole node.
pub(crate) fn item_failure_ends_node(node: &NodePlan) -> bool {
    node.attributes.each == Some(Gathers::Values) && !node.attributes.finishes_all
}

/// The history of one run, by the numbers of today's plan.
pub(crate) struct Past {
    nodes: Vec<NodePast>,
    stop: Option<RecordedStop>,
}

struct NodePast {
    /// Records, retries and nested runs are taken out as they are used.
    history: NodeHistory,
    /// For the source of a pipeline, which stands for all its parts: [`Past::end_of_pipeline`].
    pipeline_end: Option<Option<i64>>,
    has_keys: bool,
    is_never_cut_short: bool,
    /// The items, or the step itself, whose attempt was interrupted. No stop applies until they end.
    interrupted: BTreeSet<Option<Item>>,
    had_begun: bool,
    /// A drain came while the node was running, and would have let it finish.
    was_draining: bool,
    /// The item whose failure is, or is going to be, the node's.
    failed_item: Option<Item>,
    /// How many items have to start to reach the last one that must resume, or that failed.
    items_to_resume: usize,
    /// The items, or the node itself, whose nested run was resumed under an abort from outside.
    aborted: BTreeSet<Option<Item>>,
}

impl NodePast {
    fn new(node: &NodePlan, history: NodeHistory, stop: Option<&RecordedStop>) -> Self {
        let failures = history.records.iter().filter(|(_, it)| it.outcome == Outcome::Failed);
        let failures = failures.filter_map(|(item, record)| Some((record.sequence, item.clone()?)));
        let was_draining = stop.is_some_and(|stop| stop.running.iter().any(|it| it == node.name));
        let has_keys = node.attributes.each_key.is_some();
        let interrupted = history.retries.iter().filter(|(_, retrying)| retrying.is_running);
        let mut past = Self {
            pipeline_end: None,
            has_keys,
            is_never_cut_short: node.is_never_cut_short(),
            interrupted: interrupted.map(|(item, _)| item.clone()).collect(),
            had_begun: history.has_begun() || !history.retries.is_empty() || was_draining,
            was_draining,
            failed_item: failures.min().map(|it| it.1).filter(|_| item_failure_ends_node(node)),
            items_to_resume: 0,
            aborted: BTreeSet::new(),
            history,
        };
        // Where a key stands is not known until the node has its items.
        past.count_items_to_resume(|item| match item {
            Item::Number(index) if !has_keys => *index,
            _ => 0,
        });
        past
    }

    fn count_items_to_resume(&mut self, index_of: impl Fn(&Item) -> usize) {
        let NodeHistory { records, nested, retries, mending, .. } = &self.history;
        let has_ended = |part: &Option<Item>| {
            let item = Item::split_round(part.as_ref()).0;
            records.contains_key(part) || item.is_some() && records.contains_key(&item.cloned())
        };
        let open = nested.keys().filter(|part| !has_ended(part)).flatten();
        // The round of a node without `each` counts as the node's first item.
        let index = |part| Item::split_round(Some(part)).0.map_or(0, &index_of);
        // A step whose items have all ended has succeeded, whatever stop has come since.
        let begun = retries.keys().chain(records.keys()).filter(|_| self.is_never_cut_short);
        let owed = begun.chain(mending).flatten();
        let last = open.chain(owed).chain(&self.failed_item).map(index).max();
        self.items_to_resume = last.map_or(0, |last| last.saturating_add(1));
    }
}

impl Past {
    pub fn new(plan: &Plan, mut history: History) -> Self {
        let nodes = plan.nodes.iter().map(|node| {
            let own = history.nodes.remove(node.name).unwrap_or_default();
            NodePast::new(node, own, history.stop.as_ref())
        });
        let mut past = Self { nodes: nodes.collect(), stop: history.stop };
        for (source, node) in plan.nodes.iter().enumerate() {
            if !node.attributes.parts.is_empty() {
                past.nodes[source].pipeline_end = Some(past.end_of_pipeline(node.attributes.parts));
            }
        }
        past
    }

    /// The position of the record that ended a pipeline: a false `when`, the failure of a part, or the
    /// last of all the parts' outputs.
    fn end_of_pipeline(&self, parts: &[u16]) -> Option<i64> {
        let records =
            parts.iter().map(|&part| self.nodes[usize::from(part)].history.records.get(&None));
        let with = |outcomes: &'static [Outcome]| {
            records
                .clone()
                .flatten()
                .filter(|it| outcomes.contains(&it.outcome))
                .map(|it| it.sequence)
        };
        let is_complete = with(&[Outcome::Succeeded, Outcome::Withdrawn]).count() == parts.len();
        let last_output = with(&[Outcome::Succeeded]).max().filter(|_| is_complete);
        with(&[Outcome::WhenFalse, Outcome::Failed]).next().or(last_output)
    }

    pub fn stop(&self) -> Option<&RecordedStop> {
        self.stop.as_ref()
    }

    /// The position of a node's or an item's own outcome among the records, until it is taken.
    pub fn sequence(&self, node: usize, item: &Option<Item>) -> Option<i64> {
        let past = &self.nodes[node];
        past.pipeline_end.unwrap_or_else(|| {
            let record = past.history.records.get(item)?;
            record.outcome.is_own().then_some(record.sequence)
        })
    }

    pub fn outcome(&self, node: usize) -> Option<Outcome> {
        self.nodes[node].history.outcome(&None)
    }

    /// [`NodeHistory::panic`], with the position of its record.
    pub fn panic(&self, node: usize) -> Option<(i64, &str)> {
        let history = &self.nodes[node].history;
        Some((history.records.get(&None)?.sequence, history.panic.as_deref()?))
    }

    /// [`NodeHistory::took_failure`].
    pub fn took_failure(&self, node: usize) -> bool {
        self.nodes[node].history.took_failure
    }

    /// The recorded value of a node, until its record is taken.
    pub fn value(&self, node: usize) -> Option<&StoredValue> {
        let record = self.nodes[node].history.records.get(&None)?;
        (record.outcome == Outcome::Succeeded).then_some(&record.value)
    }

    /// Takes the record of a node's or an item's own outcome.
    pub fn take_record(&mut self, node: usize, item: &Option<Item>) -> Option<Record> {
        self.sequence(node, item)?;
        self.nodes[node].history.records.remove(item)
    }

    /// Takes the records of a node's items, in the order of its collection. Those of a step stay
    /// here too, for its undo.
    pub fn take_items(&mut self, node: usize, has_undo: bool) -> Vec<Record> {
        let NodePast { history, has_keys, .. } = &mut self.nodes[node];
        let (records, collection) = match has_undo {
            true => (history.records.clone(), history.collection.clone()),
            false => (mem::take(&mut history.records), history.collection.take()),
        };
        NodeHistory { records, collection, ..NodeHistory::default() }.into_items(*has_keys)
    }

    /// The items of a node that ended in an earlier call, and whose records have not been taken.
    pub fn items(&self, node: usize) -> impl Iterator<Item = (&Item, &Record)> {
        let records = self.nodes[node].history.records.iter();
        records.filter_map(|(item, it)| Some((item.as_ref()?, it)).filter(|_| it.outcome.is_own()))
    }

    /// The `limit` that an `each` step ran under.
    pub fn limit(&self, node: usize) -> Option<usize> {
        self.nodes[node].history.limit
    }

    pub fn aftermath(&self, node: usize) -> Aftermath {
        self.nodes[node].history.aftermath
    }

    /// Takes the cursor that the pipeline of this source has stored.
    pub fn take_cursor(&mut self, source: usize) -> Option<StoredValue> {
        self.nodes[source].history.cursor.take()
    }

    pub fn signal(&self, node: usize) -> Option<&SignalState> {
        self.nodes[node].history.signal.as_ref()
    }

    /// Whether this node or item has ended, and is entered again only for an undo within it.
    pub fn is_mending(&self, node: usize, item: &Option<Item>) -> bool {
        self.nodes[node].history.mending.contains(item)
    }

    /// Lets a step go on to its end under any stop, as one whose attempt was interrupted does.
    pub fn let_finish(&mut self, node: usize, item: Option<Item>) {
        self.nodes[node].interrupted.insert(item);
    }

    /// Takes what is known of the failed attempts of a node or an item that has not ended.
    pub fn take_retrying(&mut self, node: usize, item: &Option<Item>) -> Option<Retrying> {
        let history = &mut self.nodes[node].history;
        let is_over = history.has_waited(item);
        let retrying = history.retries.remove(item)?;
        // A clock that was set back must not bring back a wait that is over.
        Some(if is_over { Retrying { next: Moment(0), ..retrying } } else { retrying })
    }

    /// Takes the moment at which the wait of an `after` or an `every` ends, if no attempt has failed
    /// since.
    pub fn take_wait(&mut self, node: usize, item: &Option<Item>) -> Option<Moment> {
        self.nodes[node].history.retries.get(item).filter(|retrying| retrying.failed == 0)?;
        Some(self.take_retrying(node, item)?.next)
    }

    /// Takes the last round of a node or an item that was followed by another, with its number.
    pub fn take_last_round(&mut self, node: usize, item: &Option<Item>) -> Option<(u32, Record)> {
        let records = &mut self.nodes[node].history.records;
        let last =
            records.range(Item::rounds_of(item)).rfind(|it| it.1.outcome.is_own())?.0.clone();
        Item::split_round(last.as_ref()).1.zip(records.remove(&last))
    }

    /// Whether a drain kept this `round` from starting.
    pub fn was_denied(&self, (node, round): (usize, Option<Item>)) -> bool {
        self.nodes[node].history.outcome(&round) == Some(Outcome::Cancelled)
    }

    /// Takes the history of the run that is nested in a node or an item, if that run had begun.
    pub fn take_nested(&mut self, node: usize, item: &Option<Item>) -> Option<History> {
        let past = &mut self.nodes[node];
        let history = past.history.nested.remove(item)?;
        if let Some(RecordedStop { cause: StopCause::Cancelled, aborts: true, .. }) = history.stop {
            past.aborted.insert(item.clone());
        }
        Some(history)
    }

    /// When the run that is nested in a node or an item began, until its history is taken.
    pub fn nested_start(&self, node: usize, item: &Option<Item>) -> Option<Moment> {
        self.nodes[node].history.nested.get(item)?.counts_from
    }

    /// Whether the nested run that this attempt has resumed had been aborted from outside.
    pub fn was_aborted(&self, node: usize, item: &Option<Item>) -> bool {
        self.nodes[node].aborted.contains(item)
    }

    /// The next attempt of a node or an item is not the one that was aborted.
    pub fn forget_abort(&mut self, node: usize, item: &Option<Item>) {
        self.nodes[node].aborted.remove(item);
    }

    /// Whether the node got past its `when`.
    pub fn had_begun(&self, node: usize) -> bool {
        self.nodes[node].had_begun
    }

    /// Whether a node or an item has to start even under an abort. It then holds a nested run whose
    /// `finally` nodes are still due, or an item's failure that has yet to become the node's. Or it
    /// is a step that has begun, or a signal that may have been sent.
    pub fn must_resume(&self, node: usize, item: &Option<Item>) -> bool {
        let past = &self.nodes[node];
        let nested = &past.history.nested;
        let has_failed_attempt = || past.history.retries.get(item).is_some_and(|it| it.failed > 0);
        nested.contains_key(item)
            || past.is_never_cut_short && (past.interrupted.contains(item) || has_failed_attempt())
            || past.history.signal.is_some()
            || item.is_none() && past.items_to_resume > 0
            || !nested.is_empty() && nested.range(Item::rounds_of(item)).next().is_some()
    }

    pub fn items_to_resume(&self, node: usize) -> usize {
        self.nodes[node].items_to_resume
    }

    /// Whether a recorded drain was waiting for the node.
    pub fn was_draining(&self, node: usize) -> bool {
        self.nodes[node].was_draining
    }

    /// The item whose recorded failure fails the node.
    pub fn failed_item(&self, node: usize) -> Option<&Item> {
        self.nodes[node].failed_item.as_ref()
    }

    /// Whether another item's failure was recorded before that of `item`, and so is the node's.
    pub fn has_earlier_failure(&self, node: usize, item: Option<&Item>) -> bool {
        self.failed_item(node).is_some_and(|first| Some(first) != item)
    }

    /// The first item, by position, whose failure is recorded and has not been taken.
    pub fn first_failed_item(&self, node: usize) -> Option<&Item> {
        let NodeHistory { records, collection, .. } = &self.nodes[node].history;
        let has_failed = |item: &&Item| {
            records.get(&Some((*item).clone())).is_some_and(|it| it.outcome == Outcome::Failed)
        };
        match collection.as_ref().filter(|_| self.nodes[node].has_keys) {
            Some(collection) => collection.names.iter().find(has_failed),
            None => records.keys().flatten().find(has_failed),
        }
    }

    /// Only the first counts. Further items of a step can fail, since none is cut short.
    pub fn note_failed_item(&mut self, node: usize, item: Item) {
        self.nodes[node].failed_item.get_or_insert(item);
    }

    pub fn collection(&self, node: usize) -> Option<&Collection> {
        self.nodes[node].history.collection.as_ref()
    }

    pub fn set_collection(&mut self, node: usize, collection: Collection) {
        self.nodes[node].history.collection = Some(collection);
    }

    /// Learns the `keys` that a node has in this call, and owes nothing more to items that are gone.
    pub fn keep_items(&mut self, node: usize, keys: &[Item]) {
        let (past, indexes) = (&mut self.nodes[node], BTreeMap::from_iter(keys.iter().zip(0..)));
        past.failed_item.take_if(|item| !indexes.contains_key(&*item));
        past.history.nested.retain(|part, _| {
            Item::split_round(part.as_ref()).0.is_none_or(|item| indexes.contains_key(item))
        });
        past.count_items_to_resume(|item| indexes.get(item).copied().unwrap_or(0));
    }
}
