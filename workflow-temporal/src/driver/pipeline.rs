//! A pipeline, as one activity. Items, their attempts and a source's `retry` all stay on its worker.

use std::borrow::Cow;
use std::future::pending;
use std::mem;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Poll, ready};

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::{
    Advice, Encoded, Exit, Job, NodePlan, PipelineEnd, Reply, Request, Runner, Task, Turn,
};

use super::adapters::RemoteError;
use super::assignment::Assignment;
use super::caller::Caller;
use super::context::{Interrupted, unexpected};
use super::loose_ends::COMMITTED;
use super::runner::{Remote, Stops};

type Ended = (Exit<Encoded, RemoteError>, PipelineEnd);

/// The task of a source. Its value is a list, with the value of each part in their order.
pub(super) struct Pipeline {
    calls: Remote<Ended>,
    caller: Rc<Caller>,
    has_begun: bool,
}

impl Pipeline {
    pub(super) fn new(mut source: Assignment) -> Self {
        source.request.job = Job::Pipeline { cursor: None };
        let caller = Rc::new(source.caller());
        let own = Rc::clone(&caller);
        let calls = Remote::new(Rc::clone(&source.run), |stops| async move {
            let ended = own.stream(&source, &stops).await;
            let may_commit = |part: usize| {
                let is_commit = |node: &NodePlan| node.attributes.is_commit;
                let inner = source.plan.nodes[part].attributes.inner;
                inner.is_some_and(|inner| inner().has_anywhere(is_commit))
            };
            // A worker that gave no reply could not tell of a commit.
            if own.may_have_landed.get() && source.plan.unit_of(source.node).any(may_commit) {
                own.note_aftermath(COMMITTED);
            }
            ended
        });
        Self { calls, caller, has_begun: false }
    }
}

impl Task for Pipeline {
    type Value = Encoded;
    type Error = RemoteError;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, RemoteError>> {
        if !mem::replace(&mut self.has_begun, true) {
            turn.start_parts();
        }
        let ended = ready!(Pin::new(&mut self.calls).poll(&mut turn.context(), turn.level()));
        turn.note_aftermath(self.caller.aftermath.get());
        let Some((exit, end)) = ended else { return Poll::Ready(Exit::Cancelled) };
        turn.note_pipeline(end);
        Poll::Ready(exit)
    }
}

impl Caller {
    /// Temporal has one way to stop an activity, so a drain cancels it too. The worker then asks
    /// the run which stop is meant.
    async fn stream(&self, source: &Assignment, stops: &Stops) -> Result<Ended, Interrupted> {
        let cancel = stops.abort.child_token();
        let pass_on_a_drain = async {
            stops.drain.cancelled().await;
            let name = source.node_plan().name;
            self.run.sdk.state(|it| it.draining.add(name, stops.abort.clone()));
            cancel.cancel();
            pending().await
        };
        tokio::select! {
            biased;
            never = pass_on_a_drain => never,
            ended = self.hand_on_until_it_ends(source, &cancel, &stops.abort) => ended,
        }
    }

    async fn hand_on_until_it_ends(
        &self,
        source: &Assignment,
        cancel: &WorkflowCancellationToken,
        abort: &WorkflowCancellationToken,
    ) -> Result<Ended, Interrupted> {
        let mut request: Cow<'_, Request> = Cow::Borrowed(&source.request);
        loop {
            let reply = match self.call(&mut request, cancel).await? {
                Reply::Pipeline(reply) => *reply,
                other => return Err(unexpected(self.accept(&request, other, abort))),
            };
            self.note_aftermath(reply.handover.aftermath());
            let end = reply.end(source.plan)?;
            let exit = match self.accept(&request, reply.exit, abort)? {
                Reply::Parts(mut values) => {
                    // No edge takes the value of a part that can be withdrawn.
                    let value = |part: usize| {
                        let text = values.remove(source.plan.nodes[part].name);
                        text.map_or(Encoded::Items(Vec::new()), Encoded::Value)
                    };
                    Exit::Done(Encoded::Items(
                        source.plan.unit_of(source.node).map(value).collect(),
                    ))
                }
                Reply::Failed { error, message, .. } => {
                    Exit::Failed(RemoteError { encoded: error, message }, Advice::GiveUp)
                }
                Reply::Cancelled if cancel.is_cancelled() => Exit::Cancelled,
                // Its worker has shut down.
                Reply::Cancelled => {
                    reply
                        .cursor
                        .into_iter()
                        .for_each(|cursor| self.resume_at(cursor, &mut request));
                    continue;
                }
                other => return Err(unexpected(Ok(other))),
            };
            return Ok((exit, end));
        }
    }
}
