//! Table, column and move TTLs. An insert keeps rows that are already due: only a merge or a mutation expires them.

use std::sync::Arc;

use data::cast::{Mode, cast};
use data::sort::key_changes;
use data::{Block, Column, DataType, Error, Field, Result, bail};
use expr::aggregate::Groups;
use expr::{Bound, ColumnScope, Context, Node};
use sql::ast::Expr;

use super::write::{SortedRows, sorted_order};
use crate::merge::{Cause, Fates};

use crate::table::values::{evaluate, overwrite};
use crate::table::{Ttl, TtlEffect, if_modelled, is_unknown, require_known};
use crate::{Disk, Format, Part, Schema};

/// When the first and the last of a part's rows fall due under one TTL.
#[derive(Clone, Debug, PartialEq)]
pub struct TtlRange {
    pub ttl: Ttl,
    pub first: u64,
    pub last: u64,
    /// A reset or a roll-up that has been applied to every row.
    pub finished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expiry {
    pub at: u64,
    pub whole_part_at: Option<u64>,
}

/// Each row's deadline as Unix time. 0 means never, as in ClickHouse.
fn deadlines(schema: &Schema, ttl: &Ttl, rows: &Block, context: &Context) -> Result<Vec<i64>> {
    let bind = |expr| schema.columns.bind(expr, context).map_err(Error::unplaced);
    let time = bind(&ttl.time)?;
    let numbers = cast(&evaluate(&time, rows)?, &time.ty, &DataType::Int64, Mode::Plain)?;
    let unit = if matches!(time.ty.plain(), DataType::Date | DataType::Date32) { 86_400 } else { 1 };
    let mut deadlines: Vec<_> = numbers.numbers::<i64>().iter().map(|number| number * unit).collect();
    if let TtlEffect::Delete { filter: Some(filter) } = &ttl.effect {
        let filter = bind(filter)?;
        require_known(rows, &filter.columns())?;
        let chosen = filter.matches(rows).map_err(Error::unplaced)?;
        deadlines.iter_mut().zip(chosen.iter()).for_each(|(deadline, &chosen)| *deadline *= i64::from(chosen));
    }
    Ok(deadlines)
}

/// What `ttl.txt` records. Resets and roll-ups that were due by `applied_at` are done, and do not fall due again.
pub(crate) fn ranges(
    schema: &Schema,
    rows: &Block,
    applied_at: Option<u64>,
    context: &Context,
) -> Result<Vec<TtlRange>> {
    let mut ranges = Vec::new();
    for ttl in &schema.ttls {
        let Some(deadlines) = if_modelled(deadlines(schema, ttl, rows, context))? else { continue };
        let done = applied_at.filter(|_| matches!(ttl.effect, TtlEffect::Reset(_) | TtlEffect::RollUp { .. }));
        let times = deadlines.iter().filter(|&&deadline| deadline != 0).map(|&deadline| deadline.max(1) as u64);
        let first = times.clone().filter(|&time| done.is_none_or(|done| time > done)).min();
        let range = |last| TtlRange { ttl: ttl.clone(), first: first.unwrap_or(last), last, finished: first.is_none() };
        ranges.extend(times.max().map(range));
    }
    Ok(ranges)
}

impl Ttl {
    /// Whether ClickHouse keeps the times of the two in one entry of `ttl.txt`. The entry of the table's TTL, or of a
    /// column's, outlives a change of its expression.
    fn shares_entry(&self, other: &Ttl) -> bool {
        match (&self.effect, &other.effect) {
            (TtlEffect::Delete { filter: None }, TtlEffect::Delete { filter: None }) => true,
            (TtlEffect::Reset(own), TtlEffect::Reset(other)) => own.name == other.name,
            _ => self == other,
        }
    }

