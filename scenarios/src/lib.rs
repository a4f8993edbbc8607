//! Lessons. Each is one Markdown file, in the format of `docs/writing-lessons.md`.
//!
//! [`Lesson::parse`] turns the file into steps of prose and SQL. [`play`] brings a session to any moment of it.
//! A number in the prose is a [`Claim`], which carries the query that gives it; [`check`] plays the whole lesson and
//! holds each claim against the engine. The closing challenge is judged by [`judge`], on the state that an attempt leaves.

mod challenge;
mod check;
mod course;
pub mod export;
mod lesson;
mod markdown;
mod parse;
mod play;

pub use challenge::{Difference, judge};
pub use check::{Report, check};
pub use course::{BUILT_IN, Term, course, glossary};
pub use lesson::{Challenge, Claim, Fault, Lens, Lesson, Passage, Pointer, Prediction, Script, Step};
pub use markdown::Node;
pub use play::{Played, Stop, play, verify};
