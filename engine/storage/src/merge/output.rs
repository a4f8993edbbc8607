//! Writing the part that a merge gives.

use std::cmp::{max_by, min_by};
use std::sync::Arc;

use data::{Block, Result, Value};
use expr::Context;

use super::rules::rule_fields;
use crate::part::write::{SortedRows, choose_format, cut_granules, minmax};
use crate::part::{Links, blocks, ttl};
use crate::{Disk, FileIds, Format, Granules, MergeRule, Part, PartName, Schema};

/// A vertical merge notes each row's source in seven bits.
const MOST_VERTICAL_SOURCES: usize = 127;

pub(super) struct Output<'a> {
    pub schema: &'a Schema,
    pub sources: &'a [Arc<Part>],
    pub is_deduplicated: bool,
    pub context: &'a Context,
}

/// The empty part with which a plain table covers one that it drops.
pub fn empty_cover(schema: &Schema, part: &Part, file_ids: &mut FileIds, context: &Context) -> Result<Part> {
    let data = Block::empty(schema.columns.stored.clone());
    let rows = SortedRows { partition: part.partition.clone(), data, origins: Default::default() };
    let name = PartName { level: part.name.level + 1, ..part.name.clone() };
    let output = Output { schema, sources: &[], is_deduplicated: false, context };
    Ok(Part { disk: part.disk, ..output.write(rows, None, name, file_ids)? })
}

impl Output<'_> {
    /// In a vertical merge, `source_granules` has for each row the size of the granule that it came from.
    pub fn write(
        &self,
        rows: SortedRows,
        source_granules: Option<&[u32]>,
        name: PartName,
        file_ids: &mut FileIds,
    ) -> Result<Part> {
        let (&Output { schema, sources, context, .. }, format) = (self, self.format());
        let blocks = blocks::of_merge(schema, &rows.origins, sources, format, source_granules, context)?;
        let granules = match source_granules {
            Some(_) => Granules(
                [0].iter()
                    .chain(&blocks)
                    .scan(0, |end, &rows| {
                        *end += rows as u32;
                        Some(*end)
                    })
                    .collect(),
            ),
            None => cut_granules(schema, &rows.data, &blocks, format)?,
        };
        let filled: Vec<&Part> = sources.iter().map(Arc::as_ref).filter(|source| source.rows() > 0).collect();
        let minmax = self.minmax(&rows.data, &filled);
        let mut part = Part::assemble(schema, rows, minmax, name, format, granules, context)?;

        let indexed = schema.settings.flag("materialize_skip_indexes_on_merge");
        let may_lose_rows = schema.rule != MergeRule::Keep || part.rows() < self.source_rows();
        let projected = |name: &str| match schema.settings.text("deduplicate_merge_projection_mode") {
            "drop" if schema.rule != MergeRule::Keep => false,
            _ => may_lose_rows || sources.iter().all(|source| source.projections.contains_key(name)),
        };
        part.build_indexes(schema, &part.data.clone(), &|_| indexed, &projected)?;
        part.ttl_ranges = ttl::merged_ranges(schema, &part.data, &filled, context)?;
        ttl::drop_expired_columns(schema, &mut part, context);
        // A merge never brings data back to a warmer volume.
        let coldest = sources.iter().map(|source| source.disk).max();
        part.disk = ttl::disk_due(schema, &part, context.now).or(coldest).unwrap_or(Disk::Default);
        part.list_files(schema, &Links::default(), file_ids);
        Ok(part)
    }

    fn source_rows(&self) -> usize {
        self.sources.iter().map(|source| source.rows()).sum()
    }

    fn source_bytes(&self) -> u64 {
        self.sources.iter().map(|source| source.uncompressed_bytes()).sum()
    }

    fn format(&self) -> Format {
        match self.sources.iter().any(|source| source.format == Format::Wide) {
            true => Format::Wide,
            false => choose_format(self.schema, self.source_bytes(), self.source_rows()),
        }
    }

    /// Whether ClickHouse would merge the keys first and then each other column. The rows come out the same, but
    /// in other granules.
    pub fn is_vertical(&self) -> bool {
        let (schema, now) = (self.schema, self.context.now);
        let setting = |name| schema.settings.number(name);
        let has_expired = |source: &Arc<Part>| ttl::next_expiry(schema, source).is_some_and(|expiry| expiry.at <= now);
        let other_columns = || {
            let mut keys = [schema.sorting_key.columns(), rule_fields(schema)].concat();
            keys.extend(schema.columns.stored.first().filter(|_| keys.is_empty()).cloned());
            let indexed = schema.skip_indexes.iter().map(|index| index.key.columns());
            keys.extend(indexed.filter(|columns| columns.len() > 1).flatten());
            keys.extend(schema.projections.iter().flat_map(|projection| projection.columns.clone()));
            schema.columns.stored.iter().filter(|field| !keys.contains(field)).count() as u64
        };
        self.source_rows() as u64 >= setting("vertical_merge_algorithm_min_rows_to_activate")
            && self.source_bytes() >= setting("vertical_merge_algorithm_min_bytes_to_activate")
            && other_columns() >= setting("vertical_merge_algorithm_min_columns_to_activate")
            && setting("enable_vertical_merge_algorithm") > 0
            && setting("index_granularity_bytes") > 0
            && self.format() == Format::Wide
            && self.sources.len() <= MOST_VERTICAL_SOURCES
            && !(self.is_deduplicated || self.combines_rows() || self.sources.iter().any(has_expired))
    }

    fn combines_rows(&self) -> bool {
        matches!(self.schema.rule, MergeRule::Summing { .. } | MergeRule::Aggregating)
    }

    /// Unless the merge may drop rows, the sources' bounds are combined. So they still cover the rows that were
    /// absorbed or lightweight-deleted.
    fn minmax(&self, data: &Block, sources: &[&Part]) -> Vec<(Value, Value)> {
        let mut bounds = minmax(self.schema, data);
        let visible_rows: usize = sources.iter().map(|source| source.visible_rows()).sum();
        let keeps_rows = self.combines_rows() || (self.schema.rule == MergeRule::Keep && data.rows == visible_rows);
        for source in sources.iter().filter(|_| keeps_rows && !self.is_deduplicated) {
            if bounds.is_empty() {
                bounds.clone_from(&source.minmax);
            }
            for ((least, greatest), (low, high)) in bounds.iter_mut().zip(&source.minmax) {
                *least = min_by(&*least, low, |a, b| a.compare(b)).clone();
                *greatest = max_by(&*greatest, high, |a, b| a.compare(b)).clone();
            }
        }
        bounds
    }
}
