//! What every back end that records a run needs: a codec, its type rules, and idempotency keys.

mod canonical;
mod codec;
mod error_kind;
mod inner;
mod json;
mod keys;
mod listed;
mod output_codec;
mod recorded;
mod recorded_error;

pub use canonical::canonical;
pub use codec::{CodecResult, ErrorCodec};
pub(crate) use codec::{decode, encode};
pub use error_kind::{ProbeErrorKind, RecordsAs};
pub use inner::{Durable, InnerWorkflow, Witnessed};
pub(crate) use keys::new_nonce;
pub use keys::{idempotency_key, with_keys};
pub use listed::{Listed, ProbeItem};
pub(crate) use output_codec::StoredItem;
pub use output_codec::{OutputCodec, ValueCodec};
pub use recorded::recorded;
pub(crate) use recorded::too_large;
pub use recorded_error::RecordedError;

/// The inputs that are not contexts, by name, in their canonical text.
pub type Inputs = Vec<(&'static str, CodecResult<String>)>;
