//! FINAL: the engine's merge, applied to what a query reads.

use std::ops::ControlFlow;
use std::slice;

use data::sort::compare_rows;
use data::{Arrange, BLOCK_ROWS, Block, Column, DataType, Field, Result, Run, with_fields};
use expr::Node;

use super::scan::{Sink, blocks, keep_first_columns};
use super::{FinalReport, Read, ReadPlan};
use crate::MergeRule;
use crate::index::first_where;
use crate::merge::rules::{Source, Survivors, Tombstones, resolve, rule_fields};
use crate::merge::{Fates, merge, push_run, sorting_keys};

/// The surviving rows of each source, a block's worth of the source at a time. ClickHouse's ReplacingMergeTree
/// copies no row under FINAL: it hands on each block that it read, filtered, once the merge has passed it.
struct Selection<'a> {
    sources: &'a [Source],
    blocks: Vec<Vec<Vec<Run>>>,
    /// Whether the last row kept ended a source, which then waits for the next key to be handed on.
    is_waiting: bool,
    /// The sources whose first block is handed on ahead of the one that was waiting.
    overtakes: Vec<bool>,
    just_passed: Option<usize>,
}

impl Survivors for Selection<'_> {
    fn keep(&mut self, mut run: Run) {
        if let Some(source) = self.just_passed.take() {
            self.overtakes[source] &= run.start == 0;
        }
        self.is_waiting = run.range().end == self.sources[run.source as usize].data.rows;
        while run.rows > 0 {
            let rows = run.rows.min(BLOCK_ROWS as u32 - run.start % BLOCK_ROWS as u32);
            push_run(
                &mut self.blocks[run.source as usize][run.start as usize / BLOCK_ROWS],
                Run { source: 0, rows, ..run },
            );
            run = Run { start: run.start + rows, rows: run.rows - rows, ..run };
        }
    }

    /// A part above level 0 bypasses the merge if it ends before the next part starts.
    fn keep_unopposed(&mut self, run: Run) {
        let source = &self.sources[run.source as usize];
        let bypasses = source.level > 0 && run.rows as usize == source.data.rows;
        self.overtakes[run.source as usize] = bypasses && self.is_waiting;
        self.keep(run);
        self.is_waiting &= !bypasses;
        self.just_passed = Some(run.source as usize);
    }
}

