//! The sizes of the blocks in which a merge or a mutation hands its rows to the writer. Both read a granule at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use data::sort::compare_rows;
use data::{Column, Result};
use expr::Context;

use crate::table::ROW_EXISTS;
use crate::{Format, MergeRule, Origin, Part, Schema};

/// How many of a granule's rows are at the start of `origins`, in order.
fn survivors(granule: &[Origin], origins: &[Origin]) -> usize {
    granule.iter().fold(0, |kept, origin| kept + usize::from(origins.get(kept) == Some(origin)))
}

/// What is left of each granule of the source, whose rows keep their order.
pub fn of_mutation(source: &Part, mut origins: &[Origin]) -> Vec<usize> {
    let mut blocks = Vec::new();
    for granule in 0..source.granules.count() {
        let kept = survivors(&source.origins[source.granules.rows(granule..granule + 1)], origins);
        blocks.push(kept);
        origins = &origins[kept..];
    }
    blocks.push(origins.len());
    blocks
}

/// A merge fills blocks of `merge_max_block_size`, but passes on as a block of its own a granule that it need not
/// look into. That moves the granules' bounds only in a Compact part, or where bytes limit a granule's rows.
pub fn of_merge(
    schema: &Schema,
    origins: &[Origin],
    sources: &[Arc<Part>],
    format: Format,
    context: &Context,
) -> Result<Vec<usize>> {
    let most = schema.settings.number("merge_max_block_size").clamp(1, u32::MAX.into()) as usize;
    let full = schema.settings.number("index_granularity");
    let is_even = |source: &Arc<Part>| source.granules.count() as u64 <= (source.rows() as u64).div_ceil(full);
    if format == Format::Wide && sources.iter().all(is_even) {
        return Ok(origins.chunks(most).map(<[_]>::len).collect());
    }
    // A granule may have lost its first rows to a TTL or a lightweight DELETE, and is then known by any of them.
    let lossless = origins.len() == sources.iter().map(|source| source.rows()).sum();
    let mut passed = BTreeMap::new();
    for granule in passed_granules(schema, sources, context)? {
        passed.extend(granule.iter().take(if lossless { 1 } else { granule.len() }).map(|&origin| (origin, granule)));
    }
    let whole_at = |row: usize| passed.get(&origins[row]);
    let (mut blocks, mut start) = (Vec::new(), 0);
    while start < origins.len() {
        let limit = origins.len().min(start.saturating_add(most));
        let end = match whole_at(start) {
            Some(granule) => start + survivors(granule, &origins[start..]),
            None => (start + 1..limit).find(|&row| whole_at(row).is_some()).unwrap_or(limit),
        };
        blocks.push(end - start);
        start = end;
    }
    Ok(blocks)
}

/// The granules that end before the next source's current granule begins.
fn passed_granules<'a>(schema: &Schema, sources: &'a [Arc<Part>], context: &Context) -> Result<Vec<&'a [Origin]>> {
    let keeps = schema.rule == MergeRule::Keep;
    let mut passed = Vec::new();
    if !keeps && !matches!(schema.rule, MergeRule::Replacing { is_deleted: None, .. }) {
        return Ok(passed);
    }
    let key = &schema.sorting_key;
    let keys_of = |source: &Arc<Part>| key.evaluate(&source.read(schema, &key.columns(), 0..source.rows(), context)?);
    let keys: Vec<Vec<Column>> = sources.iter().map(keys_of).collect::<Result<_>>()?;
    // Rows are (source, row). Equal keys come in the order of their sources, unless one replaces the other.
    let order = |left: (usize, usize), right: (usize, usize)| {
        let by_key = compare_rows(&keys[left.0], left.1, &keys[right.0], right.1);
        if keeps { by_key.then(left.0.cmp(&right.0)) } else { by_key }
    };
    // The merge never sees the rows that a lightweight DELETE hid.
    let masks: Vec<_> = sources.iter().map(|source| source.data.column(ROW_EXISTS).map(Column::numbers::<u8>)).collect();
    let is_visible = |source: usize, row: usize| masks[source].is_none_or(|mask| mask[row] != 0);
    for (own, source) in sources.iter().enumerate().filter(|(_, source)| keeps || source.name.level > 0) {
        let mut cursors: Vec<_> = (0..sources.len()).filter(|&other| other != own).map(|other| (other, 0)).collect();
        for rows in (0..source.granules.count()).map(|granule| source.granules.rows(granule..granule + 1)) {
            let visible = || rows.clone().filter(|&row| is_visible(own, row));
            let (Some(first), Some(last)) = (visible().next(), visible().next_back()) else { continue };
            cursors.retain_mut(|cursor| {
                while cursor.1 < sources[cursor.0].rows() && (!is_visible(cursor.0, cursor.1) || order(*cursor, (own, first)).is_lt()) {
                    cursor.1 += 1;
                }
                cursor.1 < sources[cursor.0].rows()
            });
            let precedes = |&(other, row): &(usize, usize)| {
                let granules = &sources[other].granules;
                let start = (granules.0[granules.of_row(row)] as usize..row).find(|&row| is_visible(other, row));
                order((own, last), (other, start.unwrap_or(row))).is_lt()
            };
            if cursors.iter().min_by(|&&left, &&right| order(left, right)).is_none_or(precedes) {
                passed.push(&source.origins[rows]);
            }
        }
    }
    Ok(passed)
}
