//! A worker's answer for one attempt of a node or an item.

use std::future::poll_fn;
use std::pin::pin;

use super::call::{Answer, Call};
use super::reader::Reader;
use super::reply::{Reply, RetryHint};
use super::trouble::abridged;
use crate::durable::ValueCodec;
use crate::executor::Turn;
use crate::model::{OwnError, StopLevel};
use crate::task::{Backoff, Exit, Task};

impl Call<'_> {
    /// Runs one attempt of `node` to its end, or until it has wound down after an abort.
    pub async fn attempt<T: Task>(
        self,
        node: usize,
        task: T,
        retry: Backoff,
        reader: &Reader<'_, T::Error>,
        codec: ValueCodec<T::Value>,
    ) -> Answer {
        let mut task = pin!(task);
        let exit = poll_fn(|cx| {
            let mut turn = Turn::new(reader.plan, node, cx.waker());
            turn.is_on_worker = true;
            if (self.host.is_aborted)(cx.waker()) {
                turn.level = StopLevel::Abort;
            }
            task.as_mut().poll(&mut turn).map(|exit| (exit, turn.take_own_errors()))
        });
        self.reply(exit.await, retry, reader, codec)
    }

    /// Encodes how an attempt ended.
    pub fn reply<T, E>(
        self,
        (exit, own_errors): (Exit<T, E>, Vec<OwnError>),
        retry: Backoff,
        reader: &Reader<'_, E>,
        codec: ValueCodec<T>,
    ) -> Answer {
        Ok(match exit {
            Exit::Done(value) => Reply::Value(
                self.encoded("the value", |writing| Ok((codec.write)(&value, writing)?.stored))?,
            ),
            Exit::Failed(error, advice) => Reply::Failed {
                error: self.encoded("the error", |writing| {
                    reader.errors.encode(&error, own_errors, writing)
                })?,
                retry: RetryHint::new(retry, advice),
                message: reader.errors.vtable.describe(&error).map(abridged),
            },
            Exit::Skipped | Exit::Cancelled => Reply::Cancelled,
        })
    }
}
