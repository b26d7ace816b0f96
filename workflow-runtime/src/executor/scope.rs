//! Where a durable run stands among the runs that are nested in each other.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::logbook::{Listing, Logbook};
use crate::backend::Change;
use crate::model::{Generation, Generations, Item, Path, Segment};
use crate::plan::{Cleanup, NodePlan, Plan};

/// One run of a durable workflow, nested or not.
pub(crate) struct Scope {
    keys: Arc<Keys>,
    /// The run's path as idempotency keys spell it: with each item's position on its roster, and
    /// each step's generation.
    key_path: Path,
    /// The id of a recorded run, in a pipeline of it.
    run_id: Option<Arc<str>>,
    /// A stage without `key` that the run is nested in.
    unkeyed_stage: Option<&'static str>,
    /// `None` if nothing is remembered of the run.
    pub logbook: Option<Logbook>,
}

/// What the idempotency keys of a run, and of all those nested in it, are made from.
struct Keys {
    /// Tells the outermost run from every other run.
    nonce: String,
    generations: Mutex<Generations>,
}

/// A node of the run, or one of its items or rounds.
pub(super) type Part = (usize, Option<Item>);

impl Scope {
    pub fn outermost(nonce: &str, generations: Generations, logbook: Option<Logbook>) -> Box<Self> {
        let keys = Arc::new(Keys { nonce: nonce.to_owned(), generations: Mutex::new(generations) });
        Box::new(Self {
            keys,
            key_path: Path::default(),
            run_id: None,
            unkeyed_stage: None,
            logbook,
        })
    }

    /// The scope of a run that is recorded in another process, for one of its pipelines.
    pub fn elsewhere(nonce: &str, key_path: Path, run_id: Option<&str>) -> Self {
        let outermost = *Self::outermost(nonce, Generations::new(), None);
        Self { key_path, run_id: run_id.map(Arc::from), ..outermost }
    }

    /// The scope of the run that `part` is about to nest.
    pub(super) fn enter(&mut self, plan: &Plan, part: Part) -> Box<Self> {
        let key_path = self.key_path_of(plan, part.clone());
        let NodePlan { name, attributes, .. } = plan.nodes[part.0];
        let is_stage = attributes.part.is_some() && part.1.is_some();
        let unkeyed_stage = (is_stage && attributes.each_key.is_none()).then_some(name);
        let logbook = self.logbook.as_mut().map(|outer| outer.enter(part.0, part.1));
        Box::new(Self {
            keys: Arc::clone(&self.keys),
            key_path,
            run_id: self.run_id.clone(),
            unkeyed_stage: self.unkeyed_stage.or(unkeyed_stage),
            logbook,
        })
    }

    /// The same scope for the parts of a pipeline, whose items and attempts are not recorded.
    pub(super) fn unrecorded(&self) -> Box<Self> {
        let (keys, key_path) = (Arc::clone(&self.keys), self.key_path.clone());
        let run_id = self.run_id().map(Arc::from);
        Box::new(Self { keys, key_path, run_id, unkeyed_stage: self.unkeyed_stage, logbook: None })
    }

    pub fn run_id(&self) -> Option<&str> {
        self.logbook.as_ref().map(|logbook| logbook.memory().run_id()).or(self.run_id.as_deref())
    }

    pub(super) fn idempotency_key(&self, plan: &Plan, part: Part) -> String {
        self.spell(&self.key_path_of(plan, part))
    }

    /// The key for `path`. An item's index changes when a pipeline resumes, so a key that held it
    /// would pass to another item. The macro refuses that too, but cannot see into a nested workflow.
    fn spell(&self, path: &Path) -> String {
        if let Some(stage) = self.unkeyed_stage {
            panic!(
                "`{path}` takes an idempotency key, so the `each` of the stage `{stage}` needs a \
                 `key`; add `key = |item| …`, unique to each item"
            );
        }
        path.idempotency_key(&self.keys.nonce)
    }

    /// The key that the step of the undo or teardown `part` had.
    pub(super) fn step_key(&self, plan: &Plan, part: &Part) -> Option<String> {
        let step = step_of(plan, part)?;
        let generation = self.generation(plan, &step, |it| it.number);
        let segment = self.key_segment(plan, step).in_generation(generation);
        Some(self.spell(&self.key_path.join(segment)))
    }

    /// Notes that the undo or teardown `part` has succeeded.
    pub(super) fn spend_keys(&self, plan: &Plan, part: &Part) {
        if let Some(step) = step_of(plan, part) {
            let spent =
                |it: Generation| (!it.is_spent).then_some(Generation { is_spent: true, ..it });
            self.change_generation(plan, step, spent);
        }
    }

