//! The saga under test. Its nodes report when they begin, land and end.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::sleep;
use workflow_runtime::{Attempt, workflow};

use super::events::{Fact, report};
use crate::support::{Error, serde_types};

serde_types! {
    pub struct Order {
        pub id: String,
        /// It needs approval.
        pub is_large: bool,
        pub quirk: Option<Quirk>,
    }

    #[derive(Copy)]
    pub enum Quirk {
        /// The charge is refused.
        Declined,
        /// The first charge lands, and fails.
        AnswerLostOnce,
        /// Every charge lands, and fails.
        AnswerAlwaysLost,
        /// Shipping is refused, and so is the first refund.
        NoAddress,
        /// The charge lasts long enough for another worker to begin it too, if one would.
        Slow,
        /// The reminder and the charge land, and then last for as long as the shop's `stall` exists.
        Stalls,
    }
}

pub struct Shop {
    /// How long an approval may take.
    pub patience: Duration,
    pub stall: PathBuf,
}

impl Shop {
    async fn linger(&self, order: &Order) {
        while order.quirk == Some(Quirk::Stalls) && self.stall.exists() {
            sleep(LATENCY).await;
        }
    }
}

workflow! {
    #[distributed]
    pub workflow Fulfil(#[context] shop: &Shop, order: &Order) -> Result<(), Error> {
        node reserve(order: &Order, #[idempotency_key] key: String) {
            Call::begin(order, "reserve").land(key).await;
        }
        #[when(order.is_large)]
        node ask(order: &Order, #[idempotency_key] key: String) {
            Call::begin(order, "ask").land(key).await;
        }
        #[timeout(shop.patience)]
        signal approval: bool;
        #[after(50ms)] #[withdraw_on(approval)]
        node remind(shop: &Shop, order: &Order, #[idempotency_key] key: String) {
            let call = Call::begin(order, "remind");
            call.land(key).await;
            shop.linger(order).await;
        }
        node review(approval: Option<bool>) -> Result<(), Error> {
            fail_if(approval == Some(false))
        }
        #[retry(2, backoff = 10ms)]
        node charge(shop: &Shop, order: &Order, #[attempt] at: Attempt, #[idempotency_key] key: String) -> Result<(), Error> {
            let call = Call::begin(order, "charge");
            fail_if(order.quirk == Some(Quirk::Declined))?;
            call.land(key).await;
            shop.linger(order).await;
            if order.quirk == Some(Quirk::Slow) {
                sleep(40 * LATENCY).await;
            }
            fail_if(order.quirk == Some(Quirk::AnswerLostOnce) && at.number() == 1)?;
            fail_if(order.quirk == Some(Quirk::AnswerAlwaysLost))
        }
        #[commit]
        node ship(order: &Order, #[idempotency_key] key: String) -> Result<(), Error> {
            let call = Call::begin(order, "ship");
            fail_if(order.quirk == Some(Quirk::NoAddress))?;
            call.land(key).await;
            Ok(())
        }

        #[undo(reserve)]
        node release(order: &Order, #[idempotency_key(reserve)] key: String) {
            Call::begin(order, "release").land(key).await;
        }
        #[undo(charge)] #[retry(1, backoff = 10ms)]
        node refund(
            order: &Order,
            _charge: Result<(), &Error>,
            #[attempt] at: Attempt,
            #[idempotency_key(charge)] key: String,
        ) -> Result<(), Error> {
            let call = Call::begin(order, "refund");
            fail_if(order.quirk == Some(Quirk::NoAddress) && at.number() == 1)?;
            call.land(key).await;
            Ok(())
        }

        edge order -> [reserve, ask, remind, charge, ship, release, refund];
        edge reserve => ask => [approval, remind];
        edge approval -> review => charge => ship -> return;
        edge charge -> refund._charge;
    }
}

fn fail_if(fails: bool) -> Result<(), Error> {
    if fails { Err(Error::Step("refused".into())) } else { Ok(()) }
}

/// Each way, so that a kill can come before a call lands, or between that and its answer.
const LATENCY: Duration = Duration::from_millis(6);

/// A running body.
struct Call<'a> {
    order: &'a str,
    node: &'static str,
}

impl<'a> Call<'a> {
    fn begin(order: &'a Order, node: &'static str) -> Self {
        report(&order.id, Fact::Began(node.into()));
        Self { order: &order.id, node }
    }

    async fn land(&self, key: String) {
        sleep(LATENCY).await;
        report(self.order, Fact::Landed(self.node.into(), key));
        sleep(LATENCY).await;
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        report(self.order, Fact::Ended(self.node.into()));
    }
}
