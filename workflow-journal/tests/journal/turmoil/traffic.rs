//! Seeded requests.

use super::events::Request;
use super::shop::{Order, Quirk};

const QUIRKS: [Quirk; 5] = [
    Quirk::Declined,
    Quirk::AnswerLostOnce,
    Quirk::AnswerAlwaysLost,
    Quirk::NoAddress,
    Quirk::Slow,
];

pub struct Traffic {
    random: fastrand::Rng,
    orders: Vec<Order>,
}

impl Traffic {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), orders: Vec::new() }
    }

    pub fn order(&mut self) -> Request {
        let (is_large, quirk) = (self.random.bool(), QUIRKS.get(self.random.usize(..10)).copied());
        self.place(is_large, quirk)
    }

    /// An order that comes to this step or undo, unless it is cancelled.
    pub fn order_that_reaches(&mut self, node: &str) -> Request {
        let quirk = match node {
            "charge" => Some(Quirk::Slow),
            "refund" | "release" => Some(Quirk::NoAddress),
            _ => None,
        };
        self.place(false, quirk)
    }

    fn place(&mut self, is_large: bool, quirk: Option<Quirk>) -> Request {
        let order = Order { id: format!("order-{}", self.orders.len()), is_large, quirk };
        self.orders.push(order.clone());
        Request::Place(order)
    }

    /// Most concern a recent order, which may be at any stage.
    pub fn next(&mut self) -> Request {
        let recent = self.orders.iter().rev().take(6);
        let any = self.random.choice(recent.clone());
        let large = self.random.choice(Vec::from_iter(recent.filter(|order| order.is_large)));
        match (self.random.u8(..10), any, large) {
            (0, Some(order), _) => Request::Place(order.clone()),
            (1 | 2, Some(order), _) => Request::Cancel(order.id.clone()),
            (3..8, _, Some(order)) => Request::Decide(order.id.clone(), self.random.u8(..5) > 0),
            _ => self.order(),
        }
    }
}

/// An order for a test that steers it by hand.
pub fn place(id: &str, is_large: bool, quirk: Option<Quirk>) -> Request {
    Request::Place(Order { id: id.into(), is_large, quirk })
}
