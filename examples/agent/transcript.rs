//! The model's replies on standard error, token by token.

use example_common::printable;
use workflow_runtime::Attempt;

/// One reply, under a label such as `round 3, write`. Dropping it ends the line, as on a timeout.
pub struct Entry(());

impl Entry {
    pub fn begin(at: &Attempt) -> Self {
        if let Some(round) = at.round() {
            eprint!("round {}, ", round + 1);
        }
        eprint!("{}", at.path().rsplit('/').next().unwrap_or_default());
        if at.number() > 1 {
            eprint!(", attempt {}", at.number());
        }
        eprint!(": ");
        Self(())
    }

    /// Later lines are indented, so that no reply can pass for a label.
    pub fn push(&self, token: &str) {
        eprint!("{}", plain(token).replace('\n', "\n    "));
    }

    pub fn fail(&self, error: &anyhow::Error) {
        eprint!("[{}]", printable(error));
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        eprintln!();
    }
}

/// Keeps a text's lines, and escapes every other control character.
pub fn plain(text: &str) -> String {
    let text = text.replace('\t', "    ");
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}
