//! The Values format: literals where possible, expressions where not.

use data::text::InputRows;
use data::{Field, Result};

use crate::Scope;

/// An error's span is within `text`.
pub fn read_values(
    text: &str,
    fields: &[Field],
    options: &sql::ParseOptions,
    scope: &mut dyn Scope,
) -> Result<InputRows> {
    todo!()
}
