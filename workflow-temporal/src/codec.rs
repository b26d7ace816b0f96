//! Living with a payload codec, which may be a call to another service that is slow or away.

use std::time::Duration;

use futures_util::future::{BoxFuture, ready};
use temporalio_common::data_converters::{
    DataConverter, FailureConverter, PayloadCodec, PayloadConversionError, PayloadConverter,
    SerializationContextData, WorkflowSerializationContext,
};
use temporalio_common::error::{IncomingError, OutgoingError};
use temporalio_common::protos::temporal::api::common::v1::Payload;
use temporalio_common::protos::temporal::api::failure::v1::Failure;
use workflow_runtime::__private::backend::Trouble;

use crate::explain::explain;

const TRIES: usize = 10;
const PAUSE: Duration = Duration::from_millis(500);

pub(crate) fn context() -> SerializationContextData {
    SerializationContextData::Workflow(WorkflowSerializationContext::new())
}

/// Repeats a client's `call` for some seconds, while it gives an error that `is_the_codecs`.
pub(crate) async fn persist<T, E, F: Future<Output = Result<T, E>>>(
    is_the_codecs: fn(&E) -> bool,
    mut call: impl FnMut() -> F,
) -> Result<T, E> {
    for _ in 1..TRIES {
        match call().await {
            Err(error) if is_the_codecs(&error) => {}
            result => return result,
        }
        tokio::time::sleep(PAUSE).await;
    }
    call().await
}

/// The trouble of a client whose codec has kept failing.
pub(crate) fn trouble(id: &str, error: &PayloadConversionError) -> Trouble {
    Trouble::codec(format!("the payload codec fails on run {id:?}: {}", explain(error)))
}

/// The same converter, except that heartbeats without a cursor do not wait for its codec.
pub(crate) fn sparing_heartbeats(converter: &DataConverter) -> DataConverter {
    let wrapped = || SkipsEmpty(converter.clone());
    DataConverter::new(converter.payload_converter().clone(), wrapped(), wrapped())
}

struct SkipsEmpty(DataConverter);

type Coded = BoxFuture<'static, Result<Vec<Payload>, PayloadConversionError>>;

impl PayloadCodec for SkipsEmpty {
    fn encode(&self, context: &SerializationContextData, payloads: Vec<Payload>) -> Coded {
        if payloads.is_empty() {
            return Box::pin(ready(Ok(payloads)));
        }
        self.0.codec().encode(context, payloads)
    }

    fn decode(&self, context: &SerializationContextData, payloads: Vec<Payload>) -> Coded {
        if payloads.is_empty() {
            return Box::pin(ready(Ok(payloads)));
        }
        self.0.codec().decode(context, payloads)
    }
}

impl FailureConverter for SkipsEmpty {
    fn to_failure(
        &self,
        error: OutgoingError,
        payloads: &PayloadConverter,
        context: &SerializationContextData,
    ) -> Failure {
        self.0.failure_converter().to_failure(error, payloads, context)
    }

    fn to_error(
        &self,
        failure: Failure,
        payloads: &PayloadConverter,
        context: &SerializationContextData,
    ) -> Result<IncomingError, PayloadConversionError> {
        self.0.failure_converter().to_error(failure, payloads, context)
    }
}