impl Read<'_> {
    pub(super) fn scan_final(&self, plan: &ReadPlan, fields: &[Field], sink: &mut Sink) -> Result<FinalReport> {
        let needed = self.columns_for_final(fields);
        let mut sink = |mut block: Block| {
            keep_first_columns(&mut block, fields.len());
            if block.rows == 0 { Ok(ControlFlow::Continue(())) } else { sink(block) }
        };
        let read: Vec<usize> = (0..self.parts.len()).filter(|&at| !plan.parts[at].ranges_read().is_empty()).collect();
        let apart = self.keeps_partitions_apart();
        let partition = |position: &usize| &self.parts[*position].name.partition;
        let is_settled = |group: &[usize]| apart && matches!(group, [only] if self.parts[*only].name.level > 0);
        let mut groups: Vec<_> = read.chunk_by(|left, right| !apart || partition(left) == partition(right)).collect();
        groups.arrange_by_key(|group| is_settled(group));

        let mut report = FinalReport::default();
        for group in groups {
            let sources = group.iter().map(|&position| self.source(plan, position, &needed));
            let sources = sources.collect::<Result<Vec<_>>>()?;
            let keys = sorting_keys(self.schema, &sources)?;
            let passed = rows_outside_overlaps(&sources, &keys);
            report.rows_passed += passed;
            report.rows_merged += sources.iter().map(|source| source.data.rows).sum::<usize>() - passed;
            let flow = match self.schema.rule {
                MergeRule::Replacing { .. } if self.context.settings.flag("enable_vertical_final") => {
                    self.emit_in_place(&sources, &keys, fields.len(), &mut report.fates, &mut sink)?
                }

                // It bypasses the merge, so even its zero sums show.
                MergeRule::Summing { .. } if is_settled(group) => emit(&sources[0].data, &mut sink)?,
                _ => emit(&merge(self.schema, &sources, &keys, Tombstones::Drop, &mut report.fates)?.data, &mut sink)?,
            };
            if flow.is_break() {
                break;
            }
        }
        Ok(report)
    }

    /// As asked, or else where the primary key holds every column of the partition key.
    pub fn keeps_partitions_apart(&self) -> bool {
        const SETTING: &str = "do_not_merge_across_partitions_select_final";
        let (settings, schema) = (&self.context.settings, self.schema);
        let in_key =
            |field: &Field| schema.primary_key.bound.iter().any(|key| key.node == Node::Column(field.name.clone()));
        settings.flag(SETTING)
            || (!schema.partition_key.bound.is_empty()
                && schema.partition_key.columns().iter().all(in_key)
                && !settings.is_changed(SETTING))
    }

    /// Only the columns read decide whether a SummingMergeTree row is all zeros, and a query that names none reads
    /// the narrowest.
    fn columns_for_final(&self, fields: &[Field]) -> Vec<Field> {
        let stored = &self.schema.columns.stored;
        let width = |ty: &DataType| {
            Column::defaults(ty.base(), 0).number_width().unwrap_or(100) + usize::from(ty.is_nullable())
        };
        let narrowest = stored.iter().min_by_key(|field| width(&field.ty));
        let narrowest =
            narrowest.filter(|_| fields.is_empty() && matches!(self.schema.rule, MergeRule::Summing { .. }));
        with_fields(
            fields,
            narrowest.cloned().into_iter().chain(rule_fields(self.schema)).chain(self.schema.sorting_key.columns()),
        )
    }

    /// All that is read of one part.
    fn source(&self, plan: &ReadPlan, position: usize, fields: &[Field]) -> Result<Source> {
        let part = &self.parts[position];
        let ranges = plan.parts[position].ranges_read().into_iter();
        let pieces = ranges.map(|granules| self.visible_rows(position, fields, part.granules.rows(granules)));
        let mut pieces = pieces.collect::<Result<Vec<_>>>()?;
        if pieces.len() == 1 {
            return Ok(pieces.swap_remove(0));
        }
        let origins = pieces.iter().flat_map(|piece| piece.origins.iter().copied()).collect();
        let blocks: Vec<_> = pieces.into_iter().map(|piece| piece.data).collect();
        Ok(Source { data: Block::concat(fields, &blocks), origins, level: part.name.level })
    }

    fn emit_in_place(
        &self,
        sources: &[Source],
        keys: &[Vec<Column>],
        columns: usize,
        fates: &mut Fates,
        sink: &mut Sink,
    ) -> Result<ControlFlow<()>> {
        let empty_blocks = |source: &Source| vec![Vec::new(); source.data.rows.div_ceil(BLOCK_ROWS)];
        let mut selection = Selection {
            sources,
            blocks: sources.iter().map(empty_blocks).collect(),
            is_waiting: false,
            just_passed: None,
            overtakes: vec![false; sources.len()],
        };
        resolve(&self.schema.rule, sources, keys, Tombstones::Drop, &mut selection, fates)?;

        let mut finished = Vec::new();
        for (source, selected) in selection.blocks.iter().enumerate() {
            for (rows, runs) in blocks(0..sources[source].data.rows).zip(selected) {
                let holds_winner = runs.last().is_some_and(|run| run.range().end == rows.end);
                finished.push((source, rows.end - 1, holds_winner, runs));
            }
        }
        finished.retain(|(.., runs)| !runs.is_empty());
        finished.arrange_by(|left, right| {
            compare_rows(&keys[left.0], left.1, &keys[right.0], right.1).then(left.2.cmp(&right.2))
        });
        for position in 1..finished.len() {
            if std::mem::take(&mut selection.overtakes[finished[position].0]) {
                finished.swap(position - 1, position);
            }
        }
        for (source, .., runs) in finished {
            let data = &sources[source].data;
            let block = Block {
                fields: data.fields[..columns].to_vec(),
                columns: data.columns[..columns]
                    .iter()
                    .map(|column| Column::gather(slice::from_ref(column), runs))
                    .collect(),
                rows: runs.iter().map(|run| run.rows as usize).sum(),
            };
            if sink(block)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn emit(rows: &Block, sink: &mut Sink) -> Result<ControlFlow<()>> {
    for range in blocks(0..rows.rows) {
        if sink(rows.slice(range))?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// The rows that FINAL need not compare: those of a part above level 0, outside every other part's range of keys.
fn rows_outside_overlaps(sources: &[Source], keys: &[Vec<Column>]) -> usize {
    let filled = (0..sources.len()).filter(|&source| sources[source].data.rows > 0);
    // Each source's first and last key; among equal keys, ranges open before any closes.
    let mut edges: Vec<_> = filled.flat_map(|at| [(false, at, 0), (true, at, sources[at].data.rows - 1)]).collect();
    edges.arrange_by(|left, right| {
        compare_rows(&keys[left.1], left.2, &keys[right.1], right.2).then(left.0.cmp(&right.0))
    });
    let (mut passed, mut open, mut open_sum) = (0, 0, 0);
    for pair in edges.windows(2) {
        let (closes, source, _) = pair[0];
        (open, open_sum) = if closes { (open - 1, open_sum - source) } else { (open + 1, open_sum + source) };
        if open != 1 || sources[open_sum].level == 0 {
            continue;
        }
        let (only, rows) = (open_sum, sources[open_sum].data.rows);
        let order = |row, (_, source, edge): (bool, usize, usize)| compare_rows(&keys[only], row, &keys[source], edge);
        let start = if source == only { 0 } else { first_where(0..rows, &|row| order(row, pair[0]).is_gt()) };
        let end = if pair[1].1 == only { rows } else { first_where(0..rows, &|row| order(row, pair[1]).is_ge()) };
        passed += end.saturating_sub(start);
    }
    passed
}
