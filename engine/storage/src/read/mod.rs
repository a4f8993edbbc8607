//! Reading a table: first choose granules, then scan them.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use data::{Block, Field, Result};
use expr::{Bound, Context};

use crate::merge::Fates;
use crate::{Part, PartName, Schema};

/// The layers of pruning, in the order applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    /// A condition on `_part` or `_partition_id`.
    VirtualColumns,
    MinMax,
    Partition,
    PrimaryKey,
    /// By its position in `schema.skip_indexes`.
    SkipIndex(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Read,
    /// A skip index rejected it, but FINAL needs it for a newer version that it may hold.
    ReadForFinal,
    /// `count()` took its row count from the marks.
    Counted,
    Skipped(Layer),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartPlan {
    pub part: PartName,
    /// Ranges of granules that cover the part, in order.
    pub granules: Vec<(Range<usize>, Verdict)>,
}

/// One block of `EXPLAIN indexes = 1`.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerReport {
    pub layer: Layer,
    /// The key expressions that the condition uses.
    pub keys: Vec<String>,
    pub condition: String,
    /// "binary search" or "generic exclusion search".
    pub search: Option<&'static str>,
    /// Kept, and offered.
    pub parts: (usize, usize),
    pub granules: (usize, usize),
}

/// Holds no data, so history can keep it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadPlan {
    /// In step with the parts that were offered.
    pub parts: Vec<PartPlan>,
    pub layers: Vec<LayerReport>,
    /// Selected for reading, as EXPLAIN ESTIMATE counts them.
    pub parts_read: usize,
    pub granules_read: usize,
    pub rows_read: usize,
}

/// One table's share of a query.
pub struct Read<'a> {
    pub schema: &'a Schema,
    /// The active parts, in order.
    pub parts: &'a [Arc<Part>],
    /// All that is known to hold of the rows wanted, PREWHERE included. It only prunes; the caller filters.
    pub filter: Option<&'a Bound>,
    /// Applied by the scan, before FINAL.
    pub prewhere: Option<&'a Bound>,
    pub is_final: bool,
    pub context: &'a Context,
}

/// What FINAL did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FinalReport {
    /// Rows in key ranges where parts overlap, which went through the merge.
    pub rows_merged: usize,
    /// Rows that were passed straight through.
    pub rows_passed: usize,
    pub fates: Fates,
}

/// `_part`, `_partition_id`, `_part_offset` and the others.
pub fn virtual_columns(schema: &Schema) -> Vec<Field> {
    todo!()
}

impl Read<'_> {
    /// Honours `force_primary_key`, `force_data_skipping_indices` and their kin.
    pub fn plan(&self) -> Result<ReadPlan> {
        todo!()
    }

    /// For `SELECT count()`: marks as [`Verdict::Counted`] the granules that ClickHouse need not read, and gives
    /// their rows. The caller scans and filters the rest.
    pub fn count_from_marks(&self, plan: &mut ReadPlan) -> Result<usize> {
        todo!()
    }

    /// Feeds `sink` the stored and virtual columns in `fields`, without lightweight-deleted rows, in blocks of
    /// about `BLOCK_ROWS`, in the order that ClickHouse gives on one thread.
    pub fn scan(
        &self,
        plan: &ReadPlan,
        fields: &[Field],
        sink: &mut dyn FnMut(Block) -> Result<ControlFlow<()>>,
    ) -> Result<Option<FinalReport>> {
        todo!()
    }
}
