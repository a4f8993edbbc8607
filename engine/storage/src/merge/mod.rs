//! Merging: one algorithm for each engine, which serves inserts, merges and FINAL.

mod fold;
mod interleave;
mod output;
pub(crate) mod rules;
pub mod selector;

use std::sync::Arc;

use data::group::Grouper;
use data::{Block, Buffer, Column, DataType, Field, Result, Run};
use expr::Context;

use self::interleave::{SortedKeys, Stretch, interleave};
use self::output::Output;
pub use self::output::empty_cover;
use self::rules::{Source, Survivors, Tombstones, rule_fields};
use crate::part::write::SortedRows;
use crate::part::{blocks, mergeable_fields, ttl};
use crate::table::{ROW_EXISTS, require_known};
use crate::{FileIds, MergeRule, Origin, Part, PartName, Schema};

/// The rows that did not come through, and why.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fates(pub Vec<Fate>);

impl Fates {
    /// For the rows where `kept` is 0, which no other row has taken the place of.
    pub(crate) fn record_unkept(&mut self, origins: &[Origin], kept: &[u8], cause: Cause) {
        let lost = origins.iter().zip(kept).filter(|(_, kept)| **kept == 0);
        self.0.extend(lost.map(|(&row, _)| Fate { row, cause, by: row }));
    }
}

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
    if schema.rule == MergeRule::Keep {
        return Ok(rows);
    }
    let sources = [Source { data: rows.data, origins: rows.origins, level: 0 }];
    let Source { data, origins, .. } =
        merge(schema, &sources, &sorting_keys(schema, &sources)?, Tombstones::Keep, fates)?;
    Ok(SortedRows { partition: rows.partition, data, origins })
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
    let mut fates = Fates::default();
    let fields = mergeable_fields(schema, sources.iter().map(|part| &**part), context)?;
    let output = Output { schema, sources, is_deduplicated: options.deduplicate.is_some(), context };
    let (mut inputs, is_vertical) = (Vec::new(), output.is_vertical());
    for part in sources {
        let mut data = part.read(schema, &fields, 0..part.rows(), context)?;
        if is_vertical {
            data.push(Field::new("", DataType::UInt32), blocks::granule_sizes(part));
        }
        let mut input = Source { data, origins: part.origins.clone(), level: part.name.level };
        if let Some(exists) = part.data.column(ROW_EXISTS) {
            input.retain(exists.numbers::<u8>(), Cause::Deleted, &mut fates);
        }
        inputs.push(input);
    }
    let cleans_up = options.cleanup && matches!(schema.rule, MergeRule::Replacing { .. });
    let tombstones = if cleans_up { Tombstones::Drop } else { Tombstones::Keep };
    let mut merged = merge(schema, &inputs, &sorting_keys(schema, &inputs)?, tombstones, &mut fates)?;
    drop(inputs);
    if let Some(columns) = &options.deduplicate {
        deduplicate(&mut merged, columns, &mut fates)?;
    }
    let mut rows = SortedRows { partition: sources[0].partition.clone(), data: merged.data, origins: merged.origins };
    if options.expire {
        rows = ttl::expire(schema, rows, sources, &mut fates, context)?;
    }
    rows.data.fields.truncate(fields.len());
    let source_granules = rows.data.columns.pop_if(|_| is_vertical);
    let source_granules = source_granules.as_ref().map(|sizes| &**sizes.numbers());
    Ok((output.write(rows, source_granules, name, file_ids)?, fates))
}

pub(crate) fn sorting_keys(schema: &Schema, sources: &[Source]) -> Result<Vec<Vec<Column>>> {
    sources.iter().map(|source| schema.sorting_key.evaluate(&source.data)).collect()
}

