//! Sending a signal.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::{File, LARGEST_VALUE};
use super::{Journal, Result, clock};
use crate::durable::{Sending, SignalPath};
use crate::model::{DurableErrorKind, Moment, durable_error, resumable};
use crate::rules::signals;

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
        self.store().aside(move |store| store.write(|file| send(file, &id, &sending, now))).await
    }
}

fn send(file: &File<'_>, id: &str, sending: &Sending, now: Moment) -> Result<()> {
    let (run, Sending { plan, path, value, signal_type }) = (file.run(id)?, sending);
    let error = |kind, why: String| resumable(durable_error(kind, why), run.ending.is_none());
    let address = signals::address(&run.graph, path, Some(plan))
        .map_err(|(kind, why)| error(kind, format!("run {id:?} {why}")))?;
    file.send(&run, &address, (value, now), |known| (signal_type.are_equal)(known, value))?.map_err(
        |why| error(DurableErrorKind::Refused, format!("the signal `{path}` of run {id:?} {why}")),
    )
}
