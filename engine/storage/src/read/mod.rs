//! Reading a table: first choose granules, then scan them.

mod count;
mod demands;
mod explain;
mod faults;
mod final_merge;
mod prune;
mod scan;
mod virtuals;

use std::ops::Range;
use std::sync::Arc;

use expr::{Bound, Context};

pub use self::explain::LayerCheck;
pub(crate) use self::faults::refuse_index_faults;
pub use self::virtuals::virtual_columns;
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
    /// Under FINAL, takes back the granules whose keys overlap those that the skip indexes chose.
    PrimaryKeyExpand,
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

impl Verdict {
    pub fn is_read(self) -> bool {
        matches!(self, Verdict::Read | Verdict::ReadForFinal)
    }
}

impl PartPlan {
    fn new(part: &Part, verdicts: &[Verdict]) -> PartPlan {
        let mut end = 0;
        let ranges = verdicts.chunk_by(PartialEq::eq).map(|alike| {
            end += alike.len();
            (end - alike.len()..end, alike[0])
        });
        PartPlan { part: part.name.clone(), granules: ranges.collect() }
    }

    /// One for each granule.
    pub fn verdicts(&self) -> Vec<Verdict> {
        self.granules.iter().flat_map(|(range, verdict)| range.clone().map(|_| *verdict)).collect()
    }

    /// The ranges of granules to read, with neighbours joined.
    pub fn ranges_read(&self) -> Vec<Range<usize>> {
        let stretches = self.granules.chunk_by(|left, right| left.1.is_read() == right.1.is_read());
        let read = stretches.filter(|stretch| stretch[0].1.is_read());
        read.map(|stretch| stretch[0].0.start..stretch[stretch.len() - 1].0.end).collect()
    }
}

impl ReadPlan {
    /// The `Ranges` of EXPLAIN.
    pub fn ranges(&self) -> usize {
        self.parts.iter().map(|part| part.ranges_read().len()).sum()
    }

    fn add_up(&mut self, parts: &[Arc<Part>], schema: &Schema) {
        (self.parts_read, self.granules_read, self.rows_read) = (0, 0, 0);
        for (part, plan) in parts.iter().zip(&self.parts) {
            let ranges = plan.ranges_read();
            self.parts_read += usize::from(!ranges.is_empty());
            for range in ranges {
                self.granules_read += range.len();
                let rows = match part.has_final_mark {
                    true => part.granules.rows(range).len(),
                    // Marks without row counts take the last granule for a full one.
                    false => range.len().saturating_mul(schema.settings.number("index_granularity") as usize),
                };
                self.rows_read = self.rows_read.saturating_add(rows);
            }
        }
    }
}
