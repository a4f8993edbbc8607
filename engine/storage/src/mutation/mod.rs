//! Mutations: one planner says which files change, and serves execution, dry runs and estimates.

mod apply;
mod command;
mod plan;
mod rows;
mod validate;

pub use apply::{Effect, apply, preview};
pub use command::{assignments_of, expressions_of, filter_of, masking, scope_of};
pub use plan::{Plan, plan};
pub use validate::{check_against_parts, check_against_pending, validate};
