//! Messages as Temporal stores them: JSON, which its CLI and web UI can show.

use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_common::data_converters::RawValue;
use temporalio_common::protos::temporal::api::common::v1::Payload;
use workflow_runtime::__private::backend::{Trouble, decode_message, encode_message};

/// The most bytes in one message. Temporal's own limit, 2 MiB, includes its envelope.
pub(crate) const MAX_BYTES: usize = 2_000_000;
const MAX_ID_BYTES: usize = 1_000;

/// An encoded message that Temporal will accept.
#[derive(Clone)]
pub(crate) struct Message(Vec<u8>);

impl Message {
    /// Encodes `message`, or refuses it as `subject`, such as "the value of node `fetch`".
    pub(crate) fn new(
        message: &impl Serialize,
        subject: impl FnOnce() -> String,
    ) -> Result<Self, Trouble> {
        let json = encode_message(message).into_bytes();
        if json.len() > MAX_BYTES {
            return Err(Trouble::too_large(format!(
                "{} takes {} bytes, and the limit on Temporal is {MAX_BYTES} (2 MB); \
                 store large data elsewhere and pass its key",
                subject(),
                json.len(),
            )));
        }
        Ok(Self(json))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn into_raw(self) -> RawValue {
        let metadata = [("encoding".to_owned(), b"json/plain".to_vec())].into();
        RawValue::new(vec![Payload { metadata, data: self.0, ..Payload::default() }])
    }
}

pub(crate) fn check_id(id: &str, subject: impl FnOnce() -> String) -> Result<(), Trouble> {
    if id.len() <= MAX_ID_BYTES {
        return Ok(());
    }
    Err(Trouble::too_large(format!(
        "{} takes {} bytes, and the limit on Temporal is {MAX_ID_BYTES}",
        subject(),
        id.len()
    )))
}

pub(crate) fn size(payloads: &[Payload]) -> usize {
    payloads.iter().map(|payload| payload.data.len()).sum()
}

pub(crate) fn decode<T: DeserializeOwned>(payloads: &[Payload]) -> Result<T, Trouble> {
    let json = payloads.first().map_or(&[][..], |payload| &payload.data);
    decode_message(json).map_err(|error| {
        Trouble::format(format!("this release of workflow-temporal cannot read a message: {error}"))
    })
}
