//! Why a file gave no PTX.

use std::fmt::Display;
use std::io;

/// Why a file or a module in it gave no PTX. It prints as one line with the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file is of no [`Format`](crate::Format). It may be plain PTX.
    UnknownFormat,
    /// The file is sound, and holds no PTX.
    NoPtx,
    /// The file is truncated, or its headers do not fit its contents.
    Damaged,
    /// It is a thin archive, or uses a version or compression that this library does not read.
    Unsupported,
    /// The module is larger than 2 GiB, or does not fit in memory.
    TooLarge,
    /// The modules are out of all proportion to the file. [`Options::any_size`](crate::Options::any_size) allows that.
    ExpandsTooFar,
    /// Reading failed.
    Io,
}

impl Error {
    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn damaged(what: impl Display, cause: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, format!("{what} is truncated or damaged: {cause}"))
    }

    pub(crate) fn within(self, place: impl Display) -> Self {
        Self { message: format!("in {place}: {}", self.message), ..self }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}
