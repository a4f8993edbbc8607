//! From rows to parts.

use std::sync::Arc;

use data::{Block, Buffer, Result};
use expr::Context;

use crate::{Disk, FileIds, Origin, Part, PartName, PartitionValue, Schema};

/// The rows of one partition, in key order, with all the table's stored columns.
#[derive(Clone, Debug)]
pub struct SortedRows {
    pub partition: Arc<PartitionValue>,
    pub data: Block,
    pub origins: Buffer<Origin>,
}

/// One partition's share of an inserted block.
pub struct Inserted {
    pub rows: SortedRows,
    /// 1 if the engine's merge has been applied, as `optimize_on_insert` does; otherwise 0.
    pub level: u32,
    pub fates: crate::merge::Fates,
}

impl SortedRows {
    /// What insert deduplication compares.
    pub fn checksum(&self) -> u128 {
        todo!()
    }
}

/// Splits a block by partition, in ClickHouse's order, then sorts and collapses each share. A share may be left
/// with no rows. The block's rows get consecutive origins.
pub fn prepare(schema: &Schema, block: &Block, first_origin: Origin, context: &Context) -> Result<Vec<Inserted>> {
    todo!()
}

/// Writes the part of an INSERT, on the disk that its TTL asks for.
pub fn write_inserted(
    schema: &Schema,
    rows: SortedRows,
    name: PartName,
    file_ids: &mut FileIds,
    context: &Context,
) -> Result<Part> {
    todo!()
}

/// Writes the part that a merge of `sources` gives.
pub fn write_merged(
    schema: &Schema,
    rows: SortedRows,
    name: PartName,
    sources: &[Arc<Part>],
    disk: Disk,
    file_ids: &mut FileIds,
    context: &Context,
) -> Result<Part> {
    todo!()
}
