//! Conversion between types, as CAST, the `toType` functions and INSERT do it.
#![allow(unused_variables)]

use crate::{Column, DataType, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// CAST and `toUInt8`: numbers wrap, bad text is an error.
    Plain,
    /// `toUInt8OrZero`: bad text gives the default.
    OrZero,
    /// `toUInt8OrNull`: bad text gives NULL. The target is Nullable.
    OrNull,
    /// `accurateCast`: a value that does not fit is an error.
    Accurate,
    /// `accurateCastOrNull`: a value that does not fit gives NULL. The target is Nullable.
    AccurateOrNull,
}

/// Types that cannot be converted are an error even with no rows.
pub fn cast(column: &Column, from: &DataType, to: &DataType, mode: Mode) -> Result<Column> {
    todo!()
}
