//! One executor for each id: a lock on a file beside the journal, which a crash frees at once.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::beside;
use super::trouble::backend;
use crate::journal::Result;
use crate::model::{DurableErrorKind, durable_error};

pub(in crate::journal) struct RunLock {
    file: File,
    path: PathBuf,
}

impl RunLock {
    pub fn take(journal: &Path, id: &str) -> Result<Self> {
        let path = beside(journal, &format!("-lock-{:032x}", digest(id)));
        Self::open(path).map_err(|error| match error {
            TryLockError::WouldBlock => durable_error(
                DurableErrorKind::Busy,
                format!("run {id:?} is being executed by another process or task"),
            ),
            TryLockError::Error(error) => {
                backend(journal, format_args!("cannot lock run {id:?}: {error}"))
            }
        })
    }

    fn open(path: PathBuf) -> Result<Self, TryLockError> {
        loop {
            let file = File::options().append(true).read(true).create(true).open(&path);
            let file = file.map_err(TryLockError::Error)?;
            file.try_lock()?;
            // The last holder may have deleted it between those two steps.
            if is_linked(&file).map_err(TryLockError::Error)? {
                return Ok(Self { file, path });
            }
        }
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        // Only on Unix can the next holder notice that it has locked a deleted file. Elsewhere the
        // file is left behind, which does no harm.
        if cfg!(unix) {
            let _ = std::fs::remove_file(&self.path);
        }
        // Closing is not enough while a child that was just forked shares the descriptor.
        let _ = self.file.unlock();
    }
}

#[cfg(unix)]
fn is_linked(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 0)
}

#[cfg(not(unix))]
fn is_linked(_: &File) -> io::Result<bool> {
    Ok(true)
}

/// FNV-1a. Every release has to lock the same file, and std's hashers may change.
fn digest(id: &str) -> u128 {
    let step = |hash: u128, byte| (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b);
    id.bytes().fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, step)
}
