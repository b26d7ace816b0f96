//! Finds the files in a folder, and replaces one without ever leaving half of it.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use tempfile::NamedTempFile;

/// The Rust files under a folder, by name. Hidden and ignored ones, symbolic links, and what cargo
/// has built or vendored are left out.
pub fn under(folder: &Path) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    let is_rust = |entry: &DirEntry| {
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        is_file && entry.path().extension().is_some_and(|extension| extension == "rs")
    };
    WalkBuilder::new(folder)
        .require_git(false)
        .filter_entry(|entry| !is_made_by_cargo(entry.path()))
        .sort_by_file_name(Ord::cmp)
        .build()
        .filter(move |entry| entry.as_ref().map_or(true, is_rust))
        .map(|entry| entry.map(DirEntry::into_path))
}

fn is_made_by_cargo(path: &Path) -> bool {
    // Elsewhere, a folder of that name may be a module.
    let is_target = path.ends_with("target") && path.with_file_name("Cargo.toml").exists();
    is_target || ["CACHEDIR.TAG", ".cargo-checksum.json"].iter().any(|tag| path.join(tag).exists())
}

/// Replaces the contents of a file, unless they are no longer `old`. The path has no symbolic link.
pub fn replace(path: &Path, old: &str, new: &str) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    let mut file = OpenOptions::new().write(true).open(path)?;
    if fs::read(path)? != old.as_bytes() {
        return Err(io::Error::other("the file has changed since it was read"));
    }
    // A full disk or a kill then spoils only the copy.
    let mut copy = match NamedTempFile::new_in(path.parent().unwrap_or(path)) {
        Ok(copy) if can_take_over(&copy.as_file().metadata()?, &metadata) => copy,
        Err(error) if error.kind() != io::ErrorKind::PermissionDenied => return Err(error),
        _ => return overwrite(&mut file, new),
    };
    drop(file);
    copy.write_all(new.as_bytes())?;
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    copy.persist(path).map(drop).map_err(io::Error::from)
}

/// Makes room first, so that a full disk shows before any of the text is lost.
fn overwrite(file: &mut fs::File, new: &str) -> io::Result<()> {
    let (old_length, new_length) = (file.seek(SeekFrom::End(0))?, new.len() as u64);
    io::copy(&mut io::repeat(b'\n').take(new_length.saturating_sub(old_length)), file)?;
    file.rewind()?;
    file.write_all(new.as_bytes())?;
    file.set_len(new_length)
}

/// Renaming a copy over a file would change its owner, and part it from its hard links.
#[cfg(unix)]
fn can_take_over(copy: &Metadata, file: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.nlink() == 1 && (copy.uid(), copy.gid()) == (file.uid(), file.gid())
}

#[cfg(not(unix))]
fn can_take_over(_: &Metadata, _: &Metadata) -> bool {
    true
}
