//! The ways in which answering can fail.

use crate::Diagnostic;

/// A result with trendagg's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer. None of these names a file: the caller knows which it opened.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text of a query or rule is refused.
    #[error(transparent)]
    Text(#[from] Box<Diagnostic>),
    /// The events cannot be read, or hold a value that a query cannot use.
    #[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    Input {
        /// The line at fault, from 1, where there is one.
        line: Option<u64>,
        /// What is wrong, and the fix where there is one.
        cause: String,
    },
    /// The engine does not answer this kind of query.
    #[error("query {} needs {feature}", query + 1)]
    Declined {
        /// The query's place in its file, from 0.
        query: usize,
        /// What the engine lacks, as a noun phrase: "a pair condition".
        feature: String,
    },
    /// The events break a constraint that was being checked.
    #[error("the constraint on line {constraint_line} is violated by {cause}")]
    Violated {
        /// Where the constraint starts in its file.
        constraint_line: usize,
        /// The events' lines, and the condition that fails.
        cause: String,
    },
    /// A stated limit was reached.
    #[error("the limit of {limit} {what} was reached; {flag} raises it")]
    Limit {
        /// What is counted, in the plural: "template states".
        what: &'static str,
        /// The most that is allowed.
        limit: u64,
        /// The flag that sets the limit.
        flag: &'static str,
    },
}

impl Error {
    /// A fault in one line of the events.
    pub fn at_line(line: u64, cause: impl Into<String>) -> Self {
        Self::Input { line: Some(line), cause: cause.into() }
    }

    /// A fault in the events as a whole.
    pub fn input(cause: impl Into<String>) -> Self {
        Self::Input { line: None, cause: cause.into() }
    }

    /// An engine's refusal of one query.
    pub fn declined(query: usize, feature: impl Into<String>) -> Self {
        Self::Declined { query, feature: feature.into() }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Text(Box::new(diagnostic))
    }
}
