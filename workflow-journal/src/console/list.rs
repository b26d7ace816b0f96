//! The first page: counts, filters and a page of runs.

use std::time::SystemTime;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use serde::Deserialize;
use workflow_runtime::__private::backend::printable;
use workflow_runtime::__private::backend::review::{Condition, Overview, Search, overview};
use workflow_runtime::__private::drawing::shortened;

use super::action::notice;
use super::problem::Problem;
use super::site::{Answer, Shared, Site, Tag};
use crate::view::frame::Frame;
use crate::view::links::{self, Links};
use crate::view::words::{self, Time};

const AGES: [(&str, &str); 5] = [
    ("1h", "hour"),
    ("12h", "12 hours"),
    ("24h", "24 hours"),
    ("7d", "7 days"),
    ("30d", "30 days"),
];

/// What is empty does not narrow the list.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Filters {
    state: String,
    workflow: String,
    /// How long ago a run may have started, such as `12h`.
    within: String,
    /// The start of an id.
    find: String,
    after: String,
    done: String,
}

#[derive(Template)]
#[template(path = "list.html", whitespace = "minimize")]
struct ListPage<'a> {
    site: &'a Site,
    filters: &'a Filters,
    overview: Overview,
}

pub async fn page(
    State(site): Shared,
    Query(filters): Query<Filters>,
    request: HeaderMap,
) -> Answer {
    site.answer(move |site, journal| {
        let overview = overview(journal, &filters.search()?)?;
        let frame = Frame::new("Runs", &ListPage { site, filters: &filters, overview });
        let frame = Frame { notice: notice(&filters.done), ..frame };
        site.live_page(Tag::of(&frame.content), &request, || Ok(frame))
    })
    .await
}

impl Filters {
    fn search(&self) -> Result<Search, Problem> {
        let named =
            |word: &str| Condition::ALL.into_iter().find(|&it| words::look(it).class() == word);
        let since = |age: &str| {
            let age = humantime::parse_duration(age).ok()?;
            Some(SystemTime::now().checked_sub(age).unwrap_or(SystemTime::UNIX_EPOCH))
        };
        Ok(Search {
            condition: parse("state", &self.state, named)?,
            workflow: Some(self.workflow.clone()).filter(|name| !name.is_empty()),
            since: parse("within", &self.within, since)?,
            prefix: self.find.clone(),
            after: parse("after", &self.after, |cursor| cursor.parse().ok())?,
        })
    }

    /// The same search in another `state`, and `after` another cursor.
    fn link(&self, state: &str, after: &str) -> String {
        let Self { workflow, within, find, .. } = self;
        links::list(&[
            ("state", state),
            ("workflow", workflow),
            ("within", within),
            ("find", find),
            ("after", after),
        ])
    }

    fn narrows(&self) -> bool {
        self.link(&self.state, "") != links::list(&[])
    }
}

fn parse<T>(
    name: &str,
    text: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Problem> {
    let given = Some(text).filter(|text| !text.is_empty());
    given.map(|text| parse(text).ok_or_else(|| Problem::unknown(name, text))).transpose()
}

impl ListPage<'_> {
    fn total(&self) -> u64 {
        self.overview.counts.iter().map(|(_, count)| count).sum()
    }

    /// The values and labels to choose from. An address may have one that is not among the usual.
    fn ages(&self) -> Vec<(&str, &str)> {
        let within = &*self.filters.within;
        let is_usual = within.is_empty() || AGES.iter().any(|age| age.0 == within);
        AGES.into_iter().chain((!is_usual).then_some((within, within))).collect()
    }

    fn workflows(&self) -> Vec<&str> {
        let (known, chosen) = (&self.overview.workflows, &self.filters.workflow);
        let unknown = Some(chosen).filter(|name| !name.is_empty() && !known.contains(*name));
        known.iter().chain(unknown).map(String::as_str).collect()
    }
}
