//! The moments that a journal records.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use super::lock;
use crate::model::Moment;

/// How far the system's clock may stray from the monotonic one before moments follow it. It strays
/// when it is set, and while the machine sleeps.
pub(super) const TOLERANCE: Duration = Duration::from_secs(1);

/// The system's time, moved by as much as tokio's clock is paused or advanced.
///
/// It is worked out from one reading of both clocks, so that two moments lie exactly as far apart
/// as tokio says.
pub(super) fn now() -> Moment {
    static ANCHOR: Mutex<Option<(Moment, Instant)>> = Mutex::new(None);

    let mut anchor = lock(&ANCHOR);
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let (system, monotonic) = (Moment(0).after(since_epoch), Instant::now());
    anchor.take_if(|&mut anchor| {
        let derived = moment_of(monotonic, anchor);
        derived.since(system).max(system.since(derived)) > TOLERANCE
    });
    #[cfg(feature = "tokio")]
    let instant = tokio::time::Instant::now().into_std();
    #[cfg(not(feature = "tokio"))]
    let instant = monotonic;
    moment_of(instant, *anchor.get_or_insert((system, monotonic)))
}

/// Waits on tokio's clock.
#[cfg(feature = "tokio")]
pub(super) async fn sleep(delay: Duration) {
    tokio::time::sleep(delay).await;
}

/// Waits on a thread. Without tokio no run has a moment, so few ask.
#[cfg(not(feature = "tokio"))]
pub(super) async fn sleep(delay: Duration) {
    let (_waiting, abandoned) = std::sync::mpsc::channel::<()>();
    let (ringing, rung) = futures_channel::oneshot::channel();
    std::thread::spawn(move || ringing.send(abandoned.recv_timeout(delay)));
    let _ = rung.await;
}

/// It rounds down on both sides of the anchor, or a wait across the anchor would lose a microsecond.
fn moment_of(instant: Instant, (moment, anchor): (Moment, Instant)) -> Moment {
    match instant.checked_duration_since(anchor) {
        Some(later) => moment.after(later),
        None => moment.before(anchor - instant + Duration::from_nanos(999)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_across_the_anchor_keeps_its_length() {
        let (start, wait) = (Instant::now(), Duration::from_secs(2));
        let anchor = (Moment(5_000_000), start + Duration::from_nanos(1500));
        assert_eq!(moment_of(start + wait, anchor).since(moment_of(start, anchor)), wait);
    }
}
