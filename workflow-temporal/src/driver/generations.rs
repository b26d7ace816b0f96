//! New idempotency keys for a step that was undone or torn down in an earlier attempt of its run,
//! and no undo for one that a commit of such an attempt depends on.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;

use workflow_runtime::__private::backend::{Item, Plan, Request};

/// How often each step or item has been undone or torn down, by the path that its keys spell.
type Counts = BTreeMap<String, u32>;

/// The steps that a commit depends on, by the same paths.
type Standing = BTreeSet<String>;

pub(super) struct Generations {
    /// A step begins once in a run, so only the counts of nested runs change here.
    counts: RefCell<Counts>,
    /// What this run has undone or torn down.
    spent: RefCell<BTreeSet<String>>,
    standing: RefCell<Standing>,
}

impl Generations {
    pub(super) fn new(counts: Counts, standing: Standing) -> Self {
        Self { counts: counts.into(), spent: RefCell::default(), standing: standing.into() }
    }

    /// Whether a commit of an earlier attempt depends on this step of the run.
    pub(super) fn stands(&self, step: &str) -> bool {
        self.standing.borrow().contains(step)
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

    /// What the run that `request` nests starts with.
    pub(super) fn inside(&self, request: &Request) -> (Counts, Standing) {
        let (prefix, counts) = (prefix(request), self.counts.borrow());
        let within = |path: &String| Some(path.strip_prefix(&prefix)?.to_owned());
        let counts =
            counts.range(prefix.clone()..).map_while(|(path, &it)| Some((within(path)?, it)));
        (
            counts.collect(),
            self.standing.borrow().range(prefix.clone()..).map_while(within).collect(),
        )
    }

    /// Keeps what that run has ended with.
    pub(super) fn take_back(&self, request: &Request, inner: Counts, standing: Standing) {
        let prefix = prefix(request);
        let inner = inner.into_iter().map(|(path, count)| (format!("{prefix}{path}"), count));
        self.counts.borrow_mut().extend(inner);
        let mut all = self.standing.borrow_mut();
        // The run leaves out the steps that it has torn down.
        let before = all.range(prefix.clone()..).take_while(|path| path.starts_with(&prefix));
        Vec::from_iter(before.cloned()).iter().for_each(|path| _ = all.remove(path));
        all.extend(standing.iter().map(|path| format!("{prefix}{path}")));
    }

    /// What the next attempt of this run starts with, if these steps of its own `stand`.
    pub(super) fn next(&self, stand: impl Iterator<Item = &'static str>) -> (Counts, Standing) {
        let (mut counts, mut standing) = (self.counts.take(), self.standing.take());
        standing.extend(stand.map(str::to_owned));
        for path in self.spent.take() {
            standing.remove(&path);
            *counts.entry(path).or_default() += 1;
        }
        (counts, standing)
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
