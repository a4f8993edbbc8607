//! The sizes of the blocks in which a merge or a mutation hands its rows to the writer. Both read a granule at a time.

use std::sync::Arc;

use data::sort::compare_rows;
use data::{Arrange, Column, Result, Run};
use expr::Context;

use crate::table::ROW_EXISTS;
use crate::{Format, Granules, MergeRule, Origin, Part, Schema};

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
///
/// A vertical merge, which has `source_granules`, ends a block at the mean size of the granules that its rows came
/// from, and each block is a granule.
pub fn of_merge(
    schema: &Schema,
    origins: &[Origin],
    sources: &[Arc<Part>],
    format: Format,
    source_granules: Option<&[u32]>,
    context: &Context,
) -> Result<Vec<usize>> {
    let most = schema.settings.number("merge_max_block_size").clamp(1, u32::MAX.into()) as usize;
    let full = schema.settings.number("index_granularity");
    let is_even = |source: &Arc<Part>| source.granules.count() as u64 <= (source.rows() as u64).div_ceil(full);
    if format == Format::Wide && source_granules.is_none() && sources.iter().all(is_even) {
        return Ok(origins.chunks(most).map(<[_]>::len).collect());
    }
    // A granule may have lost its first rows to a TTL or a lightweight DELETE, and is then known by any of them.
    let lossless = origins.len() == sources.iter().map(|source| source.rows()).sum();
    let mut passed = Vec::new();
    for granule in passed_granules(schema, sources, context)? {
        passed.extend(granule.iter().take(if lossless { 1 } else { granule.len() }).map(|&origin| (origin, granule)));
    }
    passed.arrange_by_key(|(origin, _)| *origin);
    let whole_at =
        |row: usize| passed.binary_search_by_key(&origins[row], |(origin, _)| *origin).ok().map(|at| passed[at].1);
    let (mut blocks, mut start) = (Vec::new(), 0);
    while start < origins.len() {
        let limit = origins.len().min(start.saturating_add(most));
        let end = match whole_at(start) {
            Some(granule) => start + survivors(granule, &origins[start..]),
            None => {
                let mut sum = 0;
                let mut is_full = |end: usize| {
                    let rows = (end - start) as u64;
                    sum += source_granules.map_or(0, |sizes| u64::from(sizes[end - 1]));
                    source_granules.is_some() && rows >= sum / rows
                };
                (start + 1..limit).find(|&row| is_full(row) || whole_at(row).is_some()).unwrap_or(limit)
            }
        };
        blocks.push(end - start);
        start = end;
    }
    Ok(blocks)
}

/// For each row, how many rows of its granule a merge sees.
pub fn granule_sizes(part: &Part) -> Column {
    let (mask, mut sizes) = (part.data.column(ROW_EXISTS), Vec::with_capacity(part.rows()));
    for rows in (0..part.granules.count()).map(|granule| part.granules.rows(granule..granule + 1)) {
        let visible = mask.map_or(rows.len(), |mask| data::mask::count(&mask.numbers()[rows.clone()]));
        sizes.resize(rows.end, visible as u32);
    }
    sizes.into()
}

/// The granules that end before the next source's current granule begins.
fn passed_granules<'a>(schema: &Schema, sources: &'a [Arc<Part>], context: &Context) -> Result<Vec<&'a [Origin]>> {
    let keeps = schema.rule == MergeRule::Keep;
    let mut passed = Vec::new();
    if !keeps && !matches!(schema.rule, MergeRule::Replacing { is_deleted: None, .. }) {
        return Ok(passed);
    }
    let visible = sources.iter().map(|source| visible_keys(schema, source, context));
    let (keys, cuts): (Vec<Vec<Column>>, Vec<Granules>) = visible.collect::<Result<_>>()?;
    let runs = crate::merge::interleaved_runs(cuts.iter().map(|cuts| cuts.rows(0..cuts.count()).len()), &keys);
    // Rows are (source, row). Equal keys come in the order of their sources, unless one replaces the other.
    let precedes = |left: (u32, usize), right: (u32, usize)| {
        let by_key = compare_rows(&keys[left.0 as usize], left.1, &keys[right.0 as usize], right.1);
        by_key.is_lt() || (keeps && by_key.is_eq() && left.0 < right.0)
    };
    for (position, run) in runs.iter().enumerate() {
        let (source, own) = (&sources[run.source as usize], &cuts[run.source as usize]);
        for number in own.of_row(run.range().start)..=own.of_row(run.range().end - 1) {
            let granule = own.rows(number..number + 1);
            if granule.is_empty() || granule.start < run.range().start || !(keeps || source.name.level > 0) {
                continue;
            }
            let is_after =
                |earlier: &Run| precedes((earlier.source, earlier.range().end - 1), (run.source, granule.start));
            let is_before = |later: &Run| {
                let granules = &cuts[later.source as usize];
                let start = granules.0[granules.of_row(later.start as usize)] as usize;
                precedes((run.source, granule.end - 1), (later.source, start))
            };
            if runs[..position].last().is_none_or(is_after) && runs.get(position + 1).is_none_or(is_before) {
                passed.push(&source.origins[source.granules.rows(number..number + 1)]);
            }
        }
    }
    Ok(passed)
}

/// The keys and granules of the rows that a merge sees, which are not those that a lightweight DELETE hid.
fn visible_keys(schema: &Schema, part: &Part, context: &Context) -> Result<(Vec<Column>, Granules)> {
    let key = &schema.sorting_key;
    let keys = key.evaluate(&part.read(schema, &key.columns(), 0..part.rows(), context)?)?;
    let Some(mask) = part.data.column(ROW_EXISTS) else { return Ok((keys, part.granules.clone())) };
    let rows = Column::selected_rows(mask.numbers::<u8>());
    let bounds = part.granules.0.iter().map(|&bound| rows.partition_point(|&row| row < bound) as u32);
    Ok((keys.iter().map(|key| key.take(&rows)).collect(), Granules(bounds.collect())))
}
