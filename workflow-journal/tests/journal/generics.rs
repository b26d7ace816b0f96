//! Durable and distributed workflows with type and const parameters.

#![deny(warnings)]

use std::fmt::Debug;
use std::future::ready;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use workflow_runtime::DurableErrorKind::{Codec, Mismatch};
use workflow_runtime::worker::Worker;
use workflow_runtime::{Emitter, Items, Options, StandIns, TimedOut, workflow};

use crate::serving::served;
use crate::support::Act::{Fail, Hang};
use crate::support::{Error, Script, assert_trouble, failed, place, script, serde_types, suspend};

/// No store is serde, `Clone` or `Debug`.
trait Store {
    type Row: Clone + Serialize + DeserializeOwned;

    async fn read(&self, step: &str) -> Result<Self::Row, Error>;
}

struct Numbers(Script);

impl Store for Numbers {
    type Row = u32;

    async fn read(&self, step: &str) -> Result<u32, Error> {
        self.0.step(step).await
    }
}

/// It borrows, so it is not `'static`.
struct Doubled<'a>(&'a Script);

impl Store for Doubled<'_> {
    type Row = u32;

    async fn read(&self, step: &str) -> Result<u32, Error> {
        Ok(2 * self.0.step(step).await?)
    }
}

struct Words;

impl Store for Words {
    type Row = String;

    async fn read(&self, step: &str) -> Result<String, Error> {
        Ok(step.to_owned())
    }
}

trait Recorded: Clone + Serialize + DeserializeOwned {}

impl<T: Clone + Serialize + DeserializeOwned> Recorded for T {}

serde_types! {
    struct Batch<T> { rows: Vec<T>, filler: T, limit: Option<usize> }
}

