//! The handlers for one run: its nodes, the items or rounds of one, and a whole value.

use std::time::SystemTime;

use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use serde::Deserialize;
use workflow_runtime::__private::backend::review::{
    Choice, Condition, Room, Subject, listing, scope, summary, whole_text,
};
use workflow_runtime::{DurableError, Journal};

use super::action::notice;
use super::problem::Problem;
use super::site::{Answer, RunName, Shared, Tag};
use crate::view::frame::Frame;
use crate::view::run;

/// What does not fit has a page of its own.
const ROOM: Room = Room { each: 20, all: 1_000 };

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Place {
    path: String,
    only: String,
    from: String,
    of: String,
    done: String,
}

pub async fn page(
    State(site): Shared,
    Query(name): Query<RunName>,
    Query(place): Query<Place>,
    request: HeaderMap,
) -> Answer {
    site.answer(move |site, journal| {
        let (id, links) = (name.id(journal)?, site.links_by(&name));
        let problem = |error| Problem::of_run(error, &links);
        site.live_page(tag(journal, &id).map_err(problem)?, &request, || {
            let scope = scope(journal, &id, &place.path, ROOM).map_err(problem)?;
            Ok(Frame { notice: notice(&place.done), ..run::page(&scope, Some(&links)) })
        })
    })
    .await
}

pub async fn parts(
    State(site): Shared,
    Query(name): Query<RunName>,
    Query(place): Query<Place>,
    request: HeaderMap,
) -> Answer {
    let choice = match &*place.only {
        "" => Choice::All,
        "failed" => Choice::Failed,
        "retried" => Choice::Retried,
        "slowest" => Choice::Slowest,
        other => return Err(Problem::unknown("only", other)),
    };
    site.answer(move |site, journal| {
        let id = name.id(journal)?;
        site.live_page(tag(journal, &id)?, &request, || {
            let listing = listing(journal, &id, &place.path, (choice, &place.from), ROOM)?;
            Ok(run::parts_page(&listing, &site.links(&listing.run), &place.only, &place.from))
        })
    })
    .await
}

/// As plain text.
pub async fn text(
    State(site): Shared,
    Query(name): Query<RunName>,
    Query(place): Query<Place>,
) -> Answer {
    let subject = match &*place.of {
        "input" => Subject::Input(place.path),
        "outcome" => Subject::Outcome(place.path),
        "sent" => Subject::Sent(place.path),
        "cursor" => Subject::Cursor(place.path),
        other => return Err(Problem::unknown("of", other)),
    };
    site.answer(move |_, journal| {
        Ok(whole_text(journal, &name.id(journal)?, &subject)?.into_response())
    })
    .await
}

/// The bars of an unfinished run grow while nothing is recorded, so its tag changes with time too.
fn tag(journal: &Journal, id: &str) -> Result<Tag, DurableError> {
    let run = summary(journal, id)?;
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let tick = match run.condition {
        Condition::Running => seconds / 2,
        Condition::Waiting | Condition::Held => seconds / 15,
        _ => 0,
    };
    Ok(Tag::of((run.revision, tick)))
}