    /// Notes that the step `part` begins. Its keys were of the next generation already.
    pub(super) fn renew_keys(&self, plan: &Plan, part: &Part) {
        let next = |it: Generation| Generation { number: it.number + 1, ..Generation::default() };
        for part in with_its_node(part) {
            self.change_generation(plan, part, |it| it.is_spent.then(|| next(it)));
        }
    }

    /// [`Generation::stands`].
    pub(super) fn stands(&self, plan: &Plan, step: usize) -> bool {
        let path = self.key_path.join(self.key_segment(plan, (step, None)));
        self.generations().get(&path).is_some_and(|it| it.stands)
    }

    /// Notes that a commit which depends on `step` has succeeded.
    pub(super) fn let_stand(&self, plan: &Plan, step: usize) {
        if self.logbook.as_ref().is_some_and(|logbook| !logbook.has_ended()) {
            let stands = |it: Generation| (!it.stands).then_some(Generation { stands: true, ..it });
            self.change_generation(plan, (step, None), stands);
        }
    }

    fn change_generation(
        &self,
        plan: &Plan,
        step: Part,
        change: impl FnOnce(Generation) -> Option<Generation>,
    ) {
        let (path, mut all) =
            (self.key_path.join(self.key_segment(plan, step)), self.generations());
        let Some(generation) = change(all.get(&path).copied().unwrap_or_default()) else { return };
        all.insert(path.clone(), generation);
        drop(all);
        if let Some(logbook) = &self.logbook {
            logbook.memory().record(Change::Keyed { path, generation }, false);
        }
    }

    fn key_path_of(&self, plan: &Plan, part: Part) -> Path {
        let is_mending = self.logbook.as_ref().is_some_and(|it| it.is_mending(part.0, &part.1));
        let generation = match step_of(plan, &part) {
            Some(step) => self.generation(plan, &step, |it| it.number),
            // The undos within need the keys that their steps had, even if those are spent.
            None if is_mending => self.generation(plan, &part, |it| it.number),
            None if plan.nodes[part.0].attributes.is_step => {
                self.generation(plan, &part, |it| it.number + u32::from(it.is_spent))
            }
            None => 0,
        };
        self.key_path.join(self.key_segment(plan, part).in_generation(generation))
    }

    /// An undo spends the keys of one item, and a teardown those of the whole node, so both count.
    fn generation(&self, plan: &Plan, step: &Part, number: fn(&Generation) -> u32) -> u32 {
        let paths = with_its_node(step).map(|it| self.key_path.join(self.key_segment(plan, it)));
        let all = self.generations();
        paths.filter_map(|path| all.get(&path)).map(number).sum()
    }

    fn key_segment(&self, plan: &Plan, (node, mut item): Part) -> Segment {
        if let (Some(logbook), (Some(&Item::Number(index)), round)) =
            (&self.logbook, Item::split_round(item.as_ref()))
        {
            let listed = plan.undoes_items_of(node).unwrap_or(node);
            item =
                Item::in_round(Some(Item::Number(logbook.roster_position(listed, index))), round);
        }
        Segment::new(plan.nodes[node].name, item)
    }

    /// No user's code runs under this lock.
    fn generations(&self) -> MutexGuard<'_, Generations> {
        self.keys.generations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether [`Self::list`] has to come before the first item of `node`.
    pub fn needs_listing(&self, node: usize) -> bool {
        self.logbook.as_ref().is_some_and(|logbook| logbook.needs_listing(node))
    }

    /// Tells the logbook the items of `node`. Says whether they may run.
    pub fn list(&mut self, node: usize, listing: Listing) -> bool {
        self.logbook.as_mut().is_none_or(|logbook| logbook.list(node, listing, &self.key_path))
    }
}

/// The step or the item that an undo or a teardown is for.
fn step_of(plan: &Plan, (node, item): &Part) -> Option<Part> {
    let attributes = plan.nodes[*node].attributes;
    let item = Item::split_round(item.as_ref()).0.filter(|_| attributes.undoes_items);
    Some((attributes.cleanup.and_then(Cleanup::step)?, item.cloned()))
}

/// A node alone, or an item and its node.
fn with_its_node(part: &Part) -> impl Iterator<Item = Part> {
    [(part.0, None)].into_iter().chain(part.1.is_some().then(|| part.clone()))
}
