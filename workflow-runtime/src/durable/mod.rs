//! What every back end that records a run needs: a codec, its type rules, and idempotency keys.

mod awaited;
mod booked;
mod canonical;
mod choice;
mod codec;
mod error_codec;
mod error_kind;
mod imprint;
mod inner;
mod inputs;
mod io_error;
#[cfg(feature = "journal")]
mod item_list;
pub(crate) mod json;
mod keys;
mod listed;
mod output_codec;
mod own_codec;
mod pipeline;
mod record_check;
mod record_codec;
mod recorded;
mod recorded_error;
mod ron;
mod rounds;
mod signal;
mod steps;

pub use awaited::{Awaited, contender};
pub use booked::booked;
use canonical::canonical;
pub(crate) use choice::Choice;
pub use choice::{Chooser, choosers};
pub(crate) use codec::{CodecResult, Refusal, Writing, decode, write};
pub use error_codec::{ErrorCodec, Fails};
pub use error_kind::{ProbeErrorKind, RecordsAs};
pub use inner::{Durable, InnerWorkflow, Witnessed};
pub use inputs::{Input, Inputs};
pub(crate) use inputs::{InputTrouble, StoredInputs};
#[cfg(feature = "journal")]
pub(crate) use item_list::decode_items;
pub(crate) use keys::new_nonce;
pub use keys::{idempotency_key, step_key, with_keys};
pub use listed::{Listed, ProbeItem};
pub(crate) use output_codec::StoredItem;
pub use output_codec::{OutputCodec, ValueCodec};
pub use own_codec::{OwnCodec, ProbeConversion, ProbeNestedError, ProbeOwnError};
pub use pipeline::{CursorCodec, RecordedCursor, recorded_pipeline};
pub use record_check::RecordCheck;
pub use recorded::recorded;
pub use recorded_error::RecordedError;
pub use rounds::Rounds;
pub use signal::{Sending, Signal, SignalPath, signal, signal_type};
pub use steps::{error_keeper, recall_items};
