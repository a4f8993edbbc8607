//! Functions of strings.

use super::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
