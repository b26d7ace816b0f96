//! Actions. A GET shows what one would do, and the POST of its form does it.

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use workflow_runtime::__private::backend::review::{
    self, Action, Condition, Effect, Preview, is_damage, summary,
};
use workflow_runtime::__private::backend::{StopRequest, printable};
use workflow_runtime::__private::drawing::shortened;
use workflow_runtime::Journal;

use super::problem::Problem;
use super::site::{Answer, RunName, Shared, Site};
use crate::view::frame::Frame;
use crate::view::links::{self, Links};
use crate::view::run::Head;
use crate::view::words::{self, Time};

/// How many names a list in a preview has.
const MOST_NAMES: usize = 50;

#[derive(Deserialize)]
pub struct Wanted {
    #[serde(rename = "do")]
    verb: String,
    #[serde(default)]
    path: String,
}

#[derive(Deserialize)]
pub struct Confirmation {
    seal: u64,
    /// That of a signal.
    #[serde(default)]
    value: String,
}

#[derive(Template)]
#[template(path = "action.html", whitespace = "minimize")]
struct ActionPage<'a> {
    /// These two are `None` for a damaged run.
    head: Option<Head<'a>>,
    condition: Option<Condition>,
    links: &'a Links,
    wanted: &'a Wanted,
    title: &'a str,
    /// Why the action was refused, or would be.
    refusal: Option<&'a Problem>,
    preview: Option<Preview>,
    value: &'a str,
}

pub async fn preview(
    State(site): Shared,
    Query(name): Query<RunName>,
    Query(wanted): Query<Wanted>,
) -> Answer {
    site.answer(move |site, journal| page(site, journal, &name, &wanted, None, "")).await
}

/// Leads on to the result, so that reloading repeats nothing. A refusal comes with a new preview.
pub async fn confirm(
    State(site): Shared,
    Query(name): Query<RunName>,
    Query(wanted): Query<Wanted>,
    Form(Confirmation { seal, value }): Form<Confirmation>,
) -> Answer {
    site.answer(move |site, journal| {
        let (id, action) = (name.id(journal)?, wanted.action()?);
        let condition = summary(journal, &id).ok().map(|run| run.condition);
        if let Err(refusal) = review::act(journal, &id, &action, seal, &value) {
            return page(site, journal, &name, &wanted, Some(refusal.into()), &value);
        }
        let done = if wanted.releases(condition) { "release" } else { &wanted.verb };
        let result = match action {
            Action::Remove => links::list(&[("done", done)]),
            _ => format!("{}&done={done}", site.links_by(&name).run("")),
        };
        Ok(Redirect::to(&result).into_response())
    })
    .await
}

/// What the page after an action says.
pub fn notice(done: &str) -> Option<&'static str> {
    Some(match done {
        "signal" => "The signal was sent and accepted.",
        "cancel" => "The run was asked to cancel.",
        "drain" => "The run was asked to drain.",
        "rerun" => "The run was reopened. A worker, or its next call, takes it from here.",
        "release" => "The run was released, and has forgotten nothing.",
        "remove" => "The run was removed.",
        _ => return None,
    })
}

fn page(
    site: &Site,
    journal: &Journal,
    name: &RunName,
    wanted: &Wanted,
    refusal: Option<Problem>,
    value: &str,
) -> Answer {
    if !site.may_act() {
        return Err(Problem::read_only());
    }
    let (id, links) = (&name.id(journal)?, &site.links_by(name));
    let (preview, refusal) = match review::preview(journal, id, &wanted.action()?) {
        Ok(preview) => (Some(preview), refusal),
        Err(objection) => (None, refusal.or(Some(objection.into()))),
    };
    let run = match summary(journal, id) {
        Err(error) if is_damage(&error) => None,
        run => Some(run?),
    };
    let head = run.as_ref().map(|run| Head::new(run, Some(links), ""));
    let condition = run.as_ref().map(|run| run.condition);
    let (title, refusal) = (&wanted.title(condition), refusal.as_ref());
    let page = ActionPage { head, condition, links, wanted, title, refusal, preview, value };
    let status = refusal.map_or(StatusCode::OK, |refusal| refusal.status);
    Ok((status, site.page(Frame::new(title, &page))).into_response())
}

impl Wanted {
    fn action(&self) -> Result<Action, Problem> {
        Ok(match &*self.verb {
            "signal" => Action::Signal(self.path.clone()),
            "cancel" => Action::Stop(StopRequest::Cancel),
            "drain" => Action::Stop(StopRequest::Drain),
            "rerun" => Action::Rerun(Some(self.path.clone()).filter(|path| !path.is_empty())),
            "remove" => Action::Remove,
            other => return Err(Problem::unknown("do", other)),
        })
    }

    fn releases(&self, condition: Option<Condition>) -> bool {
        self.verb == "rerun" && self.path.is_empty() && condition == Some(Condition::Held)
    }

    fn title(&self, condition: Option<Condition>) -> String {
        match (&*self.verb, printable(&self.path)) {
            _ if self.releases(condition) => "Release the run".to_owned(),
            ("signal", path) => format!("Send {path}"),
            ("cancel", _) => "Cancel the run".to_owned(),
            ("drain", _) => "Drain the run".to_owned(),
            ("rerun", path) if path.is_empty() => "Rerun what has failed".to_owned(),
            ("rerun", path) => format!("Rerun from {path}"),
            _ => "Remove the run".to_owned(),
        }
    }
}

impl ActionPage<'_> {
    fn names(names: &[String]) -> String {
        let shown = printable(&names[..names.len().min(MOST_NAMES)].join(", "));
        match names.len().saturating_sub(MOST_NAMES) {
            0 => shown,
            more => format!("{shown} and {} more", words::grouped(more)),
        }
    }

    fn is(&self, condition: Condition) -> bool {
        self.condition == Some(condition)
    }

    fn changes_the_run(preview: &Preview) -> bool {
        !matches!(&preview.effect, Effect::Rerun(rerun) if !rerun.changes_the_run)
    }
}
