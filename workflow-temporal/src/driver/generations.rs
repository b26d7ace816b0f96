//! New idempotency keys for a step that was undone or torn down in an earlier attempt of its run.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;

use workflow_runtime::__private::backend::{Item, Plan, Request};

/// How often each step or item has been undone or torn down, by the path that its keys spell.
type Counts = BTreeMap<String, u32>;

pub(super) struct Generations {
    /// A step begins once in a run, so only the counts of nested runs change here.
    counts: RefCell<Counts>,
    /// What this run has undone or torn down.
    spent: RefCell<BTreeSet<String>>,
}

impl Generations {
    pub(super) fn new(counts: Counts) -> Self {
        Self { counts: RefCell::new(counts), spent: RefCell::default() }
    }

    /// That of the keys of `request`, if `node` is a step, an undo or a teardown.
    pub(super) fn of(&self, plan: &Plan, node: usize, request: &Request) -> Option<NonZero<u32>> {
        let (step, item) = step_of(plan, node, request)?;
        // An undo spends the keys of one item, and a teardown those of the whole node.
        let counts = self.counts.borrow();
        NonZero::new([Some(step), item].iter().filter_map(|it| counts.get(it.as_ref()?)).sum())
    }

    /// Notes the success of `node`, if that undoes or tears down a whole step.
    pub(super) fn spend_node(&self, plan: &Plan, node: usize) {
        let attributes = plan.nodes[node].attributes;
        let step = attributes.cleanup.and_then(|it| it.step()).filter(|_| !attributes.undoes_items);
        self.spent.borrow_mut().extend(step.map(|step| plan.nodes[step].name.to_owned()));
    }

    /// Notes that `undo` has succeeded for the item of `request`.
    pub(super) fn spend_item(&self, plan: &Plan, undo: usize, request: &Request) {
        self.spent.borrow_mut().extend(step_of(plan, undo, request).and_then(|(_, item)| item));
    }

    /// The counts for the run that `request` nests.
    pub(super) fn inside(&self, request: &Request) -> Counts {
        let (prefix, counts) = (prefix(request), self.counts.borrow());
        let later = counts.range(prefix.clone()..);
        later.map_while(|(path, &it)| Some((path.strip_prefix(&prefix)?.to_owned(), it))).collect()
    }

    /// Keeps the counts with which that run has ended.
    pub(super) fn take_back(&self, request: &Request, inner: Counts) {
        let prefix = prefix(request);
        let inner = inner.into_iter().map(|(path, count)| (format!("{prefix}{path}"), count));
        self.counts.borrow_mut().extend(inner);
    }

    /// The counts for the next attempt of this run.
    pub(super) fn next(&self) -> Counts {
        let mut counts = self.counts.take();
        self.spent.take().into_iter().for_each(|path| *counts.entry(path).or_default() += 1);
        counts
    }
}

/// The paths of the step whose keys `request` shares, and of the item if it is for one of the step's.
fn step_of(plan: &Plan, node: usize, request: &Request) -> Option<(String, Option<String>)> {
    let attributes = plan.nodes[node].attributes;
    let own = attributes.is_step.then_some(node);
    let name = plan.nodes[attributes.cleanup.and_then(|it| it.step()).or(own)?].name;
    let segment = request.segment();
    let item = Item::split_round(segment.item.as_ref()).0;
    let item = item.filter(|_| attributes.is_step || attributes.undoes_items);
    Some((name.to_owned(), item.map(|item| format!("{name}[{item}]"))))
}

fn prefix(request: &Request) -> String {
    format!("{}/", request.key_segment())
}
