//! Expressions: [`bind`] types a syntax tree into a [`Bound`], which evaluates a block at a time.

pub mod aggregate;
mod array_kernels;
mod bind;
mod bind_aggregates;
mod bound;
mod context;
mod evaluate;
pub mod functions;
mod scope;
mod types;
mod values;

pub use bind::{Scope, bind};
pub use bound::{AggregateCall, Bound, Call, Monotonicity, Node, Set, WindowCall};
pub use context::Context;
pub use scope::{ColumnScope, Subqueries, is_selected};
pub use types::{check_suspicious, joined_item, pretty_name, resolve_type};
pub use values::read_values;
