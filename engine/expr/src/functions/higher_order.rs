//! Functions that take a lambda.

use super::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