workflow! {
    #[distributed]
    #[testable]
    workflow Pair<S: Store>(#[context] store: &S) -> Result<[S::Row; 2], Error> {
        node left(store: &S) -> Result<S::Row, Error> { store.read("left").await }
        #[retry(1)]
        node right(store: &S, left: S::Row) -> Result<[S::Row; 2], Error> {
            Ok([left, store.read("right").await?])
        }
        edge left -> right -> return;
    }

    #[distributed]
    workflow Pairs<S, const N: usize = 2>(#[context] store: &S) -> Result<Vec<[S::Row; 2]>, Error>
    where
        S: Store,
    {
        node numbers() -> Vec<usize> { (0..N).collect() }
        #[each(_n, limit = N)]
        node pair(store: &S, _n: usize) -> Result<[S::Row; 2], Error> = workflow Numbered<S>;
        edge numbers -> pair -> return;
    }

    #[distributed]
    workflow Numbered<S: Store>(#[context] store: &S, _n: usize) -> Result<[S::Row; 2], Error> {
        node pair(store: &S) -> Result<[S::Row; 2], Error> = workflow Pair<S>;
        edge pair -> return;
    }

    #[durable]
    workflow App(#[context] store: &Numbers) -> Result<[u32; 2], Error> {
        node library(store: &Numbers) -> Result<[u32; 2], Error> = workflow Pair<Numbers>;
        edge library -> return;
    }

    #[distributed]
    #[timeout(1h)]
    workflow Ask<T: Recorded, E: Recorded + From<TimedOut>>(fallback: &T) -> Result<T, E> {
        #[timeout(1min)]
        signal answer: Option<T>;
        node decide(answer: Option<T>, fallback: &T) -> T { answer.unwrap_or(fallback.clone()) }
        edge [answer, fallback] -> decide -> return;
    }

    /// Has each construct whose code names a type.
    #[distributed]
    workflow Pad<T: Recorded + Send + 'static>(batch: Batch<T>) -> Result<Vec<T>, Error> {
        #[each(row)]
        node pair(row: &T, filler: T) -> [T; 2] { [row.clone(), filler] }
        #[undo(pair)]
        node unpair(_pair: &[T; 2]) {}
        node all(pair: &[[T; 2]], #[emit] rows: Emitter<T>) {
            for row in pair.as_flattened() {
                rows.send(row.clone()).await;
            }
        }
        #[each(row)]
        #[spawn]
        node copy(row: T) -> T { row }
        node gather(mut rows: Items<T>) -> Vec<T> {
            let mut all = Vec::new();
            while let Some(row) = rows.next().await {
                all.push(row);
            }
            all
        }
        #[repeat(rows, max = 2)]
        node cut(mut rows: Vec<T>, limit: usize) -> Vec<T> { rows.truncate(limit); rows }
        node whole(gather: Vec<T>) -> Vec<T> { gather }
        edge batch.rows -> pair.row;
        edge batch.filler -> pair;
        edge pair -> [unpair, all];
        edge all.rows ~> copy ~> gather;
        edge match batch.limit { Some(limit) => cut, None => whole }
        edge gather -> [cut.rows, whole];
        edge cut | whole -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_begun_on_one_store_resumes_on_another() {
    let (place, first, second) = (place(), script([("right", Hang)]), script([]));
    suspend(Pair::run_durable(&place.journal, "a", Options::new(), &Numbers(first.clone()))).await;
    let report = Pair::run_durable(&place.journal, "a", Options::new(), &Doubled(&second)).await;
    assert_eq!(report.into_result(), Ok([1, 2]));
    assert_eq!([first.calls(), second.calls()], ["left right", "right"]);
    assert_eq!(place.journal.runs().unwrap()[0].workflow(), "Pair");
}

#[tokio::test(start_paused = true)]
async fn a_value_that_no_longer_decodes_is_trouble() {
    let (journal, store) = (&place().journal, Numbers(script([("right", Hang)])));
    suspend(Pair::run_durable(journal, "a", Options::new(), &store)).await;
    assert_trouble(
        Pair::run_durable(journal, "a", Options::new(), &Words).await,
        Codec,
        &["`left`"],
    );
}

#[tokio::test(start_paused = true)]
async fn generic_workflows_nest_in_any_other() {
    let (journal, s) = (&place().journal, script([]));
    for _ in 0..2 {
        let report = Pairs::<_, 3>::run_durable(journal, "a", Options::new(), &Doubled(&s)).await;
        assert_eq!(report.into_result(), Ok(vec![[2, 2]; 3]));
    }
    assert_eq!(s.calls().split(' ').count(), 6);

    let store = Numbers(script([("left", Fail(0))]));
    for _ in 0..2 {
        let report = App::run_durable(journal, "b", Options::new(), &store).await;
        assert_eq!(report.into_result(), failed("library", "left"));
    }
    assert_eq!(store.0.calls(), "left");
}

#[tokio::test(start_paused = true)]
async fn stand_ins_replace_the_nodes_of_a_generic_durable_run() {
    fn fixture<S: Store<Row = String>>() -> StandIns<'static, Pair<S>> {
        Pair::<S>::stand_ins().left(|_| Ok("fixed".to_owned()))
    }
    let journal = &place().journal;
    let run = Pair::run_durable_with_stand_ins(fixture(), journal, "a", Options::new(), &Words);
    assert_eq!(run.await.into_result().unwrap(), ["fixed", "right"]);
}

#[tokio::test(start_paused = true)]
async fn a_worker_executes_the_instance_that_it_has_registered() {
    type Words2 = Pairs<Words>;
    let journal = &place().journal;
    let batch = Batch { rows: vec!['a', 'b'], filler: '-', limit: Some(3) };
    let pad = journal.start::<Pad<char>>("pad", Options::new(), (batch,)).await.unwrap();
    let pairs = journal.start::<Words2>("pairs", Options::new(), ()).await.unwrap();
    let worker =
        Worker::new(journal).register::<Words2>((Arc::new(Words),)).register::<Pad<char>>(());
    served(worker, async {
        assert_eq!(pad.report().await.into_result(), Ok(vec!['a', '-', 'b']));
        assert_eq!(pairs.report().await.into_result().unwrap(), [["left", "right"]; 2]);
    })
    .await;
}

#[tokio::test]
async fn a_worker_takes_one_instance_of_a_name_and_version() {
    let worker = Worker::new(&place().journal).register::<Pad<u8>>(()).register::<Pad<char>>(());
    let error = worker.run(ready(())).await.unwrap_err();
    assert!(error.kind() == Mismatch && error.to_string().contains("twice"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_signal_has_the_type_of_its_instance() {
    async fn answer<T: Recorded + Debug + PartialEq + 'static>(value: T, fallback: T) {
        let (journal, signals) = (&place().journal, Ask::<T, Error>::SIGNALS);
        let run = journal.start::<Ask<T, Error>>("a", Options::new(), (fallback,)).await.unwrap();
        journal.send("a", signals.answer, Some(value.clone())).await.unwrap();
        let worker = Worker::new(journal).register::<Ask<T, Error>>(());
        assert_eq!(served(worker, run.report()).await.into_result(), Ok(value));
        assert_eq!(format!("{signals:?}"), r#"Signals { answer: Signal("answer") }"#);
    }
    answer(7, 0).await;
    answer("yes".to_owned(), String::new()).await;
}

#[tokio::test(start_paused = true)]
async fn a_store_may_have_no_size_and_an_error_of_its_own() {
    trait Ledger: Send + Sync {
        type Error: Recorded;

        fn book(&self) -> Result<(), Self::Error>;
    }
    struct Closed;
    impl Ledger for Closed {
        type Error = u8;

        fn book(&self) -> Result<(), u8> {
            Err(7)
        }
    }
    workflow! {
        #[distributed]
        workflow Book<L: Ledger + ?Sized>(#[context] ledger: &L) -> Result<(), L::Error> {
            node book(ledger: &L) -> Result<(), L::Error> { ledger.book() }
        }
    }
    type AnyBook = Book<dyn Ledger<Error = u8>>;
    let journal = &place().journal;
    let run = journal.start::<AnyBook>("a", Options::new(), ()).await.unwrap();
    let worker = Worker::new(journal).register::<AnyBook>((Arc::new(Closed),));
    assert_eq!(*served(worker, run.report()).await.failures()[0].error(), 7);
}
