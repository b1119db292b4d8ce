//! Why a call failed, as data. Nothing in this crate panics on bad input.

use std::{fmt, io};

use serde::Serialize;

/// A failure.
#[derive(Debug)]
pub enum Error {
    /// A header or a log is wrong, or a run could not finish.
    Problem(Box<KernelProblem>),
    /// The log could not be read or written.
    Io(io::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// What is wrong, and where.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KernelProblem {
    /// What a program may test.
    pub kind: Kind,
    /// The way to the fault, from the outside in, such as `["header", "action 2"]`.
    pub within: Vec<String>,
    /// The cause, for a person to read.
    pub message: String,
    /// The name or the number at fault, if there is one.
    pub value: Option<String>,
}

/// The kinds of problem that the kernel finds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "docs/errors.md explains each")]
pub enum Kind {
    Syntax,
    Missing,
    UnknownName,
    BadValue,
    Conflict,
    EventClash,
    ImpossibleEvent,
    Unsupported,
    Limit,
    Stalled,
    Failed,
}

impl Error {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        let problem = KernelProblem { kind, within: Vec::new(), message: message.into(), value: None };
        Self::Problem(Box::new(problem))
    }

    pub(crate) fn too_many_events(limit: u64) -> Self {
        Self::new(Kind::Limit, format!("the run passed the limit of {limit} events")).with_value(limit)
    }

    pub(crate) fn with_value(mut self, value: impl ToString) -> Self {
        if let Self::Problem(problem) = &mut self {
            problem.value = Some(value.to_string());
        }
        self
    }

    /// The same error, placed inside something larger.
    pub(crate) fn within(mut self, place: &str) -> Self {
        if let Self::Problem(problem) = &mut self {
            problem.within.insert(0, place.to_owned());
        }
        self
    }

    /// The error as it crosses to another language.
    pub fn problem(&self) -> KernelProblem {
        match self {
            Self::Problem(problem) => (**problem).clone(),
            Self::Io(error) => Self::new(Kind::Failed, error.to_string()).problem(),
        }
    }
}

/// Fails with a problem of this kind unless the condition holds.
pub(crate) fn require(condition: bool, kind: Kind, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::new(kind, otherwise)) }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = self.problem();
        problem.within.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&problem.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<serde_json::Error> for Error {
    /// A failure to get the text is no fault of the text, and is passed on as it is.
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { Self::Io(error.into()) } else { Self::new(Kind::Syntax, error.to_string()) }
    }
}
