//! What every back end that records a run needs: a codec, its type rules, and its errors.

mod canonical;
mod codec;
mod error;
mod recorded_error;
mod rules;

pub use canonical::canonical;
pub use codec::{CodecResult, ErrorCodec, decode, encode};
pub use error::{DurableError, DurableErrorKind, durable_error};
pub use recorded_error::RecordedError;
pub use rules::*;
pub use serde::Serialize;
pub use serde::de::DeserializeOwned;
