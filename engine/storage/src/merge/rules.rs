//! Which of the rows that share a sorting key come through, engine by engine.

use std::cmp::Ordering;

use data::sort::{Direction, compare_cells};
use data::{Block, Buffer, Column, Field, Result, Run, bail};

use super::interleave::{SortedKeys, Stretch, interleave};
use super::{Cause, Fate, Fates};
use crate::{MergeRule, Origin, Schema};

/// Rows in key order: a part, what a query reads of one, or an insert.
pub struct Source {
    /// At least the columns of the sorting key and of the engine's arguments.
    pub data: Block,
    pub origins: Buffer<Origin>,
    pub level: u32,
}

/// What becomes of a winning `is_deleted` row, and of a cancel row that nothing matches.
#[derive(Clone, Copy, PartialEq)]
pub enum Tombstones {
    Keep,
    Drop,
}

/// Receives the surviving rows in key order.
pub trait Survivors {
    fn keep(&mut self, run: Run);

    /// Rows that no other row shares a key with, and that no marker can hide.
    fn keep_unopposed(&mut self, run: Run) {
        self.keep(run);
    }

    /// These rows are summed or aggregated into the last row kept.
    fn absorb(&mut self, _run: Run) {}
}

#[derive(Clone, Copy, PartialEq)]
struct Row {
    source: u32,
    row: u32,
}

struct Resolver<'a> {
    sources: &'a [Source],
    /// For each source; empty if the engine has no such column.
    versions: Vec<&'a Column>,
    deleted: Vec<&'a [u8]>,
    signs: Vec<&'a [i8]>,
    tombstones: Tombstones,
    survivors: &'a mut dyn Survivors,
    fates: &'a mut Fates,
    /// VersionedCollapsing's rows that wait for their opposite.
    unmatched: Vec<Row>,
}

fn rule_columns(rule: &MergeRule) -> [Option<&str>; 3] {
    [rule.version(), rule.is_deleted(), rule.sign()]
}

/// The columns that decide which rows come through, besides the key.
pub fn rule_fields(schema: &Schema) -> Vec<Field> {
    let names = rule_columns(&schema.rule);
    schema.columns.stored.iter().filter(|field| names.contains(&Some(&field.name))).cloned().collect()
}

/// `keys` are the sources' sorting keys.
pub fn resolve(
    rule: &MergeRule,
    sources: &[Source],
    keys: &[Vec<Column>],
    tombstones: Tombstones,
    survivors: &mut dyn Survivors,
    fates: &mut Fates,
) -> Result<()> {
    let [versions, deleted, signs] = rule_columns(rule)
        .map(|name| sources.iter().filter_map(|source| source.data.column(name?)).collect::<Vec<_>>());
    let deleted: Vec<&[u8]> = deleted.iter().map(|column| &**column.numbers()).collect();
    if let Some(flag) = deleted.iter().filter_map(|flags| flags.iter().copied().max()).find(|&flag| flag > 1) {
        bail!(INCORRECT_DATA, "Incorrect data: is_deleted = {flag} (must be 1 or 0)");
    }
    let signs: Vec<&[i8]> = signs.iter().map(|column| &**column.numbers()).collect();
    if let MergeRule::Collapsing { .. } = rule
        && let Some(sign) = signs.iter().copied().flatten().find(|sign| sign.unsigned_abs() != 1)
    {
        bail!(INCORRECT_DATA, "Incorrect data: Sign = {sign} (must be 1 or -1)");
    }
    let keys = sources.iter().zip(keys).map(|(source, columns)| {
        let may_repeat = match rule {
            MergeRule::Keep => false,
            MergeRule::Summing { .. } | MergeRule::Aggregating if columns.is_empty() => false,
            MergeRule::VersionedCollapsing { .. } => true,
            _ => source.level == 0,
        };
        SortedKeys { columns: columns.clone(), rows: source.data.rows, may_repeat }
    });
    let keys: Vec<_> = keys.collect();

    let unmatched = Vec::new();
    let mut resolver = Resolver { sources, versions, deleted, signs, tombstones, survivors, fates, unmatched };
    interleave(&keys, &mut |stretch| match stretch {
        Stretch::Alone(run) => resolver.pass(rule, run),
        Stretch::Shared(runs) => match rule {
            MergeRule::Keep => runs.iter().for_each(|&run| resolver.survivors.keep(run)),
            // With no sorting key, these two take every row for the first of a new key.
            MergeRule::Summing { .. } | MergeRule::Aggregating if keys[0].columns.is_empty() => {
                runs.iter().for_each(|&run| resolver.survivors.keep(run))
            }
            MergeRule::Replacing { .. } => resolver.replace(runs),
            MergeRule::Summing { .. } | MergeRule::Aggregating => resolver.absorb(runs),
            MergeRule::Collapsing { .. } => resolver.collapse(rule, runs),
            MergeRule::VersionedCollapsing { .. } => resolver.cancel_pairs(runs),
        },
    });
    Ok(())
}

fn rows(runs: &[Run]) -> impl Iterator<Item = Row> + Clone {
    runs.iter().flat_map(|run| (run.start..run.start + run.rows).map(|row| Row { source: run.source, row }))
}

impl Row {
    fn run(self) -> Run {
        Run { source: self.source, start: self.row, rows: 1 }
    }

    fn of<T: Copy>(self, columns: &[&[T]]) -> T {
        columns[self.source as usize][self.row as usize]
    }
}

