//! Generic workflows, and where a nested failure began.

#[path = "../../../tests/language/origins/workflows.rs"]
mod origins;

use std::future::ready;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use workflow_runtime::DurableErrorKind::Mismatch;
use workflow_runtime::{Options, workflow};
use workflow_temporal::Worker;

use self::origins::{Origins, PATHS, paths};
use crate::support::*;

trait Store {
    type Row: Serialize + DeserializeOwned;

    fn read(&self, key: usize) -> Self::Row;
}

struct Squares;

impl Store for Squares {
    type Row = usize;

    fn read(&self, key: usize) -> usize {
        key * key
    }
}

workflow! {
    #[distributed]
    workflow Read<S: Store>(#[context] store: &S, key: usize) -> S::Row {
        node read(store: &S, key: usize) -> S::Row { store.read(key) }
        edge key -> read -> return;
    }

    #[distributed]
    workflow Mirror<S: Store, const N: usize>(#[context] store: &S) -> Vec<S::Row> {
        node keys() -> Vec<usize> { (0..N).collect() }
        #[each(key)]
        node rows(store: &S, key: usize) -> S::Row = workflow Read<S>;
        edge keys -> rows -> return;
    }

    #[distributed]
    workflow Ask<T: Serialize + DeserializeOwned>(#[context] log: &Log) -> T {
        node ask(log: &Log) { log.note(std::any::type_name::<T>()); }
        signal answer: T;
        edge ask => answer -> return;
    }

    #[distributed]
    workflow Form(#[context] log: &Log) -> String {
        node age(log: &Log) -> u8 = workflow Ask<u8>;
        node initial(log: &Log) -> char = workflow Ask<char>;
        node both(age: u8, initial: char) -> String { format!("{initial}{age}") }
        edge [age, initial] -> both -> return;
    }
}

#[tokio::test]
async fn a_worker_serves_one_instance_of_a_generic_workflow() {
    let client = served::<Mirror<Squares, 3>>((Arc::new(Squares),)).await;
    assert_eq!(run::<Mirror<Squares, 3>>(&client, ()).await.into_result().unwrap(), [0, 1, 4]);

    let worker = Worker::new(&client).register::<Mirror<Squares, 1>>((Arc::new(Squares),));
    let worker = worker.register::<Mirror<Squares, 2>>((Arc::new(Squares),));
    assert_eq!(worker.run(ready(())).await.unwrap_err().kind(), Mismatch);
}

#[tokio::test]
async fn each_nested_instance_takes_signals_of_its_own_type() {
    let (log, id) = (Arc::new(Log::default()), unique("form"));
    let client = served::<Form>((Arc::clone(&log),)).await;
    let run = client.start::<Form>(&id, Options::new(), ()).await.unwrap();
    no_hang(log.until("u8")).await;
    no_hang(log.until("char")).await;
    client.send(&id, Ask::<u8>::SIGNALS.answer.at("age"), 7).await.unwrap();
    client.send(&id, Ask::<char>::SIGNALS.answer.at("initial"), 'A').await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), "A7");
}

#[tokio::test]
async fn a_failure_tells_the_node_item_or_round_where_it_began() {
    let report = run::<Origins>(&served::<Origins>(()).await, ()).await;
    assert_eq!(paths(report.failures()), PATHS);
    assert_eq!(report.output().unwrap(), "library/read_key");
}
