//! What is stored of an `io::Error`. The serde names are frozen.

use std::error::Error;
use std::io::{self, ErrorKind};

use serde::{Deserialize, Serialize};

use super::recorded_error::RecordedError;

#[derive(Serialize, Deserialize)]
pub(super) struct IoError {
    /// The name of the variant.
    kind: String,
    /// The operating system's code, which also brings back a kind that has no stable name.
    code: Option<i32>,
    messages: RecordedError,
}

macro_rules! kinds {
    ($($Kind:ident)*) => { &[$((stringify!($Kind), ErrorKind::$Kind)),*] };
}

const KINDS: &[(&str, ErrorKind)] = kinds! {
    NotFound PermissionDenied ConnectionRefused ConnectionReset HostUnreachable NetworkUnreachable
    ConnectionAborted NotConnected AddrInUse AddrNotAvailable NetworkDown BrokenPipe AlreadyExists
    WouldBlock NotADirectory IsADirectory DirectoryNotEmpty ReadOnlyFilesystem StaleNetworkFileHandle
    InvalidInput InvalidData TimedOut WriteZero StorageFull NotSeekable QuotaExceeded FileTooLarge
    ResourceBusy ExecutableFileBusy Deadlock CrossesDevices TooManyLinks InvalidFilename
    ArgumentListTooLong Interrupted Unsupported UnexpectedEof OutOfMemory Other
};

impl From<&io::Error> for IoError {
    fn from(error: &io::Error) -> Self {
        let messages = RecordedError::with_sources(error.to_string(), error.source());
        Self { kind: format!("{:?}", error.kind()), code: error.raw_os_error(), messages }
    }
}

impl From<IoError> for io::Error {
    fn from(IoError { kind: name, code, messages }: IoError) -> Self {
        let known = KINDS.iter().find(|(known, _)| *known == name);
        let kind = known.map_or(ErrorKind::Other, |&(_, kind)| kind);
        // The error may have had a message of its own, or a code of another operating system.
        let bare = code.map_or_else(|| kind.into(), Self::from_raw_os_error);
        let is_same =
            format!("{:?}", bare.kind()) == name && bare.to_string() == format!("{messages:#}");
        if is_same { bare } else { Self::new(kind, messages) }
    }
}
