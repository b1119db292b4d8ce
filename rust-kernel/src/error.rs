//! Why a call failed.

use std::{fmt, io};

/// A failure. Nothing in this crate panics on bad input.
#[derive(Debug)]
pub enum Error {
    /// A header or a log is wrong; the text says where and why.
    Invalid(String),
    /// The run emitted more events than allowed.
    TooManyEvents(u64),
    /// More items than this were in the system at once.
    TooManyItems(usize),
    /// The clock stood still at this time while events went on: a loop takes no time.
    Stalled(f64),
    /// The log could not be written.
    Io(io::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) => f.write_str(message),
            Self::TooManyEvents(limit) => write!(f, "the run passed the limit of {limit} events"),
            Self::TooManyItems(limit) => {
                write!(f, "the run passed the limit of {limit} items in the system at once")
            }
            Self::Stalled(t) => {
                write!(f, "the clock is stuck at {}: a loop takes no time", crate::time_text(*t))
            }
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}
