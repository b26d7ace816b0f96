//! What all handlers share: the journal, the naming of runs, and the frame.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;
use workflow_runtime::__private::backend::printable;
use workflow_runtime::__private::backend::review::{Summary, id_of, is_outdated};
use workflow_runtime::{DurableError, Journal};

use super::problem::Problem;
use crate::view::frame::{self, Banner, Frame};
use crate::view::links::{self, Links};

pub type Shared = State<Arc<Site>>;
pub type Answer = Result<Response, Problem>;

pub struct Site {
    path: PathBuf,
    journal: Mutex<Journal>,
    pub banner: Banner,
}

/// The part of an address that names a run.
#[derive(Deserialize)]
pub struct RunName {
    id: Option<String>,
    /// The number of a run whose id is too long, a dot, and the digest of that id.
    key: Option<String>,
}

/// Tells one state of a live page from another.
pub struct Tag(String);

impl Site {
    pub fn open(path: &Path, is_read_only: bool) -> Result<Self, DurableError> {
        let journal = Mutex::new(Journal::open_existing(path)?);
        let banner = Banner { file: printable(&path.to_string_lossy()), is_read_only };
        Ok(Self { path: path.to_owned(), journal, banner })
    }

    /// Does `work` on a thread that may block.
    pub async fn answer(
        self: Arc<Self>,
        work: impl FnOnce(&Self, &Journal) -> Answer + Send + 'static,
    ) -> Answer {
        let answer = tokio::task::spawn_blocking(move || work(&self, &self.journal()?)).await;
        answer.map_err(|why| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, why.to_string()))?
    }

    fn journal(&self) -> Result<Journal, DurableError> {
        let mut journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        if is_outdated(&journal) {
            *journal = Journal::open_existing(&self.path)?;
        }
        Ok(journal.clone())
    }

    pub fn links(&self, run: &Summary) -> Links {
        Links::new(&run.id, run.number, self.may_act())
    }

    /// For a run that may be too damaged to have a summary.
    pub fn links_by(&self, name: &RunName) -> Links {
        match &name.key {
            Some(key) => Links::by("key", key, self.may_act()),
            None => Links::by("id", name.id.as_deref().unwrap_or_default(), self.may_act()),
        }
    }

    pub fn may_act(&self) -> bool {
        !self.banner.is_read_only
    }

    pub fn page(&self, frame: Frame<'_>) -> Response {
        Html(frame::html(&Frame { banner: Some(&self.banner), ..frame })).into_response()
    }

    /// Draws nothing if the request says that the browser has the page with this `tag`.
    pub fn live_page<'f>(
        &self,
        Tag(tag): Tag,
        request: &HeaderMap,
        draw: impl FnOnce() -> Result<Frame<'f>, Problem>,
    ) -> Answer {
        if request.get(header::IF_NONE_MATCH).is_some_and(|known| *known == tag) {
            return Ok(StatusCode::NOT_MODIFIED.into_response());
        }
        let page = self.page(Frame { live: Some(tag.clone()), ..draw()? });
        Ok(([(header::ETAG, tag)], page).into_response())
    }
}

impl RunName {
    pub fn id(&self, journal: &Journal) -> Result<String, Problem> {
        let Some(key) = &self.key else {
            let missing = || Problem::new(StatusCode::BAD_REQUEST, "the address has no `id`");
            return self.id.clone().ok_or_else(missing);
        };
        let parts =
            key.split_once('.').and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        let (number, digest) = parts.ok_or_else(|| Problem::unknown("key", key))?;
        let id = id_of(journal, number)?.filter(|id| links::digest(id) == digest);
        id.ok_or_else(|| {
            Problem::new(StatusCode::NOT_FOUND, "the run of this link has been removed")
        })
    }
}

impl Tag {
    pub fn of(state: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        state.hash(&mut hasher);
        Self(format!("\"{:x}\"", hasher.finish()))
    }
}
