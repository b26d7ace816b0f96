//! A [`DurableError`] on its way from a worker to the caller.

use std::error::Error;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::durable::Refusal;
use crate::model::{DurableError, DurableErrorKind, durable_error, resumable};

const MAX_CHARACTERS: usize = 4_000;
const MAX_LOOSE_ENDS: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: Kind,
    pub message: String,
    /// The text of the panic behind it, for a `catch_panic` around a nested run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub panic: Option<String>,
    /// It came after the node's body had ended. Only a worker's reply says so.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_run: bool,
    /// A sentence for each step that the run leaves neither done nor undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loose_ends: Vec<String>,
}

macro_rules! kinds {
    ($($Kind:ident $constructor:ident,)*) => {
        /// Apart from [`DurableErrorKind`], so that the public type is no stored format.
        #[derive(Clone, Copy, Debug, Serialize, Deserialize)]
        pub enum Kind {
            $($Kind,)*
        }

        impl Trouble {$(
            pub fn $constructor(message: impl Into<String>) -> Self {
                let (kind, message) = (Kind::$Kind, abridged(message.into()));
                Self { kind, message, panic: None, has_run: false, loose_ends: Vec::new() }
            }
        )*}

        impl From<Trouble> for DurableError {
            fn from(trouble: Trouble) -> Self {
                let kind = match trouble.kind {
                    $(Kind::$Kind => DurableErrorKind::$Kind,)*
                };
                let parts = [vec![trouble.message], trouble.loose_ends].concat();
                resumable(durable_error(kind, parts.join("; ")), false)
            }
        }
    };
}

kinds! {
    Backend backend,
    Codec codec,
    Crashed crashed,
    Format format,
    Mismatch mismatch,
    NotFound not_found,
    Refused refused,
    TooLarge too_large,
}

/// Of a refusal that is a whole sentence.
impl From<Refusal> for Trouble {
    fn from(Refusal { kind, why }: Refusal) -> Self {
        if kind == DurableErrorKind::TooLarge { Self::too_large(why) } else { Self::codec(why) }
    }
}

impl Trouble {
    /// The error for the caller, with the error of the cluster's client that the message quotes.
    pub fn caused_by(self, source: impl Error + Send + Sync + 'static) -> DurableError {
        DurableError::from(self).caused_by(source)
    }

    /// The error for the caller, about a run that may still go on.
    pub fn of_run(self, is_alive: bool) -> DurableError {
        resumable(self.into(), is_alive)
    }

    /// Keeps the first few, so that a report has room for them.
    pub fn add_loose_end(&mut self, sentence: String) {
        match self.loose_ends.len() {
            ..MAX_LOOSE_ENDS => self.loose_ends.push(abridged(sentence)),
            MAX_LOOSE_ENDS => self.loose_ends.push("the run's history shows more".to_owned()),
            _ => {}
        }
    }

    pub fn panic(subject: &str, text: &str) -> Self {
        let panic = Some(abridged(text.to_owned()));
        Self { panic, ..Self::crashed(format!("{subject} panicked: {text}")) }
    }
}

/// A panic, an error or a decoder may quote a value of any size, and the text must fit in any message.
pub(super) fn abridged(text: String) -> String {
    crate::text::abridged(&text, MAX_CHARACTERS)
}
