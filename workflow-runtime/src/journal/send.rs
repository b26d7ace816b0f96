//! Sending a signal.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::{Durability, File, LARGEST_VALUE, StoredRun};
use super::{Journal, Result, clock};
use crate::durable::{Sending, SignalPath};
use crate::model::{
    DurableError, DurableErrorKind, Moment, Path, StoredValue, durable_error, resumable,
};
use crate::plan::Plan;
use crate::rules::signals::{self, Address, NotAwaited};

impl Journal {
    /// Gives a signal of the run `id` its value, and returns when that is on disk.
    ///
    /// A value that comes before the run waits for it is kept. The same value again is `Ok`.
    ///
    /// # Errors
    ///
    /// `Mismatch` if the run belongs to another workflow, and `NotFound` if there is no such run or
    /// path. `Refused` if the signal has another value, or is no longer awaited.
    pub async fn send<T: Serialize + DeserializeOwned>(
        &self,
        id: &str,
        signal: impl Into<SignalPath<T>>,
        value: T,
    ) -> Result<()> {
        let sending = Sending::new(&signal.into(), &value, LARGEST_VALUE).map_err(|refusal| {
            durable_error(refusal.kind, format!("run {id:?}: {}", refusal.why))
        })?;
        let (id, now) = (id.to_owned(), clock::now());
        let sent = self.store().ask(Durability::Fsync, move |file| {
            let Sending { plan, path, value, signal_type } = &sending;
            let is_same = |known: &StoredValue| (signal_type.are_equal)(known, value);
            deliver(file, &id, (path, Some(plan)), (value, now), is_same)
        });
        sent.await
    }
}

/// Gives the signal at `path` a value that was sent at that moment. `is_same` judges one that was
/// sent before.
pub(super) fn deliver(
    file: &File<'_>,
    id: &str,
    (path, declaring): (&Path, Option<&Plan>),
    sent: (&StoredValue, Moment),
    is_same: impl FnOnce(&StoredValue) -> bool,
) -> Result<()> {
    let run = file.run(id)?;
    let address = address(&run, path, declaring)?;
    file.send(&run, &address, sent, is_same)?.map_err(|why| refusal(&run, path, &why))
}

pub(super) fn address<'r>(
    run: &'r StoredRun,
    path: &Path,
    declaring: Option<&Plan>,
) -> Result<Address<'r>> {
    signals::address(&run.graph, path, declaring)
        .map_err(|(kind, why)| error(run, kind, format!("run {:?} {why}", run.id)))
}

pub(super) fn refusal(run: &StoredRun, path: &Path, why: &NotAwaited) -> DurableError {
    error(run, DurableErrorKind::Refused, format!("the signal `{path}` of run {:?} {why}", run.id))
}

fn error(run: &StoredRun, kind: DurableErrorKind, message: String) -> DurableError {
    resumable(durable_error(kind, message), run.ending.is_none())
}