/// The surviving rows of one or more sources with the same columns, in key order.
pub(crate) fn merge(
    schema: &Schema,
    sources: &[Source],
    keys: &[Vec<Column>],
    tombstones: Tombstones,
    fates: &mut Fates,
) -> Result<Source> {
    let fields = &sources[0].data.fields;
    require_known(&sources[0].data, &rule_fields(schema))?;
    let folds = fold::folds(schema, fields)?;
    let targets = sources.iter().filter(|_| !folds.is_empty()).map(|source| vec![0; source.data.rows]).collect();
    let mut order = Order { runs: Vec::new(), rows: 0, targets };
    rules::resolve(&schema.rule, sources, keys, tombstones, &mut order, fates)?;

    let gather = |column_of: &dyn Fn(&Source) -> Column| {
        Column::gather(&sources.iter().map(column_of).collect::<Vec<_>>(), &order.runs)
    };
    let columns = (0..fields.len()).map(|position| gather(&|source| source.data.columns[position].clone())).collect();
    let mut merged = Source {
        data: Block { fields: fields.clone(), columns, rows: order.rows as usize },
        origins: gather(&|source| Column::U32(source.origins.clone())).numbers().clone(),
        level: 1,
    };
    for fold in &folds {
        fold::apply(fold, sources, &order.targets, &mut merged.data)?;
    }
    if let Some(nonzero) = fold::nonzero_rows(&folds, &merged.data) {
        merged.retain(&nonzero, Cause::ZeroSum, fates);
    }
    Ok(merged)
}

/// Every row of some sources in key order, and the older source first among equals. Neighbours differ in source.
pub(crate) fn interleaved_runs(rows: impl Iterator<Item = usize>, keys: &[Vec<Column>]) -> Vec<Run> {
    let sources =
        rows.zip(keys).map(|(rows, columns)| SortedKeys { columns: columns.clone(), rows, may_repeat: false });
    let mut runs = Vec::new();
    interleave(&Vec::from_iter(sources), &mut |stretch| match stretch {
        Stretch::Alone(run) => push_run(&mut runs, run),
        Stretch::Shared(shared) => shared.iter().for_each(|&run| push_run(&mut runs, run)),
    });
    runs
}

/// Appends a run, joining it to the last if they are neighbours.
pub(crate) fn push_run(runs: &mut Vec<Run>, run: Run) {
    match runs.last_mut() {
        Some(last) if last.source == run.source && last.start + last.rows == run.start => last.rows += run.rows,
        _ => runs.push(run),
    }
}

/// Where the merged rows come from.
struct Order {
    runs: Vec<Run>,
    rows: u32,
    /// For each row of each source, the merged row that it goes into. Empty if no column is combined.
    targets: Vec<Vec<u32>>,
}

impl Order {
    fn targets_of(&mut self, run: Run) -> &mut [u32] {
        self.targets.get_mut(run.source as usize).map_or(&mut [], |targets| &mut targets[run.range()])
    }
}

impl Survivors for Order {
    fn keep(&mut self, run: Run) {
        let first = self.rows;
        self.targets_of(run).iter_mut().zip(first..).for_each(|(target, row)| *target = row);
        self.rows += run.rows;
        push_run(&mut self.runs, run);
    }

    fn absorb(&mut self, run: Run) {
        let last = self.rows - 1;
        self.targets_of(run).fill(last);
    }
}

impl Source {
    /// Keeps the rows where `mask` is not 0.
    pub(crate) fn filter(&mut self, mask: &[u8]) {
        if mask.contains(&0) {
            let kept = Column::selected_rows(mask);
            self.data = self.data.take(&kept);
            self.origins = kept.iter().map(|&row| self.origins[row as usize]).collect::<Buffer<_>>();
        }
    }

    fn retain(&mut self, mask: &[u8], cause: Cause, fates: &mut Fates) {
        fates.record_unkept(&self.origins, mask, cause);
        self.filter(mask);
    }
}

/// Keeps the first of the rows that are equal in `columns`, or in every column if none is named.
fn deduplicate(rows: &mut Source, columns: &[String], fates: &mut Fates) -> Result<()> {
    let is_compared = |field: &Field| columns.is_empty() || columns.iter().any(|name| **name == *field.name);
    require_known(
        &rows.data,
        &rows.data.fields.iter().filter(|field| is_compared(field)).cloned().collect::<Vec<_>>(),
    )?;
    let compared = rows.data.iter().filter(|(field, _)| is_compared(field));
    let (types, keys): (Vec<DataType>, Vec<_>) = compared.map(|(field, key)| (field.ty.clone(), key.clone())).unzip();
    let mut firsts = Vec::new();
    let groups = Grouper::new(&types).assign(&keys, rows.data.rows);
    let mask = groups.iter().zip(rows.origins.iter()).map(|(&group, &row)| match firsts.get(group as usize) {
        Some(&by) => {
            fates.0.push(Fate { row, cause: Cause::Duplicate, by });
            0
        }
        None => {
            firsts.push(row);
            1
        }
    });
    let mask: Vec<u8> = mask.collect();
    rows.filter(&mask);
    Ok(())
}
