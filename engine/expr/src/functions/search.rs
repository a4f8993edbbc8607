//! Functions that search strings.

use super::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
