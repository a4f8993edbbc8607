//! Reading the chosen granules.

use std::ops::{ControlFlow, Range};

use data::{BLOCK_ROWS, Block, Field, Result, with_fields};

use super::{FinalReport, Read, ReadPlan};
use crate::MergeRule;
use crate::merge::rules::Source;
use crate::table::ROW_EXISTS;

pub(super) type Sink<'a> = dyn FnMut(Block) -> Result<ControlFlow<()>> + 'a;

/// The rows, a block's worth at a time.
pub(super) fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(BLOCK_ROWS).map(move |start| start..rows.end.min(start + BLOCK_ROWS))
}

impl Read<'_> {
    /// Feeds `sink` the stored and virtual columns in `fields`, without lightweight-deleted rows, in blocks of
    /// about `BLOCK_ROWS`, in the order that ClickHouse gives on one thread.
    pub fn scan(
        &self,
        plan: &ReadPlan,
        fields: &[Field],
        sink: &mut dyn FnMut(Block) -> Result<ControlFlow<()>>,
    ) -> Result<Option<FinalReport>> {
        if self.is_final && self.schema.rule != MergeRule::Keep {
            return self.scan_final(plan, fields, sink).map(Some);
        }
        for (position, part_plan) in plan.parts.iter().enumerate() {
            for granules in part_plan.ranges_read() {
                if self.scan_granules(position, granules, fields, sink)?.is_break() {
                    return Ok(None);
                }
            }
        }
        Ok(None)
    }

    /// Some granules of the part at `position`, without FINAL.
    pub fn scan_granules(
        &self,
        position: usize,
        granules: Range<usize>,
        fields: &[Field],
        sink: &mut Sink,
    ) -> Result<ControlFlow<()>> {
        for rows in blocks(self.parts[position].granules.rows(granules)) {
            let block = self.visible_rows(position, fields, rows)?.data;
            if block.rows > 0 && sink(block)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub(super) fn has_deleted_rows(&self, position: usize) -> bool {
        self.parts[position].data.column(ROW_EXISTS).is_some() && self.context.settings.flag("apply_deleted_mask")
    }

    /// Those of the rows that are not deleted and pass PREWHERE.
    pub(super) fn visible_rows(&self, position: usize, fields: &[Field], rows: Range<usize>) -> Result<Source> {
        let part = &self.parts[position];
        let needed = with_fields(fields, self.prewhere.iter().flat_map(|prewhere| prewhere.columns()));
        let data = self.columns(position, &needed, rows.clone())?;
        let mut source = Source { data, origins: part.origins.slice(rows.clone()), level: part.name.level };
        if let Some(exists) = part.data.column(ROW_EXISTS).filter(|_| self.has_deleted_rows(position)) {
            source.filter(&exists.numbers::<u8>()[rows]);
        }
        if let Some(prewhere) = self.prewhere {
            let matches = prewhere.matches(&source.data)?;
            keep_first_columns(&mut source.data, fields.len());
            source.filter(&matches);
        }
        Ok(source)
    }

    fn columns(&self, position: usize, fields: &[Field], rows: Range<usize>) -> Result<Block> {
        let columns = fields.iter().map(|field| match self.is_stored(&field.name) {
            true => self.parts[position].read_column(self.schema, field, rows.clone(), self.context),
            false => self.virtual_column(position, field, rows.clone()),
        });
        Ok(Block { fields: fields.to_vec(), columns: columns.collect::<Result<_>>()?, rows: rows.len() })
    }
}

pub(super) fn keep_first_columns(block: &mut Block, count: usize) {
    block.fields.truncate(count);
    block.columns.truncate(count);
}
