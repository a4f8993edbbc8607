//! The syntax tree. Syntax that the model has no use for is refused by the parser, so none is here.

mod definition;
mod expression;
mod query;
mod statement;
mod walk;

pub use definition::*;
pub use expression::*;
pub use query::*;
pub use statement::*;
