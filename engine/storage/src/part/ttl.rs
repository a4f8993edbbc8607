//! Table, column and move TTLs.

use data::Result;
use expr::Context;

use super::write::SortedRows;
use crate::merge::Fates;
use crate::{Disk, Part, Schema};

/// Deletes the rows and resets the values that have expired by `context.now`.
pub fn expire(schema: &Schema, rows: SortedRows, fates: &mut Fates, context: &Context) -> Result<SortedRows> {
    todo!()
}

/// When a background merge would first have something to expire in the part, and whether that is all of it.
pub fn next_expiry(schema: &Schema, part: &Part) -> Option<Expiry> {
    todo!()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expiry {
    pub at: u64,
    pub whole_part_at: Option<u64>,
}

/// When the part is due on a disk other than its own, and which.
pub fn next_move(schema: &Schema, part: &Part) -> Option<(u64, Disk)> {
    todo!()
}
