//! The input files, and whether they have changed.

use crate::{rejects, sheet};
use anyhow::Result;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// A file as it was when its folder was listed.
#[derive(Hash)]
pub struct Input {
    pub path: PathBuf,
    stamp: Option<u64>,
}

impl Input {
    pub fn has_changed(&self) -> bool {
        stamp(&self.path) != self.stamp
    }
}

/// The CSV files of a directory in order, without the rejects of this or any other run.
pub fn list(directory: &Path) -> Result<Vec<Input>> {
    let paths = sheet::list(directory)?.into_iter().filter(|path| !rejects::are_in(path));
    Ok(paths.map(|path| Input { stamp: stamp(&path), path }).collect())
}

/// Another release of Rust may hash otherwise. A run that is resumed then only starts over.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn stamp(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let stamp = (metadata.len(), metadata.modified().ok());
    // A copy can keep the time of modification, but not this one.
    #[cfg(unix)]
    let stamp = {
        use std::os::unix::fs::MetadataExt;
        (stamp, metadata.ctime(), metadata.ctime_nsec())
    };
    Some(fingerprint(stamp))
}
