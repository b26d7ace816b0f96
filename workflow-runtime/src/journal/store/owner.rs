//! Who executes a run, and whether they are still at it.
//!
//! A run's row names the *call* that executes it: an owner, and a number. An *owner* is an open
//! [`Journal`](crate::Journal) that holds the OS lock on the file `FILE-lock-OWNER`, which its
//! death frees at once. A call that ends before its run does sets the byte at its number in that
//! file, and the owner's next commit takes it off the row. So dropping a run frees its id for every
//! process, without a commit of its own.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::connection::beside;
use crate::durable::new_nonce;
use crate::journal::lock;

const INFIX: &str = "-lock-";

/// After so many calls a journal takes another name, which bounds the size of a lock file.
const CALLS_OF_AN_OWNER: u32 = 1 << 20;

/// One call of `run_durable`, as the file names it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::journal) struct Call {
    /// 32 hex digits.
    pub(super) owner: String,
    pub(super) number: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Running,
    /// It was dropped, suspended or interrupted.
    Left,
    Died,
}

/// A call of this process. The lock of its owner is held for as long as any such lease exists.
#[derive(Clone)]
pub(in crate::journal) struct Lease {
    pub call: Call,
    /// A journal in memory has no other process to tell.
    owner: Option<Arc<Owner>>,
}

/// The calls of one open journal.
#[derive(Default)]
pub(super) struct Leases {
    latest: Option<Lease>,
    /// The numbers of the running calls, under every name that the journal has had.
    running: HashMap<String, HashSet<u32>>,
    /// The calls that have left a run, with its id, and that its row still names.
    pub left: Vec<(String, Lease)>,
}

struct Owner {
    file: Mutex<File>,
    path: PathBuf,
    keeps_file: AtomicBool,
}

impl Leases {
    /// `journal` is the path of the file, if there is one.
    pub fn begin(&mut self, journal: Option<&Path>) -> io::Result<Lease> {
        let lease = match self.latest.take() {
            Some(Lease { call, owner }) if call.number + 1 < CALLS_OF_AN_OWNER => {
                Lease { call: Call { number: call.number + 1, ..call }, owner }
            }
            _ => journal
                .map_or_else(|| Ok(Lease { call: Call::first(), owner: None }), Lease::first)?,
        };
        self.running.entry(lease.call.owner.clone()).or_default().insert(lease.call.number);
        Ok(self.latest.insert(lease).clone())
    }

    /// `unfinished` is the id of the run whose row still names the call, if one does.
    pub fn end(&mut self, lease: &Lease, unfinished: Option<&str>) {
        let Call { owner, number } = &lease.call;
        self.running.get_mut(owner).map(|numbers| numbers.remove(number));
        if let Some(id) = unfinished {
            // Without the mark, other processes find the run busy until this one's next commit.
            let _ = lease.mark();
            self.left.push((id.to_owned(), lease.clone()));
        }
    }

    /// The names that the journal has had.
    pub fn owners(&self) -> Vec<String> {
        self.running.keys().cloned().collect()
    }

    /// `None` for a call of another journal.
    pub fn fate(&self, call: &Call) -> Option<Fate> {
        let is_running = self.running.get(&call.owner)?.contains(&call.number);
        Some(if is_running { Fate::Running } else { Fate::Left })
    }

    /// Deletes the lock files, but for those whose marks are all that tells a call from a crash.
    pub fn close(&mut self) {
        for owner in mem::take(self).left.into_iter().filter_map(|(_, lease)| lease.owner) {
            owner.keeps_file.store(true, Ordering::Relaxed);
        }
    }
}

