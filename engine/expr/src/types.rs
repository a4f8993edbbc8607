//! From a type as written to the type.

use data::{DataType, Result};
use sql::ast::TypeName;

/// `Nested(…)` gives an array of named tuples.
pub fn resolve_type(name: &TypeName) -> Result<DataType> {
    todo!()
}
