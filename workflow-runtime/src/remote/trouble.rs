//! A [`DurableError`] on its way from a worker to the caller.

use std::error::Error;

use serde::{Deserialize, Serialize};

use crate::durable::Refusal;
use crate::model::{DurableError, DurableErrorKind, durable_error, resumable};

const MAX_CHARACTERS: usize = 4_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: Kind,
    pub message: String,
    /// The text of the panic behind it, for a `catch_panic` around a nested run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub panic: Option<String>,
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
                Self { kind: Kind::$Kind, message: abridged(message.into()), panic: None }
            }
        )*}

        impl From<Trouble> for DurableError {
            fn from(trouble: Trouble) -> Self {
                let kind = match trouble.kind {
                    $(Kind::$Kind => DurableErrorKind::$Kind,)*
                };
                resumable(durable_error(kind, trouble.message), false)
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

    pub fn panic(subject: &str, text: &str) -> Self {
        let panic = Some(abridged(text.to_owned()));
        Self { panic, ..Self::crashed(format!("{subject} panicked: {text}")) }
    }
}

/// A panic, an error or a decoder may quote a value of any size, and the text must fit in any message.
pub(super) fn abridged(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARACTERS) {
        text.replace_range(end.., "…");
    }
    text
}
