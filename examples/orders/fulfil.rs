//! What becomes of an order.

use crate::order::{Decision, Order, Parcel, Problem};
use crate::shop::Shop;
use workflow_runtime::workflow;

workflow! {
    /// Ships an order and charges for it once, or leaves the stock and the card as they were.
    #[distributed]
    pub workflow Fulfil(#[context] shop: &Shop, order: &Order) -> Result<Parcel, Problem> {
        #[retry(3, only = Problem::may_pass)]
        node reserve(
            shop: &Shop,
            order: &Order,
            #[idempotency_key] key: String,
        ) -> Result<(), Problem> {
            shop.reserve(order, &key).await
        }

        #[when(order.is_large())]
        #[retry(3)]
        node ask(
            shop: &Shop,
            order: &Order,
            #[idempotency_key] key: String,
        ) -> Result<(), Problem> {
            shop.email(order, "manager", "please approve", &key).await
        }

        /// The manager's answer. A small order skips it, along with `ask`.
        #[timeout(shop.terms.approve_within)]
        signal approval: Decision;

        #[after(shop.terms.remind_after)]
        #[withdraw_on(approval)]
        #[on_failure(ignore)]
        node remind(
            shop: &Shop,
            order: &Order,
            #[idempotency_key] key: String,
        ) -> Result<(), Problem> {
            shop.email(order, "manager", "still waiting", &key).await
        }

        node review(approval: Option<Decision>) -> Result<(), Problem> {
            match approval {
                None | Some(Decision::Approve) => Ok(()),
                Some(Decision::Reject) => Err(Problem::Rejected),
            }
        }

        #[timeout(10s)]
        #[retry(3, only = Problem::may_pass)]
        node charge(
            shop: &Shop,
            order: &Order,
            #[idempotency_key] key: String,
        ) -> Result<(), Problem> {
            shop.charge(order, &key).await
        }

        /// Until this begins, the customer can cancel.
        #[after(shop.terms.ship_after)]
        #[commit]
        #[retry(3, only = Problem::may_pass)]
        node ship(
            shop: &Shop,
            order: &Order,
            #[idempotency_key] key: String,
        ) -> Result<Parcel, Problem> {
            shop.ship(order, &key).await
        }

        edge order -> [reserve, ask, remind, charge, ship];
        edge reserve => ask => [approval, remind];
        edge approval -> review => charge => ship -> return;

        #[undo(reserve)]
        #[retry(10)]
        node release(shop: &Shop, #[idempotency_key(reserve)] key: String) -> Result<(), Problem> {
            shop.release(&key).await
        }

        /// A charge that timed out may have landed, so the `Result` port has this run after one too.
        #[undo(charge)]
        #[retry(10)]
        node refund(
            shop: &Shop,
            _charge: Result<(), &Problem>,
            #[idempotency_key(charge)] key: String,
        ) -> Result<(), Problem> {
            shop.refund(&key).await
        }

        #[undo]
        #[retry(10)]
        node apologize(
            shop: &Shop,
            order: &Order,
            ship: Option<Result<&Parcel, &Problem>>,
            #[idempotency_key] key: String,
        ) -> Result<(), Problem> {
            let why = ship.and_then(Result::err).map_or("cancelled".into(), Problem::to_string);
            shop.email(order, "customer", &why, &key).await
        }

        edge charge -> refund;
        edge [order, ship] -> apologize;
    }
}
