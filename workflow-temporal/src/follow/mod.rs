//! Feeds a caller's observers from the history of its run.
//!
//! A history holds calls, not events. Replaying it through the driver gives the events that the
//! executor made of those calls, so no rule is stated a second time. The SDK cannot continue a
//! replay, so each look at a run that has moved replays it from the start.

mod trail;

use std::time::{Duration, Instant, SystemTime};

use temporalio_client::WorkflowExecutionStatus;
use tokio::sync::{mpsc, watch};
use workflow_runtime::__private::backend::{Audience, PastEvent, Plan, Trouble};

use self::trail::{Trail, describe};
use crate::history::Handle;

/// The pause after a look that found something, which doubles while looks find nothing.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A pause is at least so many times as long as the look before it, which bounds the load.
const REST: u32 = 4;
/// How many looks may fail once the run has ended, before its report goes without timings.
const LAST_TRIES: usize = 20;

#[allow(clippy::large_enum_variant, reason = "nearly all news is of the large kind")]
enum News {
    /// With the time since the run began.
    Event(PastEvent, Duration),
    /// An operator has reset the run, and the events of the new run follow.
    Reset,
    /// Every event has been sent, and the run took so long.
    Ended(Duration),
}

/// Looks at a run until it has ended, or this is dropped.
pub(crate) struct Follower {
    news: mpsc::UnboundedReceiver<News>,
    has_ended: watch::Sender<bool>,
    /// How long the run took, once all its events have been told.
    pub(crate) elapsed: Option<Duration>,
}

impl Follower {
    pub(crate) fn start(run: Handle, plan: &'static Plan) -> std::io::Result<Self> {
        let (send, news) = mpsc::unbounded_channel();
        let (has_ended, ended) = watch::channel(false);
        // The SDK's replayer is not `Send`, and does not yield.
        let thread = std::thread::Builder::new().name("temporal-follower".to_owned());
        thread.spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(follow(&run, plan, &send, ended));
            std::io::Result::Ok(())
        })?;
        Ok(Self { news, has_ended, elapsed: None })
    }

    /// Completes when there is nothing more to tell. Dropping it loses no event.
    pub(crate) async fn tell(&mut self, audience: &mut Audience<'_>) {
        while let Some(news) = self.news.recv().await {
            match news {
                News::Event(event, time) => audience.tell(event, time),
                News::Reset => audience.start_over(),
                News::Ended(elapsed) => self.elapsed = Some(elapsed),
            }
        }
    }

    /// Cuts the pause short, since the run has ended.
    pub(crate) fn hurry(&self) {
        self.has_ended.send_replace(true);
    }
}

async fn follow(
    run: &Handle,
    plan: &'static Plan,
    send: &mpsc::UnboundedSender<News>,
    mut has_ended: watch::Receiver<bool>,
) {
    let (mut trail, mut pause, mut tries) = (None, SHORTEST_PAUSE, 0);
    while tries < LAST_TRIES && !send.is_closed() {
        let began = Instant::now();
        tries += usize::from(*has_ended.borrow_and_update());
        pause = match look(run, plan, &mut trail, send).await {
            Ok(Look::Over) => return,
            Ok(Look::Moved) => SHORTEST_PAUSE,
            // What the server or the codec did not give now is asked for again.
            Ok(Look::Still) | Err(_) if tries == 0 => (pause * 2).min(LONGEST_PAUSE),
            Ok(Look::Still) | Err(_) => SHORTEST_PAUSE,
        };
        let rest = if tries == 0 { began.elapsed() * REST } else { Duration::ZERO };
        let _ = tokio::time::timeout(pause.max(rest), has_ended.changed()).await;
    }
}

enum Look {
    Still,
    Moved,
    Over,
}

async fn look(
    run: &Handle,
    plan: &'static Plan,
    trail: &mut Option<Trail>,
    send: &mpsc::UnboundedSender<News>,
) -> Result<Look, Trouble> {
    let Some(description) = describe(run).await? else { return Ok(Look::Over) };
    // Sending fails only if the caller has left, which `follow` sees.
    let send = |news| drop(send.send(news));
    if trail.take_if(|trail| trail.run_id() != description.run_id()).is_some() {
        send(News::Reset);
    }
    let (client, id, run_id) = (run.client(), description.id(), description.run_id());
    let trail = trail.get_or_insert_with(|| Trail::new(client, id, run_id, plan));
    trail.read(description.history_length()).await?;

    let began = trail.began();
    let since_start = |time: SystemTime| time.duration_since(began).unwrap_or_default();
    let mut look = Look::Still;
    let mut tell = |event, time| {
        look = Look::Moved;
        send(News::Event(event, since_start(time)));
    };
    trail.tell(&mut tell).await?;

    let Some(closed) = description.close_time() else { return Ok(look) };
    // The nodes of a terminated run never settle.
    if description.status() != WorkflowExecutionStatus::Terminated {
        send(News::Ended(since_start(closed)));
    }
    Ok(Look::Over)
}
