//! The one error type: ClickHouse's code and name, a message, and the place in the statement.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::Code;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A byte range in the text of one statement. The default, empty at 0, means "no place".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

/// One pointer wide, which keeps every `?` short.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug, PartialEq)]
pub struct ErrorDetails {
    pub code: Code,
    pub message: String,
    pub span: Option<Span>,
}

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(code: Code, message: fmt::Arguments) -> Self {
        Self(Box::new(ErrorDetails { code, message: message.to_string(), span: None }))
    }

    /// Points the error at `span`, unless something nearer the cause already has.
    pub fn at(mut self, span: Span) -> Self {
        if span != Span::default() {
            self.span.get_or_insert(span);
        }
        self
    }

    /// For errors from a stored expression, whose spans belong to an earlier statement.
    pub fn unplaced(mut self) -> Self {
        self.span = None;
        self
    }

    /// For an error in a piece of text that starts at `offset` in a longer one.
    pub fn shifted(mut self, offset: usize) -> Self {
        self.span = self.span.map(|Span { start, end }| Span { start: start + offset, end: end + offset });
        self
    }

    pub fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.message = reword(&self.message);
        self
    }

    pub fn is_not_modelled(&self) -> bool {
        self.code == Code::NOT_MODELLED
    }
}

impl Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorDetails {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(number) = self.code.number {
            write!(f, "Code: {number}. ")?;
        }
        write!(f, "{} ({})", self.message, self.code.name)
    }
}

impl std::error::Error for Error {}

/// `error!(BAD_ARGUMENTS, "…{x}")`
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => { $crate::Error::new($crate::Code::$code, format_args!($($message)+)) };
}

/// Returns early with an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// The refusal that names a construct: `not_modelled!("the function {name}")`.
#[macro_export]
macro_rules! not_modelled {
    ($($construct:tt)+) => { $crate::error!(NOT_MODELLED, "Partscope does not model {}", format_args!($($construct)+)) };
}
