//! The HTTP side. It only writes to the journal and reads from it, so it could be another process.

use crate::fulfil::Fulfil;
use crate::order::{Decision, Order};
use crate::shop::Shop;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use std::fmt::Display;
use std::sync::Arc;
use workflow_runtime::{DurableError, DurableErrorKind, Journal, Options, RunInfo, RunState};

type Refusal = (StatusCode, String);

#[derive(Clone)]
struct App {
    journal: Journal,
    shop: Arc<Shop>,
}

pub fn router(journal: Journal, shop: Arc<Shop>) -> Router {
    Router::new()
        .route("/orders", post(place))
        .route("/orders/{id}", get(show).delete(cancel))
        .route("/orders/{id}/approval", put(decide))
        .with_state(App { journal, shop })
}

/// Answers once the order is on disk. The same order again joins the first.
async fn place(app: State<App>, Json(order): Json<Order>) -> Result<StatusCode, Refusal> {
    order.check().map_err(|why| refusal(StatusCode::UNPROCESSABLE_ENTITY, why))?;
    let id = order.id.clone();
    app.journal.start::<Fulfil>(&id, Options::new(), (order,)).await.map_err(trouble(&id))?;
    Ok(StatusCode::ACCEPTED)
}

async fn decide(
    app: State<App>,
    Path(id): Path<String>,
    Json(decision): Json<Decision>,
) -> Result<StatusCode, Refusal> {
    app.journal.send(&id, Fulfil::SIGNALS.approval, decision).await.map_err(trouble(&id))?;
    Ok(StatusCode::ACCEPTED)
}

/// An order whose `ship` has just begun is shipped all the same, which `show` then tells.
async fn cancel(app: State<App>, Path(id): Path<String>) -> Result<StatusCode, Refusal> {
    app.journal.cancel(&id).await.map_err(trouble(&id))?;
    match run_info(&app, &id)?.state() {
        RunState::Succeeded => Err(refusal(StatusCode::CONFLICT, "the order has been shipped")),
        _ => Ok(StatusCode::ACCEPTED),
    }
}

#[derive(serde::Serialize)]
struct Progress {
    state: String,
    waiting_for: Vec<String>,
    history: Vec<String>,
}

async fn show(app: State<App>, Path(id): Path<String>) -> Result<Json<Progress>, Refusal> {
    let run = run_info(&app, &id)?;
    Ok(Json(Progress {
        state: run.held().map_or_else(|| run.state().to_string(), |why| format!("held: {why}")),
        waiting_for: run.waiting_for().to_vec(),
        history: app.shop.history(id).await.map_err(unavailable)?,
    }))
}

fn run_info(app: &App, id: &str) -> Result<RunInfo, Refusal> {
    let run = tokio::task::block_in_place(|| app.journal.run_info(id));
    run.map_err(trouble(id))?.ok_or_else(|| no_such_order(id))
}

fn trouble(id: &str) -> impl Fn(DurableError) -> Refusal {
    move |error| match error.kind() {
        DurableErrorKind::NotFound => no_such_order(id),
        DurableErrorKind::Mismatch | DurableErrorKind::Refused => {
            refusal(StatusCode::CONFLICT, error)
        }
        _ => unavailable(error),
    }
}

fn no_such_order(id: &str) -> Refusal {
    refusal(StatusCode::NOT_FOUND, format!("there is no order {id:?}"))
}

fn unavailable(why: impl Display) -> Refusal {
    refusal(StatusCode::SERVICE_UNAVAILABLE, why)
}

fn refusal(status: StatusCode, why: impl Display) -> Refusal {
    (status, format!("{why}\n"))
}
