//! The handler as a workflow.

use anyhow::{Error, anyhow};
use tokio_util::sync::CancellationToken;
use workflow_runtime::{Options, Report, RunError, workflow};

use crate::calls::{Answer, audit, offers, orders, page, prices, profile, user};

/// The handler, with some attributes on each call of another service, and with `more` statements.
macro_rules! handler {
    ($name:ident, [$($attributes:tt)*], $($more:tt)*) => {
        workflow! {
            workflow $name<const WAITS: bool>(request: u64) -> Result<u64, Error> {
                $($attributes)* node user(request: u64) -> Result<u64, Error> = user::<WAITS>;
                $($attributes)* node profile(user: u64) -> Result<u64, Error> = profile::<WAITS>;
                $($attributes)* node orders(user: u64) -> Result<u64, Error> = orders::<WAITS>;
                $($attributes)* node prices(orders: u64) -> Result<u64, Error> = prices::<WAITS>;
                $($attributes)* node offers(user: u64) -> Result<u64, Error> = offers::<WAITS>;
                node page(profile: u64, prices: u64, offers: u64) -> Result<u64, Error> {
                    page::<WAITS>(profile + prices + offers).await
                }
                edge request -> user -> [profile, orders, offers];
                edge orders -> prices;
                edge [profile, prices, offers] -> page -> return;
                $($more)*
            }
        }
    };
}

handler!(Plain, [],);
handler!(Patient, [#[retry(2)] #[timeout(1s)]],);
handler! {
    Audited, [],
    #[finally]
    node audit(request: u64) -> Result<u64, Error> = audit::<WAITS>;
    edge request -> audit;
}

pub fn plain<const WAITS: bool>(request: u64) -> impl Future<Output = Answer> {
    Plain::<WAITS>::run(request)
}

pub async fn cancellable<const WAITS: bool>(token: &CancellationToken, request: u64) -> Answer {
    let options = Options::new().cancel_on(token.cancelled());
    answer(Plain::<WAITS>::run_with(options, request).await)
}

/// The limit is never reached, but it brings the scheduler.
pub async fn limited<const WAITS: bool>(request: u64) -> Answer {
    answer(Plain::<WAITS>::run_with(Options::new().max_concurrency(8), request).await)
}

fn answer(report: Report<u64, Error>) -> Answer {
    report.into_result().map_err(|error| match error {
        RunError::Failed(failure) => failure.into_error(),
        _ => anyhow!("cancelled"),
    })
}

pub fn patient<const WAITS: bool>(request: u64) -> impl Future<Output = Answer> {
    Patient::<WAITS>::run(request)
}

pub fn audited<const WAITS: bool>(request: u64) -> impl Future<Output = Answer> {
    Audited::<WAITS>::run(request)
}
