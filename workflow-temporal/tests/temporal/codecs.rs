//! A payload codec, such as one that encrypts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::{BoxFuture, ready};
use prost::Message;
use temporalio_common::data_converters::{
    DataConverter, DefaultFailureConverter, PayloadCodec, PayloadConversionError, PayloadConverter,
    SerializationContextData,
};
use temporalio_common::protos::temporal::api::common::v1::Payload;
use workflow_runtime::{DurableErrorKind, Emitter, Options, RunError, Status, workflow};
use workflow_temporal::{Client, Worker, replay, replay_with};

use crate::support::*;

const SECRET: &str = "hunter2";

workflow! {
    /// The secret is in an input, an item, a key, a value, an error, a panic and a decoder's complaint.
    #[distributed]
    workflow Leaky(texts: Vec<String>) -> Result<Vec<String>, Problem> {
        #[each(text, key = |text| text.clone())]
        node inner(text: String) -> Result<String, Problem> = workflow Echo;
        edge texts -> inner -> return;
    }

    #[distributed]
    workflow Echo(text: String) -> Result<String, Problem> {
        node echo(text: String) -> Result<Picky, Problem> {
            assert!(!text.starts_with("panic"), "{text}");
            if text.starts_with("fail") { fail(&text) } else { Ok(Picky(text)) }
        }
        node open(echo: Picky) -> String { echo.0 }
        edge text -> echo -> open -> return;
    }

    #[distributed]
    workflow Confided(keys: Vec<String>) -> Vec<String> {
        #[each(key, key = |key| key.clone())]
        node inner(key: String) -> String = workflow Listener;
        edge keys -> inner -> return;
    }

    #[distributed]
    workflow Listener(key: String) -> String {
        node wait(key: String) { drop(key) }
        signal word: String;
        edge key -> wait => word -> return;
    }

    /// Each start makes the cursor longer and then waits, until it is resumed for the `n`th time.
    #[distributed]
    workflow Paged(#[context] log: &Log, n: usize) -> String {
        node list(log: &Log, n: usize, #[emit] pages: Emitter<u32, String>) -> String {
            let cursor = pages.resume_from().unwrap_or_default();
            if cursor != SECRET.repeat(n) {
                pages.checkpoint(format!("{cursor}{SECRET}"));
                log.until("go").await;
            }
            cursor
        }
        #[each(page)]
        node index(page: u32) { let _ = page; }
        edge n -> list ~> index;
        edge list -> return;
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Picky(String);

impl TryFrom<String> for Picky {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.starts_with("refuse") { Err(text) } else { Ok(Self(text)) }
    }
}

impl From<Picky> for String {
    fn from(picky: Picky) -> Self {
        picky.0
    }
}

type Coded = BoxFuture<'static, Result<Vec<Payload>, PayloadConversionError>>;

/// Flips every bit, unless `fails` says otherwise of the direction and the payloads in clear.
struct Cipher<F> {
    fails: F,
}

impl<F: Fn(&str) -> bool> Cipher<F> {
    fn flip(&self, mut payloads: Vec<Payload>, are_clear: bool) -> Coded {
        let text = |all: &[Payload]| {
            String::from_iter(all.iter().map(|it| String::from_utf8_lossy(&it.data)))
        };
        let before = text(&payloads);
        payloads.iter_mut().flat_map(|payload| &mut payload.data).for_each(|byte| *byte = !*byte);
        let clear = if are_clear {
            format!("encode {before}")
        } else {
            format!("decode {}", text(&payloads))
        };
        let fails = (self.fails)(&clear);
        let hiccup = PayloadConversionError::EncodingError("the key service is away".into());
        Box::pin(ready(if fails { Err(hiccup) } else { Ok(payloads) }))
    }
}

impl<F: Fn(&str) -> bool> PayloadCodec for Cipher<F> {
    fn encode(&self, _: &SerializationContextData, payloads: Vec<Payload>) -> Coded {
        self.flip(payloads, true)
    }

    fn decode(&self, _: &SerializationContextData, payloads: Vec<Payload>) -> Coded {
        self.flip(payloads, false)
    }
}

fn converter(fails: impl Fn(&str) -> bool + Send + Sync + 'static) -> DataConverter {
    let cipher = Arc::new(Cipher { fails });
    DataConverter::new(PayloadConverter::default(), DefaultFailureConverter::default(), cipher)
}

async fn client_with(converter: DataConverter) -> Client {
    let sdk = sdk_client_with(&SERVER, converter).await;
    Client::from_sdk(sdk, &unique("queue")).patience(LONGEST_WAIT)
}

#[tokio::test(flavor = "multi_thread")]
async fn no_text_of_the_users_is_stored_outside_the_codec() {
    let client = client_with(converter(|_| false)).await;
    serve(Worker::new(&client).register::<Leaky>(()));
    for deed in ["echo", "fail", "panic", "refuse"] {
        let (id, texts) = (unique("run"), vec![format!("{deed} {SECRET}")]);
        let run = client.start::<Leaky>(&id, Options::new(), (texts,)).await.unwrap();
        let result = format!("{:?}", no_hang(run.report()).await.into_result());
        assert!(result.contains(SECRET), "the caller is told: {result}");
        for id in [nested_id(&id).await.unwrap(), id] {
            let stored = history(&id).await.unwrap().encode_to_vec();
            assert!(!String::from_utf8_lossy(&stored).contains(SECRET), "{deed} leaks in {id}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pipeline_that_advances_outlasts_many_deaths_and_its_cursors_pass_the_codec() {
    // Only the first heartbeat with each cursor gets through, and then the worker falls silent.
    let seen = Log::default();
    let fails = move |text: &str| is_cursor(text) && seen.note(text) > 1;
    let (client, id) = (client_with(converter(fails)).await, unique("run"));
    let worker = Worker::new(&client).register::<Paged>((Log::shared(),));
    serve(worker.heartbeat(Duration::from_millis(500), Duration::from_secs(2)));
    let run = client.start::<Paged>(&id, Options::new(), (5,)).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), SECRET.repeat(5));
    let stored = history(&id).await.unwrap().encode_to_vec();
    assert!(!String::from_utf8_lossy(&stored).contains(SECRET));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pipeline_whose_reply_did_not_encode_resumes_from_its_cursor() {
    let log = Log::shared();
    let seen = Arc::clone(&log);
    let fails = move |text: &str| {
        if is_cursor(text) {
            seen.note("go");
        }
        text.starts_with(r#"encode {"Pipeline""#) && seen.note("reply") == 1
    };
    let client = client_with(converter(fails)).await;
    serve(Worker::new(&client).register::<Paged>((log,)));
    assert_eq!(run::<Paged>(&client, (1,)).await.into_result().unwrap(), SECRET);
}

fn is_cursor(text: &str) -> bool {
    text.starts_with(&format!(r#"encode {{"json":"{SECRET}"#))
}

#[tokio::test(flavor = "multi_thread")]
async fn the_path_and_the_value_of_a_signal_pass_the_codec() {
    let (client, id) = (client_with(converter(|_| false)).await, unique("run"));
    serve(Worker::new(&client).register::<Confided>(()));
    let run = client.start::<Confided>(&id, Options::new().timed(), (vec![SECRET.into()],)).await;
    let word = || Listener::SIGNALS.word.at(format!("inner[{SECRET}]"));
    client.send(&id, word(), SECRET.to_owned()).await.unwrap();
    let report = no_hang(run.unwrap().report()).await;
    assert!(report.timing("inner").is_some());
    assert_eq!(report.into_result().unwrap(), [SECRET]);
    client.send(&id, word(), SECRET.to_owned()).await.unwrap();
    for id in [nested_id(&id).await.unwrap(), id] {
        let stored = history(&id).await.unwrap();
        assert!(!String::from_utf8_lossy(&stored.encode_to_vec()).contains(SECRET), "in {id}");
        replay_with::<Confided>(stored.into(), converter(|_| false)).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_outlasts_one_error_wherever_the_codec_is_called() {
    // Each kind of message fails once on its way out, and once on its way in.
    let seen = std::sync::Mutex::new(std::collections::HashSet::new());
    let client =
        client_with(converter(move |text| seen.lock().unwrap().insert(text.to_owned()))).await;
    serve(Worker::new(&client).register::<Echo>(()));
    let run = client.start::<Echo>("hiccups", Options::new().timed(), ("hello".to_owned(),)).await;
    let report = no_hang(run.unwrap().report()).await;
    assert_eq!(report.timing("echo").unwrap().attempts(), 1);
    assert_eq!(report.into_result().unwrap(), "hello");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_codec_that_keeps_failing_is_named_and_the_run_waits_for_it() {
    static IS_BROKEN: AtomicBool = AtomicBool::new(true);
    let fails =
        |text: &str| text.starts_with("encode {\"Value") && IS_BROKEN.load(Ordering::SeqCst);
    let (client, id) = (client_with(converter(fails)).await, unique("run"));
    serve(Worker::new(&client).register::<Echo>(()));
    let inputs = || ("hello".to_owned(),);
    let told = async {
        while !diagnosis::<Echo>(&client, &id, inputs, DurableErrorKind::Backend)
            .await
            .contains("key service")
        {}
    };
    no_hang(told).await;

    IS_BROKEN.store(false, Ordering::SeqCst);
    let run = client.start::<Echo>(&id, Options::new(), inputs()).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), "hello");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_codec_that_keeps_failing_in_a_nested_run_is_named() {
    let client = client_with(converter(|text| text.starts_with("encode {\"Value"))).await;
    serve(Worker::new(&client).register::<Leaky>(()).register::<Echo>(()));
    let (id, inputs) = (unique("run"), || (vec!["hello".to_owned()],));
    let told = async {
        while !diagnosis::<Leaky>(&client, &id, inputs, DurableErrorKind::Backend)
            .await
            .contains("key service")
        {}
    };
    no_hang(told).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_whose_codec_was_away_can_ask_again() {
    static IS_AWAY: AtomicBool = AtomicBool::new(false);
    let client = client_with(converter(|_| IS_AWAY.load(Ordering::SeqCst))).await;
    serve(Worker::new(&client).register::<Echo>(()));
    let id = unique("run");
    let start = async || client.start::<Echo>(&id, Options::new(), ("hi".into(),)).await.unwrap();
    no_hang(start().await.report()).await.into_result().unwrap();

    let (unlucky, lucky) = (start().await, start().await);
    IS_AWAY.store(true, Ordering::SeqCst);
    let (report, drained) =
        no_hang(async { tokio::join!(unlucky.report(), client.drain(&id)) }).await;
    assert_eq!(drained.unwrap_err().kind(), DurableErrorKind::Codec);
    assert_eq!(report.status("echo"), Some(Status::Pending));
    let Err(RunError::Durable(error)) = report.into_result() else { panic!("no trouble") };
    assert_eq!((error.kind(), error.is_resumable()), (DurableErrorKind::Codec, true));

    let back = async {
        tokio::task::yield_now().await;
        IS_AWAY.store(false, Ordering::SeqCst);
    };
    tokio::join!(biased; client.drain(&id), back).0.unwrap();
    assert_eq!(no_hang(lucky.report()).await.into_result().unwrap(), "hi");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_encoded_history_replays_with_the_converter() {
    let (client, id) = (client_with(converter(|_| false)).await, unique("run"));
    serve(Worker::new(&client).register::<Echo>(()));
    let run = client.start::<Echo>(&id, Options::new(), (SECRET.to_owned(),)).await.unwrap();
    no_hang(run.report()).await.into_result().unwrap();
    let history = history(&id).await.unwrap();
    replay_with::<Echo>(history.clone().into(), converter(|_| false)).await.unwrap();
    let error = replay::<Echo>(history.into()).await.unwrap_err();
    assert_names(&error.to_string(), &["payload codec"]);
}