impl Lease {
    fn first(journal: &Path) -> io::Result<Self> {
        loop {
            let call = Call::first();
            let path = lock_path(journal, &call.owner);
            let file = Mutex::new(File::create_new(&path)?);
            let owner = Arc::new(Owner { file, path, keeps_file: AtomicBool::new(false) });
            let locked = lock(&owner.file).try_lock();
            // Until it is locked, another process may take the file for litter and delete it.
            match locked {
                Ok(()) if owner.path.try_exists()? => return Ok(Self { call, owner: Some(owner) }),
                Ok(()) | Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    fn mark(&self) -> io::Result<()> {
        let Some(owner) = &self.owner else { return Ok(()) };
        let mut file = lock(&owner.file);
        file.seek(SeekFrom::Start(self.call.number.into()))?;
        file.write_all(&[1])
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if !*self.keeps_file.get_mut() {
            let _ = fs::remove_file(&self.path);
        }
        // Closing is not enough while a child that was just forked shares the descriptor.
        let _ = lock(&self.file).unlock();
    }
}

impl Call {
    fn first() -> Self {
        Self { owner: new_nonce(), number: 0 }
    }

    /// Whoever executes the run `id` with a release of format 1, which locks a file for each run.
    pub(super) fn of_format_1(id: &str) -> Self {
        // FNV-1a.
        let step = |hash: u128, byte| (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b);
        let digest = id.bytes().fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, step);
        Self { owner: format!("{digest:032x}"), number: 0 }
    }
}

/// The lock file of another journal, as it tells the fates of that journal's calls.
pub(super) struct Neighbour {
    file: Option<File>,
    is_alive: bool,
}

impl Neighbour {
    pub fn open(journal: &Path, owner: &str) -> io::Result<Self> {
        let file = match File::open(lock_path(journal, owner)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            file => Some(file?),
        };
        Ok(Self { is_alive: !file.as_ref().map_or(Ok(true), is_abandoned)?, file })
    }

    pub fn fate(&mut self, call: u32) -> Fate {
        // Windows refuses to read a locked file. There the owner's next commit has to do.
        let mut mark = [0];
        let read = |file: &mut File| {
            file.seek(SeekFrom::Start(call.into())).and_then(|_| file.read(&mut mark))
        };
        match (self.file.as_mut().map(read), mark) {
            (Some(Ok(1)), [1]) => Fate::Left,
            _ if self.is_alive => Fate::Running,
            _ => Fate::Died,
        }
    }
}

impl Drop for Neighbour {
    fn drop(&mut self) {
        let _ = self.file.as_ref().map(File::unlock);
    }
}

/// The lock file of an owner that died.
pub(super) struct Litter {
    pub owner: String,
    /// Some of its calls had left before that.
    pub has_marks: bool,
    path: PathBuf,
    /// Its lock keeps a new owner, which has only just made the file, from relying on it.
    _file: File,
}

impl Litter {
    /// What cannot be read is passed over: it does no harm.
    pub fn beside(journal: &Path) -> impl Iterator<Item = Self> {
        let prefix = beside(journal, INFIX).into_os_string().into_encoded_bytes();
        let neighbours = journal.parent().and_then(|folder| folder.read_dir().ok());
        neighbours.into_iter().flatten().filter_map(move |entry| {
            let entry = entry.ok()?;
            let path = entry.path();
            let owner = path.as_os_str().as_encoded_bytes().strip_prefix(&*prefix)?;
            let owner = str::from_utf8(owner).ok().filter(|owner| is_owner(owner))?.to_owned();
            let size = entry.metadata().ok().filter(fs::Metadata::is_file)?.len();
            let file = File::open(&path).ok().filter(|file| is_abandoned(file).unwrap_or(false))?;
            Some(Self { owner, has_marks: size > 0, path, _file: file })
        })
    }

    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }
}

fn is_owner(name: &str) -> bool {
    name.len() == 32 && name.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn lock_path(journal: &Path, owner: &str) -> PathBuf {
    beside(journal, &format!("{INFIX}{owner}"))
}

/// Takes a shared lock if it can, so that two who ask at once do not take each other for the owner.
fn is_abandoned(file: &File) -> io::Result<bool> {
    match file.try_lock_shared() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
