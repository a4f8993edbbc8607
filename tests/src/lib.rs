//! What holds the model to real ClickHouse.
//!
//! The [`Oracle`] is ClickHouse 25.8 itself, and the [`Model`] answers in the same terms, so that a test can put one
//! script to both.

pub mod differential;
pub mod grammar;
mod model;
mod oracle;
pub mod python;
pub mod script;

pub use model::{Model, with_big_stack};
pub use oracle::{Failure, Oracle, Reply};
