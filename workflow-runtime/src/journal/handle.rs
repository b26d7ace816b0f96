//! A run, as the caller of `start` holds it.

use std::fmt::{self, Debug, Formatter};
use std::future::poll_fn;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::bell::Bell;
use super::follow::{Follower, Progress};
use super::recap::Recap;
use super::store::File;
use super::{Journal, Result};
use crate::model::{DurableError, DurableErrorKind, Stop};
use crate::options::Options;
use crate::plan::Plan;
use crate::remote::{Distributed, StopRequest, pending_report};
use crate::report::Report;

/// A run in a journal. Dropping this leaves it running; [`Journal::start`] joins it again.
pub struct Run<'a, W> {
    journal: Journal,
    id: String,
    options: Options<'a>,
    /// Whether the options have stopped the run, which outranks their suspension.
    is_stopping: bool,
    workflow: PhantomData<fn() -> W>,
}

/// How far a run has come, as of one read.
enum Stage {
    Unfinished,
    Held(DurableError),
    Ended(Box<Recap>),
}

impl<'a, W: Distributed> Run<'a, W> {
    pub(super) fn new(
        journal: &Journal,
        id: &str,
        options: Options<'a>,
        is_stopping: bool,
    ) -> Self {
        Self {
            journal: journal.clone(),
            id: id.to_owned(),
            options,
            is_stopping,
            workflow: PhantomData,
        }
    }

    /// The id that was given to [`Journal::start`].
    #[must_use]
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for as long as the run takes, and meanwhile feeds the observers and timings of its options.
    ///
    /// If the run is held, the result is `RunError::Durable` and says why: the error `is_resumable`,
    /// and every status is `Pending`. `suspend_on` ends the wait in the same way, with
    /// `RunError::Suspended`, while the run goes on.
    pub async fn report(mut self) -> Report<W::Value, W::Error> {
        let mut follower = Follower::take(&mut self.options, W::plan());
        let ended = self.wait(&mut follower).await;
        let has_ended = ended.is_ok();
        let mut report = match ended {
            Ok(recap) => recap.into_report::<W>(&self.id),
            Err(stop) => Report { result: Err(stop), ..pending_report::<W>(None) },
        };
        if let Some(follower) = follower {
            follower.finish(&mut report, has_ended);
        }
        report
    }

    async fn wait(&mut self, follower: &mut Option<Follower<'a>>) -> Result<Box<Recap>, Stop> {
        let mut watched: Option<(i64, Arc<Bell>)> = None;
        loop {
            let (id, told) = (self.id.clone(), follower.as_ref().map(Follower::told));
            let read = self.journal.store().load(move |file| read(file, &id, W::plan(), told));
            let (run, stage, progress) = read.await.map_err(Stop::Durable)?;
            if let Some((follower, progress)) = follower.as_mut().zip(progress) {
                follower.tell(progress);
            }
            match (stage, &watched) {
                (Stage::Ended(recap), _) => return Ok(recap),
                (Stage::Held(trouble), _) if !self.pass_on_due_stop().await? => {
                    return Err(Stop::Durable(trouble));
                }
                (Stage::Held(_), _) => {}
                (Stage::Unfinished, Some((number, bell))) if *number == run => {
                    self.listen(bell).await?
                }
                // The run may end before the bell is hung, so it is read once more.
                (Stage::Unfinished, _) => {
                    watched = Some((run, self.journal.store().watch(run, told.is_some())))
                }
            }
        }
    }

    /// Waits for the bell, or passes on a stop of the options.
    async fn listen(&mut self, bell: &Bell) -> Result<(), Stop> {
        let asked = poll_fn(|cx| match StopRequest::poll(&mut self.options, cx.waker()) {
            Poll::Pending => bell.poll(cx).map(|()| None),
            asked => asked.map(Some),
        });
        match asked.await {
            Some(Some(stop)) => self.pass_on(stop).await,
            Some(None) if !self.is_stopping => Err(Stop::Suspended),
            _ => Ok(()),
        }
    }

    /// Says whether the options had a stop, which may release a run that is held.
    async fn pass_on_due_stop(&mut self) -> Result<bool, Stop> {
        match StopRequest::poll(&mut self.options, Waker::noop()) {
            Poll::Ready(Some(stop)) => self.pass_on(stop).await.map(|()| true),
            _ => Ok(false),
        }
    }

    async fn pass_on(&mut self, stop: StopRequest) -> Result<(), Stop> {
        self.is_stopping = true;
        match self.journal.request_stop(&self.id, stop).await {
            // The run is held, and the report says why.
            Err(trouble) if trouble.kind() == DurableErrorKind::Refused => Ok(()),
            requested => requested.map_err(Stop::Durable),
        }
    }
}

/// The run's number and its stage, and its progress since the record that a follower was last `told`.
fn read(
    file: &File<'_>,
    id: &str,
    plan: &'static Plan,
    told: Option<i64>,
) -> Result<(i64, Stage, Option<Progress>)> {
    let run = file.run(id)?;
    let number = run.number;
    let progress = told.map(|told| Progress::read(file, number, told)).transpose()?;
    let stage = match run.ending {
        Some(_) => Stage::Ended(Box::new(Recap::read(file, run, plan)?)),
        None => file.held(number)?.map_or(Stage::Unfinished, |it| Stage::Held(it.into_trouble())),
    };
    Ok((number, stage, progress))
}

impl<W> Debug for Run<'_, W> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.id).finish_non_exhaustive()
    }
}
