//! Functions that read JSON text.

use super::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
