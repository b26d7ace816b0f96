//! The `timeline` command: one run across its restarts and reruns, as a page that stands alone.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use workflow_runtime::__private::backend::durable_error;
use workflow_runtime::__private::backend::review::{Room, scope};
use workflow_runtime::{DurableError, DurableErrorKind, Journal};

use crate::view::{frame, run};

/// It has no other page to send the reader to, so it holds more than one of the console.
const ROOM: Room = Room { each: 100, all: 10_000 };

#[derive(Args)]
pub struct Timeline {
    /// The journal's file
    journal: PathBuf,
    /// The id of the run
    id: String,
    /// Where to write the page
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Timeline {
    /// Gives the path of the page.
    pub fn write(self) -> Result<PathBuf, DurableError> {
        let Self { journal: file, id, output } = self;
        let scope = scope(&Journal::open_existing(&file)?, &id, "", ROOM)?;
        // A slip of the hand must not cost a journal, nor the log that belongs to it.
        if is_part_of(&output, &file) {
            let message = format!("{output:?} belongs to the journal; write the page elsewhere");
            return Err(durable_error(DurableErrorKind::Refused, message));
        }
        let page = frame::html(&run::page(&scope, None));
        fs::write(&output, page).map_err(|why| {
            durable_error(DurableErrorKind::Backend, format!("cannot write {output:?}: {why}"))
        })?;
        Ok(output)
    }
}

fn is_part_of(file: &Path, journal: &Path) -> bool {
    let (Ok(file), Ok(journal)) = (fs::canonicalize(file), fs::canonicalize(journal)) else {
        return false;
    };
    let rest =
        file.as_os_str().as_encoded_bytes().strip_prefix(journal.as_os_str().as_encoded_bytes());
    matches!(rest, Some(b"" | b"-wal" | b"-shm"))
}
