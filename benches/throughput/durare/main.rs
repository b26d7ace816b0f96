//! durare under a [`Load`], on SQLite.

#[path = "../load.rs"]
mod load;

use std::sync::Arc;
use std::time::Duration;

use durare::{DurableContext, DurableEngine, Result, SqliteProvider, WorkflowOptions};
use load::{Load, step};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

async fn order(context: DurableContext, mut number: u64, pause: Duration) -> Result<u64> {
    for name in ["reserve", "charge", "ship"] {
        number = context.step(name, move |_| async move { Ok(step(number, pause).await) }).await?;
    }
    Ok(number)
}

#[tokio::main]
async fn main() -> Result<()> {
    let load = Load::from_arguments();
    // Its own settings do not sync a commit, and the journal's do. One connection keeps its
    // writers from sleeping on each other's locks.
    let settings = SqliteConnectOptions::new()
        .filename(&load.file)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let pool = SqlitePoolOptions::new().max_connections(1).connect_with(settings).await?;
    let mut engine = DurableEngine::new(Arc::new(SqliteProvider::from_pool(pool))).await?;
    let pause = load.pause;
    engine.register("order", move |context, number| order(context, number, pause));
    let engine = &*Box::leak(Box::new(engine));
    load.drive(move |id, number| async move {
        let run = engine.start::<_, u64>("order", number, WorkflowOptions::with_id(id)).await;
        run.expect("a run").await.expect("an output")
    })
    .await;
    Ok(())
}
