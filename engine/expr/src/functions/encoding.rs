//! Functions that encode and decode.

use super::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
