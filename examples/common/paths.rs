//! Where the examples find their default inputs.

use std::path::{Path, PathBuf};

/// The folder that holds all examples.
pub fn examples_folder() -> PathBuf {
    let common = Path::new(env!("CARGO_MANIFEST_DIR"));
    common.parent().unwrap_or(common).to_owned()
}

/// A file or folder in `examples/data`.
pub fn sample(name: &str) -> PathBuf {
    examples_folder().join("data").join(name)
}
