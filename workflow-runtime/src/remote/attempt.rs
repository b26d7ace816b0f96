//! A worker's answer for one attempt of a node, an item or a round, and for a match.

use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use super::call::{Answer, Call};
use super::reader::{Reader, misfit};
use super::reply::{Reply, RetryHint};
use super::trouble::{Trouble, abridged};
use crate::durable::{Chooser, ValueCodec};
use crate::executor::Turn;
use crate::model::{OwnError, StopLevel, TimedOut, timed_out};
use crate::task::{Advice, Backoff, Exit, Next, Task, Until};

impl Call<'_> {
    /// Runs one attempt of `node` to its end, or until it has wound down after an abort.
    pub async fn attempt<T: Task>(
        self,
        node: usize,
        task: T,
        reader: &Reader<'_, T::Error>,
    ) -> (Exit<T::Value, T::Error>, Vec<OwnError>) {
        let mut task = pin!(task);
        poll_fn(|cx| {
            let mut turn = Turn::new(reader.plan, node, cx.waker());
            turn.is_recorded_elsewhere = true;
            if (self.host.is_aborted)(cx.waker()) {
                turn.level = StopLevel::Abort;
            }
            task.as_mut().poll(&mut turn).map(|exit| (exit, turn.take_own_errors()))
        })
        .await
    }

    /// Encodes how an attempt of a round of `node` ended, with the verdict of its `repeat`.
    pub fn reply_to_round<T, E>(
        self,
        node: &'static str,
        mut until: Until<impl FnMut(&T) -> bool, E>,
        (exit, mut own_errors): (Exit<T, E>, Vec<OwnError>),
        retry: Backoff,
        reader: &Reader<'_, E>,
        codec: ValueCodec<T>,
    ) -> Answer {
        let (round, mut wait) = (self.request.round.unwrap_or(0), None);
        let exit = until.judge(exit, node, round, |error| own_errors.push(error));
        let exit = exit.and_then(|next| match next {
            Next::End(value) => Exit::Done(value),
            Next::Round(value, every) => {
                wait = Some(every);
                Exit::Done(value)
            }
        });
        Ok(match (self.reply((exit, own_errors), retry, reader, codec)?, wait) {
            (Reply::Value(value), Some(every)) => Reply::Round { value, every },
            (reply, _) => reply,
        })
    }

    /// Encodes the choice of a match, whose source has been matched.
    pub fn reply_with_choice(self, chooser: &Chooser) -> Answer {
        let (arm, choice) = chooser.choice().ok_or_else(|| misfit(chooser))?;
        let write = |writing| Ok((ValueCodec::serde().write)(&choice, writing)?.stored);
        Ok(Reply::Chose { arm, choice: self.encoded("the choice", write)? })
    }

    /// Encodes the `timeout` of the signal `node` with the error that ends it, so that the run needs
    /// no worker's answer at that moment.
    pub fn reply_with_expiry<E>(
        self,
        node: &'static str,
        limit: Duration,
        convert: fn(TimedOut) -> E,
        reader: &Reader<'_, E>,
    ) -> Answer {
        let error = timed_out(node, limit);
        let exit = Exit::Failed(convert(error.clone()), Advice::GiveUp);
        let end = (exit, vec![OwnError::TimedOut(error)]);
        let failure = self.reply(end, Backoff::DEFAULT, reader, ValueCodec::<()>::serde())?;
        Ok(Reply::after(Some(limit), failure))
    }

    /// Encodes how an attempt ended.
    pub fn reply<T, E>(
        self,
        (exit, own_errors): (Exit<T, E>, Vec<OwnError>),
        retry: Backoff,
        reader: &Reader<'_, E>,
        codec: ValueCodec<T>,
    ) -> Answer {
        let after_body = |trouble| Trouble { has_run: true, ..trouble };
        Ok(match exit {
            Exit::Done(value) => Reply::Value(
                self.encoded("the value", |writing| Ok((codec.write)(&value, writing)?.stored))
                    .map_err(after_body)?,
            ),
            Exit::Failed(error, advice) => Reply::Failed {
                error: self
                    .encoded("the error", |writing| {
                        reader.errors.encode(&error, own_errors, writing)
                    })
                    .map_err(after_body)?,
                retry: RetryHint::new(retry, advice),
                message: reader.errors.vtable.describe(&error).map(abridged),
            },
            Exit::Skipped | Exit::Cancelled => Reply::Cancelled,
        })
    }
}
