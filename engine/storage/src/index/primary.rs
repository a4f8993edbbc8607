//! Searching a part's sparse primary index.

use std::ops::Range;

use data::Column;
use data::sort::key_changes;

use super::first_where;
use super::interval::Point;
use super::key_condition::{KeyCondition, Outcome};
use crate::{Part, Schema};

/// A part's primary index, as ClickHouse holds it in memory.
pub struct Marks<'a> {
    pub loaded: &'a [Column],
    width: usize,
}

impl<'a> Marks<'a> {
    /// The key columns after one that changes at nearly every mark are not loaded.
    pub fn of(part: &'a Part, schema: &Schema) -> Self {
        let setting = schema.settings.text("primary_key_ratio_of_unique_prefix_values_to_skip_suffix_columns");
        let ratio = setting.parse().ok().filter(|ratio| 0.0 < *ratio && *ratio < 1.0).unwrap_or(f64::INFINITY);
        let is_nearly_unique = |column: &Column| {
            let changes = key_changes(std::slice::from_ref(column), column.len());
            changes.iter().skip(1).filter(|&&change| change != 0).count() as f64 / column.len() as f64 >= ratio
        };
        let width = schema.primary_key.bound.len();
        let columns = &part.primary_index[..width.min(part.primary_index.len())];
        let loaded = columns.iter().position(is_nearly_unique).map_or(columns.len(), |last| last + 1);
        Marks { loaded: &columns[..loaded], width }
    }

    /// The key at a mark, with `unknown` for what the index does not tell.
    pub fn key(&self, mark: usize, unknown: Point) -> Vec<Point> {
        let known = self.loaded.iter().filter(|column| mark < column.len()).map(|column| column.value(mark).into());
        known.chain(std::iter::repeat(unknown)).take(self.width).collect()
    }

    pub fn may_be(&self, outcome: Outcome, condition: &KeyCondition, granules: Range<usize>) -> bool {
        condition.may_be_between(
            outcome,
            &self.key(granules.start, Point::Lowest),
            &self.key(granules.end, Point::Highest),
        )
    }
}

/// Finds both ends of the one range of granules that may match.
pub fn binary_search(granules: usize, may_match: &dyn Fn(Range<usize>) -> bool) -> Vec<Range<usize>> {
    let start = first_where(1..granules, &|end| may_match(0..end)) - 1;
    let end = first_where(start + 1..granules, &|start| !may_match(start..granules));
    // ClickHouse trusts a start that the search has confirmed, so a contradictory range can still read a granule.
    (start + 1 < granules || (granules > 0 && may_match(start..end))).then_some(start..end).into_iter().collect()
}

/// Splits each range that may match into `fanout` pieces, down to single granules.
pub fn exclusion_search(granules: usize, fanout: usize, may_match: &dyn Fn(Range<usize>) -> bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut pending: Vec<_> = std::iter::once(0..granules).collect();
    while let Some(range) = pending.pop() {
        if range.is_empty() || !may_match(range.clone()) {
            continue;
        }
        if range.len() == 1 {
            found.push(range);
            continue;
        }
        let step = range.len().div_ceil(fanout);
        let ends = (range.start + 1..=range.end).rev().step_by(step);
        pending.extend(ends.map(|end| end.saturating_sub(step).max(range.start)..end));
    }
    found
}
