//! Merging: one algorithm for each engine, which serves inserts, merges and FINAL.

pub mod selector;

use std::sync::Arc;

use data::Result;
use expr::Context;

use crate::part::write::SortedRows;
use crate::{FileIds, Origin, Part, PartName, Schema};

/// The rows that did not come through, and why.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fates(pub Vec<Fate>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fate {
    pub row: Origin,
    pub cause: Cause,
    /// The row that replaced, absorbed or cancelled it; itself where there is none.
    pub by: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// By a greater version.
    OlderVersion,
    /// By a later row, with an equal version or none.
    EarlierInsert,
    /// Summed or aggregated into the other row.
    Absorbed,
    /// All its key's sums came to zero.
    ZeroSum,
    /// By a row of the opposite sign, or a later state.
    Collapsed,
    /// A winning `is_deleted` row or an unmatched cancel row, which FINAL hides or CLEANUP removes.
    Tombstone,
    /// By OPTIMIZE … DEDUPLICATE.
    Duplicate,
    /// By a mutation or a lightweight DELETE.
    Deleted,
    Expired,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MergeOptions {
    pub cleanup: bool,
    /// The columns of DEDUPLICATE BY; all of them for a bare DEDUPLICATE.
    pub deduplicate: Option<Vec<String>>,
    /// False under SYSTEM STOP TTL MERGES.
    pub expire: bool,
}

/// Applies the engine's rule to the sorted rows of an insert.
pub fn collapse_inserted(schema: &Schema, rows: SortedRows, fates: &mut Fates) -> Result<SortedRows> {
    todo!()
}

/// Merges one or more parts of a partition, given in order. The result may have no rows.
pub fn merge_parts(
    schema: &Schema,
    sources: &[Arc<Part>],
    name: PartName,
    options: &MergeOptions,
    file_ids: &mut FileIds,
    context: &Context,
) -> Result<(Part, Fates)> {
    todo!()
}
