//! The steps that stay done in every later attempt of their run, since a commit has depended on them.
//!
//! A recorded run keeps this with the generations of its keys, in its [`Scope`](super::Scope).

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::model::{NodeRef, Path};

/// The paths of those steps, for all attempts of one node and for the runs nested in them.
#[derive(Clone, Default)]
pub(crate) struct Standing(Arc<Mutex<BTreeSet<String>>>);

impl Standing {
    pub(super) fn contains(&self, step: &Path<NodeRef>) -> bool {
        self.lock().contains(&step.to_string())
    }

    pub(super) fn insert(&self, step: &Path<NodeRef>) {
        self.lock().insert(step.to_string());
    }

    /// Forgets a step or an item that has been taken back as a whole, and the steps nested in it.
    pub(super) fn forget(&self, step: &Path<NodeRef>) {
        let (step, mut all) = (step.to_string(), self.lock());
        all.remove(&step);
        for prefix in ['/', '['].map(|next| format!("{step}{next}")) {
            let within = all.range(prefix.clone()..).take_while(|it| it.starts_with(&prefix));
            Vec::from_iter(within.cloned()).iter().for_each(|path| _ = all.remove(path));
        }
    }

    /// No user's code runs under this lock.
    fn lock(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
