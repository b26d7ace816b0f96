//! What the model is told, and how its replies are read.

use crate::chat::Prompt;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub const ROUTER: &str = "You answer questions from a manual. If the message is small talk, reply \
    to it. Otherwise reply only with `SEARCH:` and one to three keywords to look up.";
pub const WRITER: &str = "Answer the question in a few sentences, from the source alone. If there \
    is a draft, mend what its review objects to. Reply only with the answer.";
pub const REVIEWER: &str = "Check the draft against the question and the source. Reply only with \
    `APPROVED`, or with the draft's worst fault in one sentence.";

/// What to do with a question.
#[derive(Clone, Serialize, Deserialize)]
pub enum Route {
    /// Give this reply, which needs no source.
    Reply(String),
    /// Look up these keywords.
    Search(String),
}

impl Route {
    pub fn read(reply: &str) -> Result<Self> {
        let Some(keywords) = reply.trim_matches(['`', '*']).strip_prefix("SEARCH:") else {
            return Ok(Self::Reply(reply.to_owned()));
        };
        ensure!(keywords.contains(char::is_alphanumeric), "the model named no keyword");
        Ok(Self::Search(keywords.trim().to_owned()))
    }
}

/// What one round hands to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Draft {
    pub source: String,
    pub text: String,
    pub review: String,
}

impl Draft {
    pub fn blank(source: String) -> Self {
        Self { source, ..Self::default() }
    }

    pub fn finished(text: String) -> Self {
        Self { text, review: "APPROVED".to_owned(), ..Self::default() }
    }

    pub fn is_approved(&self) -> bool {
        self.review.trim_matches(['`', '*', '.']).eq_ignore_ascii_case("APPROVED")
    }
}

pub fn route(question: &str) -> Prompt {
    Prompt { system: ROUTER, user: question.to_owned() }
}

pub fn write(question: &str, Draft { source, text, review }: &Draft) -> Prompt {
    let parts = [("question", question), ("source", source), ("draft", text), ("review", review)];
    Prompt { system: WRITER, user: tagged(&parts) }
}

pub fn review(question: &str, Draft { source, text, .. }: &Draft) -> Prompt {
    let parts = [("question", question), ("source", source), ("draft", text)];
    Prompt { system: REVIEWER, user: tagged(&parts) }
}

fn tagged(parts: &[(&str, &str)]) -> String {
    let present = parts.iter().filter(|(_, text)| !text.is_empty());
    present.map(|(tag, text)| format!("<{tag}>{text}</{tag}>\n")).collect()
}
