//! Why workers leave a run alone.

use crate::model::{DurableError, DurableErrorKind, durable_error, resumable};

/// From so many crashes in a row on, a worker executes one such run at a time.
pub(super) const SUSPECT: u32 = 2;
/// After so many, the run is held.
pub(super) const MOST_CRASHES: u32 = 5;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Held {
    pub cause: HeldFor,
    /// A whole sentence.
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HeldFor {
    Crashes,
    Mismatch,
    /// A record or an input does not decode.
    Record,
    /// A new value could not be recorded, so its node would run again.
    Codec,
    TooLarge,
    Damage,
}

impl Held {
    pub fn for_crashes(id: &str, crashes: u32, last_panic: Option<&str>) -> Self {
        let panic =
            last_panic.map(|text| format!("; its last panic was: {text}")).unwrap_or_default();
        let reason = format!("run {id:?} has crashed {crashes} times in a row{panic}");
        Self { cause: HeldFor::Crashes, reason }
    }

    /// `None` for trouble that passes by itself. A `Codec` may be `of_a_record`, or of a new value.
    pub fn for_trouble(trouble: &DurableError, of_a_record: bool) -> Option<Self> {
        let cause = match trouble.kind() {
            DurableErrorKind::Mismatch => HeldFor::Mismatch,
            DurableErrorKind::Codec if of_a_record => HeldFor::Record,
            DurableErrorKind::Codec => HeldFor::Codec,
            DurableErrorKind::TooLarge => HeldFor::TooLarge,
            DurableErrorKind::Format => HeldFor::Damage,
            _ => return None,
        };
        Some(Self { cause, reason: trouble.to_string() })
    }

    pub fn into_trouble(self) -> DurableError {
        let kind = match self.cause {
            HeldFor::Crashes => DurableErrorKind::Crashed,
            HeldFor::Mismatch => DurableErrorKind::Mismatch,
            HeldFor::Record | HeldFor::Codec => DurableErrorKind::Codec,
            HeldFor::TooLarge => DurableErrorKind::TooLarge,
            HeldFor::Damage => DurableErrorKind::Format,
        };
        resumable(durable_error(kind, self.reason), self.cause != HeldFor::Damage)
    }
}
