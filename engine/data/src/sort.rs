//! Ordering rows by several columns.
#![allow(unused_variables)]

use std::cmp::Ordering;

use crate::Column;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Direction {
    pub descending: bool,
    /// NULL and NaN come last in either direction unless this is set.
    pub nulls_first: bool,
}

/// The stable order of `rows` rows, or `None` if they are in order already.
/// With a `limit`, a returned order may stop after that many rows.
pub fn permutation(keys: &[(Column, Direction)], rows: usize, limit: Option<usize>) -> Option<Vec<u32>> {
    todo!()
}

/// Compares rows of two keys of one layout, ascending. For binary searches, not for whole columns.
pub fn compare_rows(left: &[Column], left_row: usize, right: &[Column], right_row: usize) -> Ordering {
    todo!()
}

/// 1 for the first row and for each whose key differs from the row before.
pub fn key_changes(keys: &[Column], rows: usize) -> Vec<u8> {
    todo!()
}
