//! Functions of tuples and maps.

use super::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