impl Resolver<'_> {
    fn lose(&mut self, row: Row, cause: Cause, by: Row) {
        let origin = |row: Row| self.sources[row.source as usize].origins[row.row as usize];
        self.fates.0.push(Fate { row: origin(row), cause, by: origin(by) });
    }

    /// Rows with no rival: only a tombstone can be lost.
    fn pass(&mut self, rule: &MergeRule, run: Run) {
        let source = run.source as usize;
        match rule {
            _ if self.tombstones == Tombstones::Keep => self.survivors.keep(run),
            MergeRule::Replacing { is_deleted: Some(_), .. } => self.keep_only(run, self.deleted[source], 0),
            MergeRule::Collapsing { .. } => self.keep_only(run, self.signs[source], 1),
            _ => self.survivors.keep_unopposed(run),
        }
    }

    fn keep_only<T: PartialEq>(&mut self, run: Run, markers: &[T], live: T) {
        let (mut start, end) = (run.start, run.start + run.rows);
        while start < end {
            let ahead = &markers[start as usize..end as usize];
            let rows = ahead.iter().position(|marker| *marker != live).unwrap_or(ahead.len()) as u32;
            if rows > 0 {
                self.survivors.keep(Run { start, rows, ..run });
            }
            let tombstone = Row { source: run.source, row: start + rows };
            if tombstone.row < end {
                self.lose(tombstone, Cause::Tombstone, tombstone);
            }
            start = tombstone.row + 1;
        }
    }

    fn compare_versions(&self, left: Row, right: Row) -> Ordering {
        let Some(&first) = self.versions.get(left.source as usize) else { return Ordering::Equal };
        let second = self.versions[right.source as usize];
        compare_cells(first, left.row as usize, second, right.row as usize, Direction::default())
    }

    /// The greatest version wins, and the latest row among equals. ClickHouse takes two rows of one part above
    /// level 0 to have different keys without looking, so such a row starts a new contest.
    fn replace(&mut self, runs: &[Run]) {
        let mut rest = rows(runs);
        loop {
            let contest = rest.clone();
            let Some(mut winner) = rest.next() else { return };
            let mut entrants = 1;
            let is_rival = |row: &Row, of: Row| row.source != of.source || self.sources[of.source as usize].level == 0;
            while let Some(row) = rest.clone().next().filter(|row| is_rival(row, winner)) {
                rest.next();
                entrants += 1;
                if self.compare_versions(row, winner).is_ge() {
                    winner = row;
                }
            }
            for loser in contest.take(entrants).filter(|&row| row != winner) {
                let is_older = self.compare_versions(loser, winner).is_lt();
                self.lose(loser, if is_older { Cause::OlderVersion } else { Cause::EarlierInsert }, winner);
            }
            if self.tombstones == Tombstones::Drop && !self.deleted.is_empty() && winner.of(&self.deleted) == 1 {
                self.lose(winner, Cause::Tombstone, winner);
            } else {
                self.survivors.keep(winner.run());
            }
        }
    }

    /// A row is compared with the one before it, and two rows of one part above level 0 count as different.
    fn absorb(&mut self, runs: &[Run]) {
        let mut first = Row { source: runs[0].source, row: runs[0].start };
        let mut previous = first.source;
        self.survivors.keep(first.run());
        for row in rows(runs).skip(1) {
            if std::mem::replace(&mut previous, row.source) == row.source && self.sources[row.source as usize].level > 0
            {
                first = row;
                self.survivors.keep(row.run());
            } else {
                self.survivors.absorb(row.run());
                self.lose(row, Cause::Absorbed, first);
            }
        }
    }

    /// The first cancel row stays if cancels are no fewer than states, and the last state if states are no fewer;
    /// but neither does if they are level and end in a cancel.
    ///
    /// A row is compared with its key's first row, and two rows of one part above level 0 count as different.
    fn collapse(&mut self, rule: &MergeRule, runs: &[Run]) {
        let trusted = if self.sources[runs[0].source as usize].level > 0 { runs[0].rows - 1 } else { 0 };
        if trusted > 0 {
            self.pass(rule, Run { rows: trusted, ..runs[0] });
        }
        let group = rows(runs).skip(trusted as usize);
        let (mut first_cancel, mut last_state, mut last_sign, mut balance) = (None, None, 0, 0);
        for row in group.clone() {
            last_sign = row.of(&self.signs);
            balance += i64::from(last_sign);
            if last_sign == 1 { last_state = Some(row) } else { first_cancel = first_cancel.or(Some(row)) }
        }
        let anything_stays = balance != 0 || last_sign == 1;
        let cancel = first_cancel.filter(|_| anything_stays && balance <= 0);
        let state = last_state.filter(|_| anything_stays && balance >= 0);
        for row in group.filter(|&row| Some(row) != cancel && Some(row) != state) {
            let by = if row.of(&self.signs) == 1 { state.or(first_cancel) } else { last_state.or(cancel) };
            self.lose(row, Cause::Collapsed, by.unwrap_or(row));
        }
        match (cancel, self.tombstones) {
            (Some(row), Tombstones::Keep) => self.survivors.keep(row.run()),
            (Some(row), Tombstones::Drop) => self.lose(row, Cause::Tombstone, row),
            (None, _) => {}
        }
        state.into_iter().for_each(|row| self.survivors.keep(row.run()));
    }

    /// The version is part of the key. A row cancels the latest waiting row of another sign.
    fn cancel_pairs(&mut self, runs: &[Run]) {
        for row in rows(runs) {
            match self.unmatched.pop_if(|waiting| waiting.of(&self.signs) != row.of(&self.signs)) {
                Some(opposite) => {
                    self.lose(opposite, Cause::Collapsed, row);
                    self.lose(row, Cause::Collapsed, opposite);
                }
                None => self.unmatched.push(row),
            }
        }
        self.unmatched.drain(..).for_each(|row| self.survivors.keep(row.run()));
    }
}
