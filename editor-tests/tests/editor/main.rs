//! One server takes all tests in turn, on the text of `project`, or on changes to it.

mod completion;
mod diagnostics;
mod hover;
mod names;

use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use editor_tests::Editor;

const PROJECT: &str = include_str!("../../project/src/lib.rs");

/// Marks the cursor in a text.
const CURSOR: &str = "$0";

fn open(text: &str) -> MutexGuard<'static, Editor> {
    static EDITOR: LazyLock<Mutex<Editor>> =
        LazyLock::new(|| Mutex::new(Editor::start(Path::new(env!("CARGO_TARGET_TMPDIR")))));
    let mut editor = EDITOR.lock().unwrap_or_else(PoisonError::into_inner);
    editor.set_text(text);
    editor
}

/// Opens `text` without its cursor, and gives the cursor's place.
fn open_at_cursor(text: &str) -> (MutexGuard<'static, Editor>, usize) {
    (open(&text.replace(CURSOR, "")), text.find(CURSOR).expect("a cursor"))
}

/// `text` with `new` in place of the first `old`.
fn changed(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "there is no `{old}`");
    text.replacen(old, new, 1)
}

/// The project with a cursor, which is given with the text around it.
fn pointing(around: &str) -> String {
    changed(PROJECT, &around.replace(CURSOR, ""), around)
}

/// Reports all faults of a table of cases at once, since each run starts a server.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
