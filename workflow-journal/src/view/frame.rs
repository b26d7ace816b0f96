//! What every page has around its content, and the policy under which it runs.

use std::sync::LazyLock;

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};
use workflow_runtime::__private::drawing;

static STYLE: LazyLock<String> =
    LazyLock::new(|| inline(drawing::STYLE, include_str!("../../templates/console.css")));
static SCRIPT: LazyLock<String> =
    LazyLock::new(|| inline(drawing::SCRIPT, include_str!("../../templates/console.js")));

/// Allows the frame's one style sheet and one script, and nothing that markup could add to them.
pub static POLICY: LazyLock<String> = LazyLock::new(|| {
    let [style, script] = [&*STYLE, &*SCRIPT].map(|it| BASE64_STANDARD.encode(Sha256::digest(it)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; img-src data:"
    )
});

/// A browser hashes the text after it has changed each line's end to `\n`.
fn inline(shared: &str, own: &str) -> String {
    [shared, own].concat().replace("\r\n", "\n")
}

#[derive(Template, Default)]
#[template(path = "frame.html", whitespace = "minimize")]
pub struct Frame<'a> {
    pub title: String,
    /// HTML.
    pub content: String,
    /// `None` for a page that stands alone.
    pub banner: Option<&'a Banner>,
    /// The page fetches itself again from time to time, unless it still has this tag.
    pub live: Option<String>,
    /// What an action has done.
    pub notice: Option<&'static str>,
}

/// What the console says of itself at the top.
pub struct Banner {
    pub file: String,
    pub is_read_only: bool,
}

impl Frame<'_> {
    pub fn new(title: impl Into<String>, content: &impl Template) -> Self {
        Self { title: title.into(), content: html(content), ..Self::default() }
    }
}

pub fn html(template: &impl Template) -> String {
    template.render().expect("only text and numbers are written, and to a `String`")
}
