//! The page for a request that is refused, or that cannot be answered.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use workflow_runtime::__private::backend::review::is_damage;
use workflow_runtime::__private::drawing::shortened;
use workflow_runtime::{DurableError, DurableErrorKind};

use crate::view::frame::{self, Frame};
use crate::view::links::Links;

/// A message may quote an id of any length.
const LONGEST_MESSAGE: usize = 2_000;

#[derive(Template)]
#[template(path = "problem.html", whitespace = "minimize")]
pub struct Problem {
    pub status: StatusCode,
    pub message: String,
    /// The link that removes the run, if that is damaged.
    removal: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self { status, message: shortened(message.as_ref(), LONGEST_MESSAGE), removal: None }
    }

    /// For an `error` that keeps the run with these `links` from being shown.
    pub fn of_run(error: DurableError, links: &Links) -> Self {
        let removal = (is_damage(&error) && links.may_act).then(|| links.action("remove", ""));
        Self { removal, ..error.into() }
    }

    pub fn locked() -> Self {
        let message = "this console needs the token that `workflow-journal serve` has printed";
        Self::new(StatusCode::UNAUTHORIZED, message)
    }

    pub fn read_only() -> Self {
        Self::new(StatusCode::FORBIDDEN, "this console was started with `--read-only`")
    }

    /// For a `parameter` of the address that has a `value` which it cannot have.
    pub fn unknown(parameter: &str, value: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("`{parameter}` cannot be {value:?}"))
    }

    fn title(&self) -> &'static str {
        self.status.canonical_reason().unwrap_or("Trouble")
    }
}

impl From<DurableError> for Problem {
    fn from(error: DurableError) -> Self {
        let status = match error.kind() {
            DurableErrorKind::NotFound => StatusCode::NOT_FOUND,
            DurableErrorKind::Busy | DurableErrorKind::Refused | DurableErrorKind::Mismatch => {
                StatusCode::CONFLICT
            }
            DurableErrorKind::Codec | DurableErrorKind::TooLarge => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            DurableErrorKind::Backend => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Html(frame::html(&Frame::new(self.title(), &self)))).into_response()
    }
}

pub async fn no_such_page() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "the console has no such page")
}
