//! What the journal records: an order, the manager's decision, and how the order ends.

use serde::{Deserialize, Serialize};
use std::num::NonZero;
use workflow_runtime::TimedOut;

/// An order of this many cents needs the manager's approval.
const LARGE: u32 = 10_000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// The customer chooses it, so a request that is sent twice makes one order.
    pub id: String,
    pub product: Product,
    pub quantity: NonZero<u16>,
    pub card: String,
    pub address: String,
}

impl Order {
    pub fn cents(&self) -> u32 {
        self.product.cents() * u32::from(self.quantity.get())
    }

    pub fn is_large(&self) -> bool {
        self.cents() >= LARGE
    }

    /// Says what is wrong with it, if anything.
    pub fn check(&self) -> Result<(), String> {
        let fits_a_url = self.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if !fits_a_url || !(1..=40).contains(&self.id.len()) {
            return Err("`id` takes 1 to 40 ASCII letters, digits and hyphens".into());
        }
        for (field, text) in [("card", &self.card), ("address", &self.address)] {
            if text.trim().is_empty() {
                return Err(format!("`{field}` is empty"));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Product {
    Tea,
    Teapot,
}

impl Product {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tea => "tea",
            Self::Teapot => "teapot",
        }
    }

    fn cents(self) -> u32 {
        match self {
            Self::Tea => 400,
            Self::Teapot => 6_000,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    Reject,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parcel {
    pub tracking: String,
}

/// Why an order is not shipped.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Problem {
    #[error("only {0} left in stock")]
    OutOfStock(u32),
    #[error("the manager rejected the order")]
    Rejected,
    #[error("the card was declined")]
    Declined,
    #[error("the carrier knows no such address")]
    NoSuchAddress,
    #[error("no answer came in time")]
    NoAnswer(#[from] TimedOut),
    #[error("the shop's books are unavailable: {0}")]
    Unavailable(String),
}

impl Problem {
    /// Whether another attempt could do better.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }
}
