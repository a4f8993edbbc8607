//! The smallest type that holds every value of several.

use crate::{DataType, Result};

/// ClickHouse's `getLeastSupertype`; Nothing for no types.
pub fn least_supertype(_types: &[DataType]) -> Result<DataType> {
    todo!()
}