    /// The first and last times that the parts have on record for it, if any has.
    fn recorded(&self, parts: &[&Part]) -> Option<(u64, u64)> {
        let ranges = parts.iter().flat_map(|part| &part.ttl_ranges).filter(|range| self.shares_entry(&range.ttl));
        ranges.clone().map(|range| range.first).min().zip(ranges.map(|range| range.last).max())
    }
}

/// Whether a merge takes the sources' records on trust for this TTL, and does not look at their rows.
fn is_trusted(schema: &Schema, ttl: &Ttl, sources: &[&Part], now: u64) -> bool {
    let complete = |part: &&Part| part.rows() == 0 || schema.ttls.iter().all(|ttl| ttl.recorded(&[part]).is_some());
    sources.iter().all(complete) && ttl.recorded(sources).is_some_and(|(first, _)| first > now)
}

/// Whether the part has its times on record for every TTL of the table. One with a WHERE may apply to no row.
pub fn is_recorded(schema: &Schema, part: &Part) -> bool {
    let may_lack = |ttl: &Ttl| matches!(ttl.effect, TtlEffect::Delete { filter: Some(_) });
    schema.ttls.iter().all(|ttl| may_lack(ttl) || ttl.recorded(&[part]).is_some())
}

/// The ranges of a merged part. A record that the merge trusted is carried over, however stale.
pub(crate) fn merged_ranges(
    schema: &Schema,
    rows: &Block,
    sources: &[&Part],
    context: &Context,
) -> Result<Vec<TtlRange>> {
    let mut ranges = ranges(schema, rows, Some(context.now), context)?;
    for range in &mut ranges {
        if let Some((first, last)) =
            range.ttl.recorded(sources).filter(|_| is_trusted(schema, &range.ttl, sources, context.now))
        {
            (range.first, range.last, range.finished) = (first, last, false);
        }
    }
    Ok(ranges)
}

/// Deletes the rows and resets the values that have expired by `context.now`, in a merge of `sources`.
pub fn expire(
    schema: &Schema,
    rows: SortedRows,
    sources: &[Arc<Part>],
    fates: &mut Fates,
    context: &Context,
) -> Result<SortedRows> {
    let sources: Vec<&Part> = sources.iter().map(Arc::as_ref).collect();
    let doubted: Vec<_> = schema.ttls.iter().filter(|ttl| !is_trusted(schema, ttl, &sources, context.now)).collect();
    apply(schema, &doubted, rows, &sources, fates, context)
}

/// Whether every row is due under the table's TTL, as it now stands.
pub(crate) fn is_wholly_due(schema: &Schema, rows: &Block, context: &Context) -> Result<bool> {
    let is_due = |range: &TtlRange| range.ttl.deletes_any_row() && range.last <= context.now;
    Ok(ranges(schema, rows, None, context)?.iter().any(is_due))
}

pub(crate) fn apply(
    schema: &Schema,
    ttls: &[&Ttl],
    mut rows: SortedRows,
    sources: &[&Part],
    fates: &mut Fates,
    context: &Context,
) -> Result<SortedRows> {
    let is_wide = sources.iter().any(|source| source.format == Format::Wide);
    for ttl in ttls.iter().filter(|ttl| ttl.expires()) {
        // Once the last time on record has passed, ClickHouse drops the rows or the column without looking at them:
        // even if the TTL has since been extended, or the rows updated.
        let wholesale = ttl.deletes_any_row() || is_wide && matches!(ttl.effect, TtlEffect::Reset(_));
        let mask: Vec<u8> = if wholesale && ttl.recorded(sources).is_some_and(|(_, last)| last <= context.now) {
            vec![1; rows.data.rows]
        } else {
            let is_due = |deadline: i64| u8::from(deadline != 0 && deadline <= context.now as i64);
            deadlines(schema, ttl, &rows.data, context)?.into_iter().map(is_due).collect()
        };
        let due = Column::selected_rows(&mask);
        if due.is_empty() {
            continue;
        }
        let mut kept: Vec<u8> = mask.iter().map(|due| due ^ 1).collect();
        match &ttl.effect {
            TtlEffect::Reset(field) => {
                if rows.data.fields.contains(field) {
                    let defaults = schema.columns.compute_default(field, &rows.data.take(&due), context)?;
                    assign(&mut rows.data, field, &due, defaults);
                }
            }
            TtlEffect::RollUp { keys, assignments } => {
                for leader in roll_up(schema, &mut rows.data, &due, *keys, assignments, context)? {
                    kept[leader as usize] = 1;
                }
                rows = remove(rows, &kept, fates);
                if let Some(order) = sorted_order(&schema.sorting_key.evaluate(&rows.data)?, rows.data.rows) {
                    rows = rows.take(&order);
                }
            }
            _ => rows = remove(rows, &kept, fates),
        }
    }
    Ok(rows)
}

/// A Wide part keeps no files for a column that has expired in every row.
pub(crate) fn drop_expired_columns(schema: &Schema, part: &mut Part, context: &Context) {
    for range in part.ttl_ranges.clone().iter().filter(|range| range.finished && part.format == Format::Wide) {
        let TtlEffect::Reset(field) = &range.ttl.effect else { continue };
        let mut rest = part.clone();
        rest.keep_columns(schema, &|stored| stored.name != field.name);
        // Under SYSTEM STOP TTL MERGES the values are due, but still there.
        let defaults = rest.read(schema, std::slice::from_ref(field), 0..rest.rows(), context);
        if defaults.is_ok_and(|defaults| defaults.columns.first() == part.data.column(&field.name)) {
            (part.data, part.column_ids) = (rest.data, rest.column_ids);
        }
    }
}

fn assign(block: &mut Block, field: &Field, rows: &[u32], values: Column) {
    if let Some(position) = block.position(&field.name).filter(|&position| !is_unknown(&block.fields[position])) {
        block.columns[position] = overwrite(&block.columns[position], rows, values);
    }
}

/// Keeps the rows where `kept` is not 0, and records the fate of the others.
fn remove(rows: SortedRows, kept: &[u8], fates: &mut Fates) -> SortedRows {
    fates.record_unkept(&rows.origins, kept, Cause::Expired);
    if kept.contains(&0) { rows.take(&Column::selected_rows(kept)) } else { rows }
}

/// One `SET name = value` of a TTL's GROUP BY.
pub(crate) fn bind_roll_up(schema: &Schema, name: &str, value: &Expr, context: &Context) -> Result<(Field, Bound)> {
    let Some(field) = schema.columns.stored_field(name) else {
        bail!(NO_SUCH_COLUMN_IN_TABLE, "There is no column {name} in table");
    };
    let bound = expr::bind(value, &mut ColumnScope::new(context, &schema.columns.stored))?;
    let mut aggregates = false;
    bound.walk(&mut |node| aggregates |= matches!(node.node, Node::Aggregate(_)));
    if !aggregates {
        bail!(BAD_TTL_EXPRESSION, "The value that a TTL sets for column {name} must contain an aggregate function");
    }
    Ok((field.clone(), bound.cast(&field.ty)?))
}

/// Writes each group's aggregates into its first due row, and gives those rows. Other columns keep that row's values.
fn roll_up(
    schema: &Schema,
    data: &mut Block,
    due: &[u32],
    keys: usize,
    assignments: &[(String, Expr)],
    context: &Context,
) -> Result<Vec<u32>> {
    let rows = data.take(due);
    let mut starts = key_changes(&schema.primary_key.evaluate(&rows)?[..keys], rows.rows);
    // A row that is not due ends a group.
    starts[1..].iter_mut().zip(due.windows(2)).for_each(|(start, pair)| *start |= u8::from(pair[0] + 1 != pair[1]));
    let leaders: Vec<_> = Column::selected_rows(&starts).into_iter().map(|start| due[start as usize]).collect();
    let number = |count: &mut u32, &start: &u8| {
        *count += u32::from(start);
        Some(*count - 1)
    };
    let ids: Vec<_> = starts.iter().scan(0, number).collect();
    let mut groups = data.take(&leaders);
    for (name, value) in assignments {
        let (field, value) = bind_roll_up(schema, name, value, context).map_err(Error::unplaced)?;
        let value = value.rewrite(&mut |node| {
            let Node::Aggregate(call) = &node.node else { return Ok(None) };
            let arguments =
                call.arguments.iter().map(|argument| evaluate(argument, &rows)).collect::<Result<Vec<_>>>()?;
            let mut accumulator = call.function.accumulator();
            accumulator.add(Groups::Many { ids: &ids, count: leaders.len() }, &arguments)?;
            let result = Field::new(node.to_string(), node.ty.clone());
            groups.set(result.clone(), accumulator.finish(leaders.len())?);
            Ok(Some(Bound::column(&result)))
        })?;
        assign(data, &field, &leaders, evaluate(&value, &groups)?);
    }
    Ok(leaders)
}

/// The part's ranges under the TTLs that the table still has.
fn current_ranges<'a>(schema: &'a Schema, part: &'a Part) -> impl Iterator<Item = &'a TtlRange> {
    part.ttl_ranges.iter().filter(|range| !range.finished && schema.ttls.iter().any(|ttl| ttl.shares_entry(&range.ttl)))
}

/// When a background merge would first have something to expire in the part, and whether that is all of it.
pub fn next_expiry(schema: &Schema, part: &Part) -> Option<Expiry> {
    let expiring = || current_ranges(schema, part).filter(|range| range.ttl.expires());
    let whole_part = expiring().find(|range| range.ttl.deletes_any_row());
    Some(Expiry { at: expiring().map(|range| range.first).min()?, whole_part_at: whole_part.map(|range| range.last) })
}

/// A part moves when its last row is due.
fn moves<'a>(schema: &'a Schema, part: &'a Part) -> impl Iterator<Item = (u64, Disk)> {
    current_ranges(schema, part).filter_map(|range| match range.ttl.effect {
        TtlEffect::Move(disk) => Some((range.last, disk)),
        _ => None,
    })
}

/// The disk of the move that fell due last.
pub(crate) fn disk_due(schema: &Schema, part: &Part, now: u64) -> Option<Disk> {
    moves(schema, part).filter(|&(at, _)| at <= now).max().map(|(_, disk)| disk)
}

/// When the part is due on a disk other than its own, and which.
pub fn next_move(schema: &Schema, part: &Part) -> Option<(u64, Disk)> {
    let settled_at = moves(schema, part).filter(|&(_, disk)| disk == part.disk).map(|(at, _)| at).max();
    moves(schema, part).filter(|&(at, disk)| disk != part.disk && Some(at) > settled_at).min()
}
