//! Being asked to stop.

use std::io;

/// Completes at the next Ctrl-C, or at the SIGTERM that a service manager or a container sends.
#[cfg(unix)]
pub fn asked_to_stop() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Completes at the next Ctrl-C.
#[cfg(windows)]
pub fn asked_to_stop() -> io::Result<impl Future<Output = ()>> {
    let mut ctrl_c = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = ctrl_c.recv().await })
}

/// Completes at Ctrl-C or SIGTERM, and says what the program is still `finishing`. A second request
/// ends the process at once.
pub fn first_request_to_stop(finishing: &'static str) -> io::Result<impl Future<Output = ()>> {
    let first = asked_to_stop()?;
    Ok(async move {
        first.await;
        let Ok(second) = asked_to_stop() else { return };
        eprintln!("{finishing}; ask again to stop at once");
        tokio::spawn(async {
            second.await;
            std::process::exit(1);
        });
    })
}
