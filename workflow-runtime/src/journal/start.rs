//! Starting a run for a worker, or joining the one that has its id.

use std::num::NonZero;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::claim::{fitting_history, input_trouble};
use super::store::{Beginning, Durability, LARGEST_VALUE};
use super::{Journal, Result, Run, clock};
use crate::durable::{InputTrouble, StoredInputs, Writing, new_nonce};
use crate::model::DurableErrorKind;
use crate::options::Options;
use crate::remote::{Distributed, StopRequest};

const WRITING: Writing = Writing::at_most(LARGEST_VALUE);

impl Journal {
    /// Puts the run `id` of `W` on disk for a [`Worker`](crate::worker::Worker), or joins it if the
    /// journal knows the id, unfinished or ended.
    ///
    /// `inputs` is a tuple of the inputs that are not contexts, in order and owned: `T` for `&T`,
    /// `String` for `&str`, `Vec<T>` for `&[T]` and `PathBuf` for `&Path`.
    ///
    /// A run keeps the `max_concurrency` that it started with. The futures of `cancel_on`,
    /// `drain_on` and `suspend_on` are watched here and during [`Run::report`], which also feeds the
    /// observers.
    ///
    /// # Errors
    ///
    /// `Mismatch` if the id belongs to another workflow, version, graph or inputs; `Codec` or
    /// `TooLarge` for the inputs; `Backend` if the file cannot be written.
    pub async fn start<'a, W: Distributed>(
        &self,
        id: &str,
        mut options: Options<'a>,
        mut inputs: W::Inputs,
    ) -> Result<Run<'a, W>> {
        let stored = W::inputs(&inputs).store(WRITING);
        let stored =
            Arc::new(stored.map_err(|it| input_trouble(id, InputTrouble::Refused(it), false))?);
        let max_concurrency = options.controls().max_concurrency.and_then(NonZero::new);
        let due = StopRequest::poll(&mut options, Waker::noop());
        let stop = if let Poll::Ready(stop) = due { stop } else { None };
        if due == Poll::Ready(None) {
            // The suspension is for the wait that follows.
            options = options.suspend_on(async {});
        }
        loop {
            let beginning = Beginning {
                nonce: new_nonce(),
                plan: W::plan(),
                at: clock::now(),
                max_concurrency,
            };
            if self.begin(id, beginning, Arc::clone(&stored), stop).await? {
                break;
            }
            match self.join::<W>(id, &mut inputs, stop).await {
                // The run has been removed meanwhile.
                Err(trouble) if trouble.kind() == DurableErrorKind::NotFound => {}
                joined => break joined?,
            }
        }
        Ok(Run::new(self, id, options, stop.is_some()))
    }

    /// Says whether the id was free.
    async fn begin(
        &self,
        id: &str,
        beginning: Beginning,
        inputs: Arc<StoredInputs>,
        stop: Option<StopRequest>,
    ) -> Result<bool> {
        let id = id.to_owned();
        let begun = self.store().ask(Durability::Fsync, move |file| {
            if file.find_number(&id)?.is_some() {
                return Ok(false);
            }
            file.enqueue(&id, &beginning, &inputs)?;
            stop.iter().try_for_each(|&stop| file.request_stop(&file.run(&id)?, stop))?;
            Ok(true)
        });
        begun.await
    }

    /// The `inputs` are only read. A shared reference would ask them to be `Sync`.
    async fn join<W: Distributed>(
        &self,
        id: &str,
        inputs: &mut W::Inputs,
        stop: Option<StopRequest>,
    ) -> Result<()> {
        let owned_id = id.to_owned();
        let loaded = self.store().load(move |file| {
            let run = file.run(&owned_id)?;
            fitting_history(file, &run, W::plan(), false)?;
            Ok((file.inputs(run.number)?, run))
        });
        let (known, run) = loaded.await?;
        let renewed = W::inputs(inputs).compare(&known, W::plan(), WRITING);
        let renewed =
            renewed.map_err(|trouble| input_trouble(id, trouble, run.ending.is_some()))?;
        if !run.has_inputs {
            let renewal = self.store().ask(Durability::Fsync, move |file| {
                let same = file.find_run(&run.id)?.filter(|it| it.nonce == run.nonce);
                same.map_or(Ok(()), |run| file.renew_inputs(run.number, &renewed))
            });
            renewal.await?;
        }
        match stop {
            Some(stop) => self.request_stop(id, stop).await,
            None => Ok(()),
        }
    }
}
