//! The options that generated code gives a run by itself.

use super::Options;
use crate::executor::{ParentLink, Settings};

/// The options of `Name::run`.
#[inline]
pub fn unreported<'a>() -> Options<'a> {
    Options { settings: Settings { controls: None, is_unreported: true } }
}

/// The options of a run that is nested in `parent`.
pub fn nested_options(parent: ParentLink) -> Options<'static> {
    let mut options = unreported();
    if parent.is_watched() {
        let parent = parent.clone();
        options = options.on_event(move |event| parent.send(event.detach()));
    }
    let controls = options.controls();
    controls.scope = parent.take_scope();
    controls.parent = Some(parent);
    options
}

/// Panics unless the run is recorded. It is for a workflow that has a signal, or nests one.
#[track_caller]
pub fn assert_recorded(options: &Options<'_>, workflow: &str) {
    let scope = options.settings.controls.as_ref().and_then(|controls| controls.scope.as_ref());
    assert!(
        scope.is_none_or(|scope| scope.logbook.is_some() || scope.run_id().is_none()),
        "workflow `{workflow}` waits for a `signal`, which no part of a pipeline can, since its work \
         is not recorded; wait before or after the pipeline, or in an `each` over a collection"
    );
    assert!(
        scope.is_some_and(|scope| scope.logbook.is_some()),
        "workflow `{workflow}` nests a workflow with a `signal`, which only a recorded run can \
         receive; make it `#[durable]`, and call `run_durable`"
    );
}

/// Adds the workflow's own `#[timeout]`. It counts from now, but in a recorded run from the start if
/// it is `from_start` or a worker executes the run.
#[cfg(feature = "tokio")]
pub fn with_timeout(
    mut options: Options<'_>,
    limit: std::time::Duration,
    from_start: bool,
) -> Options<'_> {
    use crate::backend::{Clock, TokioClock};
    use crate::model::{Stop, StopLevel};

    let (controls, stop) = (options.controls(), Stop::TimedOut(limit));
    let Some(logbook) = controls.logbook().filter(|it| from_start || it.memory().may_evict())
    else {
        controls.triggers.add(TokioClock.sleep(limit), stop, StopLevel::Abort);
        return options;
    };
    let left = limit.saturating_sub(logbook.age());
    // Even a timer of no length would let nodes start first.
    let timer = (!left.is_zero()).then(|| (TokioClock.sleep(left), logbook.book_wait(left)));
    let passes = async move {
        if let Some((timer, _booking)) = timer {
            timer.await;
        }
    };
    controls.triggers.add(passes, stop, StopLevel::Abort);
    options
}

/// Opens the run's span, if a subscriber wants it.
#[cfg(feature = "tracing")]
#[inline]
pub(crate) fn traced<'a>(
    mut options: Options<'a>,
    plan: &'static crate::plan::Plan,
) -> Options<'a> {
    use crate::observe::Spans;

    if Spans::are_wanted() {
        options.controls().observers.spans = Some(Spans::new(plan));
    }
    options
}
